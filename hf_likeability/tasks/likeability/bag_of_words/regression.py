"""Exact Gaussian-process regression, with closed-form leave-one-group-out predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

# Candidate multiples of the noise: from a target that the text determines to a random one.
NOISE_SCALES = (0.05, 0.15, 0.4, 0.8, 1.6, 5.0, 20.0)
# The prior variance of the intercept: wide relative to kernels whose diagonals are near 1.
INTERCEPT_VARIANCE = 10.0


@dataclass(frozen=True)
class Regression:
    """A new row's prediction is `intercept + its row of the kernel @ duals`."""

    intercept: np.ndarray
    duals: np.ndarray
    held_out: np.ndarray  # each row's prediction with its group left out
    negative_log_likelihood: float
    noise_scale: float


def fit_gaussian_process(
    kernel: np.ndarray,
    targets: np.ndarray,
    noise: np.ndarray,
    groups: np.ndarray,
    noise_scales: Sequence[float] = NOISE_SCALES,
) -> Regression:
    """Fit a Gaussian process, choosing the noise level by marginal likelihood.

    Args:
        kernel: The covariance of the rows.
        targets: One value, or one vector, a row.
        noise: The relative noise variance of each row.
        groups: The group of each row.
        noise_scales: The candidate multiples of `noise`.

    Returns:
        The fit.
    """
    mean = targets.mean(0)
    centered = targets - mean
    factors = ((scale, _factorize(kernel, scale * noise)) for scale in noise_scales)
    loss, scale, factor = min(
        ((_compute_loss(factor, centered), scale, factor) for scale, factor in factors),
        key=lambda candidate: candidate[0],
    )
    duals = cho_solve((factor, True), centered, check_finite=False)
    precision, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    held_out = targets.astype(float)
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        block = np.tril(precision[np.ix_(rows, rows)])
        held_out[rows] -= np.linalg.solve(block + np.tril(block, -1).T, duals[rows])
    return Regression(mean + INTERCEPT_VARIANCE * duals.sum(0), duals, held_out, loss, scale)


def _factorize(kernel: np.ndarray, noise: np.ndarray) -> np.ndarray:
    covariance = np.add(kernel, INTERCEPT_VARIANCE, dtype=np.float64)
    covariance[np.diag_indices(len(noise))] += noise
    # LAPACK works in place on the transpose, which is the same matrix in column-major order.
    return cho_factor(covariance.T, lower=True, overwrite_a=True, check_finite=False)[0]


def _compute_loss(factor: np.ndarray, targets: np.ndarray) -> float:
    """The negative log marginal likelihood, at the overall variance that minimizes it."""
    variance = np.mean(targets * cho_solve((factor, True), targets, check_finite=False))
    return len(factor) / 2 * np.log(max(variance, 1e-12)) + np.log(factor.diagonal()).sum()
