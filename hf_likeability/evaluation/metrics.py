"""Metrics over weighted examples.

`weights` has shape `(samples, examples)`, with one row per bootstrap sample, and each function
returns one value per row. A metric is NaN where it is undefined, as AUC is for a single label.
"""

import numpy as np
from scipy.stats import rankdata

CALIBRATION_BINS = 10


def compute_weighted_f1(
    labels: np.ndarray, predicted: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Compute the mean of both classes' F1, weighted by their support.

    Args:
        labels: The true binary labels.
        predicted: The predicted labels.
        weights: The bootstrap weights.

    Returns:
        One score per row of `weights`.
    """
    total = np.zeros(())
    for is_actual, is_predicted in ((labels, predicted * 1.0), (1 - labels, 1.0 - predicted)):
        support = (weights * is_actual).sum(-1)
        true_positives = (weights * is_actual * is_predicted).sum(-1)
        f1 = _divide(2 * true_positives, support + (weights * is_predicted).sum(-1))
        total = total + support * np.nan_to_num(f1)
    return _divide(total, weights.sum(-1))


def compute_auc(
    labels: np.ndarray, scores: np.ndarray, groups: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Compute the ROC AUC over all pairs of a positive and a negative of the same group.

    Args:
        labels: The true binary labels.
        scores: Higher for a more likely positive.
        groups: The group of each example.
        weights: The bootstrap weights.

    Returns:
        One AUC per row of `weights`; NaN if no group has both labels.
    """
    concordant, pair_count = np.zeros(len(weights)), np.zeros(len(weights))
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        positives, negatives = members[labels[members] == 1], members[labels[members] == 0]
        negatives = negatives[scores[negatives].argsort()]
        cumulative = np.pad(weights[:, negatives].cumsum(1), ((0, 0), (1, 0)))
        lower, lower_or_tied = (
            cumulative[:, np.searchsorted(scores[negatives], scores[positives], side=side)]
            for side in ("left", "right")
        )
        concordant += (weights[:, positives] * (lower + lower_or_tied)).sum(1) / 2
        pair_count += weights[:, positives].sum(1) * cumulative[:, -1]
    return _divide(concordant, pair_count)


def compute_rank_correlation(
    ratings: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Compute Spearman's correlation.

    Args:
        ratings: The targets. Examples whose target is NaN are ignored.
        scores: The predictions.
        weights: The bootstrap weights.

    Returns:
        One coefficient per row of `weights`; NaN if the ratings or the scores are constant.
    """
    is_rated = ~np.isnan(ratings)
    weights = weights[:, is_rated]
    x, y = (
        ranks - _divide(weights @ ranks, weights.sum(1))[:, None]
        for ranks in (rankdata(ratings[is_rated]), rankdata(scores[is_rated]))
    )
    norm = np.sqrt((weights * x * x).sum(1) * (weights * y * y).sum(1))
    return _divide((weights * x * y).sum(1), norm)


def compute_calibration_error(
    labels: np.ndarray, probabilities: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Compute the expected calibration error over `CALIBRATION_BINS` bins of equal width.

    Args:
        labels: The true binary labels.
        probabilities: The predicted probabilities of label 1.
        weights: The bootstrap weights.

    Returns:
        One error per row of `weights`, from 0 to 1.
    """
    bins = np.minimum((probabilities * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    residuals = (weights * (probabilities - labels)) @ np.eye(CALIBRATION_BINS)[bins]
    return _divide(np.abs(residuals).sum(1), weights.sum(1))


def _divide(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, np.nan)
