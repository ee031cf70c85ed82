"""The base of every feature: computed from a text, then standardized on the training books."""

from typing import ClassVar

import numpy as np
import torch
from torch import nn

from .book import Book

# Clipping keeps one outlier from deciding a prediction.
MAX_Z_SCORE = 5.0
# A smaller standard deviation is rounding error in a constant column.
MIN_STD = 1e-6


class Feature(nn.Module):
    """A vector computed from a book. `forward` standardizes it.

    Args:
        dimension: The vector's length.
    """

    requirement: ClassVar[str | None] = None  # beyond torch and transformers, for the card
    uses_length = False
    mean: torch.Tensor
    spread: torch.Tensor

    def __init__(self, dimension: int) -> None:
        super().__init__()
        self.dimension = dimension
        self.register_buffer("mean", torch.zeros(dimension))
        self.register_buffer("spread", torch.ones(dimension))

    def compute(self, book: Book) -> np.ndarray:
        """Compute the unscaled vector. It does not depend on `fit`, so it can be cached.

        Args:
            book: A prepared book.

        Returns:
            `dimension` numbers.
        """
        raise NotImplementedError

    def fit(self, rows: torch.Tensor) -> None:
        """Fit the standardization.

        Args:
            rows: The unscaled vectors of the training books.
        """
        std = rows.std(0, correction=0)
        self.mean, self.spread = rows.mean(0), std.where(std > MIN_STD, torch.inf)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return ((rows - self.mean) / self.spread).clamp(-MAX_Z_SCORE, MAX_Z_SCORE)
