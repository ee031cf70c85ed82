"""The targets, weights and offsets that `compute_multitask_loss` takes."""

import numpy as np
import torch
from datasets import Dataset
from scipy.special import logit

from hf_likeability.models.processing_base import UNKNOWN_GENRE

# With this many ratings, the sampling variance of a book's mean rating (one star squared per rater)
# equals the variance that no model explains (a quarter of a star, squared).
HALF_WEIGHT_RATING_COUNT = 16


def get_book_targets(
    books: Dataset, genres: list[str], *, weight_by_ratings: bool = False
) -> dict[str, torch.Tensor]:
    """Collect the inputs of the loss. Other sources are aligned with that of the first book.

    Args:
        books: The output of `prepare_books`.
        genres: The model's genres.
        weight_by_ratings: Whether a book with few ratings gets a lower weight.

    Returns:
        Keyword arguments of `compute_multitask_loss`, with one entry per book.
    """

    def get_column(name: str) -> list:
        return list(books[name]) if name in books.column_names else [None] * len(books)

    labels, ratings = np.array(books["label"]), np.array(get_column("rating"), dtype=float)
    sources = np.array(list(map(str, get_column("source"))))
    is_reference, offsets = sources == sources[0], np.zeros(len(books))
    for source in set(sources) - {sources[0]}:
        rows = sources == source
        offsets[rows] = _get_base_log_odds(labels[rows]) - _get_base_log_odds(labels[is_reference])
        ratings[rows] = _match_moments(ratings[rows], ratings[is_reference])
    weights = np.ones(len(books))
    if weight_by_ratings:
        counts = np.array(get_column("num_ratings"), dtype=float).clip(min=1)
        weights = np.nan_to_num(counts / (counts + HALF_WEIGHT_RATING_COUNT), nan=1.0)
    genre_ids = {genre: index for index, genre in enumerate(genres)}
    return {
        "labels": torch.tensor(labels),
        "genre_targets": torch.tensor([genre_ids.get(g, UNKNOWN_GENRE) for g in books["genre"]]),
        "rating_targets": torch.tensor(ratings, dtype=torch.float32),
        "sample_weights": torch.tensor(weights / weights.mean(), dtype=torch.float32),
        "log_odds_offsets": torch.tensor(offsets, dtype=torch.float32),
    }


def _get_base_log_odds(labels: np.ndarray) -> float:
    return logit((labels.sum() + 1) / (len(labels) + 2))


def _match_moments(ratings: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Sources differ in level and scale: a story's rating is a rank between 0 and 1."""
    if np.isnan(ratings).all() or np.isnan(reference).all():
        return np.full_like(ratings, np.nan)
    standardized = (ratings - np.nanmean(ratings)) / (np.nanstd(ratings) or 1)
    return np.nanmean(reference) + np.nanstd(reference) * standardized
