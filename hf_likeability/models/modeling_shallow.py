"""Guarro (2022), section 7.5.2: DistilBERT's classification head, over whole books."""

from collections.abc import Sequence
from typing import Any

from torch import nn

from .configuration_shallow import ShallowConfig
from .modeling_hierarchical import HierarchicalPreTrainedModel, Inputs, average_segments
from .modeling_multitask import HeadOutput, MultitaskLayer, create_hidden_layer


class ShallowHead(nn.Module):
    """One hidden layer over the mean segment embedding."""

    def __init__(self, config: ShallowConfig) -> None:
        super().__init__()
        hidden_size = config.encoder_config.hidden_size
        self.hidden = create_hidden_layer(hidden_size, config.head_dropout)
        self.output = MultitaskLayer(config, hidden_size)

    def forward(self, books: Sequence[Inputs], **_: Any) -> HeadOutput:
        return self.output(self.hidden(average_segments(books)))


class ShallowForSequenceClassification(HierarchicalPreTrainedModel):
    """A shallow network classifies the mean of an encoder's segment embeddings."""

    config: ShallowConfig
    head_class = ShallowHead
