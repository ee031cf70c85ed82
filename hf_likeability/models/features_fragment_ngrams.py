"""The features and arithmetic of the n-gram model. It imports neither torch nor transformers.

The arithmetic takes NumPy arrays or torch tensors alike. Its `model` is any object with the
`config`, buffers and `apply_layer` of `NgramsForSequenceClassification`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .processing_fragments import count_fragment_words
from .tokens import Words, hash_ngrams, hash_spans, split_words, to_code_points

PREFIX_LENGTH, SUFFIX_LENGTH = 4, 3
# A low exponent damps bursty topic words.
FREQUENCY_EXPONENT = 0.35
# An n-gram type with few features, such as words in Chinese, is noisy and must not be scaled up.
MIN_NORM = 10.0
# Raw word frequencies are noisy in short texts. At this length they get half of their weight.
HALF_WEIGHT_WORDS = 1500

# For each n-gram type: a fragment's distinct hashes, sorted, and their relative frequencies.
SparseFrequencies = list[tuple[np.ndarray, np.ndarray]]


def _hash_prefixes(words: Words, codes: np.ndarray) -> np.ndarray:
    return hash_spans(codes, words.starts, np.minimum(words.ends, words.starts + PREFIX_LENGTH))


def _hash_suffixes(words: Words, codes: np.ndarray) -> np.ndarray:
    return hash_spans(codes, np.maximum(words.starts, words.ends - SUFFIX_LENGTH), words.ends)


# Each takes a text's words and code points. Saved weights depend on this order.
NGRAM_TYPES: dict[str, Callable[[Words, np.ndarray], np.ndarray]] = {
    "words": lambda words, _: words.hashes,
    "word bigrams": lambda words, _: hash_ngrams(words.hashes, 2),
    "prefixes": _hash_prefixes,
    "suffixes": _hash_suffixes,
    "character bigrams": lambda _, codes: hash_ngrams(codes, 2),
    "character 4-grams": lambda _, codes: hash_ngrams(codes, 4),
}
WORDS_INDEX = list(NGRAM_TYPES).index("words")


def count_ngrams(fragment: str) -> SparseFrequencies:
    """Count every n-gram of every type.

    Args:
        fragment: A passage of cleaned prose.

    Returns:
        For each of `NGRAM_TYPES`, the sorted distinct hashes and their relative frequencies.
    """
    text = " ".join(fragment.split())
    words, codes = split_words(text, punctuation=True), to_code_points(text).astype(np.uint64)
    frequencies = []
    for compute_hashes in NGRAM_TYPES.values():
        hashes, counts = np.unique(compute_hashes(words, codes).view(np.int64), return_counts=True)
        frequencies.append((hashes, (counts / counts.sum()).astype(np.float32)))
    return frequencies


def vectorize_frequencies(fragments: Sequence[SparseFrequencies], keys: np.ndarray) -> np.ndarray:
    """Look up a vocabulary's frequencies.

    Args:
        fragments: The result of `count_ngrams` for each fragment.
        keys: The vocabulary, with one sorted row of hashes per n-gram type.

    Returns:
        An array of shape `(fragments, *keys.shape)`.
    """
    dense = np.zeros((len(fragments), *keys.shape), dtype=np.float32)
    for rows, frequencies in zip(dense, fragments, strict=True):
        for row, type_keys, (hashes, values) in zip(rows, keys, frequencies, strict=True):
            indices = np.searchsorted(type_keys, hashes).clip(max=len(type_keys) - 1)
            is_match = type_keys[indices] == hashes
            row[indices[is_match]] = values[is_match]
    return dense


def extract_ngram_features(fragments: Sequence[str], keys: np.ndarray) -> dict[str, Any]:
    """Compute the n-gram model's inputs for one text.

    Args:
        fragments: The text's fragments.
        keys: The vocabulary, with one sorted row of hashes per n-gram type.

    Returns:
        `frequencies`, `word_counts` and `words_read`.
    """
    frequencies = vectorize_frequencies(list(map(count_ngrams, fragments)), keys)
    return count_fragment_words(fragments) | {"frequencies": frequencies}


def standardize_ngrams(model: Any, frequencies: Any) -> Any:
    """Compute z-scores, normalized per n-gram type. Words have twice the others' weight.

    Args:
        model: Provides `means` and `scales`.
        frequencies: Of shape `(..., n-gram types, keys)`.

    Returns:
        The input of `output`, with the last two axes flattened.
    """
    features = frequencies**FREQUENCY_EXPONENT
    features -= model.means
    features *= model.scales
    norms = ((features * features).sum(-1) ** 0.5).clip(min=MIN_NORM)
    norms[..., WORDS_INDEX] /= 2**0.5
    features /= norms[..., None] * (len(NGRAM_TYPES) + 1) ** 0.5
    return features.reshape(*features.shape[:-2], -1)


def standardize_words(model: Any, word_frequencies: Any) -> Any:
    """Compute the input of `word_output`.

    Args:
        model: Provides `word_means` and `word_scales`.
        word_frequencies: Of whole texts, of shape `(texts, keys)`.

    Returns:
        Scaled z-scores of the same shape.
    """
    return (word_frequencies - model.word_means) * model.word_scales


def average_fragments(values: Any, word_counts: Any) -> Any:
    """Average over each text's fragments, excluding padding.

    Args:
        values: Of shape `(texts, fragments, size)`.
        word_counts: Of shape `(texts, fragments)`; 0 for padding.

    Returns:
        Unweighted means, of shape `(texts, size)`.
    """
    mask = (word_counts > 0)[..., None]
    return (values * mask).sum(1) / mask.sum(1)


def compute_ngram_logits(model: Any, frequencies: Any, word_counts: Any) -> tuple[Any, Any]:
    """Score a batch of texts.

    Args:
        model: Provides the weights.
        frequencies: Of shape `(texts, fragments, n-gram types, keys)`.
        word_counts: Of shape `(texts, fragments)`; 0 for padding.

    Returns:
        Each text's logits, and each fragment's feature vector.
    """
    features = standardize_ngrams(model, frequencies)
    logits = average_fragments(model.apply_layer("output", features), word_counts)
    if max_weight := model.config.word_classifier_weight:
        word_frequencies = average_fragments(frequencies[:, :, WORDS_INDEX], word_counts)
        word_logits = model.apply_layer("word_output", standardize_words(model, word_frequencies))
        lengths = word_counts.sum(1)[:, None]
        weights = max_weight * lengths / (lengths + HALF_WEIGHT_WORDS)
        logits = (1 - weights) * logits + weights * word_logits
    return logits, features
