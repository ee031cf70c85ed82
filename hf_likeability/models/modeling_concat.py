"""Guarro (2022), figure 5.3: feed-forward standard concatenation."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from .configuration_concat import ConcatConfig
from .modeling_hierarchical import Inputs
from .modeling_multimodal import Features, MultimodalPreTrainedModel
from .modeling_multitask import HeadOutput, MultitaskLayer, create_hidden_layer

# A feature with more dimensions gets a second layer.
MAX_SINGLE_LAYER_DIMENSION = 1024


class ConcatHead(nn.Module):
    """One feed-forward branch per feature, and an output layer over their concatenation."""

    def __init__(self, config: ConcatConfig) -> None:
        super().__init__()
        self.features = Features(config)
        self.branches = nn.ModuleList(
            _create_branch(dimension, config) for dimension in self.features.dimensions
        )
        self.output = MultitaskLayer(config, config.head_width * len(self.branches))

    def forward(self, books: Sequence[Inputs], **_: Any) -> HeadOutput:
        pairs = zip(self.branches, self.features(books), strict=True)
        return self.output(torch.cat([branch(rows) for branch, rows in pairs], -1))


def _create_branch(dimension: int, config: ConcatConfig) -> nn.Sequential:
    layers = [nn.Linear(dimension, config.head_width), nn.ReLU(), nn.Dropout(config.head_dropout)]
    if dimension > MAX_SINGLE_LAYER_DIMENSION:
        layers.extend(create_hidden_layer(config.head_width, config.head_dropout))
    return nn.Sequential(*layers)


class ConcatForSequenceClassification(MultimodalPreTrainedModel):
    """Each feature of the book has a small network, and one layer classifies their outputs."""

    config: ConcatConfig
    head_class = ConcatHead
