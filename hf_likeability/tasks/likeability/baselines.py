"""Baselines that read no text. Both genre baselines are given the true genre."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler

from hf_likeability.evaluation.outcomes import BookMetadata, Estimator, Predictions
from hf_likeability.models.calibration import choose_threshold, fit_platt, sigmoid
from hf_likeability.tasks.likeability.targets import get_regression_target

GENRE_AND_LENGTH = "genre + length"


def create_baselines(metadata: BookMetadata) -> dict[str, Estimator]:
    """Create the baselines. Each has its own offset and calibration for each source.

    Args:
        metadata: All the books that the estimators' row indices refer to.

    Returns:
        The estimators, by row name.
    """
    return {
        "most frequent": partial(_predict_majority, metadata),
        "genre alone": partial(_predict_by_regression, metadata, use_length=False),
        GENRE_AND_LENGTH: partial(_predict_by_regression, metadata, use_length=True),
    }


def _predict_majority(
    metadata: BookMetadata, train: np.ndarray, held_out: np.ndarray
) -> Predictions:
    probability = np.empty(len(held_out))
    for is_source, source_train in _iterate_sources(metadata, train, held_out):
        probability[is_source] = metadata.label[source_train].mean()
    return Predictions(probability, probability >= 0.5)


def _predict_by_regression(
    metadata: BookMetadata, train: np.ndarray, held_out: np.ndarray, *, use_length: bool
) -> Predictions:
    probability, liked = np.empty(len(held_out)), np.empty(len(held_out), dtype=bool)
    for is_source, source_train in _iterate_sources(metadata, train, held_out):
        # Books share one regression, and stories another: their lengths do not overlap.
        similar_train = train[np.isin(metadata.is_story[train], metadata.is_story[source_train])]
        scores = _fit_regression(metadata, similar_train, use_length)
        labels = metadata.label[source_train]
        slope, intercept = fit_platt(scores[source_train], labels)
        calibrated = sigmoid(slope * scores + intercept)
        threshold = choose_threshold(calibrated[source_train], labels)
        probability[is_source] = calibrated[held_out[is_source]]
        liked[is_source] = probability[is_source] >= threshold
    return Predictions(probability, liked)


def _fit_regression(metadata: BookMetadata, train: np.ndarray, use_length: bool) -> np.ndarray:
    """Return a score for every book."""
    features = _encode_one_hot(metadata.genre, train)
    if use_length:
        # One spline of the length for all books, and one slope per genre.
        log_length = np.log1p(metadata.words)[:, None]
        length = StandardScaler().fit(log_length[train]).transform(log_length)
        spline = SplineTransformer(n_knots=4).fit([[-3], [3]]).transform(length)
        features = np.hstack([features, features * length, length, spline])
    if len(np.unique(metadata.source[train])) > 1:
        features = np.hstack([features, _encode_one_hot(metadata.source, train)])
    target, _ = get_regression_target(metadata[train])
    # Rounding keeps books with equal features exactly tied.
    return Ridge(alpha=3.0).fit(features[train], target).predict(features).round(9)


def _encode_one_hot(values: np.ndarray, train: np.ndarray) -> np.ndarray:
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return encoder.fit(values[train, None]).transform(values[:, None])


def _iterate_sources(
    metadata: BookMetadata, train: np.ndarray, held_out: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each source's mask over `held_out`, and its training rows (all, if it has none)."""
    for source in np.unique(metadata.source[held_out]):
        source_train = train[metadata.source[train] == source]
        yield metadata.source[held_out] == source, source_train if len(source_train) else train
