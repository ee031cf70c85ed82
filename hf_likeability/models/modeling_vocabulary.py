"""The base of the networks that are trained from scratch, over a hashed vocabulary."""

from typing import Any, ClassVar

import torch
from torch import nn

from .configuration_vocabulary import PAD_ID, SPECIAL_TOKEN_COUNT, VocabularyConfig
from .modeling_backbone import SegmentEncoding, scatter_segments
from .modeling_fragment_network import NetworkPreTrainedModel, encode_in_chunks
from .processing_vocabulary import VocabularyProcessor

# Each segment's input to the head, and each layer's hidden states.
PooledStates = tuple[torch.Tensor, list[torch.Tensor]]


class VocabularyPreTrainedModel(NetworkPreTrainedModel):
    """A network with its own token embeddings. A subclass implements `encode_embeddings`."""

    config: VocabularyConfig
    processor_class: ClassVar[Any] = VocabularyProcessor
    _input_embed_layer = "embedding"
    keys: torch.Tensor  # each token's hash
    log_chances: torch.Tensor  # each subword's log-probability

    def __init__(self, config: VocabularyConfig) -> None:
        super().__init__(config)
        token_count = config.vocabulary_size - SPECIAL_TOKEN_COUNT
        self.register_buffer("keys", torch.zeros(token_count, dtype=torch.int64))
        self.register_buffer("log_chances", torch.zeros(token_count))
        self.embedding = nn.Embedding(config.vocabulary_size, config.embedding_size, PAD_ID)

    def _init_weights(self, module: Any) -> None:
        """Use PyTorch's initialization: the variance of BERT's is too low for these networks."""
        # Constructors have applied it, except to the weights that a checkpoint lacks.
        if self.name_or_path and isinstance(module, nn.Linear | nn.Conv1d | nn.Embedding):
            module.reset_parameters()

    def embed_tokens(self, input_ids: torch.Tensor) -> torch.Tensor:
        """Look up token embeddings.

        Args:
            input_ids: Of shape `(segments, tokens)`.

        Returns:
            A tensor of shape `(segments, tokens, embedding_size)`.
        """
        return self.embedding(input_ids)

    def encode_embeddings(
        self, embeddings: torch.Tensor, attention_mask: torch.Tensor
    ) -> PooledStates:
        """Run the network, without its head.

        Args:
            embeddings: Of shape `(segments, tokens, embedding_size)`.
            attention_mask: Of shape `(segments, tokens)`, with the padding on the right.

        Returns:
            The input of the head, and hidden states of shape `(segments, positions, size)`.
        """
        raise NotImplementedError

    def encode_segments(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        inputs_embeds: torch.Tensor | None = None,
        *,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        scoring: bool = False,
    ) -> SegmentEncoding:
        """Run the network on each segment that is not padding.

        Args:
            input_ids: Of shape `(texts, segments, tokens)`, or `(texts, tokens)`.
            attention_mask: Of the same shape; by default it excludes `PAD_ID` and zero embeddings.
            token_type_ids: Ignored.
            inputs_embeds: Instead of `input_ids`, with a last axis for the embedding.
            output_hidden_states: Whether to return every layer's hidden states.
            output_attentions: Ignored.
            scoring: Whether to encode in chunks, without hidden states.

        Returns:
            Each segment's input to the head, and the segment mask.
        """
        tokens = input_ids if inputs_embeds is None else inputs_embeds
        if tokens is None:
            raise ValueError("provide either input_ids or inputs_embeds")
        if attention_mask is None:
            attention_mask = tokens != PAD_ID if inputs_embeds is None else tokens.ne(0).any(-1)
        if attention_mask.dim() == 2:
            tokens, attention_mask = tokens[:, None], attention_mask[:, None]
        mask = attention_mask.bool().any(-1)

        def encode(rows: torch.Tensor, row_mask: torch.Tensor) -> PooledStates:
            embeddings = self.embed_tokens(rows) if inputs_embeds is None else rows
            return self.encode_embeddings(embeddings, row_mask)

        segments = tokens[mask], attention_mask[mask]
        if scoring:
            pooled, layers = encode_in_chunks(lambda *chunk: encode(*chunk)[0], *segments), None
        else:
            pooled, layers = encode(*segments)
        hidden_states = None
        if output_hidden_states and layers:
            hidden_states = tuple(scatter_segments(layer, mask) for layer in layers)
        return SegmentEncoding(scatter_segments(pooled, mask), mask, hidden_states)
