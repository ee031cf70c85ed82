"""Measures that increase when a text is damaged, and detection of padding.

`tables` maps weight names to NumPy arrays. `TABLE_SHAPES` lists those that are read here.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .mechanics_bag_of_words import count_case_errors, count_punctuation_errors
from .tokens_bag_of_words import CAPITALIZED, PUNCTUATION, has_flag, to_buckets

Weights = Mapping[str, np.ndarray]

RANK_BITS = 20
RANK_COUNT = 1 << 15
CLASS_COUNT = 128
# Each of the most frequent tokens is a class of its own. Class 0 is unknown words.
SINGLETON_CLASSES = 60
NAME_CLASS = CLASS_COUNT - 1
PAIR_RANKS = 4096
KEYWORD_RANKS = 8000
ANOMALY_SCALE = 16  # int8 steps per nat
TABLE_SHAPES = {
    # Little-endian int16, stored as bytes because distributed backends cannot broadcast int16.
    "token_ranks": (2 << RANK_BITS,),
    "token_classes": (RANK_COUNT,),
    "trigram_anomalies": (CLASS_COUNT**3,),
    "rare_pairs": (PAIR_RANKS**2 // 8,),
}
# Each floor is added to its rate before the logarithm, so that a single event in clean text has
# little effect. Below its floor, a measure is nearly linear in the rate.
_RATE_FLOORS = {
    "ungrammatical sequences": 0.01,
    "improbable word pairs": 0.01,
    "unknown words": 0.02,
    "overused words": 0.02,
    "unpunctuated runs": 0.03,
    "missing apostrophes": 0.001,
    "unquoted dialogue": 0.01,
    "irregular capitalization": 0.005,
    "lack of cohesion": 0.0,
    "padding": 0.1,
}
FLUENCY_MEASURES = tuple(_RATE_FLOORS)
_MIN_NAME_RANK = 480
_MIN_CONTENT_RANK = 300
_MIN_ANOMALY = ANOMALY_SCALE // 2
_MAX_CLAUSE_WORDS = 12
# A word is overused beyond this multiple of its highest rate in any topic, plus this count.
_OVERUSE_RATIO, _OVERUSE_COUNT = 3, 3
_MIN_RECURRENCE_TOKENS, _MAX_RECURRENCE_TOKENS = 4, 50
_RECURRENCE_SMOOTHING = 0.015
# A higher ratio to chance does not raise a score, so that repeating words cannot either.
_MAX_COHESION = 2.5
_SCRAMBLED_WINDOW = 50
_SCRAMBLED_ANOMALY = 0.3
# In content words: how far a reworded copy may drift from its source, and the gaps allowed in it.
_MAX_DRIFT = 20
_MAX_MATCH_GAP = 50
_MIN_COPY_MATCHES = 5


@dataclass(frozen=True, kw_only=True)
class Fluency:
    """The fluency of one text."""

    measures: np.ndarray  # log rates, in the order of `FLUENCY_MEASURES`
    mean_anomaly: float  # the mean log-odds that a trigram comes from damaged text
    unknown_fraction: float
    word_count: int  # excluding names
    rank_counts: np.ndarray  # see `count_word_ranks`
    is_padding: np.ndarray  # one entry a token


def classify_tokens(tables: Weights, token_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Look up each token's frequency rank and distributional word class.

    Args:
        tables: Provides `token_ranks` and `token_classes`.
        token_ids: Ids from `encode_tokens`.

    Returns:
        The ranks, from 1, with 0 for an unknown token; and the classes.
    """
    ranks = tables["token_ranks"].view("<i2").take(to_buckets(token_ids, RANK_BITS))
    classes = tables["token_classes"].take(ranks)
    is_name = has_flag(token_ids, CAPITALIZED) & ((ranks > _MIN_NAME_RANK) | (ranks == 0))
    return ranks, np.maximum(classes, is_name * np.uint8(NAME_CLASS))


def count_word_ranks(
    token_ids: np.ndarray, ranks: np.ndarray, classes: np.ndarray
) -> tuple[np.ndarray, int]:
    """Count the words other than names.

    Args:
        token_ids: Ids from `encode_tokens`.
        ranks: Their ranks, from `classify_tokens`.
        classes: Their classes, from `classify_tokens`.

    Returns:
        The count of each rank from 1 to `KEYWORD_RANKS`, and the count over all ranks.
    """
    word_ranks = ranks.compress(~has_flag(token_ids, PUNCTUATION) & (classes != NAME_CLASS))
    counts = np.bincount(word_ranks, minlength=KEYWORD_RANKS + 1)
    return counts[1 : KEYWORD_RANKS + 1], len(word_ranks)


def index_trigrams(classes: np.ndarray) -> np.ndarray:
    """Return the index in `trigram_anomalies` of each run of three word classes.

    Args:
        classes: Word classes, from `classify_tokens`.

    Returns:
        One index a trigram.
    """
    classes = classes.astype(np.int32)
    return (classes[:-2] * CLASS_COUNT + classes[1:-1]) * CLASS_COUNT + classes[2:]


def index_pairs(ranks: np.ndarray) -> np.ndarray:
    """Return the bit index in `rare_pairs` of each adjacent pair; rank 0 stands for rare tokens.

    Args:
        ranks: Frequency ranks, from `classify_tokens`.

    Returns:
        One index a pair.
    """
    ranks = (ranks * (ranks < PAIR_RANKS)).astype(np.int32)
    return ranks[:-1] * PAIR_RANKS + ranks[1:]


def measure_fluency(tables: Weights, token_ids: np.ndarray) -> Fluency:
    """Measure a whole text.

    Args:
        tables: The arrays of `TABLE_SHAPES`, and `max_topic_rates`.
        token_ids: Ids from `encode_tokens`.

    Returns:
        The measures, and which tokens are padding.
    """
    token_count = max(len(token_ids), 1)
    ranks, classes = classify_tokens(tables, token_ids)
    anomalies = tables["trigram_anomalies"].view(np.int8).take(index_trigrams(classes))
    pairs = index_pairs(ranks)
    is_rare_pair = tables["rare_pairs"].take(pairs >> 3) >> pairs.astype(np.uint8) % 8 & 1
    is_mark = has_flag(token_ids, PUNCTUATION)
    clause_lengths = np.diff(np.flatnonzero(is_mark), prepend=-1, append=len(token_ids)) - 1
    content_positions = np.flatnonzero(((ranks > _MIN_CONTENT_RANK) | (ranks == 0)) & ~is_mark)
    content_hashes = to_buckets(token_ids.take(content_positions), RANK_BITS).astype(np.int64)
    rank_counts, word_count = count_word_ranks(token_ids, ranks, classes)
    max_counts = _OVERUSE_RATIO * word_count * tables["max_topic_rates"] + _OVERUSE_COUNT
    is_function_word = (classes <= SINGLETON_CLASSES) & (classes > 0)

    is_padding = _find_scrambled_tokens(anomalies, len(token_ids))
    for first, last in _find_reworded_spans(content_hashes):
        is_padding[content_positions[first] : content_positions[last] + 1] = True
    unknown_count = np.count_nonzero((classes == 0) & ~is_mark)
    counts = [
        (np.maximum(anomalies, _MIN_ANOMALY) - _MIN_ANOMALY).sum() / ANOMALY_SCALE,
        np.count_nonzero(is_rare_pair),
        unknown_count,
        (rank_counts - max_counts).clip(0).sum(),
        (clause_lengths - _MAX_CLAUSE_WORDS).clip(0).sum(),
        *count_punctuation_errors(token_ids),
        count_case_errors(token_ids, is_function_word),
    ]
    rates = [
        *(count / token_count for count in counts),
        1 / _measure_cohesion(content_hashes, content_positions, token_count),
        np.count_nonzero(is_padding) / token_count,
    ]
    return Fluency(
        measures=np.log(np.add(rates, list(_RATE_FLOORS.values()))),
        mean_anomaly=float(anomalies.sum() / ANOMALY_SCALE / token_count),
        unknown_fraction=float(unknown_count / token_count),
        word_count=word_count,
        rank_counts=rank_counts,
        is_padding=is_padding,
    )


def _measure_cohesion(hashes: np.ndarray, positions: np.ndarray, token_count: int) -> float:
    """Return how often content words recur nearby, relative to the same words in random order."""
    # Sorted by hash and then position, neighbors differ by little only if they are the same word.
    keys = np.sort(hashes << 32 | positions)
    distances = np.diff(keys)
    observed = np.count_nonzero(
        (distances >= _MIN_RECURRENCE_TOKENS) & (distances < _MAX_RECURRENCE_TOKENS)
    )
    counts = np.diff(np.flatnonzero(np.diff(keys >> 32, prepend=-1, append=-1)))
    expected = (counts - 1) @ (1 - max(1 - _MAX_RECURRENCE_TOKENS / token_count, 0) ** counts)
    smoothing = _RECURRENCE_SMOOTHING * max(len(keys), 1)
    return min((observed + smoothing) / (expected + smoothing), _MAX_COHESION)


def _find_scrambled_tokens(anomalies: np.ndarray, token_count: int) -> np.ndarray:
    window_count = len(anomalies) // _SCRAMBLED_WINDOW
    windows = anomalies[: window_count * _SCRAMBLED_WINDOW].reshape(-1, _SCRAMBLED_WINDOW)
    is_scrambled = windows.sum(1) > _SCRAMBLED_ANOMALY * ANOMALY_SCALE * _SCRAMBLED_WINDOW
    # The tokens after the last whole window share its result.
    is_scrambled = np.append(is_scrambled, [is_scrambled[-1:].any()] * 2)
    return is_scrambled.repeat(_SCRAMBLED_WINDOW)[:token_count]


def _find_reworded_spans(hashes: np.ndarray) -> list[tuple[int, int]]:
    """Find spans of content words whose pairs occurred earlier, at a nearly constant offset."""
    position_bits = 63 - 2 * RANK_BITS
    positions = np.arange(len(hashes[1:])) % (1 << position_bits)
    keys = np.sort((hashes[:-1] << RANK_BITS | hashes[1:]) << position_bits | positions)
    matches = np.flatnonzero((keys[1:] ^ keys[:-1]) >> position_bits == 0)
    positions = keys[matches + 1] % (1 << position_bits)
    order = np.argsort(positions)
    positions, offsets = positions[order], (keys[matches + 1] - keys[matches])[order]
    is_aligned = np.zeros(len(positions), dtype=bool)
    # Chance matches interleave with those of a copy, so two neighbors are compared.
    for lag in (1, 2):
        gaps = positions[lag:] - positions[:-lag]
        is_pair = np.abs(offsets[lag:] - offsets[:-lag]) <= _MAX_DRIFT
        is_pair &= (gaps > lag) & (gaps <= _MAX_MATCH_GAP) & (offsets[lag:] > 2 * _MAX_MATCH_GAP)
        is_aligned[lag:] |= is_pair
        is_aligned[:-lag] |= is_pair
    positions = positions[is_aligned]
    edges = np.flatnonzero(np.diff(positions, prepend=-np.inf, append=np.inf) > _MAX_MATCH_GAP)
    is_copy = np.diff(edges) >= _MIN_COPY_MATCHES
    return list(
        zip(positions[edges[:-1][is_copy]], positions[edges[1:][is_copy] - 1] + 1, strict=True)
    )
