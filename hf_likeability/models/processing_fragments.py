"""Splits prose of any script into fragments. It imports neither torch nor transformers."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from .processing_segments import get_evenly_spaced_indices

# In scripts without spaces, a word is two Chinese or Japanese characters, or five of the others.
_CHINESE_JAPANESE = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_THAI_LAO_BURMESE_KHMER = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED = re.compile(f"[{_CHINESE_JAPANESE}{_THAI_LAO_BURMESE_KHMER}]")
_WORD = re.compile(
    rf"[^\s{_CHINESE_JAPANESE}{_THAI_LAO_BURMESE_KHMER}]+"
    rf"|[{_CHINESE_JAPANESE}]{{1,2}}[\u3001-\u303f\uff01-\uff1f]*"
    rf"|[{_THAI_LAO_BURMESE_KHMER}]{{1,5}}"
)


def count_words(prose: str) -> int:
    """Count words, including in scripts without spaces.

    Args:
        prose: The cleaned text.

    Returns:
        The count, in which two Chinese or Japanese characters are one word.
    """
    return _WORD.subn("", prose)[1] if _UNSPACED.search(prose) else len(prose.split())


def count_fragment_words(fragments: Sequence[str]) -> dict[str, Any]:
    """Compute the word count features of one text.

    Args:
        fragments: The text's fragments.

    Returns:
        `word_counts`, one per fragment, and their sum `words_read`.
    """
    word_counts = np.array(list(map(count_words, fragments)), dtype=np.int64)
    return {"word_counts": word_counts, "words_read": int(word_counts.sum())}


def split_fragments(prose: str, max_words: int, max_fragments: int = 0) -> list[str]:
    """Split prose into fragments whose word counts differ by at most one.

    Args:
        prose: The cleaned text.
        max_words: The maximum number of words per fragment.
        max_fragments: If positive, at most this many evenly spaced fragments are returned.

    Returns:
        The fragments, in order.
    """
    word_starts = [word.start() for word in _WORD.finditer(prose)]
    count = -(-len(word_starts) // max_words)
    starts = [word_starts[len(word_starts) * index // count] for index in range(count)]
    spans = list(pairwise([*starts, len(prose)]))
    if 0 < max_fragments < count:
        spans = [spans[index] for index in get_evenly_spaced_indices(count - 1, max_fragments)]
    return [prose[start:end].rstrip() for start, end in spans]
