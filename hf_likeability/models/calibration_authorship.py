"""Temperature scaling and the rejection threshold of authorship models, by text length.

It imports neither torch nor transformers. `config` has the attributes of `FragmentConfig`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .processing_fragments import count_words, split_fragments

SHORT_PASSAGES_PER_FRAGMENT = 8
FRAGMENTS_PER_LONG_PASSAGE = 4
# The maximum fraction of the candidates' own passages that are said to resemble none of them.
MAX_FALSE_REJECTION_RATE = 0.05
LOG_SCALES = np.linspace(-6, 4, 201)
LOG_SCALE_PRIOR_VARIANCE = 4


class ScoredPassages(NamedTuple):
    """Held-out passages of similar length, with one row each."""

    logits: np.ndarray
    class_ids: np.ndarray
    word_counts: np.ndarray


def score_calibration_passages(
    model: Any,
    works: Sequence[Sequence[str]],
    class_ids: Sequence[int],
    fragment_logits: np.ndarray,
) -> list[ScoredPassages]:
    """Score held-out works at three passage lengths.

    Args:
        model: A `FragmentPreTrainedModel`.
        works: The fragments of each work.
        class_ids: The author of each work.
        fragment_logits: The model's logits for all fragments, in order.

    Returns:
        The scores of short passages, of single fragments, and of consecutive fragments.
    """
    fragments = [fragment for work in works for fragment in work]
    fragment_counts = list(map(len, works))
    fragment_class_ids = np.repeat(class_ids, fragment_counts)
    word_counts = np.array(list(map(count_words, fragments)))
    short_counts = (word_counts // SHORT_PASSAGES_PER_FRAGMENT).clip(1)
    short = (
        split_fragments(*pair)[:1] for pair in zip(fragments, short_counts.tolist(), strict=True)
    )
    groups = [
        indices[start : start + FRAGMENTS_PER_LONG_PASSAGE]
        for indices in np.split(np.arange(len(fragments)), np.cumsum(fragment_counts)[:-1])
        for start in range(0, len(indices), FRAGMENTS_PER_LONG_PASSAGE)
    ]
    return [
        ScoredPassages(model.score_passages(short), fragment_class_ids, short_counts),
        ScoredPassages(fragment_logits, fragment_class_ids, word_counts),
        ScoredPassages(
            model.score_groups(fragments, groups, fragment_logits),
            fragment_class_ids[[group[0] for group in groups]],
            np.array([word_counts[group].sum() for group in groups]),
        ),
    ]


def fit_authorship_calibration(
    config: Any, folds: Sequence[Sequence[ScoredPassages]], work_count: int
) -> None:
    """Fit the calibration, and store it in `config`.

    Args:
        config: The model's configuration.
        folds: The result of `score_calibration_passages` for each fold.
        work_count: The number of independent works. It bounds the maximum probability.
    """
    config.doubt = 1 / (work_count + 2)
    parameters = {}
    for same_length in zip(*folds, strict=True):
        passages = ScoredPassages(*map(np.concatenate, zip(*same_length, strict=True)))
        scale = _fit_scale(passages, config.doubt, work_count)
        parameters[float(np.median(passages.word_counts))] = scale, _fit_threshold(passages)
    config.calibration_words = sorted(parameters)
    config.calibration_scales = [parameters[words][0] for words in config.calibration_words]
    config.calibration_floors = [parameters[words][1] for words in config.calibration_words]


def compute_author_probabilities(
    config: Any, logits: np.ndarray, word_counts: Any, is_calibrated: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Convert logits to probabilities.

    Args:
        config: The model's configuration.
        logits: One row per text.
        word_counts: The number of words in each text's fragments.
        is_calibrated: Whether to apply the calibration; if not, no text is rejected.

    Returns:
        Each author's probability, and whether each text resembles any author.
    """
    if not is_calibrated:
        return _compute_softmax(logits), np.ones(len(logits), dtype=bool)
    scales, thresholds = (
        np.interp(np.log(word_counts), np.log(config.calibration_words), values)
        for values in (config.calibration_scales, config.calibration_floors)
    )
    return _compute_softmax(logits * scales[:, None], config.doubt), logits.max(-1) >= thresholds


def _compute_softmax(logits: np.ndarray, smoothing: float = 0.0) -> np.ndarray:
    """Return the softmax of each row of `logits`, mixed with `smoothing` of a uniform one."""
    weights = np.exp(logits - logits.max(-1, keepdims=True), dtype=np.float64)
    return (1 - smoothing) * weights / weights.sum(-1, keepdims=True) + smoothing / logits.shape[-1]


def _fit_threshold(passages: ScoredPassages) -> float:
    """For well-separated authors, the midpoint of the top two logits rejects fewer passages."""
    top_two = np.sort(passages.logits, axis=1)[:, -2:]
    midpoint = np.median(top_two, axis=0).mean()
    return float(min(np.quantile(top_two[:, -1], MAX_FALSE_REJECTION_RATE), midpoint))


def _fit_scale(passages: ScoredPassages, smoothing: float, work_count: int) -> float:
    """Return the maximum a posteriori inverse temperature."""
    logits, class_ids, _ = passages
    scales = np.exp(LOG_SCALES) / (logits.std(1).mean() or 1.0)
    # The prior over authors is uniform, whatever their number of passages.
    weights = 1 / np.bincount(class_ids)[class_ids]
    rows = np.arange(len(logits))
    log_likelihoods = [
        np.average(np.log(_compute_softmax(logits * scale, smoothing)[rows, class_ids]), 0, weights)
        for scale in scales
    ]
    log_priors = -(LOG_SCALES**2) / (2 * LOG_SCALE_PRIOR_VARIANCE * work_count)
    return float(scales[np.argmax(log_likelihoods + log_priors)])
