"""What `forward` returns, and one book's row of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers.utils import ModelOutput

from .book import Book


@dataclass
class BookClassifierOutput(ModelOutput):
    """The output of every model's `forward`.

    Args:
        loss: The mean loss, if labels were provided.
        logits: Uncalibrated, of shape `(books, num_labels)`.
        embeddings: One vector per book, of shape `(books, size)`.
        hidden_states: If requested, one tensor per layer, with the books on the first axis.
        attentions: If requested, likewise.
    """

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    embeddings: torch.Tensor | None = None
    hidden_states: tuple[torch.Tensor, ...] | None = None
    attentions: tuple[torch.Tensor, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class BookOutput:
    """One book's inputs and outputs, from which its result is built.

    Args:
        book: The prepared book.
        features: Its unpadded inputs to `forward`.
        outputs: Its row of each tensor that `forward` returned.
        is_calibrated: False if the stored calibration must not be applied.
        index: Its index among the texts, for error messages; None for a single text.
    """

    book: Book
    features: dict[str, Any]
    outputs: dict[str, np.ndarray]
    is_calibrated: bool
    index: int | None = None


def to_binary_logits(log_odds: torch.Tensor) -> torch.Tensor:
    """Convert log-odds of being liked to two-class logits.

    Args:
        log_odds: Of shape `(books,)`.

    Returns:
        Logits of shape `(books, 2)`, whose second column is `log_odds`.
    """
    return torch.stack([torch.zeros_like(log_odds), log_odds], -1)
