"""Transformer over BERT: Pappagari et al. (2019), as in Guarro (2022), appendix C.4."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from .configuration_tobert import TobertConfig
from .modeling_hierarchical import SEGMENTS, HierarchicalPreTrainedModel, Inputs, pad_segments
from .modeling_multitask import HeadOutput, MultitaskLayer, create_hidden_layer

# A batch is processed in groups of similar length, which need little padding.
BOOKS_PER_GROUP = 32


def compute_position_encodings(length: int, size: int) -> torch.Tensor:
    """Compute the sinusoids of equation 5.1.

    Args:
        length: The number of positions.
        size: The embedding size.

    Returns:
        One row per position.
    """
    columns = torch.arange(size)
    angles = torch.arange(length)[:, None] / 10000 ** (columns // 2 * 2 / size)
    return torch.where(columns % 2 == 0, angles.sin(), angles.cos())


class TobertLayer(nn.TransformerEncoderLayer):
    """torch's post-norm layer, without the fused path that bypasses PEFT's adapters."""

    def forward(  # type: ignore[override]
        self, hidden_states: torch.Tensor, mask: torch.Tensor, output_attentions: bool
    ) -> tuple[torch.Tensor, torch.Tensor | None]:
        attention = self.self_attn
        query, key, value = (
            functional.linear(hidden_states, attention.in_proj_weight, attention.in_proj_bias)
            .unflatten(-1, (3, attention.num_heads, -1))
            .permute(2, 0, 3, 1, 4)
        )
        key_mask, weights = mask[:, None, None], None
        if output_attentions:
            scores = query @ key.transpose(-1, -2) * query.shape[-1] ** -0.5
            weights = scores.masked_fill(~key_mask, -torch.inf).softmax(-1)
        context = functional.scaled_dot_product_attention(
            query, key, value, key_mask, attention.dropout if self.training else 0.0
        )
        update = attention.out_proj(context.transpose(1, 2).flatten(2))
        hidden_states = self.norm1(hidden_states + self.dropout1(update))
        update = self.linear2(self.dropout(self.linear1(hidden_states).relu()))
        return self.norm2(hidden_states + self.dropout2(update)), weights


class TobertHead(nn.Module):
    """Positions, dropout, transformer layers, mean pooling, a hidden layer and the output."""

    def __init__(self, config: TobertConfig) -> None:
        super().__init__()
        size, dropout = config.encoder_config.hidden_size, config.head_dropout
        head_count = max(n for n in range(1, config.head_attention_heads + 1) if size % n == 0)
        self.adds_positions = config.head_positions
        self.dropout = nn.Dropout(dropout)
        self.layers = nn.ModuleList(
            TobertLayer(size, head_count, config.head_width, dropout, batch_first=True)
            for _ in range(config.head_layers)
        )
        # Format 1 had no hidden layer.
        has_hidden_layer = config.format_version > 1
        self.hidden = create_hidden_layer(size, dropout) if has_hidden_layer else nn.Identity()
        self.output = MultitaskLayer(config, size)

    def forward(
        self, books: Sequence[Inputs], output_attentions: bool = False, **_: Any
    ) -> HeadOutput:
        if output_attentions:
            pooled, attentions = self._pool(books, output_attentions=True)
            return replace(self.output(self.hidden(pooled)), attentions=attentions)
        order = torch.tensor([len(book[SEGMENTS]) for book in books]).argsort(stable=True)
        groups = [[books[index] for index in indices] for indices in order.split(BOOKS_PER_GROUP)]
        pooled = torch.cat([self._pool(group, output_attentions=False)[0] for group in groups])
        return self.output(self.hidden(pooled[order.argsort()]))

    def _pool(self, books: Sequence[Inputs], output_attentions: bool) -> tuple[torch.Tensor, Any]:
        states, counts = pad_segments(books)
        mask = torch.arange(states.shape[1], device=states.device) < counts[:, None]
        if self.adds_positions:
            states = states + compute_position_encodings(*states.shape[1:]).to(states)
        states, attentions = self.dropout(states), []
        for layer in self.layers:
            states, weights = layer(states, mask, output_attentions)
            attentions.append(weights)
        return (states * mask[..., None]).sum(1) / counts[:, None], tuple(attentions)


class TobertForSequenceClassification(HierarchicalPreTrainedModel):
    """A small transformer (ToBERT) attends over an encoder's segment embeddings."""

    config: TobertConfig
    head_class = TobertHead
