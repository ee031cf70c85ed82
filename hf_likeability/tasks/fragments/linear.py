"""Closed-form fitting of the linear layer of the n-gram and frozen-encoder models."""

import numpy as np
import torch
from scipy.linalg import solve
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import normalize

from hf_likeability.models.modeling_fragment_encoder import FrozenForSequenceClassification
from hf_likeability.models.modeling_fragment_ngrams import NgramsForSequenceClassification
from hf_likeability.tasks.fragments.data import Fragments
from hf_likeability.tasks.fragments.scoring import compute_fragment_outputs

# The memory of fitting is quadratic in the number of fragments.
MAX_FRAGMENTS = 10_000
# The scatter matrix is a sum over fragments, so its shrinkage increases with their number.
MIN_SHRINKAGE, SHRINKAGE_PER_FRAGMENT = 0.1, 1 / 7500
RIDGE_PENALTIES = (0.1, 0.3, 1, 3)
RIDGE_FOLDS = 3


def subsample_fragments(fragments: Fragments) -> Fragments:
    """Limit the number of rows, dropping those of the most frequent authors or levels first.

    Args:
        fragments: The training rows.

    Returns:
        At most `MAX_FRAGMENTS` of them, in their original order.
    """
    priorities = np.random.default_rng(0).random(len(fragments))
    order = np.lexsort((priorities, fragments.target))
    targets = fragments.target[order]
    ranks_within_target = np.arange(len(targets)) - np.searchsorted(targets, targets)
    selected = np.lexsort((priorities[order], ranks_within_target))[:MAX_FRAGMENTS]
    return fragments[np.sort(order[selected])]


def count_source_rows(sources: np.ndarray) -> np.ndarray:
    """Count the rows that share each row's source.

    Args:
        sources: One source id per row.

    Returns:
        One count per row, including the row itself.
    """
    _, indices, counts = np.unique(sources, return_inverse=True, return_counts=True)
    return counts[indices]


def fit_frozen_model(
    model: FrozenForSequenceClassification, fragments: Fragments, *, is_continued: bool
) -> None:
    """Fit the standardization and linear layer over a frozen encoder.

    Args:
        model: The model to update.
        fragments: The training fragments.
        is_continued: Whether to keep a saved model's standardization, and use its weights as a
            prior.
    """
    rows = compute_fragment_outputs(model, fragments, "embeddings")
    embeddings = torch.from_numpy(rows).to(model.device)
    if not is_continued:
        model.means, model.scales = embeddings.mean(0), 1 / embeddings.std(0).clamp(min=1e-6)
    features = model.standardize_embeddings(embeddings).cpu().numpy()
    fit_output_layer(model, features, fragments, is_continued=is_continued)


@torch.no_grad()
def fit_output_layer(
    model: NgramsForSequenceClassification | FrozenForSequenceClassification,
    features: np.ndarray,
    fragments: Fragments,
    *,
    is_continued: bool,
) -> None:
    """Fit `model.output`: by ridge regression for levels, by linear discriminants for authors.

    Args:
        model: The model to update.
        features: The layer's input for each fragment.
        fragments: The training fragments.
        is_continued: Whether the layer's current weights are a prior, from a saved model.
    """
    config, targets = model.config, model.encode_labels(fragments.target)
    prior = model.output.weight.cpu().numpy() * is_continued
    if config.is_regression:
        levels = (targets - config.level_mean) / config.level_spread
        # The prior is rescaled to the new levels, and ridge regression fits its residuals.
        prior = prior * LinearRegression().fit(features @ prior.T, levels).coef_
        ridge = _fit_ridge(features, levels - features @ prior[0], fragments.source)
        weight, bias = prior + ridge.coef_, float(ridge.intercept_)
    else:
        weight, bias = _fit_discriminants(features, targets, fragments, config.num_labels), 0.0
        norms = np.linalg.norm(weight, axis=1, keepdims=True)
        weight = norms * normalize(normalize(weight) + normalize(prior))
    model.output.weight.copy_(torch.from_numpy(weight))
    model.output.bias.fill_(bias)


def _fit_discriminants(
    features: np.ndarray, class_ids: np.ndarray, fragments: Fragments, class_count: int
) -> np.ndarray:
    """Return each author's centroid, times the inverse within-author scatter matrix.

    Each is scaled to unit norm in the whitened space, so prolific authors are not favored.
    """
    weights = count_source_rows(fragments.source) ** -0.5
    weights /= np.bincount(class_ids, weights)[class_ids]
    centroids = (np.eye(class_count)[class_ids] * weights[:, None]).astype(np.float32).T @ features
    residuals = features - centroids[class_ids]
    residuals *= np.sqrt(weights / weights.mean(), dtype=np.float32)[:, None]
    gram = residuals @ residuals.T
    gram[np.diag_indices_from(gram)] += max(MIN_SHRINKAGE, SHRINKAGE_PER_FRAGMENT * len(gram))
    # The Woodbury identity inverts the scatter matrix in the dual space.
    dual = solve(gram, residuals @ centroids.T, assume_a="pos", overwrite_a=True)
    directions = centroids - dual.T @ residuals
    return directions / np.sqrt((directions * centroids).sum(1, keepdims=True).clip(1e-12))


def _fit_ridge(features: np.ndarray, targets: np.ndarray, sources: np.ndarray) -> RidgeCV:
    folds = None
    if len(set(sources)) >= RIDGE_FOLDS:
        folds = list(GroupKFold(RIDGE_FOLDS).split(features, groups=sources))
    ridge = RidgeCV(RIDGE_PENALTIES, scoring="neg_mean_squared_error", cv=folds)
    return ridge.fit(features, targets.astype(np.float32))
