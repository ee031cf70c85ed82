"""Vectorized word splitting and hashing, for any script."""

import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np

_SPACE, _PUNCTUATION, _LETTER, _APOSTROPHE = range(4)
_JOINERS = "\u200c\u200d"
# Above this many bits there are only private-use characters and invisible tags.
_TABLE_BITS = 18
# Blocks keep the work inside the CPU cache, and the memory bounded.
_BLOCK_WORDS = 4096
_BLOCK_CHARACTERS = 1 << 15
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Words:
    """Word `i` is `text[starts[i]:ends[i]]`, and `hashes[i]` is its 64-bit hash, ignoring case."""

    text: str
    starts: np.ndarray
    ends: np.ndarray
    hashes: np.ndarray

    def __len__(self) -> int:
        return len(self.hashes)

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """Return the distinct words in lowercase, and each word's index among them."""
        hashes, ids = np.unique(self.hashes, return_inverse=True)
        representatives = np.empty(len(hashes), dtype=np.intp)
        representatives[ids] = np.arange(len(ids))
        spans = zip(
            self.starts[representatives].tolist(), self.ends[representatives].tolist(), strict=True
        )
        return [self.text[start:end].lower() for start, end in spans], ids


def split_words(text: str, *, punctuation: bool = False) -> Words:
    """Find runs of letters, digits and combining marks, with any apostrophes inside them.

    Hashes are the same in every process and on every machine: saved models depend on them.

    Args:
        text: The text. Hyphens separate words.
        punctuation: Whether each other visible character is a token too.

    Returns:
        The offsets and hashes of the tokens.
    """
    codes = to_code_points(text)
    class_table, lowercase_table = _build_tables(
        min(int(codes.max(initial=255)).bit_length(), _TABLE_BITS)
    )
    starts, ends = _find_boundaries(codes, class_table, punctuation)
    hashes = np.empty(len(starts), dtype=np.uint64)
    for first in range(0, len(starts), _BLOCK_WORDS):
        block = slice(first, first + _BLOCK_WORDS)
        offset = starts[first]
        letters = lowercase_table.take(codes[offset : ends[block][-1]], mode="clip")
        hashes[block] = hash_spans(letters, starts[block] - offset, ends[block] - offset)
    return Words(text, starts, ends, hashes)


def hash_ngrams(hashes: np.ndarray, n: int) -> np.ndarray:
    """Hash each run of `n` consecutive values.

    Args:
        hashes: Word hashes or code points.
        n: The length of an n-gram.

    Returns:
        `len(hashes) - n + 1` 64-bit hashes.
    """
    count = max(len(hashes) - n + 1, 0)
    values = hashes.astype(np.uint64, copy=False)
    combined = np.full(count, n, dtype=np.uint64)
    for offset in range(n):
        combined *= _MULTIPLIER
        combined += values[offset : offset + count]
    return _mix_bits(combined)


def hash_spans(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Hash each `values[start:end]`, independently of its position.

    Args:
        values: Word hashes or code points.
        starts: The first index of each span.
        ends: The index after each span. No span is empty.

    Returns:
        One 64-bit hash a span.
    """
    # A polynomial hash: a difference of running sums, then shifted to one common position.
    is_small = len(values) <= _BLOCK_CHARACTERS
    powers, shift = _compute_block_powers() if is_small else _compute_powers(len(values))
    sums = np.zeros(len(values) + 1, dtype=np.uint64)
    np.cumsum(values * powers[: len(values)], out=sums[1:])
    return _mix_bits((sums[ends] - sums[starts]) * powers[len(powers) - 1 - starts] * shift)


def to_code_points(text: str) -> np.ndarray:
    """Convert a string to an array.

    Args:
        text: Any string, even with lone surrogates.

    Returns:
        A read-only uint32 array with one code point per character.
    """
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")


def _find_boundaries(
    codes: np.ndarray, class_table: np.ndarray, punctuation: bool
) -> tuple[np.ndarray, np.ndarray]:
    # A space pads each end, so the first and last characters are not special cases.
    classes = np.full(len(codes) + 2, _SPACE, dtype=np.uint8)
    for start in range(0, len(codes), _BLOCK_CHARACTERS):
        block = slice(start, start + _BLOCK_CHARACTERS)
        class_table.take(codes[block], mode="clip", out=classes[1:-1][block])
    is_letter = classes == _LETTER
    apostrophes = np.flatnonzero(classes == _APOSTROPHE)
    is_letter[apostrophes] = is_letter[apostrophes - 1] & is_letter[apostrophes + 1]
    if not punctuation:
        edges = np.flatnonzero(is_letter[1:] != is_letter[:-1])
        return edges[::2].copy(), edges[1::2].copy()
    is_visible = classes != _SPACE
    is_boundary = ~(is_letter[1:] & is_letter[:-1])
    return np.flatnonzero(is_visible[1:] & is_boundary), np.flatnonzero(
        is_visible[:-1] & is_boundary
    )


@cache
def _build_tables(bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the class and the lowercase form of each code point below `2 ** bits`."""
    characters = [chr(code) for code in range(1 << bits)]
    class_table = np.array(
        [_classify_character(character) for character in characters], dtype=np.uint8
    )
    lowercase_table = "".join(character.lower()[0] for character in characters).replace("’", "'")
    return class_table, to_code_points(lowercase_table).astype(np.uint64)


def _classify_character(character: str) -> int:
    if unicodedata.category(character)[0] in "LMN" or character in _JOINERS:
        return _LETTER
    if character in "'’":
        return _APOSTROPHE
    return _SPACE if character.isspace() else _PUNCTUATION


def _compute_powers(count: int) -> tuple[np.ndarray, np.uint64]:
    """The multiplier's powers, and the inverse of the last."""
    powers = np.cumprod(np.full(count, _MULTIPLIER))
    return powers, np.uint64(pow(int(powers[-1]), -1, 1 << 64))


@cache
def _compute_block_powers() -> tuple[np.ndarray, np.uint64]:
    return _compute_powers(_BLOCK_CHARACTERS)


def _mix_bits(values: np.ndarray) -> np.ndarray:
    """Mix in place, so that any subset of a hash's bits can select a bucket."""
    for _ in range(2):
        values ^= values >> np.uint64(32)
        values *= _MULTIPLIER
    values ^= values >> np.uint64(29)
    return values
