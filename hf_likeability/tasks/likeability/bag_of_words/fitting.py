"""Fits the book head: its score, genre classifier, typical scores and calibration."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax
from sklearn.linear_model import PoissonRegressor

from hf_likeability.models.calibration import choose_threshold, fit_platt
from hf_likeability.models.modeling_bag_of_words_head import (
    LENGTH_KNOTS,
    RANGE_QUANTILES,
    SCORE_QUANTILES,
)
from hf_likeability.tasks.likeability.bag_of_words.data import Corpus
from hf_likeability.tasks.likeability.bag_of_words.experts import adapt_experts, fit_experts
from hf_likeability.tasks.likeability.bag_of_words.problem import Problem
from hf_likeability.tasks.likeability.bag_of_words.projection import Projection
from hf_likeability.tasks.likeability.bag_of_words.sharding import (
    Design,
    build_covariate_design,
    fit_sharded,
)

# With fewer books of either label in the first source, every source is used for calibration.
MIN_CALIBRATION_BOOKS = 15
# The prior standard deviation of the gates' weights in the genre classifier.
_GENRE_GATE_STD = 0.3
# Keeps the ranges of a small corpus at about one width.
_ERROR_SCALE_PENALTY = 30.0


@dataclass(frozen=True, kw_only=True)
class BookHead:
    """A fitted book head. Held-out scores are predicted with the book's author left out."""

    problem: Problem
    weights: dict[str, np.ndarray]
    threshold: float
    held_out: np.ndarray


def fit_book_head(corpus: Corpus, rows: np.ndarray) -> BookHead:
    """Fit the book head, on the scale of the first source.

    Args:
        corpus: The features. If a trained model extracted them, that model is adapted.
        rows: The indices of the training books.

    Returns:
        The head. Its weights include those of the corpus's feature extractor.
    """
    problem = Problem.from_corpus(corpus, rows)
    is_adapted = "expert_weights" in corpus.vocabulary.weights
    experts = adapt_experts(problem) if is_adapted else fit_experts(problem)
    targets, labels, log_lengths = problem.targets, problem.metadata.label, problem.log_lengths
    knots = np.linspace(log_lengths.min(), log_lengths.max(), LENGTH_KNOTS)
    is_reference = ~problem.source_covariates.any(1)
    if np.bincount(labels[is_reference], minlength=2).min() < MIN_CALIBRATION_BOOKS:
        is_reference[:] = True
    scores, labels = (experts.held_out + experts.source_offsets)[is_reference], labels[is_reference]
    slope, intercept = fit_platt(scores, labels)
    levels, projection = np.linspace(0, 1, SCORE_QUANTILES), experts.projection
    weights = experts.weights | _fit_genre_classifier(problem, projection)
    weights |= {
        "mean_profile": projection.mean_profile,
        "axis_weights": projection.axis_weights,
        "length_scale": projection.length_scale,
        "landmarks": projection.landmarks,
        "log_lengths": knots,
        "typical_scores": _fit_typical_scores(problem, knots),
        "score_quantiles": np.array(
            [
                np.quantile(experts.held_out[column > 0], levels)
                for column in problem.one_hot_genres.T
            ]
        ),
        "platt": np.array([slope, intercept]),
        # A manuscript has no source, so the errors include the sources' offsets.
        "error_quantiles": _fit_error_quantiles(targets - experts.held_out, log_lengths, knots),
        "score_bounds": np.array(
            [targets.min(), targets.max()] if problem.has_ratings else [-1, 2]
        ),
    }
    return BookHead(
        problem=problem,
        weights=corpus.vocabulary.weights
        | {name: np.array(array, np.float32, order="C") for name, array in weights.items()},
        threshold=choose_threshold(expit(slope * scores + intercept), labels),
        held_out=experts.held_out,
    )


def _fit_typical_scores(problem: Problem, knots: np.ndarray) -> np.ndarray:
    """Each genre's score at each knot of length."""

    def build_design(rows: np.ndarray) -> Design:
        basis = _expand_length(problem.one_hot_genres[rows], problem.log_lengths[rows], knots)
        return build_covariate_design(np.hstack([basis, problem.source_covariates[rows]]))

    fit = fit_sharded(build_design, problem.targets[:, None], problem.noise, problem.groups)
    genres = np.eye(problem.one_hot_genres.shape[1])
    basis = _expand_length(genres.repeat(LENGTH_KNOTS, 0), np.tile(knots, len(genres)), knots)
    curves = fit.intercept + basis @ fit.covariate_weights[: basis.shape[1], 0]
    return curves.reshape(len(genres), -1)


def _expand_length(genres: np.ndarray, log_lengths: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """An intercept and a smooth function of length for each genre, and a shared function."""
    bumps = np.exp(-np.square((log_lengths[:, None] - knots) / 2))
    bumps /= np.linalg.norm(bumps, axis=1, keepdims=True)
    genre_bumps = (genres[:, :, None] * bumps[:, None]).reshape(len(bumps), -1)
    return np.hstack([genres / 2, bumps / 2, genre_bumps / 3])


def _fit_genre_classifier(problem: Problem, projection: Projection) -> dict[str, np.ndarray]:
    if len(problem.genres) < 2:
        return {
            "genre_weights": np.zeros((len(projection.mean_profile), 1)),
            "genre_gate_weights": np.zeros((len(projection.landmarks), 1)),
            "genre_biases": np.zeros(1),
        }
    labeled_rows = np.flatnonzero(problem.one_hot_genres.any(1))
    targets = problem.one_hot_genres[labeled_rows]

    def build_design(indices: np.ndarray) -> Design:
        rows = labeled_rows[indices]
        words, gates = projection.transform(problem.get_vectors(rows), problem.log_lengths[rows])
        ones = np.ones((len(rows), 1), dtype=np.float32)
        return Design(words=words, gates=ones, covariates=_GENRE_GATE_STD * gates)

    fit = fit_sharded(build_design, targets, np.ones(len(targets)), problem.groups[labeled_rows])
    inverse_temperature = minimize_scalar(
        lambda scale: -(targets * log_softmax(scale * fit.held_out, axis=1)).sum(), bounds=(1, 20)
    ).x
    weights = {
        "genre_weights": fit.word_weights[:, 0] * projection.bucket_scales[:, None],
        "genre_gate_weights": _GENRE_GATE_STD * projection.whitening @ fit.covariate_weights,
        "genre_biases": fit.intercept,
    }
    return {name: inverse_temperature * array for name, array in weights.items()}


def _fit_error_quantiles(
    errors: np.ndarray, log_lengths: np.ndarray, knots: np.ndarray
) -> np.ndarray:
    """The errors' quantiles at each knot. Their scale is a log-linear function of length."""
    sizes = np.abs(errors) / max(np.abs(errors).mean(), 1e-9)
    scale = PoissonRegressor(alpha=_ERROR_SCALE_PENALTY / len(errors)).fit(
        log_lengths[:, None], sizes
    )
    quantiles = np.quantile(errors / scale.predict(log_lengths[:, None]), RANGE_QUANTILES)
    # A range contains its estimate, however skewed the errors of a few books are.
    return np.outer(quantiles.clip([-np.inf, 0], [0, np.inf]), scale.predict(knots[:, None]))
