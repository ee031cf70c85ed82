"""Guarro (2022), section 7.5.2: a support vector machine with an RBF kernel."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from .configuration_svm import SvmConfig
from .modeling_hierarchical import HierarchicalPreTrainedModel, Inputs, average_segments
from .modeling_multitask import HeadOutput


class SvmHead(nn.Module):
    """The decision function of a fitted SVM, over the mean segment embedding."""

    support_vectors: torch.Tensor

    def __init__(self, config: SvmConfig) -> None:
        super().__init__()
        self.gamma = config.gamma
        count, hidden_size = config.num_support_vectors, config.encoder_config.hidden_size
        self.register_buffer("support_vectors", torch.zeros(count, hidden_size))
        self.coefficients = nn.Parameter(torch.zeros(count))
        self.intercept = nn.Parameter(torch.zeros(1))

    def forward(self, books: Sequence[Inputs], **_: Any) -> HeadOutput:
        vectors = average_segments(books)
        # Books lie close together, so expanding the square into a matrix product would lose digits.
        differences = vectors.float()[:, None] - self.support_vectors.float()
        kernel = (-self.gamma * differences.square().sum(-1)).exp()
        logits = (kernel * self.coefficients).sum(-1) + self.intercept
        return HeadOutput(logits=logits, embeddings=vectors)


class SvmForSequenceClassification(HierarchicalPreTrainedModel):
    """A support vector machine classifies the mean of an encoder's segment embeddings."""

    config: SvmConfig
    head_class = SvmHead
