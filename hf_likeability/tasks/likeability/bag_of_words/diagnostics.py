"""Fits the thresholds and statistics that accompany a model's scores."""

from typing import Any

import numpy as np
from datasets import Dataset

from hf_likeability.evaluation.metrics import compute_auc
from hf_likeability.models import measures
from hf_likeability.models.modeling_bag_of_words_head import RANGE_QUANTILES
from hf_likeability.tasks.likeability.bag_of_words.data import EXCERPT_WORDS, Corpus
from hf_likeability.tasks.likeability.bag_of_words.fitting import BookHead, fit_book_head
from hf_likeability.tasks.likeability.bag_of_words.inference import predict_rows
from hf_likeability.tasks.likeability.bag_of_words.projection import sample_rows

NORM_QUANTILES = [0.1, 0.25, 0.5, 0.75, 0.9]
MIN_BOOKS_FOR_AUC = 50
MIN_BOOKS_FOR_EXCERPT_SCALE = 100
# Each threshold accepts this fraction of the training texts.
ACCEPTED_FRACTIONS = (0.9995, 0.9995, 0.999)
# Lower bounds, which keep a small or uniform corpus from rejecting texts like its own.
MIN_REJECTION_THRESHOLDS = (0.27, 0.2, 0.33)
_MAX_NORM_BOOKS = 60
_EXCERPT_FOLDS = 3
# Excerpts of at least this many words get the range of a whole book.
_FULL_READING_WORDS = 50_000


def fit_rejection_thresholds(corpus: Corpus, min_words: int) -> np.ndarray:
    """Return the weight `rejection_thresholds`, for texts of at least `min_words` words.

    Args:
        corpus: The features.
        min_words: Shorter texts are ignored.

    Returns:
        One threshold an outlier score.
    """
    is_scorable = corpus.metadata.words >= min(min_words, corpus.metadata.words.max())
    scores = corpus.texts.outlier_scores[is_scorable]
    quantiles = np.quantile(scores, ACCEPTED_FRACTIONS, axis=0).diagonal()
    lower_bounds = corpus.vocabulary.weights.get("rejection_thresholds", MIN_REJECTION_THRESHOLDS)
    return np.maximum(quantiles, lower_bounds).astype(np.float32)


def fit_excerpt_scales(config: Any, head: BookHead) -> list[list[float]]:
    """Cross-validate, by author, how much wider an excerpt's range must be than its book's.

    Args:
        config: The model's configuration.
        head: The fitted head.

    Returns:
        The value of `config.excerpt_scales`.
    """
    problem, corpus = head.problem, head.problem.corpus
    sample = sample_rows(len(problem.rows))
    folds = problem.groups[sample] % _EXCERPT_FOLDS
    rows, labels = problem.rows[sample], problem.metadata.label[sample]
    has_both_labels = all(len(set(labels[folds != fold])) == 2 for fold in range(_EXCERPT_FOLDS))
    if len(set(corpus.excerpt_rows)) < MIN_BOOKS_FOR_EXCERPT_SCALE or not has_both_labels:
        return corpus.vocabulary.config.excerpt_scales
    positions = np.searchsorted(problem.rows, corpus.excerpt_rows)
    excerpt_folds = problem.groups[positions] % _EXCERPT_FOLDS
    scores = np.zeros((2, len(positions)))  # of each excerpt, and of its whole book
    for fold in range(_EXCERPT_FOLDS):
        weights = fit_book_head(corpus, rows[folds != fold]).weights
        indices = np.flatnonzero(excerpt_folds == fold)
        scores[:, indices] = [
            predict_rows(config, weights, corpus, indices, are_excerpts=True)["scores"],
            predict_rows(config, weights, corpus, corpus.excerpt_rows[indices])["scores"],
        ]
    errors = problem.targets[positions] - scores
    curves, knots = head.weights["error_quantiles"], head.weights["log_lengths"]
    lower, upper = (np.interp(problem.log_lengths[positions], knots, curve) for curve in curves)
    ratios = np.abs(errors) / np.where(errors < 0, -lower, upper).clip(1e-9)
    coverage = np.ptp(RANGE_QUANTILES)
    scales = [[_FULL_READING_WORDS, 1.0]]
    for word_count in reversed(EXCERPT_WORDS):
        is_size = corpus.excerpt_words == word_count
        if is_size.sum() >= MIN_BOOKS_FOR_EXCERPT_SCALE:
            excerpt_ratio, book_ratio = np.quantile(ratios[:, is_size], coverage, axis=1)
            # Less text never gives a narrower range.
            scale = max(float(excerpt_ratio / book_ratio), scales[0][1] + 0.01)
            scales.insert(0, [word_count, round(scale, 3)])
    return scales


def measure_reliability(head: BookHead) -> dict[str, dict[str, Any]]:
    """Return the value of `config.reliability`. Books are compared within their source.

    The baseline is measured in sample, which favors it: leaving an author out biases a model with
    so few parameters against that author's label.

    Args:
        head: The fitted book head.

    Returns:
        The book count and AUCs, by genre.
    """
    problem, reliability = head.problem, {}
    curves, knots = head.weights["typical_scores"], head.weights["log_lengths"]
    for genre, rows, curve in zip(
        problem.genres or [""], problem.one_hot_genres.T > 0, curves, strict=True
    ):
        books, auc_value, baseline = problem.metadata[rows], None, None
        if len(problem.rows) >= MIN_BOOKS_FOR_AUC:
            typical_scores = np.interp(problem.log_lengths[rows], knots, curve)
            auc_value = compute_rounded_auc(books.label, head.held_out[rows], books.source)
            baseline = compute_rounded_auc(books.label, typical_scores, books.source)
        reliability[genre] = {
            "books": len(books),
            "auc": auc_value,
            "genre_and_length_auc": baseline,
        }
    return reliability


def compute_rounded_auc(labels: np.ndarray, scores: np.ndarray, groups: np.ndarray) -> float | None:
    """Return the AUC over pairs within a group, or None if there is no such pair.

    Args:
        labels: 1 for a liked book, else 0.
        scores: One score a book.
        groups: One id a book.

    Returns:
        A value from 0 to 1, or None.
    """
    value = compute_auc(labels, scores, groups, np.ones((1, len(labels)))).item()
    return None if np.isnan(value) else round(value, 4)


def measure_norms(books: Dataset, head: BookHead) -> dict[str, dict[str, list[float]]]:
    """Return the value of `config.norms`, from a bounded sample of each genre's liked books.

    Args:
        books: Preprocessed books.
        head: The fitted book head.

    Returns:
        Each measure's quantiles, by genre.
    """
    problem, norms = head.problem, {}
    for genre, column in zip(problem.genres or [""], problem.one_hot_genres.T, strict=True):
        liked_rows = problem.rows[(column > 0) & (problem.metadata.label == 1)]
        rows = np.random.default_rng(0).permutation(liked_rows)[:_MAX_NORM_BOOKS]
        if values := [measures.measure(books[row]["prose"]) for row in rows.tolist()]:
            norms[genre] = {
                name: np.quantile([row[name] for row in values], NORM_QUANTILES).round(4).tolist()
                for name in values[0]
            }
    return norms
