"""Recurrence over BERT: Pappagari et al. (2019), as in Guarro (2022), section 5.3.2."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from .configuration_robert import RobertConfig
from .modeling_hierarchical import HierarchicalPreTrainedModel, Inputs, pad_segments
from .modeling_multitask import HeadOutput, MultitaskLayer


class RobertHead(nn.Module):
    """An output layer over an LSTM's last hidden state."""

    def __init__(self, config: RobertConfig) -> None:
        super().__init__()
        self.lstm = nn.LSTM(
            config.encoder_config.hidden_size,
            config.head_width,
            config.head_layers,
            batch_first=True,
        )
        self.dropout = nn.Dropout(config.head_dropout)
        self.output = MultitaskLayer(config, config.head_width)

    def forward(self, books: Sequence[Inputs], **_: Any) -> HeadOutput:
        embeddings, counts = pad_segments(books)
        states, _state = self.lstm(embeddings)
        # The state at a book's last segment precedes the padding.
        return self.output(self.dropout(states[torch.arange(len(books)), counts - 1]))


class RobertForSequenceClassification(HierarchicalPreTrainedModel):
    """An LSTM (RoBERT) reads an encoder's segment embeddings in order."""

    config: RobertConfig
    head_class = RobertHead
