"""Token counts and structural features of a book, and keyword ranking."""

from dataclasses import dataclass

import numpy as np

from hf_likeability.models.book import Book
from hf_likeability.models.tokens import split_words, to_code_points

_SECTION_COUNT = 10
_MAX_NAMES = 20


@dataclass(frozen=True, kw_only=True)
class TokenCounts:
    """The input of the fast method."""

    words: list[str]  # distinct lower-case tokens, punctuation included
    counts: np.ndarray
    structure: np.ndarray  # the log of the length, and two measures of name persistence


def count_tokens(book: Book) -> TokenCounts:
    """Count a book's tokens, and measure its structure.

    Args:
        book: The cleaned book.

    Returns:
        The count of each distinct token, and the structural features.
    """
    tokens = split_words(book.prose.replace('"', "'"), punctuation=True)
    words, token_ids = tokens.distinct()
    initials = to_code_points(book.prose)[tokens.starts]
    counts = np.bincount(token_ids)
    capitalized_counts = np.bincount(token_ids, (initials >= ord("A")) & (initials <= ord("Z")))
    name_ids = np.flatnonzero((capitalized_counts > 0.9 * counts) & (counts >= 3))
    name_ids = name_ids[np.array([len(words[index]) > 2 for index in name_ids], dtype=bool)]
    name_ids = name_ids[np.argsort(-counts[name_ids], kind="stable")[:_MAX_NAMES]]
    structure = np.array([np.log(book.length), *_measure_name_persistence(token_ids, name_ids)])
    return TokenCounts(words=words, counts=counts, structure=structure)


def rank_keywords(words: np.ndarray, counts: np.ndarray, expected: np.ndarray) -> list[str]:
    """Select the words whose count exceeds its expected value.

    Args:
        words: An object array of strings.
        counts: Each word's observed count.
        expected: Each word's expected count, which must be positive.

    Returns:
        The words by descending Poisson deviance, without punctuation and single letters.
    """
    indices = np.flatnonzero(counts > expected)
    counts, expected = counts[indices], expected[indices]
    deviance = counts * np.log(counts / expected) - counts + expected
    ranked_words = words[indices[np.argsort(-deviance, kind="stable")]].tolist()
    return [word for word in ranked_words if len(word) > 1 and word[0].isalnum()]


def normalize_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale vectors to unit L2 norm.

    Args:
        vectors: An array with the vectors on its last axis.

    Returns:
        An array of the same shape. Zero vectors stay zero.
    """
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)


def _measure_name_persistence(token_ids: np.ndarray, name_ids: np.ndarray) -> tuple[float, float]:
    """The fraction of sections that mention a name, and the cosine between the two halves' names.

    Both are high in a novel, and low in a collection of stories.
    """
    if not len(name_ids):
        return 0.0, 0.0
    sections = np.array_split(token_ids, _SECTION_COUNT)
    mentions = np.array([np.bincount(s, minlength=name_ids.max() + 1)[name_ids] for s in sections])
    first, second = normalize_rows(np.sqrt([half.sum(0) for half in np.split(mentions, 2)]))
    return np.average((mentions > 0).mean(0), weights=mentions.sum(0)), first @ second
