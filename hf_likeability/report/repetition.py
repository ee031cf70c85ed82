"""Overused words and repeated phrases, against the rates of the book's genre."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hf_likeability.inference.scorer import Model
from hf_likeability.models.tokens import hash_ngrams
from hf_likeability.report.concordance import Concordance, Occurrences
from hf_likeability.report.phrase_rates import MIN_RATE, estimate_phrase_rates

MAX_ENTRIES = 8
_MIN_WORD_COUNT = 5
_MIN_RATIO = 2
_MIN_Z_SCORE = 3
_PHRASE_LENGTHS = (8, 6, 5, 4, 3)
_MIN_PHRASE_COUNT = 3
_MIN_PHRASE_RATIO = 5
_MAX_CANDIDATES_PER_LENGTH = 250


@dataclass(frozen=True)
class WordRates:
    """The genre's occurrences per word of each entry of a vocabulary; NaN where unknown.

    Attributes:
        means: The mean rate across the genre's books.
        stds: Its standard deviation.
        genre_ratios: `means` divided by the mean rate across all books.
    """

    means: np.ndarray
    stds: np.ndarray
    genre_ratios: np.ndarray


@dataclass(frozen=True)
class OverusedTerm:
    """A word or phrase, and its expected count in a book of this genre and length."""

    occurrences: Occurrences
    expected_count: float


def get_word_rates(model: Model, concordance: Concordance, genre: str | None) -> WordRates:
    """Look up the rates of a book's vocabulary.

    Args:
        model: A loaded likeability model.
        concordance: The index of the book.
        genre: One of the model's genres, or None for all training books.

    Returns:
        The rates, which are all NaN if the model has none.
    """
    get_rates: Any = getattr(model, "get_word_rates", None)
    if get_rates is None:
        return WordRates(*np.full((3, len(concordance.vocabulary)), np.nan))
    means, stds = get_rates(concordance.vocabulary, genre)
    overall_means, _ = get_rates(concordance.vocabulary, None)
    return WordRates(means, stds, means.clip(min=MIN_RATE) / overall_means.clip(min=MIN_RATE))


def find_overused_words(concordance: Concordance, rates: WordRates) -> list[OverusedTerm]:
    """Find the words, other than names, whose rate is far above that of the genre's books.

    Args:
        concordance: The index of the book.
        rates: The genre's rates of its vocabulary.

    Returns:
        Up to `MAX_ENTRIES` words, by descending Poisson log-likelihood ratio.
    """
    counts, word_count = concordance.counts, concordance.word_count
    expected = rates.means.clip(min=MIN_RATE) * word_count
    # The variance between books, plus the sampling variance of a text of this length.
    z_scores = (counts - expected) / np.sqrt((rates.stds * word_count) ** 2 + expected)
    is_overused = concordance.is_word & ~concordance.is_name & (z_scores >= _MIN_Z_SCORE)
    is_overused &= counts >= np.maximum(_MIN_RATIO * expected, _MIN_WORD_COUNT)
    is_overused &= np.array([len(token) > 1 or token in "ai" for token in concordance.vocabulary])
    keyness = _compute_keyness(counts, expected)
    indices = sorted(np.flatnonzero(is_overused), key=lambda index: -keyness[index])
    return [
        OverusedTerm(concordance.find_word(concordance.vocabulary[index]), expected[index])
        for index in indices[:MAX_ENTRIES]
    ]


def find_repeated_phrases(concordance: Concordance, rates: WordRates) -> list[OverusedTerm]:
    """Find phrases of three to eight words, without names or punctuation, that recur unusually.

    Args:
        concordance: The index of the book.
        rates: The genre's rates of its vocabulary, which scale each phrase's rate in all books.

    Returns:
        Up to `MAX_ENTRIES` phrases that do not overlap, by descending log-likelihood ratio.
    """
    token_ids = concordance.token_ids
    is_excluded = ~concordance.is_word | concordance.is_name
    excluded_counts = np.append(0, np.cumsum(is_excluded[token_ids]))
    log_ratios = np.nan_to_num(np.log(rates.genre_ratios))
    candidates = []
    for length in _PHRASE_LENGTHS:
        starts = np.flatnonzero(excluded_counts[length:] == excluded_counts[:-length])
        hashes = hash_ngrams(token_ids, length)[starts]
        order = np.argsort(hashes)
        firsts = np.flatnonzero(np.diff(hashes[order], prepend=np.uint64(0)))
        counts = np.diff(firsts, append=len(order))
        most_frequent = np.argsort(-counts, kind="stable")[:_MAX_CANDIDATES_PER_LENGTH]
        most_frequent = most_frequent[counts[most_frequent] >= _MIN_PHRASE_COUNT]
        spans = starts[order[firsts[most_frequent]], None] + np.arange(length)
        phrase_rates = estimate_phrase_rates(concordance.token_hashes[spans])
        phrase_rates *= np.exp(log_ratios[token_ids[spans]].mean(1))
        for index, expected in zip(
            most_frequent, phrase_rates * concordance.word_count, strict=True
        ):
            if counts[index] >= _MIN_PHRASE_RATIO * expected:
                indices = np.sort(starts[order[firsts[index] : firsts[index] + counts[index]]])
                candidates.append((indices, length, expected))

    phrases: list[OverusedTerm] = []
    is_listed = np.zeros(len(token_ids), dtype=bool)
    candidates.sort(key=lambda candidate: -_compute_keyness(len(candidate[0]), candidate[2]))
    for indices, length, expected in candidates:
        spans = indices[:, None] + np.arange(length)
        if len(phrases) < MAX_ENTRIES and is_listed[spans].any(1).mean() < 0.5:
            is_listed[spans] = True
            phrases.append(OverusedTerm(concordance.describe_spans(indices, length), expected))
    return phrases


def _compute_keyness(count: Any, expected: Any) -> Any:
    """Return the Poisson log-likelihood ratio, for numbers or arrays."""
    return count * np.log(count / expected) - count + expected
