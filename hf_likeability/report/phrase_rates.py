"""The packaged rates of common English phrases, stored by hash.

`python -m benchmarks.report.phrase_rates` builds the table.
"""

from functools import cache
from pathlib import Path

import numpy as np

from hf_likeability.models.tokens import hash_ngrams

TABLE_PATH = Path(__file__).with_name("phrase_rates.npz")
PHRASE_LENGTHS = (3, 4)
# Occurrences per word. The table omits rarer phrases.
MIN_RATE = 1e-6


def hash_phrases(token_hashes: np.ndarray, length: int) -> np.ndarray:
    """Compute the table's keys for a text's n-grams.

    Args:
        token_hashes: One hash per token.
        length: The number of tokens per n-gram.

    Returns:
        One uint32 key per n-gram.
    """
    return (hash_ngrams(token_hashes, length) >> np.uint64(32)).astype(np.uint32)


def estimate_phrase_rates(token_hashes: np.ndarray) -> np.ndarray:
    """Estimate the occurrences per word of phrases in other books.

    Args:
        token_hashes: Hashes from `split_words`, with one row a phrase of three or more words.

    Returns:
        For each phrase, the lowest rate of its 3-grams and 4-grams, or half of `MIN_RATE` if one
        is unlisted. That is halved for each word after the fourth.
    """
    keys, rates = _load_table()
    phrase_count, word_count = token_hashes.shape
    row_starts = word_count * np.arange(phrase_count)[:, None]
    hashes = np.hstack(
        [
            hash_phrases(token_hashes.ravel(), n)[row_starts + np.arange(word_count - n + 1)]
            for n in PHRASE_LENGTHS
        ]
    )
    indices = np.searchsorted(keys, hashes) % len(keys)
    min_rates = np.where(keys[indices] == hashes, rates[indices], MIN_RATE / 2).min(1)
    return min_rates / 2 ** max(word_count - max(PHRASE_LENGTHS), 0)


@cache
def _load_table() -> tuple[np.ndarray, np.ndarray]:
    with np.load(TABLE_PATH) as table:
        return table["keys"], table["counts"] / table["word_count"]
