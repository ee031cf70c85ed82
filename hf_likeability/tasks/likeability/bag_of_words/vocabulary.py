"""Fits everything that feature extraction needs, in one pass over the texts. No rating is used."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from datasets import Dataset
from tqdm.auto import tqdm

from hf_likeability.models.configuration_bag_of_words import BagOfWordsConfig
from hf_likeability.models.errors import InputError
from hf_likeability.models.features_bag_of_words import SHIFT_KNOTS, count_buckets
from hf_likeability.models.frequencies import to_feature_vectors
from hf_likeability.models.tokens import Words, to_code_points
from hf_likeability.models.tokens_bag_of_words import (
    PUNCTUATION,
    encode_tokens,
    has_flag,
    split_tokens,
    to_buckets,
)
from hf_likeability.tasks.likeability.bag_of_words.fluency import fit_fluency_tables
from hf_likeability.training.preprocessing import iterate_books

MAX_BUCKETS = 10_000
BUCKET_BITS = 18
SATURATION = 30_000.0
# Below either, tables would be too sparse to tell damage from unseen text.
MIN_FLUENCY_TEXTS, MIN_FLUENCY_TOKENS = 200, 2_000_000
MIN_BOOKS_FOR_SHIFT = 20
# The sample that tables are fitted on is bounded, whatever the size of the corpus.
_SAMPLE_TEXTS, _SAMPLE_TOKENS, _TOKENS_PER_TEXT = 12_000, 48_000_000, 30_000
_SHIFT_BOOKS = 400


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """A feature extractor.

    Args:
        config: The fields that feature extraction reads.
        weights: The arrays that it reads.
        fold_weights: For each parity of an author's id, the same arrays with fluency tables that
            were fitted on the other authors, so that training texts are measured like new ones.
    """

    config: BagOfWordsConfig
    weights: dict[str, np.ndarray]
    fold_weights: list[dict[str, np.ndarray]]


def fit_vocabulary(books: Dataset, author_ids: np.ndarray, is_story: np.ndarray) -> Vocabulary:
    """Select the buckets, and fit the length shifts and the fluency tables.

    Args:
        books: Preprocessed books.
        author_ids: One id a book.
        is_story: Which rows are for the story head; they do not affect the choice of buckets.

    Returns:
        The feature extractor.
    """
    order = np.random.default_rng(0).permutation(len(books))
    sizes = np.minimum(books["unrepeated_words"][:], _TOKENS_PER_TEXT)[order]
    fluency_rows = set(order[np.cumsum(sizes) <= _SAMPLE_TOKENS][:_SAMPLE_TEXTS].tolist())
    shift_rows = set(order[~is_story[order]][:_SHIFT_BOOKS].tolist())
    document_counts = np.zeros(1 << BUCKET_BITS, dtype=np.int32)
    samples, shift_texts = {}, []
    progress = tqdm(iterate_books(books), "Counting words", len(books), leave=False, disable=None)
    for row, book in enumerate(progress):
        tokens = split_tokens(book.prose)
        token_ids = encode_tokens(tokens)
        if not is_story[row]:
            word_ids = _select_unpunctuated_words(tokens, token_ids)
            document_counts[to_buckets(word_ids, BUCKET_BITS)] += 1
        if row in fluency_rows:
            samples[row] = _take_middle(token_ids, _TOKENS_PER_TEXT).copy()
        if row in shift_rows:
            shift_texts.append(_take_middle(token_ids, int(SHIFT_KNOTS[-1])).copy())

    weights = {"buckets": _select_buckets(document_counts)}
    config = BagOfWordsConfig(
        num_buckets=len(weights["buckets"]),
        bucket_bits=BUCKET_BITS,
        saturation=SATURATION,
        normalizes_by_vocabulary=True,
    )
    shifts = _fit_length_shifts(config, weights["buckets"], shift_texts)
    if shifts.any():
        config.has_length_shifts, weights["length_shifts"] = True, shifts
    config.has_fluency = (
        len(samples) >= MIN_FLUENCY_TEXTS and sum(map(len, samples.values())) >= MIN_FLUENCY_TOKENS
    )
    if not config.has_fluency:
        return Vocabulary(config=config, weights=weights, fold_weights=[weights] * 2)
    texts = list(samples.values())
    folds = [
        [text for row, text in samples.items() if author_ids[row] % 2 != parity]
        for parity in (0, 1)
    ]
    # Where one author wrote nearly everything, the texts cannot be divided by author.
    folds = [fold if len(fold) >= len(texts) / 5 else texts for fold in folds]
    return Vocabulary(
        config=config,
        weights=weights | fit_fluency_tables(texts),
        fold_weights=[weights | fit_fluency_tables(fold) for fold in folds],
    )


def reuse_vocabulary(model: Any) -> Vocabulary:
    """Return the feature extractor of a `BagOfWordsForSequenceClassification`, with all weights.

    Args:
        model: A trained model.

    Returns:
        The feature extractor.
    """
    weights = {name: tensor.cpu().numpy() for name, tensor in model.float().state_dict().items()}
    return Vocabulary(config=model.config, weights=weights, fold_weights=[weights] * 2)


def _select_unpunctuated_words(tokens: Words, token_ids: np.ndarray) -> np.ndarray:
    """Marks and words with an apostrophe get no weight, so deleting them cannot raise a score."""
    is_excluded = has_flag(token_ids, PUNCTUATION)
    apostrophes = np.flatnonzero(to_code_points(tokens.text) == ord("'"))
    is_excluded[tokens.starts.searchsorted(apostrophes, "right") - 1] = True
    return token_ids[~is_excluded]


def _select_buckets(document_counts: np.ndarray) -> np.ndarray:
    """A bucket that only one book uses has no predictive value, and could reveal a name in it."""
    bucket_count = min(MAX_BUCKETS, np.count_nonzero(document_counts > 1))
    if not bucket_count:
        raise InputError("the training books have no word in common")
    return np.sort(np.argsort(-document_counts, kind="stable")[:bucket_count]).astype(np.int32)


def _fit_length_shifts(config: Any, buckets: np.ndarray, texts: list[np.ndarray]) -> np.ndarray:
    """How the feature vector of one book changes, on average, with the number of tokens read."""

    def compute_mean_vector(texts: list[np.ndarray], size: int) -> np.ndarray:
        counts = np.array([count_buckets(config, buckets, _take_middle(t, size)) for t in texts])
        return to_feature_vectors(counts / counts.sum(1)[:, None].clip(1), config.saturation).mean(
            0
        )

    steps = np.zeros((len(SHIFT_KNOTS), len(buckets)), dtype=np.float32)
    for index, size in enumerate(SHIFT_KNOTS[1:], start=1):
        long_texts = [text for text in texts if len(text) >= size]
        if len(long_texts) >= MIN_BOOKS_FOR_SHIFT:
            shorter = compute_mean_vector(long_texts, int(SHIFT_KNOTS[index - 1]))
            steps[index] = compute_mean_vector(long_texts, int(size)) - shorter
    return steps.cumsum(0)


def _take_middle(token_ids: np.ndarray, size: int) -> np.ndarray:
    return token_ids[max((len(token_ids) - size) // 2, 0) :][:size]
