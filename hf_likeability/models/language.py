"""Language detection: a test for English, and character bigrams for comparing languages."""

from functools import cache

import numpy as np

from .tokens import hash_ngrams, split_words, to_code_points

_SAMPLE_LENGTH = 1200
_MAX_SAMPLES = 40
# Frequent in English of every period, and rare in related languages: so no "in", "was" or "a".
_ENGLISH_WORDS = """
    the and that with you his she it to of for not but they this have from which were are be my
    your their there what when would could been him them who our its at by or if out up into then
    than thou thy thee shall these those some all one said how now where about like don't it's
    i'm can did does through down only very upon
"""
_MIN_ENGLISH_FRACTION = 0.13
_MIN_DISTINCT_WORDS = 3
_BIGRAM_BUCKETS = 2**16


def is_english(prose: str) -> bool:
    """Test up to 40 evenly spaced samples for frequent English words.

    Args:
        prose: The text.

    Returns:
        Whether most samples are English.
    """
    samples = _sample_text(prose)
    sample_count, words = len(samples), split_words(" ".join(samples))
    sample_ids = words.starts // (_SAMPLE_LENGTH + 1)
    english_hashes = _hash_english_words()
    indices = np.searchsorted(english_hashes, words.hashes) % len(english_hashes)
    is_match = english_hashes[indices] == words.hashes
    match_counts = np.zeros((sample_count, len(english_hashes)))
    np.add.at(match_counts, (sample_ids[is_match], indices[is_match]), 1)
    is_frequent = match_counts.sum(1) >= _MIN_ENGLISH_FRACTION * np.bincount(
        sample_ids, minlength=sample_count
    )
    is_varied = np.count_nonzero(match_counts, axis=1) >= _MIN_DISTINCT_WORDS
    return bool((is_frequent & is_varied).mean() > 0.5)


def hash_character_bigrams(prose: str) -> np.ndarray:
    """Hash the lowercase character bigrams in evenly spaced samples of a text.

    Args:
        prose: The cleaned text.

    Returns:
        One bucket index per bigram.
    """
    codes = to_code_points(" ".join(" ".join(_sample_text(prose)).lower().split()))
    return (hash_ngrams(codes, 2) % _BIGRAM_BUCKETS).astype(np.int64)


@cache
def _hash_english_words() -> np.ndarray:
    return np.sort(split_words(_ENGLISH_WORDS).hashes)


def _sample_text(prose: str) -> list[str]:
    sample_count = min(max(len(prose) // _SAMPLE_LENGTH, 1), _MAX_SAMPLES)
    starts = np.linspace(0, max(len(prose) - _SAMPLE_LENGTH, 0), sample_count, dtype=int)
    return [prose[start : start + _SAMPLE_LENGTH] for start in starts]
