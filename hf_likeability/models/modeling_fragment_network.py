"""The base of the networks that read fragments as segments of tokens."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from transformers.utils import can_return_tuple

from .configuration_fragment import NetworkConfig
from .modeling_backbone import SegmentEncoding, get_batch_size, scatter_segments
from .modeling_fragment import FragmentPreTrainedModel
from .modeling_outputs import BookClassifierOutput


class NetworkPreTrainedModel(FragmentPreTrainedModel):
    """Classifies each segment, and averages the logits. A subclass implements `encode_segments`."""

    config: NetworkConfig
    output: nn.Module
    # As `BackbonePreTrainedModel.encode_segments`. Its embeddings are the input of the head.
    encode_segments: Callable[..., SegmentEncoding]

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        segment_weights: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        inputs_embeds: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        scoring: bool = False,
        **kwargs: Any,
    ) -> BookClassifierOutput:
        """Score a batch of texts.

        Args:
            input_ids: Of shape `(texts, segments, tokens)`, or `(texts, tokens)`.
            attention_mask: Of the same shape; all zeros for a padding segment.
            segment_weights: The relative weights of the segments, of shape `(texts, segments)`;
                uniform by default.
            token_type_ids: For an encoder that has token types.
            inputs_embeds: Instead of `input_ids`, with a last axis for the embedding.
            labels: Class ids or levels, of shape `(texts,)`.
            output_hidden_states: Whether to return every layer's hidden states.
            output_attentions: Whether to return the attention weights, if the model has any.
            scoring: Whether to encode in chunks, at the fastest permitted precision.

        Returns:
            The output. Its `embeddings` are the weighted mean input of the head.
        """
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        encoding = self.encode_segments(
            input_ids,
            attention_mask,
            token_type_ids,
            inputs_embeds,
            output_hidden_states=output_hidden_states,
            output_attentions=output_attentions,
            scoring=scoring,
        )
        mask = encoding.mask
        weights = (mask if segment_weights is None else segment_weights).float()[..., None]
        weights = weights / weights.sum(1, keepdim=True)
        # Padding segments are excluded, or they would affect batch normalization.
        segment_logits = scatter_segments(self.classify_segments(encoding.embeddings[mask]), mask)
        return self.build_output(
            (weights * segment_logits).sum(1),
            labels,
            embeddings=(weights * encoding.embeddings).sum(1),
            hidden_states=encoding.hidden_states,
            attentions=encoding.attentions,
        )

    def classify_segments(self, embeddings: torch.Tensor) -> torch.Tensor:
        """Apply the head.

        Args:
            embeddings: Of shape `(segments, size)`.

        Returns:
            Logits of shape `(segments, num_labels)`.
        """
        return self.output(embeddings)

    def get_layer_groups(self) -> list[list[nn.Parameter]]:
        """Return the parameter groups for gradual unfreezing, from the input to the output."""
        return [list(self.parameters())]


def encode_in_chunks(
    encode: Callable[[torch.Tensor, torch.Tensor], torch.Tensor],
    tokens: torch.Tensor,
    attention_mask: torch.Tensor,
) -> torch.Tensor:
    """Encode segments in chunks of bounded size, each trimmed to its longest segment.

    Args:
        encode: Maps a chunk's tokens and attention mask to one row per segment.
        tokens: Right-padded ids or embeddings, of shape `(segments, tokens, ...)`.
        attention_mask: Of shape `(segments, tokens)`.

    Returns:
        One row per segment.
    """
    size, rows = get_batch_size(tokens.device, tokens.shape[1]), []
    for chunk, chunk_mask in zip(tokens.split(size), attention_mask.split(size), strict=True):
        length = int(chunk_mask.sum(1).max())
        rows.append(encode(chunk[:, :length], chunk_mask[:, :length]))
    return torch.cat(rows)
