"""The features of a modern short story: hashed, cased unigrams and bigrams, and its shape.

Callers apply `remove_quotes` first, so that only the fluency measures depend on quotation marks.
"""

import numpy as np

from .tokens import hash_ngrams
from .tokens_bag_of_words import PARAGRAPH_START, encode_marker_tokens, has_flag

STORY_BITS = 18
# The usual upper limit of a short story, as in the Hugo and Nebula awards.
MAX_STORY_WORDS = 7500
STORY_MEASURES = ("sentence length", "paragraph length", "length")
_WINDOW_TOKENS = 1200


def extract_story_ngrams(token_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Compute the mean of the L2-normalized, sublinear term frequencies of a story's windows.

    Args:
        token_ids: Ids from `encode_tokens`.

    Returns:
        The bucket and the value of each n-gram, both of shape `(2, tokens)`: each token, then the
        bigram that ends with it. Values of the same bucket add up.
    """
    bigrams = hash_ngrams(np.concatenate([[0], token_ids]), 2)
    hashes = np.stack([hash_ngrams(token_ids, 1), bigrams])
    buckets = (hashes >> np.uint64(64 - STORY_BITS)).astype(np.int64)
    windows = np.array_split(buckets, max(round(len(token_ids) / _WINDOW_TOKENS), 1), axis=1)
    values = []
    for window in windows:
        _, inverse, counts = np.unique(window, return_inverse=True, return_counts=True)
        frequencies = 1 + np.log(counts)
        frequencies /= np.linalg.norm(frequencies) * len(windows)
        values.append((frequencies / counts)[inverse].reshape(window.shape))
    return buckets, np.hstack(values).astype(np.float32)


def measure_story(token_ids: np.ndarray) -> np.ndarray:
    """Return the logarithms of `STORY_MEASURES`, in tokens.

    Args:
        token_ids: Ids from `encode_tokens`.

    Returns:
        One value a measure.
    """
    markers = encode_marker_tokens()
    is_end = np.isin(token_ids, [markers[mark] for mark in ".!?"])
    sentence_count = np.count_nonzero(is_end[1:] & ~is_end[:-1])
    paragraph_count = np.count_nonzero(has_flag(token_ids, PARAGRAPH_START)) + 1
    return np.log((len(token_ids) + 1) / np.array([max(sentence_count, 1), paragraph_count, 1]))
