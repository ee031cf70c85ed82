"""The output layer that predicts label, genre and rating together, and its loss."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional

from .configuration_encoder import MultitaskConfig
from .processing_base import UNKNOWN_GENRE


@dataclass(frozen=True, kw_only=True)
class HeadOutput:
    """The output of a head. Every tensor has the books on its first axis.

    Args:
        logits: The log-odds of being liked.
        embeddings: The input of the output layer.
        genre_logits: One column per genre.
        ratings: The predicted ratings.
        attentions: The head's own attention weights, one tensor per layer.
        feature_weights: Genre-aware attention's weights, one column per feature.
        fraction_read: The fraction of each book's segments that was pooled.
    """

    logits: torch.Tensor
    embeddings: torch.Tensor
    genre_logits: torch.Tensor | None = None
    ratings: torch.Tensor | None = None
    attentions: tuple[torch.Tensor, ...] = ()
    feature_weights: torch.Tensor | None = None
    fraction_read: torch.Tensor | None = None


class MultitaskLayer(nn.Module):
    """One linear layer for each of `config.targets`.

    Args:
        config: The model's configuration.
        input_size: The size of the input vectors.
    """

    def __init__(self, config: MultitaskConfig, input_size: int) -> None:
        super().__init__()
        self.config = config
        self.label = nn.Linear(input_size, 1)
        has_genre, has_rating = "genre" in config.targets, "rating" in config.targets
        self.genre = nn.Linear(input_size, len(config.genres)) if has_genre else None
        self.rating = nn.Linear(input_size, 1) if has_rating else None

    def forward(self, vectors: torch.Tensor) -> HeadOutput:
        ratings = None
        if self.rating:
            standardized = self.rating(vectors).squeeze(-1).float()
            ratings = self.config.rating_mean + self.config.rating_spread * standardized
        return HeadOutput(
            logits=self.label(vectors).squeeze(-1).float(),
            embeddings=vectors,
            genre_logits=self.genre(vectors).float() if self.genre else None,
            ratings=ratings,
        )


def compute_multitask_loss(
    config: MultitaskConfig,
    output: HeadOutput,
    labels: torch.Tensor,
    genre_targets: torch.Tensor | None = None,
    rating_targets: torch.Tensor | None = None,
    sample_weights: torch.Tensor | None = None,
    log_odds_offsets: torch.Tensor | None = None,
) -> torch.Tensor:
    """Compute the mean loss over books.

    Args:
        config: Provides the weights of the targets.
        output: The head's output.
        labels: 1 for a liked book, else 0.
        genre_targets: Genre ids; `UNKNOWN_GENRE` for a book without one.
        rating_targets: Ratings; NaN for a book without one.
        sample_weights: Each book's weight in the label's and the rating's loss.
        log_odds_offsets: Added to the log-odds, for the base rate of each book's source.

    Returns:
        A scalar.
    """
    weights = 1.0 if sample_weights is None else sample_weights
    log_odds = output.logits if log_odds_offsets is None else output.logits + log_odds_offsets
    losses = weights * functional.binary_cross_entropy_with_logits(
        log_odds, labels.float().view_as(log_odds), reduction="none"
    )
    if output.genre_logits is not None and genre_targets is not None and "genre" in config.targets:
        genre_losses = functional.cross_entropy(
            output.genre_logits, genre_targets, ignore_index=UNKNOWN_GENRE, reduction="none"
        )
        losses = config.alpha * losses + (1 - config.alpha) * genre_losses
    if output.ratings is not None and rating_targets is not None:
        errors = (output.ratings - rating_targets.nan_to_num()) / config.rating_spread
        losses = losses + config.rating_weight * weights * errors.square() * ~rating_targets.isnan()
    return losses.mean()


def create_hidden_layer(size: int, dropout: float) -> nn.Sequential:
    """Create the hidden layer of DistilBERT's classification head.

    Args:
        size: Its input and output size.
        dropout: The dropout probability.

    Returns:
        Linear, ReLU and dropout.
    """
    return nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Dropout(dropout))
