"""Removing passages that repeat earlier text, so that padding cannot raise a score."""

import re
from dataclasses import replace

import numpy as np

from .sentences import SENTENCE_ENDS
from .tokens import Words, hash_ngrams, hash_spans, split_words, to_code_points

# Lengths are in words.
# A word is repeated if its sentence or an n-gram around it occurred earlier.
_NGRAM_LENGTH = 8
_MIN_SPAN_LENGTH = 50
# Above this fraction of repeated words, short spans are removed too.
_MAX_REPEATED_FRACTION = 0.25
# With fewer numerals than this, the search for numbered duplicates is skipped.
_MIN_NUMERAL_FRACTION = 0.002
_SPACE = re.compile(r"\s+")


def drop_repeats(prose: str) -> str:
    """Keep only the first occurrence of each passage.

    Spans of 50 or more repeated words are removed, so refrains and stock phrases stay.

    Args:
        prose: The result of `extract_prose`.

    Returns:
        The prose without repeated passages.
    """
    words = split_words(prose)
    if len(words) < _MIN_SPAN_LENGTH:
        return prose
    is_repeated = _mask_repeats(words)
    is_dropped = _mask_long_spans(is_repeated, _MIN_SPAN_LENGTH)
    if is_repeated[~is_dropped].mean() > _MAX_REPEATED_FRACTION:
        is_dropped = is_repeated
    # A few new words between two repeats, such as a chapter's new number, are removed with them.
    starts, ends = _mask_to_spans(~is_dropped)
    is_retained = (ends - starts >= _NGRAM_LENGTH) | (starts == 0) | (ends == len(words))
    return _join_spans(words, starts[is_retained].tolist(), ends[is_retained].tolist())


def _mask_repeats(words: Words) -> np.ndarray:
    """Sentences that differ only in numbers count as repeats if they are much of the text."""
    codes = to_code_points(words.text)
    boundaries, initials = _find_sentence_starts(words, codes), codes[words.starts]
    exact = _mask_repeated_ngrams(words) | _mask_repeated_sentences(words, boundaries)
    is_numeral = (initials >= ord("0")) & (initials <= ord("9"))
    if is_numeral.mean() < _MIN_NUMERAL_FRACTION:
        return exact
    masked_words = replace(words, hashes=np.where(is_numeral, np.uint64(1), words.hashes))
    numberless = _mask_repeated_ngrams(masked_words) | _mask_repeated_sentences(
        masked_words, boundaries
    )
    return numberless if numberless.mean() - exact.mean() > _MAX_REPEATED_FRACTION else exact


def _mask_repeated_ngrams(words: Words) -> np.ndarray:
    starts = _find_repeated_indices(hash_ngrams(words.hashes, _NGRAM_LENGTH))
    return _spans_to_mask(len(words), starts, starts + _NGRAM_LENGTH)


def _find_sentence_starts(words: Words, codes: np.ndarray) -> np.ndarray:
    """Return the index of each sentence's first word, and the word count. Ignores line breaks."""
    terminators = "".join(character for character in SENTENCE_ENDS if character in words.text)
    offsets = np.flatnonzero(np.isin(codes, to_code_points(terminators), kind="sort"))
    is_boundary = np.zeros(len(words) + 1, dtype=bool)
    is_boundary[np.searchsorted(words.starts, offsets)] = is_boundary[[0, -1]] = True
    return np.flatnonzero(is_boundary)


def _mask_repeated_sentences(words: Words, boundaries: np.ndarray) -> np.ndarray:
    """Detects shuffled sentences, which break n-grams."""
    indices = _find_repeated_indices(hash_spans(words.hashes, boundaries[:-1], boundaries[1:]))
    return _spans_to_mask(len(words), boundaries[indices], boundaries[indices + 1])


def _find_repeated_indices(hashes: np.ndarray) -> np.ndarray:
    """Return the indices of the hashes that also occur earlier."""
    # With its position in each hash's low bits, a plain sort replaces a stable argsort.
    index_mask = np.uint64((1 << len(hashes).bit_length()) - 1)
    ordered = np.sort(hashes & ~index_mask | np.arange(len(hashes), dtype=np.uint64))
    is_equal = (ordered[1:] ^ ordered[:-1]) <= index_mask
    return (ordered[1:][is_equal] & index_mask).astype(np.intp)


def _spans_to_mask(length: int, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Spans may overlap, but no two have the same start or the same end."""
    steps = np.zeros(length + 1, dtype=np.int8)
    steps[starts] += 1
    steps[ends] -= 1
    return np.cumsum(steps[:-1], dtype=np.int8) > 0


def _mask_to_spans(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _mask_long_spans(mask: np.ndarray, min_length: int) -> np.ndarray:
    starts, ends = _mask_to_spans(mask)
    is_long = ends - starts >= min_length
    return _spans_to_mask(len(mask), starts[is_long], ends[is_long])


def _join_spans(words: Words, starts: list[int], ends: list[int]) -> str:
    """Join spans of words, each with its adjacent punctuation."""
    text = words.text
    chunks = []
    for first, last in zip(starts, ends, strict=True):
        begin, end = 0, len(text)
        if first > 0:
            gap = text[words.ends[first - 1] : words.starts[first]]
            chunks.append("\n\n" if "\n\n" in gap else " ")
            begin = words.starts[first] - len(_SPACE.split(gap)[-1])
        if last < len(words):
            gap = text[words.ends[last - 1] : words.starts[last]]
            end = words.ends[last - 1] + len(_SPACE.split(gap)[0])
        chunks.append(text[begin:end])
    return "".join(chunks)
