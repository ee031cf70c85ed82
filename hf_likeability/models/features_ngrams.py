"""Character, typed-character, word and skip n-grams, hashed and weighted by TF-IDF."""

from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional

from .book import Book
from .features_base import MIN_STD, Feature
from .frequencies import to_feature_vectors
from .tokens import hash_ngrams, split_words, to_code_points

# Few enough that many n-grams share each bucket, so that a bucket identifies none.
BUCKET_BITS = 14
_MIDWORD, _PREFIX, _SUFFIX, _CROSS_WORD = 0, 1, 2, 4


def to_bucket_ids(hashes: np.ndarray) -> np.ndarray:
    """Map hashes to buckets.

    Args:
        hashes: Unsigned 64-bit values.

    Returns:
        The top `BUCKET_BITS` bits of each.
    """
    return (hashes >> np.uint64(64 - BUCKET_BITS)).astype(np.intp)


class Ngrams(Feature):
    """TF-IDF of hashed n-grams.

    Args:
        hash_text: Returns the hash of each n-gram in a lowercase text.
    """

    idf: torch.Tensor

    def __init__(self, hash_text: Callable[[str], np.ndarray]) -> None:
        super().__init__(1 << BUCKET_BITS)
        self.hash_text = hash_text
        self.register_buffer("idf", torch.ones(self.dimension))

    def compute(self, book: Book) -> np.ndarray:
        buckets = to_bucket_ids(self.hash_text(" ".join(book.prose.lower().split())))
        frequencies = np.bincount(buckets, minlength=self.dimension) / max(len(buckets), 1)
        return to_feature_vectors(frequencies[None])[0]

    def fit(self, rows: torch.Tensor) -> None:
        self.idf = 1 + ((1 + len(rows)) / (1 + (rows > 0).sum(0))).log()
        weighted = self._apply_idf(rows)
        self.mean = weighted.mean(0)
        # One scale for all columns: a scale for each would undo the weighting.
        std = float((weighted - self.mean).square().mean().sqrt())
        self.spread.fill_(max(std, MIN_STD))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return super().forward(self._apply_idf(rows))

    def _apply_idf(self, rows: torch.Tensor) -> torch.Tensor:
        return functional.normalize(rows * self.idf, dim=-1)


def hash_character_ngrams(text: str, n: int) -> np.ndarray:
    """Hash character n-grams.

    Args:
        text: Lowercase prose.
        n: The number of characters per n-gram.

    Returns:
        One hash per n-gram, in order.
    """
    return hash_ngrams(to_code_points(text), n)


def hash_typed_trigrams(text: str) -> np.ndarray:
    """Hash character trigrams with their type: prefix, suffix, word, midword or cross-word.

    Args:
        text: Lowercase prose.

    Returns:
        One hash per trigram, in order.
    """
    return _hash_pairs(hash_character_ngrams(text, 3), _get_trigram_types(text))


def hash_midword_trigrams(text: str) -> np.ndarray:
    """Hash the character trigrams inside a word that neither start nor end it.

    Args:
        text: Lowercase prose.

    Returns:
        One hash per such trigram, in order.
    """
    return hash_character_ngrams(text, 3)[_get_trigram_types(text) == _MIDWORD]


def hash_word_ngrams(text: str, n: int) -> np.ndarray:
    """Hash word n-grams.

    Args:
        text: Lowercase prose.
        n: The number of words per n-gram.

    Returns:
        One hash per n-gram, in order.
    """
    return hash_ngrams(split_words(text).hashes, n)


def hash_skip_bigrams(text: str) -> np.ndarray:
    """Hash the pairs of words with up to two words between them.

    Args:
        text: Lowercase prose.

    Returns:
        One hash per pair, grouped by distance.
    """
    words = split_words(text).hashes
    return np.concatenate([_hash_pairs(words[:-gap], words[gap:]) for gap in (1, 2, 3)])


def _hash_pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    pairs = np.column_stack([first, second.astype(np.uint64)])
    return hash_ngrams(pairs.ravel(), 2)[::2]


def _get_trigram_types(text: str) -> np.ndarray:
    words = split_words(text)
    # Padded with one non-letter at each end.
    edges = np.zeros(len(text) + 2, dtype=np.int8)
    edges[words.starts + 1], edges[words.ends + 1] = 1, -1
    is_letter = edges.cumsum(dtype=np.int8).astype(bool)
    count = max(len(text) - 2, 0)
    before, first, second, third, after = (is_letter[i : i + count] for i in range(5))
    return np.where(first & second & third, _PREFIX * ~before + _SUFFIX * ~after, _CROSS_WORD)
