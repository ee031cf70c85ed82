"""Fits the parameters of the fast method's `Space`."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.linalg import eigh
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.utils.extmath import randomized_svd

from hf_likeability.similarity import FACETS
from hf_likeability.similarity.counting import normalize_rows
from hf_likeability.similarity.space import (
    AUTHORSHIP,
    CLASSIFIERS,
    Features,
    Space,
    combine_components,
    compute_structure_kernel,
    to_class_vectors,
)

FACET_DIMENSION, AUTHORSHIP_DIMENSION = 64, 704
# Axes are divided by this power of their standard deviation, which groups an author's books.
_FACET_WHITENING, _AUTHORSHIP_WHITENING = 0.25, 0.5
# Added to the diagonal of the within-author covariance, as a multiple of its mean variance.
_COVARIANCE_SHRINKAGE = 3
_STRUCTURE_LENGTH_SCALE = 2
_RIDGE_ALPHA, _INTERCEPT_VARIANCE, _CLASSIFIER_FOLDS = 0.4, 10, 20
# This fraction of the training books has no close match by another author.
THRESHOLD_QUANTILE = 0.05
_UNKNOWN_FRACTION_QUANTILE = 0.99


def fit_facets(space: Space, features: Features) -> Space:
    """Return `space` with each facet's principal axes of `features`. No label is used."""
    for facet in FACETS:
        rows = space.transform(facet, features)
        # Standardizing the locations would let one mention of a rare one outweigh the setting.
        scales = (rows.std(0) + 1e-6) ** (0 if facet == "location" else -0.5)
        centered = normalize_rows((rows - rows.mean(0)) * scales)
        _, singular_values, axes = randomized_svd(centered, FACET_DIMENSION, random_state=0)
        axes = axes.T * scales[:, None] / singular_values.clip(min=1e-3) ** _FACET_WHITENING
        quantized_axes = (axes * 127 / np.abs(axes).max()).round().astype(np.int8)
        space = _add_parameters(space, facet, mean=rows.mean(0), axes=quantized_axes)
    return space


def fit_authorship(space: Space, features: Features, authors: np.ndarray) -> Space:
    """Return `space` with axes that maximize the variance of `features` between `authors`.

    This is Cosine Delta followed by regularized linear discriminant analysis.
    """
    rows = space.transform(AUTHORSHIP, features).astype(float)
    scales = 1 / (rows.std(0) + 1e-6)
    z_scores = normalize_rows((rows - rows.mean(0)) * scales)
    residuals = z_scores.copy()
    for author in np.unique(authors):
        residuals[authors == author] -= z_scores[authors == author].mean(0)
    within = residuals.T @ residuals
    within += _COVARIANCE_SHRINKAGE * within.diagonal().mean() * np.eye(len(within))
    variances, axes = (a[..., -AUTHORSHIP_DIMENSION:] for a in eigh(z_scores.T @ z_scores, within))
    axes = axes * scales[:, None] / variances.clip(min=1e-3) ** (_AUTHORSHIP_WHITENING / 2)
    axes = (axes / np.abs(axes).max()).astype(np.float16)
    return _add_parameters(space, AUTHORSHIP, mean=rows.mean(0).astype(np.float32), axes=axes)


def fit_classifier(
    space: Space, component: str, features: Features, labels: np.ndarray, authors: np.ndarray
) -> tuple[Space, np.ndarray]:
    """Fit a classifier component by kernel ridge regression on one-hot labels.

    Args:
        space: Provides the lexicon.
        component: One of `CLASSIFIERS`.
        features: The training books.
        labels: Each book's class.
        authors: Each book's author.

    Returns:
        The space, and each book's vector from cross-validation grouped by `authors`.
    """
    rows, structures = space.transform(component, features), features.structures
    centered = normalize_rows(rows - rows.mean(0))
    scales = 1 / (_STRUCTURE_LENGTH_SCALE * structures.std(0).clip(min=0.1))
    kernel = centered @ centered.T + compute_structure_kernel(structures, structures, scales)
    kernel += _INTERCEPT_VARIANCE
    targets = (labels[:, None] == np.unique(labels)).astype(float)
    regression = KernelRidge(alpha=_RIDGE_ALPHA, kernel="precomputed")
    folds = GroupKFold(_CLASSIFIER_FOLDS)
    held_out_scores = cross_val_predict(regression, kernel, targets, groups=authors, cv=folds)
    duals = regression.fit(kernel, targets).dual_coef_
    parameters = {
        "mean": rows.mean(0),
        "axes": centered.T @ duals,
        "biases": _INTERCEPT_VARIANCE * duals.sum(0),
        "structures": structures,
        "structure_scales": scales,
        "duals": duals,
    }
    parameters = {name: array.astype(np.float32) for name, array in parameters.items()}
    return _add_parameters(space, component, **parameters), to_class_vectors(held_out_scores)


def fit_length_bias(space: Space, books: Features, excerpts: Sequence[Features]) -> Space:
    """Return `space` with the mean shift of each linear component at each text length.

    Args:
        space: A space with fitted axes.
        books: Long books, whose shift is zero.
        excerpts: For each length, in ascending order, one excerpt of each of `books`.
    """
    components = [name.removesuffix(".axes") for name in space.parameters if name.endswith(".axes")]
    for component in (name for name in components if name not in CLASSIFIERS):
        full = space.project(component, books)
        centered, biases = full - full.mean(0), []
        for features in excerpts:
            # The intercept of a regression of the excerpts' vectors on their books'.
            partial = space.project(component, features)
            slope = (partial * centered).sum() / np.square(centered).sum().clip(min=1e-12)
            biases.append(partial.mean(0) - slope * full.mean(0))
        bias = np.array([*biases, np.zeros(full.shape[1])], dtype=np.float32)
        space = _add_parameters(space, component, length_bias=bias)
    token_counts = [*(np.median(f.token_counts) for f in excerpts), books.token_counts.min()]
    return _add_parameters(space, "length_bias", log_token_counts=np.log(token_counts))


def fit_thresholds(
    space: Space, features: Features, vectors: Mapping[str, np.ndarray], authors: np.ndarray
) -> Space:
    """Return `space` with the thresholds of a close match and of a typical vocabulary.

    `features`, `vectors` and `authors` have one row for each training book.
    """
    max_unknown = np.quantile(1 - features.frequencies.sum(1), _UNKNOWN_FRACTION_QUANTILE)
    space = _add_parameters(space, "unknown_fraction", threshold=np.array(max_unknown))
    matrices = {facet: vectors[facet] for facet in FACETS} | {
        "combined": combine_components(vectors)
    }
    for name, rows in matrices.items():
        best_cosines = np.where(authors[:, None] == authors, -1, rows @ rows.T).max(1)
        threshold = np.quantile(best_cosines, THRESHOLD_QUANTILE).round(2)
        space = _add_parameters(space, name, threshold=np.array(threshold))
    return space


def _add_parameters(space: Space, prefix: str, **arrays: np.ndarray) -> Space:
    named_arrays = {f"{prefix}.{name}": array for name, array in arrays.items()}
    return Space(space.lexicon, {**space.parameters, **named_arrays})
