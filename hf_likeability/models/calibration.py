"""Platt scaling and the choice of a decision threshold, in NumPy."""

from typing import Any

import numpy as np

from .errors import InputError

# A predicted label is soft within this distance of the threshold, so that no single book sets it.
THRESHOLD_SMOOTHING = 0.03
MIN_STANDARDIZED_SLOPE = 0.01
NEWTON_STEPS = 25


def sigmoid(logits: Any) -> Any:
    """Convert log-odds to probabilities, without overflow.

    Args:
        logits: A number or an array.

    Returns:
        Probabilities of the same shape.
    """
    return np.exp(-np.logaddexp(0, -logits))


def fit_platt(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Fit L2-regularized logistic regression on one score.

    Args:
        scores: Held-out scores, one per book.
        labels: 1 for a liked book, else 0.

    Returns:
        The slope and intercept for which `sigmoid(slope * score + intercept)` is calibrated.
    """
    scores, labels = np.asarray(scores, dtype=np.float64), np.asarray(labels)
    if not np.isfinite(scores).all():
        raise InputError(
            "training diverged, and the scores are not finite: lower the learning rate"
        )
    positives, negatives = (labels == 1).sum(), (labels == 0).sum()
    # Platt's soft targets keep the fit finite when the scores separate the labels perfectly.
    targets = np.where(labels == 1, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    mean, std = scores.mean(), scores.std() or 1.0
    design = np.column_stack([(scores - mean) / std, np.ones(len(scores))])
    penalty, weights = np.diag([1.0, 0.0]), np.zeros(2)
    for _ in range(NEWTON_STEPS):
        probabilities = sigmoid(design @ weights)
        gradient = design.T @ (probabilities - targets) + penalty @ weights
        hessian = design.T * (probabilities * (1 - probabilities)) @ design + penalty
        weights -= np.linalg.solve(hessian, gradient)
    # Noise in a small sample must not reverse or erase the model's ranking.
    slope = max(weights[0], MIN_STANDARDIZED_SLOPE) / std
    return float(slope), float(weights[1] - slope * mean)


def choose_threshold(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """Choose the decision threshold that maximizes a smoothed weighted F1.

    Args:
        probabilities: Held-out probabilities, one per book.
        labels: 1 for a liked book, else 0.

    Returns:
        The probability from which to predict "liked".
    """
    candidates = np.linspace(0.05, 0.95, 91)
    soft_labels = sigmoid((probabilities - candidates[:, None]) / THRESHOLD_SMOOTHING)
    scores = sum(
        actual.sum() * (predicted @ actual) / (actual.sum() + predicted.sum(1) + 1e-12)
        for actual, predicted in ((labels, soft_labels), (1 - labels, 1 - soft_labels))
    )
    return round(float(candidates[np.argmax(scores)]), 2)
