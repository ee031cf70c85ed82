"""Fits the lookup tables behind the fluency measures and outlier rejection. No label is used."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from hf_likeability.models import fluency_bag_of_words as fluency
from hf_likeability.models.fluency_bag_of_words import (
    CLASS_COUNT,
    PAIR_RANKS,
    RANK_BITS,
    RANK_COUNT,
    SINGLETON_CLASSES,
)
from hf_likeability.models.rejection_bag_of_words import TOPIC_COUNT, TOPIC_RANKS
from hf_likeability.models.tokens_bag_of_words import PUNCTUATION, has_flag, to_buckets

# A word in fewer texts stays unknown, so that a table cannot reveal a name in one manuscript.
MIN_DOCUMENT_FREQUENCY = 3
_CONTEXT_RANKS = 150
_CLUSTERED_RANKS = 6000
_TRIGRAM_SMOOTHING = 2
_MAX_RARE_PAIR_PMI = -1.0  # in nats
_MAX_TOPIC_TEXTS = 3000
_TOPIC_AXES = 20
_TOPIC_SMOOTHING = 0.1


def fit_fluency_tables(texts: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """Fit a class trigram model of damage, a table of improbable pairs and topic clusters.

    Args:
        texts: The token ids of undamaged texts.

    Returns:
        The arrays of `TABLE_SHAPES`, `topic_rates` and `max_topic_rates`.
    """
    token_ids = np.concatenate(texts)
    token_ranks = _rank_tokens(texts, token_ids)
    ranks = token_ranks.take(to_buckets(token_ids, RANK_BITS))
    tables = {
        "token_ranks": token_ranks.view(np.uint8),
        "token_classes": _cluster_tokens(ranks),
        "rare_pairs": _find_rare_pairs(ranks),
    }
    _, classes = fluency.classify_tokens(tables, token_ids)
    tables["trigram_anomalies"] = _fit_anomalies(classes, has_flag(token_ids, PUNCTUATION))
    return tables | _fit_topics(tables, texts)


def _rank_tokens(texts: Sequence[np.ndarray], token_ids: np.ndarray) -> np.ndarray:
    document_counts = np.zeros(1 << RANK_BITS)
    for text in texts:
        document_counts[to_buckets(text, RANK_BITS)] += 1
    counts = np.bincount(to_buckets(token_ids, RANK_BITS), minlength=1 << RANK_BITS)
    buckets = np.flatnonzero(document_counts >= MIN_DOCUMENT_FREQUENCY)
    # The product demotes names, which are frequent in few texts.
    buckets = buckets[np.argsort(-(counts * document_counts)[buckets], kind="stable")]
    ranks = np.zeros(1 << RANK_BITS, dtype="<i2")
    ranks[buckets] = np.minimum(np.arange(len(buckets)) + 1, RANK_COUNT - 1)
    return ranks


def _cluster_tokens(ranks: np.ndarray) -> np.ndarray:
    """Induce word classes by k-means on the distributions of each word's two neighbors."""
    width, ranks = _CONTEXT_RANKS + 1, ranks.astype(np.int32)
    contexts = np.minimum(ranks, _CONTEXT_RANKS)
    counts = np.hstack(
        [
            np.bincount(words * width + neighbors, minlength=RANK_COUNT * width).reshape(-1, width)
            for words, neighbors in ((ranks[1:], contexts[:-1]), (ranks[:-1], contexts[1:]))
        ],
        dtype=np.float32,
    )
    totals = counts.sum(1)
    profiles = np.sqrt(counts / totals.clip(1)[:, None])
    first = SINGLETON_CLASSES + 1
    clustered = slice(first, _CLUSTERED_RANKS)
    cluster_count = min(fluency.NAME_CLASS - first, np.count_nonzero(totals[clustered]) or 1)
    clusters = KMeans(cluster_count, random_state=0)
    clusters.fit(profiles[clustered], sample_weight=totals[clustered] ** 0.7 + 1e-9)
    classes = (clusters.predict(profiles) + first).astype(np.uint8)
    classes[:first] = np.arange(first)
    return classes


def _find_rare_pairs(ranks: np.ndarray) -> np.ndarray:
    pair_counts = np.bincount(fluency.index_pairs(ranks), minlength=PAIR_RANKS**2)
    counts = pair_counts.reshape(PAIR_RANKS, PAIR_RANKS).astype(np.float32)
    counts[0] = counts[:, 0] = 0
    expected = np.outer(counts.sum(1), counts.sum(0) / np.maximum(counts.sum(), 1))
    is_rare = counts + 0.5 < np.exp(_MAX_RARE_PAIR_PMI) * (expected + 0.5)
    return np.packbits(is_rare, bitorder="little")


def _fit_anomalies(classes: np.ndarray, is_mark: np.ndarray) -> np.ndarray:
    """The log-odds that each class trigram comes from a damaged copy instead of the original."""

    def count_trigrams(sequence: np.ndarray) -> np.ndarray:
        counts = np.bincount(fluency.index_trigrams(sequence), minlength=CLASS_COUNT**3)
        return counts * (len(classes) / len(sequence))

    draws = np.random.default_rng(0).random(len(classes), np.float32)
    swapped, swaps = classes.copy(), np.flatnonzero(draws[:-1] < 0.15)
    swapped[swaps], swapped[swaps + 1] = classes[swaps + 1], classes[swaps]
    replaced = np.where(draws < 0.15, np.roll(classes, 1000), classes)
    without_words, without_marks = (
        classes[is_mark | (draws > 0.25)],
        classes[~is_mark | (draws > 0.6)],
    )
    copies = swapped, replaced, without_words, without_marks
    damaged = sum(map(count_trigrams, copies)) / len(copies)
    ratios = (damaged + _TRIGRAM_SMOOTHING) / (count_trigrams(classes) + _TRIGRAM_SMOOTHING)
    steps = (np.log(ratios) * fluency.ANOMALY_SCALE).round().clip(-127, 127)
    return steps.astype(np.int8).view(np.uint8)


def _fit_topics(tables: fluency.Weights, texts: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    # The longest texts have the least sampling noise; the others cover short forms.
    longest = sorted(texts, key=len, reverse=True)
    half = _MAX_TOPIC_TEXTS // 3
    rates = []
    for text in longest[:half] + longest[half :: len(texts) // (2 * half) + 1]:
        counts, word_count = fluency.count_word_ranks(text, *fluency.classify_tokens(tables, text))
        rates.append(counts.astype(np.float32) / max(word_count, 1))
    matrix = np.array(rates)
    roots = np.sqrt(matrix[:, :TOPIC_RANKS])
    left, singular_values, _ = randomized_svd(roots - roots.mean(0), _TOPIC_AXES, random_state=0)
    cluster_count = min(TOPIC_COUNT, max(len(matrix) // 20, 1))
    labels = KMeans(cluster_count, random_state=0).fit_predict(left * singular_values)
    # A small cluster would reveal its texts' vocabulary, and would accept their like as books.
    large_labels = np.flatnonzero(np.bincount(labels) >= min(5, len(labels)))
    topics = np.array([matrix[labels == label].mean(0) for label in large_labels])
    topics += _TOPIC_SMOOTHING * (matrix.mean(0) - topics)
    return {
        "topic_rates": np.resize(topics[:, :TOPIC_RANKS], (TOPIC_COUNT, TOPIC_RANKS)),
        "max_topic_rates": topics.max(0),
    }
