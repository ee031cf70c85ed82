"""Rejects gibberish, and text that is far from every training book."""

from functools import cache

import numpy as np

from .errors import InputError
from .fluency_bag_of_words import Fluency, Weights, classify_tokens
from .tokens_bag_of_words import encode_prose

TOPIC_COUNT = 32
TOPIC_RANKS = 1000
# One message for each value of `compute_outlier_scores`.
REJECTION_MESSAGES = (
    "the text's word order is not that of natural language: it reads as shuffled or random words",
    "too many of the text's words are unknown: it reads as gibberish",
    "the text is far from every book that the model was trained on: it reads as a license, "
    "a manual, template output or other text that is not a book or story",
)
_SAMPLE_WORDS = 2000
_KEYWORD_RATIO = 20
_MIN_KEYWORD_COUNT = 3
_KEYWORD_WEIGHT = 1.5
# Stories on technical subjects use these words, and licenses and manuals hardly do.
_NARRATIVE_WORDS = "i me my we he him his she her was were had said"
_MAX_NARRATIVE_RATE = 0.05
_NARRATIVE_WEIGHT = 5


def compute_outlier_scores(tables: Weights, fluency: Fluency) -> np.ndarray:
    """Compute the statistics that rejection is based on.

    Args:
        tables: The arrays of `TABLE_SHAPES`, `topic_rates` and `max_topic_rates`.
        fluency: The text's fluency.

    Returns:
        The mean trigram anomaly, the fraction of unknown words, and the distance from the
        nearest cluster of training books, reduced for narrative text.
    """
    word_count = max(fluency.word_count, 1)
    counts = fluency.rank_counts
    # Of the common words expected in a sample from the nearest cluster, the fraction missing.
    sample_size = min(word_count, _SAMPLE_WORDS)
    expected = 1 - np.exp(-sample_size * tables["topic_rates"])
    observed = 1 - (1 - sample_size / word_count) ** counts[:TOPIC_RANKS]
    coverage = (expected @ observed / np.square(expected).sum(1).clip(1e-9)).max()
    # The fraction of the text in words that are far more frequent than in any cluster.
    limits = np.maximum(_KEYWORD_RATIO * word_count * tables["max_topic_rates"], _MIN_KEYWORD_COUNT)
    distance = 1 - coverage + _KEYWORD_WEIGHT * counts[counts >= limits].sum() / word_count
    ranks, _ = classify_tokens(tables, _encode_narrative_words())
    narrative_count = counts[ranks[(ranks > 0) & (ranks <= len(counts))] - 1].sum()
    distance -= _NARRATIVE_WEIGHT * min(narrative_count / word_count, _MAX_NARRATIVE_RATE)
    return np.array([fluency.mean_anomaly, fluency.unknown_fraction, distance])


def reject_outlier(scores: np.ndarray, thresholds: np.ndarray) -> None:
    """Raise an `InputError` for the first outlier score above its threshold.

    Args:
        scores: The output of `compute_outlier_scores`.
        thresholds: One threshold a score.
    """
    for score, threshold, message in zip(scores, thresholds, REJECTION_MESSAGES, strict=True):
        if score > threshold:
            raise InputError(message)


@cache
def _encode_narrative_words() -> np.ndarray:
    return encode_prose(_NARRATIVE_WORDS)
