"""Gaussian-process regression in linear time: exact fits on shards, averaged as linear weights.

This is divide-and-conquer kernel ridge regression. A corpus of one shard gets the exact solution.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np

from hf_likeability.tasks.likeability.bag_of_words.regression import (
    NOISE_SCALES,
    fit_gaussian_process,
)

MAX_SHARD_ROWS = 3000


@dataclass(frozen=True, kw_only=True)
class Design:
    """The regressors of some rows: every product of a word and a gate, and the covariates."""

    words: np.ndarray
    gates: np.ndarray
    covariates: np.ndarray


@dataclass(frozen=True, kw_only=True)
class LinearFit:
    """The weights of a `Design`, with the targets on the last axis of each."""

    word_weights: np.ndarray  # of shape (words, gates, targets)
    covariate_weights: np.ndarray
    intercept: np.ndarray
    held_out: np.ndarray  # each row's prediction with its group left out
    loss: float  # the mean negative log marginal likelihood of a row


def fit_sharded(
    build_design: Callable[[np.ndarray], Design],
    targets: np.ndarray,
    noise: np.ndarray,
    groups: np.ndarray,
) -> LinearFit:
    """Fit a Bayesian linear model with unit prior variances.

    Args:
        build_design: Returns the regressors of the rows with some indices.
        targets: Of shape `(rows, targets)`.
        noise: The relative noise variance of each row.
        groups: A non-negative id for each row's group. Shards divide between groups.

    Returns:
        The fit.
    """
    shards = _split_into_shards(groups)
    held_out = np.zeros(targets.shape)
    totals: list = [0, 0, 0]
    scales: tuple[float, ...] = NOISE_SCALES
    loss = 0.0
    for index, rows in enumerate(shards):
        design = build_design(rows)
        kernel = (design.words @ design.words.T) * (design.gates @ design.gates.T)
        problem = kernel + design.covariates @ design.covariates.T, targets[rows], noise[rows]
        fit = fit_gaussian_process(*problem, groups[rows], scales)
        if index == 0:
            # Averaging reduces variance, so each shard is regularized as the whole corpus would be.
            loss, scales = fit.negative_log_likelihood / len(rows), (fit.noise_scale / len(shards),)
            fit = fit_gaussian_process(*problem, groups[rows], scales) if len(shards) > 1 else fit
        duals = (design.gates[:, :, None] * fit.duals[:, None]).astype(np.float32)
        weights = np.tensordot(design.words, duals, (0, 0)), design.covariates.T @ fit.duals
        totals = [
            total + part for total, part in zip(totals, (*weights, fit.intercept), strict=True)
        ]
        held_out[rows] = fit.held_out
        if len(shards) > 1:
            held_out[rows] -= _predict(design, *weights, fit.intercept)
    if len(shards) > 1:
        # No other shard has seen a row's group, so their predictions for it are held out too.
        for rows in shards:
            held_out[rows] += _predict(build_design(rows), *totals)
    word_weights, covariate_weights, intercept = (total / len(shards) for total in totals)
    return LinearFit(
        word_weights=word_weights,
        covariate_weights=covariate_weights,
        intercept=intercept,
        held_out=held_out / len(shards),
        loss=loss,
    )


def build_covariate_design(covariates: np.ndarray) -> Design:
    """Return a design without words.

    Args:
        covariates: One row a book.

    Returns:
        The design.
    """
    empty = np.zeros((len(covariates), 0), dtype=np.float32)
    return Design(words=empty, gates=empty, covariates=covariates)


def _predict(
    design: Design, word_weights: np.ndarray, covariate_weights: np.ndarray, intercept: np.ndarray
) -> np.ndarray:
    expert_outputs = np.tensordot(design.words, word_weights, 1)
    mixed = (design.gates[:, :, None] * expert_outputs).sum(1)
    return mixed + design.covariates @ covariate_weights + intercept


def _split_into_shards(groups: np.ndarray) -> list[np.ndarray]:
    """Shards of equal size, in a random order of groups. Only a boundary can divide a group."""
    group_order = np.random.default_rng(0).permutation(groups.max() + 1)
    rows = np.argsort(group_order[groups], kind="stable")
    return np.array_split(rows, ceil(len(rows) / MAX_SHARD_ROWS))
