"""Fitting and cross-validation of the n-gram model."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import Ridge

from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.models.calibration_authorship import fit_authorship_calibration
from hf_likeability.models.configuration_fragment_ngrams import NgramsConfig
from hf_likeability.models.errors import InputError
from hf_likeability.models.features_fragment_ngrams import (
    FREQUENCY_EXPONENT,
    WORDS_INDEX,
    SparseFrequencies,
    count_ngrams,
    standardize_ngrams,
    standardize_words,
    vectorize_frequencies,
)
from hf_likeability.models.modeling_fragment_ngrams import (
    NgramsForSequenceClassification,
)
from hf_likeability.tasks.fragments.data import Fragments, create_folds
from hf_likeability.tasks.fragments.evaluation import evaluate_folds
from hf_likeability.tasks.fragments.linear import count_source_rows, fit_output_layer
from hf_likeability.tasks.fragments.scoring import (
    concatenate_scores,
    score_for_calibration,
    score_fragments,
)

logger = logging.getLogger(__name__)

FOLD_COUNT = 5
# An n-gram that occurs in few sources indicates topic, not style. It must occur in this fraction
# of the sources, clipped to this range of counts.
MIN_SOURCE_FRACTION, MIN_SOURCE_COUNT_RANGE = 0.25, (2, 8)
WORD_CLASSIFIER_WEIGHT = 0.5
WORD_CLASSIFIER_PENALTY = 0.1


def fit_ngram_model(
    fragments: Fragments,
    config_fields: Mapping[str, Any],
    counts: Sequence[SparseFrequencies] | None = None,
) -> NgramsForSequenceClassification:
    """Select the vocabulary and fit the weights, without calibration.

    Args:
        fragments: The training fragments.
        config_fields: The fields of `FragmentConfig`.
        counts: The result of `count_ngrams` for each fragment, if already computed.

    Returns:
        The model, on the CPU.
    """
    counts = counts or list(map(count_ngrams, fragments.text))
    config = NgramsConfig(**config_fields)
    config.word_classifier_weight = 0.0 if config.is_regression else WORD_CLASSIFIER_WEIGHT
    model = NgramsForSequenceClassification(config).eval()
    weights = 1 / count_source_rows(fragments.source)
    keys = np.stack(
        [
            _select_keys([hashes for hashes, _ in same_type], weights, config.keys_a_view)
            for same_type in zip(*counts, strict=True)
        ]
    )
    frequencies = vectorize_frequencies(counts, keys)
    model.keys = torch.from_numpy(keys)
    _fit_standardization(model, frequencies, fragments, weights.astype(np.float32))
    _fit_weights(model, frequencies, fragments, is_continued=False)
    return model


def update_ngram_model(model: NgramsForSequenceClassification, fragments: Fragments) -> None:
    """Refit a saved model's weights, with the current ones as the prior.

    Args:
        model: The model to update. It keeps its vocabulary, and is moved to the CPU.
        fragments: The new training fragments.
    """
    frequencies = model.processor.extract_fragment_features(fragments.text)["frequencies"]
    _fit_weights(model.cpu(), frequencies, fragments, is_continued=True)


def fit_calibrated_ngram_model(
    fragments: Fragments, config_fields: Mapping[str, Any]
) -> tuple[NgramsForSequenceClassification, dict[str, Any]]:
    """Fit the model on all fragments, and calibrate it by cross-validation over works.

    Args:
        fragments: The training fragments.
        config_fields: The fields of `FragmentConfig`.

    Returns:
        The model, and the cross-validation's metrics by protocol, unless there are too few works.
    """
    counts = list(map(count_ngrams, fragments.text))
    model = fit_ngram_model(fragments, config_fields, counts)
    has_authors = not model.config.is_regression
    sources = _split_single_sources(fragments) if has_authors else fragments.source
    folds = create_folds(replace(fragments, source=sources), FOLD_COUNT)
    if has_authors and not folds:
        raise InputError(
            "too little text: add a second work by an author, or reduce --fragment_words"
        )
    scores, passages = [], []
    for train, held_out in folds:
        fold_model = fit_ngram_model(fragments[train], config_fields, [counts[i] for i in train])
        scores.append(score_fragments(fold_model, fragments[held_out]))
        if has_authors:
            passages.append(score_for_calibration(fold_model, fragments[held_out], scores[-1]))
    if has_authors:
        fit_authorship_calibration(model.config, passages, len(set(fragments.source)))
    model.mark_calibrated()
    if single_work_authors := sorted(set(fragments.target[sources != fragments.source])):
        logger.warning(
            "There is only one work by %s, so style cannot be separated from topic there.",
            ", ".join(single_work_authors),
        )
    if single_work_authors or not folds:
        return model, {}
    scored = {MODEL_ROW: (model, concatenate_scores(scores))}
    return model, {"cross-validation": evaluate_folds(scored, fragments, folds)}


def _select_keys(hashes: list[np.ndarray], weights: np.ndarray, count: int) -> np.ndarray:
    """Return the hashes of highest weighted document frequency, sorted and padded with zeros."""
    distinct, indices = np.unique(np.concatenate(hashes), return_inverse=True)
    document_frequencies = np.bincount(indices, np.repeat(weights, list(map(len, hashes))))
    selected = distinct[np.argsort(-document_frequencies, kind="stable")[:count]]
    return np.sort(np.pad(selected, (0, count - len(selected))))


def _fit_standardization(
    model: NgramsForSequenceClassification,
    frequencies: np.ndarray,
    fragments: Fragments,
    weights: np.ndarray,
) -> None:
    groups = fragments.group_by_source()
    source_counts = np.sum([frequencies[indices].any(0) for indices in groups], 0)
    min_count = min(
        np.clip(MIN_SOURCE_FRACTION * len(groups), *MIN_SOURCE_COUNT_RANGE), len(groups)
    )
    damped = torch.from_numpy(frequencies).pow(FREQUENCY_EXPONENT).numpy()
    std = damped.std(0)
    model.means = torch.from_numpy(np.tensordot(weights / weights.sum(), damped, 1))
    model.scales = torch.from_numpy(((source_counts >= min_count) & (std > 1e-6)) / std.clip(1e-9))


@torch.no_grad()
def _fit_weights(
    model: NgramsForSequenceClassification,
    frequencies: np.ndarray,
    fragments: Fragments,
    *,
    is_continued: bool,
) -> None:
    features = standardize_ngrams(model, torch.from_numpy(frequencies))
    fit_output_layer(model, features.numpy(), fragments, is_continued=is_continued)
    if model.config.word_classifier_weight:
        _fit_word_classifier(model, frequencies[:, WORDS_INDEX], model.output(features), fragments)


def _fit_word_classifier(
    model: NgramsForSequenceClassification,
    word_frequencies: np.ndarray,
    fragment_logits: torch.Tensor,
    fragments: Fragments,
) -> None:
    """Fit a one-vs-rest ridge classifier on whole works, scaled like the fragment classifier."""
    groups = fragments.group_by_source()
    works = torch.from_numpy(np.stack([word_frequencies[indices].mean(0) for indices in groups]))
    std = works.std(0, correction=0)
    is_used = (model.scales[WORDS_INDEX] > 0) & (std > 1e-9)
    model.word_means = works.mean(0)
    model.word_scales = is_used / (std.clamp(min=1e-9) * is_used.sum().clamp(min=1).sqrt())
    features = standardize_words(model, works).numpy()
    class_ids = model.encode_labels(fragments.target[indices[0]] for indices in groups)
    ridge = Ridge(WORD_CLASSIFIER_PENALTY).fit(features, np.eye(model.config.num_labels)[class_ids])
    logit_std = torch.stack([fragment_logits[indices].mean(0) for indices in groups]).std().item()
    scale = logit_std / max((features @ ridge.coef_.T).std(), 1e-9)
    model.word_output.weight.copy_(torch.from_numpy(scale * ridge.coef_))


def _split_single_sources(fragments: Fragments) -> np.ndarray:
    """Return source ids in which an author's only source is split into one chunk per fold."""
    sources = fragments.source.copy()
    for author in np.unique(fragments.target):
        indices = np.flatnonzero(fragments.target == author)
        if len(set(sources[indices])) == 1:
            chunk_ids = np.arange(len(indices)) * FOLD_COUNT // len(indices)
            sources[indices] = sources.max() + 1 + chunk_ids
    return sources
