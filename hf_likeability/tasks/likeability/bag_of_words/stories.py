"""Fits the head for modern short stories, and the classifier that routes texts to it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GroupKFold, cross_val_predict

from hf_likeability.models.calibration import fit_platt
from hf_likeability.models.modeling_bag_of_words_head import SCORE_QUANTILES, expand_story_measures
from hf_likeability.models.stories_bag_of_words import MAX_STORY_WORDS, STORY_BITS
from hf_likeability.tasks.likeability.bag_of_words.data import Corpus
from hf_likeability.tasks.likeability.bag_of_words.fluency import MIN_DOCUMENT_FREQUENCY
from hf_likeability.tasks.likeability.bag_of_words.problem import fit_fluency_terms
from hf_likeability.tasks.likeability.bag_of_words.projection import sample_rows

RIDGE_PENALTY = 3.0
_FOLDS = 4
# The prior standard deviations of the linear and quadratic measures, relative to the n-grams.
_MEASURE_STDS = np.array([[0.07], [0.03]])


@dataclass(frozen=True, kw_only=True)
class StoryHead:
    """A fitted story head. Held-out scores are cross-validated by prompt."""

    weights: dict[str, np.ndarray]
    held_out: np.ndarray
    test_log_odds: np.ndarray


def fit_story_head(corpus: Corpus, rows: np.ndarray, test_rows: np.ndarray) -> StoryHead:
    """Fit a ridge regression on each story's rank among the stories for its prompt.

    Args:
        corpus: The features.
        rows: The indices of the training stories.
        test_rows: The indices of other stories to predict.

    Returns:
        The head.
    """
    metadata, all_rows = corpus.metadata[rows], np.concatenate([rows, test_rows])
    measures = corpus.story_measures[rows]
    moments = np.stack([measures.mean(0), measures.std(0).clip(1e-6)])
    basis = expand_story_measures(np, corpus.story_measures[all_rows], moments) * _MEASURE_STDS
    # N-grams of one or two stories get no weight, so that the model cannot reveal them.
    document_counts = np.bincount(corpus.story_ngrams[rows].indices, minlength=1 << STORY_BITS)
    buckets = np.flatnonzero(document_counts >= MIN_DOCUMENT_FREQUENCY)
    columns = [corpus.story_ngrams[all_rows][:, buckets], csr_array(basis.reshape(len(basis), -1))]
    design = hstack(columns, format="csr", dtype=np.float32)
    train, test = design[: len(rows)], design[len(rows) :]
    means, slopes = fit_fluency_terms(
        corpus.texts.measures[rows], metadata.rating, are_stories=True
    )
    penalties, test_penalties = np.split(
        (corpus.texts.measures[all_rows] - means) @ slopes, [len(rows)]
    )

    ridge, targets = Ridge(RIDGE_PENALTY, tol=1e-3), metadata.rating - penalties
    has_prompts = len(set(metadata.author)) >= _FOLDS
    groups = metadata.author if has_prompts else np.arange(len(rows))
    held_out = penalties + cross_val_predict(
        ridge, train, targets, groups=groups, cv=GroupKFold(_FOLDS)
    )
    ridge.fit(train, targets)
    slope, intercept = fit_platt(held_out, metadata.label)
    ngram_weights = np.zeros(1 << STORY_BITS)
    ngram_weights[buckets] = ridge.coef_[: len(buckets)]
    weights = {
        "story_weights": ngram_weights,
        "story_bias": ridge.intercept_,
        "story_measure_moments": moments,
        "story_measure_weights": ridge.coef_[len(buckets) :].reshape(2, -1) * _MEASURE_STDS,
        "story_fluency_means": means,
        "story_fluency_weights": slopes,
        "story_platt": [slope, intercept],
        "story_quantiles": np.quantile(held_out, np.linspace(0, 1, SCORE_QUANTILES)),
    }
    return StoryHead(
        weights={name: np.array(array, np.float32) for name, array in weights.items()},
        held_out=held_out,
        test_log_odds=slope * (test @ ridge.coef_ + ridge.intercept_ + test_penalties) + intercept,
    )


def fit_router(corpus: Corpus) -> dict[str, np.ndarray]:
    """Fit a linear classifier of modern stories against short books and the openings of others.

    Args:
        corpus: The features.

    Returns:
        `router_weights` and `router_bias`.
    """
    is_short = corpus.metadata.words <= MAX_STORY_WORDS
    tables = [
        (corpus.texts, np.flatnonzero(corpus.is_story)),
        (corpus.texts, np.flatnonzero(~corpus.is_story & is_short)),
        (corpus.excerpts, np.flatnonzero(corpus.excerpt_words <= MAX_STORY_WORDS)),
    ]
    parts = [table.vectors[rows[sample_rows(len(rows))]] for table, rows in tables]
    vectors = np.concatenate(parts, dtype=np.float32)
    is_story = np.arange(len(vectors)) < len(parts[0])
    router = RidgeClassifier(0.3, solver="lsqr", tol=1e-3, copy_X=False).fit(vectors, is_story)
    return {
        "router_weights": router.coef_.ravel().astype(np.float32),
        "router_bias": np.array(router.intercept_.item(), np.float32),
    }
