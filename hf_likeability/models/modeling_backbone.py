"""The base of the models that contain a pretrained encoder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import torch
from torch import nn
from transformers import AutoModel

from .configuration_backbone import BackboneConfig
from .modeling_attention import FIRST_POSITION_ONLY, use_fast_attention
from .modeling_base import TextPreTrainedModel
from .modeling_precision import InferenceCopy

CPU_BATCH_TOKENS = 1024  # fits in a core's cache
ACCELERATOR_BATCH_TOKENS = 65536


@dataclass(frozen=True)
class SegmentEncoding:
    """The encoder's outputs for a batch of books. Padding segments are zeros.

    Args:
        embeddings: Each segment's [CLS] vector, of shape `(books, segments, hidden_size)`.
        mask: True for real segments, of shape `(books, segments)`.
        hidden_states: One tensor per layer, of shape `(books, segments, tokens, hidden_size)`.
        attentions: One tensor per layer, of shape `(books, segments, heads, tokens, tokens)`.
    """

    embeddings: torch.Tensor
    mask: torch.Tensor
    hidden_states: tuple[torch.Tensor, ...] | None = None
    attentions: tuple[torch.Tensor, ...] | None = None


class BackbonePreTrainedModel(TextPreTrainedModel):
    """A model whose `encoder` is a stock transformers encoder."""

    config: BackboneConfig
    _supports_sdpa = True
    _supports_flash_attn = True
    supports_gradient_checkpointing = True

    def __init__(self, config: BackboneConfig) -> None:
        super().__init__(config)
        self.encoder = AutoModel.from_config(config.encoder_config)
        # An unused pooler would get no gradient, which DistributedDataParallel rejects.
        if getattr(self.encoder, "pooler", None) is not None:
            self.encoder.pooler = None
        use_fast_attention(self.encoder)
        self.inference_copy = InferenceCopy()

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.encoder.set_input_embeddings(value)

    def train(self, mode: bool = True) -> Self:
        if mode:
            self.inference_copy.clear()
        return super().train(mode)

    def fast_encoder(self) -> nn.Module:
        """Get the encoder for scoring.

        Returns:
            A cached copy in the fastest precision that `config.precision` allows, or the encoder.
        """
        return self.inference_copy.get_encoder(self.encoder, self.config.precision)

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
        """Run the encoder on the real segments of a batch of books.

        Args:
            input_ids: Of shape `(books, segments, tokens)`, or `(books, tokens)` for one segment
                per book, as a tokenizer returns.
            attention_mask: Of the same shape; all zeros for a padding segment.
            token_type_ids: Of the same shape; ignored by encoders without token types.
            inputs_embeds: Instead of `input_ids`, with a last axis of `hidden_size`.
            output_hidden_states: Whether to return every layer's hidden states.
            output_attentions: Whether to return every layer's attention weights.
            scoring: Whether to use `fast_encoder`, in chunks of bounded size.

        Returns:
            The segments' embeddings and mask, and the requested outputs.
        """
        tokens = input_ids if inputs_embeds is None else inputs_embeds[..., 0]
        if tokens is None:
            raise ValueError("provide either input_ids or inputs_embeds")
        if attention_mask is None:
            attention_mask = torch.ones_like(tokens, dtype=torch.long)
        if not hasattr(self.config.encoder_config, "type_vocab_size"):
            token_type_ids = None
        inputs = {
            name: tensor[:, None] if tokens.dim() == 2 else tensor
            for name, tensor in (
                ("input_ids", input_ids),
                ("attention_mask", attention_mask),
                ("token_type_ids", token_type_ids),
                ("inputs_embeds", inputs_embeds),
            )
            if tensor is not None
        }
        mask = inputs["attention_mask"].bool().any(-1)
        segments = {name: tensor[mask] for name, tensor in inputs.items()}
        scatter = partial(scatter_segments, mask=mask)
        requests = {
            name: getattr(self.config, name) if value is None else value
            for name, value in (
                ("output_hidden_states", output_hidden_states),
                ("output_attentions", output_attentions),
            )
        }
        if scoring:
            encoder, size = self.fast_encoder(), get_batch_size(self.device, tokens.shape[-1])
            chunks = zip(*(tensor.split(size) for tensor in segments.values()), strict=True)
            rows = [encode_cls(encoder, **dict(zip(segments, c, strict=True))) for c in chunks]
            return SegmentEncoding(scatter(torch.cat(rows).to(self.dtype)), mask)
        if not any(requests.values()):
            return SegmentEncoding(scatter(encode_cls(self.encoder, **segments)), mask)
        with _use_eager_attention(self.encoder, requests["output_attentions"]):
            outputs = self.encoder(**segments, **requests, return_dict=True)
        hidden_states, attentions = (
            tuple(map(scatter, layers)) if layers else None
            for layers in (outputs.hidden_states, outputs.attentions)
        )
        embeddings = scatter(outputs.last_hidden_state[:, 0])
        return SegmentEncoding(embeddings, mask, hidden_states, attentions)


def scatter_segments(rows: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """Restore the batch layout of unpadded segments.

    Args:
        rows: One row per True entry of `mask`.
        mask: Of shape `(texts, segments)`; False for padding.

    Returns:
        A tensor of shape `(texts, segments, ...)`, with zeros for padding.
    """
    return rows.new_zeros(*mask.shape, *rows.shape[1:]).index_put((mask,), rows)


def encode_cls(
    encoder: Any,
    input_ids: torch.Tensor | None = None,
    attention_mask: torch.Tensor | None = None,
    **inputs: torch.Tensor,
) -> torch.Tensor:
    """Compute [CLS] vectors, skipping the last layer's work on other positions where possible.

    Args:
        encoder: A transformers encoder.
        input_ids: Of shape `(segments, tokens)`.
        attention_mask: Of the same shape.
        **inputs: The encoder's other inputs.

    Returns:
        One row per segment.
    """
    options = {FIRST_POSITION_ONLY: True, "return_dict": True}
    outputs = encoder(input_ids=input_ids, attention_mask=attention_mask, **inputs, **options)
    return outputs.last_hidden_state[:, 0]


def pad_token_ids(
    segments: Sequence[Sequence[int]], pad_id: int | None
) -> tuple[torch.Tensor, torch.Tensor]:
    """Pad token sequences at the end.

    Args:
        segments: Token ids, one sequence per segment.
        pad_id: The padding token's id; None for 0.

    Returns:
        The token ids and their attention mask.
    """
    rows = [torch.as_tensor(segment, dtype=torch.long) for segment in segments]
    padded = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1)
    mask = padded >= 0
    return padded.where(mask, pad_id or 0), mask.long()


def get_batch_size(device: torch.device, segment_length: int) -> int:
    """Choose how many segments to encode at once when scoring.

    Args:
        device: Where the encoder runs.
        segment_length: Tokens per segment.

    Returns:
        A number of segments.
    """
    tokens = CPU_BATCH_TOKENS if device.type == "cpu" else ACCELERATOR_BATCH_TOKENS
    return max(1, tokens // segment_length)


@contextmanager
def _use_eager_attention(encoder: Any, enabled: bool) -> Iterator[None]:
    """Only the eager implementation returns attention weights."""
    implementation = encoder.config._attn_implementation
    encoder.config._attn_implementation = "eager" if enabled else implementation
    try:
        yield
    finally:
        encoder.config._attn_implementation = implementation
