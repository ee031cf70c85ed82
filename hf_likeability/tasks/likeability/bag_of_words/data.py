"""The features of a training corpus, extracted once for every fit on its rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from datasets import Dataset
from scipy.sparse import coo_array, csr_array, vstack
from tqdm.auto import tqdm

from hf_likeability.evaluation.outcomes import BookMetadata
from hf_likeability.models.features_bag_of_words import (
    TextFeatures,
    compute_length,
    extract_text_features,
)
from hf_likeability.models.fluency_bag_of_words import FLUENCY_MEASURES
from hf_likeability.models.mechanics_bag_of_words import remove_quotes
from hf_likeability.models.rejection_bag_of_words import REJECTION_MESSAGES, compute_outlier_scores
from hf_likeability.models.results_bag_of_words import MIN_BOOKS_FOR_PERCENTILE
from hf_likeability.models.stories_bag_of_words import (
    STORY_BITS,
    STORY_MEASURES,
    extract_story_ngrams,
    measure_story,
)
from hf_likeability.models.tokens_bag_of_words import encode_prose
from hf_likeability.tasks.likeability.bag_of_words.vocabulary import (
    Vocabulary,
    fit_vocabulary,
    reuse_vocabulary,
)
from hf_likeability.training.preprocessing import iterate_books

EXCERPT_WORDS = (350, 1200, 4000, 12_000)
MIN_STORIES = 50
_MAX_EXCERPTED_BOOKS = 1500


@dataclass(frozen=True, kw_only=True)
class FeatureTable:
    """The features of texts, with one row a text."""

    vectors: np.ndarray  # float16, so that 100,000 rows take 2 GB
    measures: np.ndarray
    outlier_scores: np.ndarray

    @classmethod
    def allocate(cls, row_count: int, bucket_count: int) -> "FeatureTable":
        """Return a table of zeros.

        Args:
            row_count: The number of rows.
            bucket_count: The size of the vocabulary.

        Returns:
            The table.
        """
        return cls(
            vectors=np.zeros((row_count, bucket_count), dtype=np.float16),
            measures=np.zeros((row_count, len(FLUENCY_MEASURES)), dtype=np.float32),
            outlier_scores=np.zeros((row_count, len(REJECTION_MESSAGES))),
        )

    def extract_row(self, row: int, config: Any, weights: Any, token_ids: Any) -> TextFeatures:
        """Extract a text's features, and store them at index `row`.

        Args:
            row: The index of the row to write.
            config: The model's configuration.
            weights: The model's weights.
            token_ids: Ids from `encode_tokens`.

        Returns:
            The text's features.
        """
        features = extract_text_features(config, weights, token_ids)
        self.vectors[row], self.measures[row] = features.vector, features.measures
        if features.fluency:
            self.outlier_scores[row] = compute_outlier_scores(weights, features.fluency)
        return features


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """Training rows. Fits take row indices, so that the features are never copied."""

    vocabulary: Vocabulary
    metadata: BookMetadata  # `words` is the whole book's length without padding
    source_ids: np.ndarray  # in order of first appearance
    num_ratings: np.ndarray  # NaN where unknown
    is_story: np.ndarray
    texts: FeatureTable
    word_rates: np.ndarray
    story_ngrams: csr_array  # empty in the rows of books
    story_measures: np.ndarray
    # The openings of some books, to calibrate ranges and routing on short texts.
    excerpts: FeatureTable
    excerpt_rows: np.ndarray
    excerpt_words: np.ndarray


def extract_corpus(books: Dataset, base_model: Any = None) -> Corpus:
    """Extract every row's features, in time linear in the amount of text.

    Args:
        books: Preprocessed books.
        base_model: A model whose feature extractor is used instead of a new one.

    Returns:
        The corpus. WritingPrompts' rows are stories if there are books too and no `base_model`.
    """
    metadata = BookMetadata.from_dataset(books)
    source_ids = {source: index for index, source in enumerate(dict.fromkeys(metadata.source))}
    has_stories = base_model is None and MIN_STORIES <= metadata.is_story.sum() < len(books)
    is_story = metadata.is_story & has_stories
    if base_model is None:
        vocabulary = fit_vocabulary(books, metadata.author, is_story)
    else:
        vocabulary = reuse_vocabulary(base_model)
    config = vocabulary.config

    excerpt_rows, excerpt_words = _plan_excerpts(np.array(books["unrepeated_words"][:]), is_story)
    texts = FeatureTable.allocate(len(books), config.num_buckets)
    excerpts = FeatureTable.allocate(len(excerpt_rows), config.num_buckets)
    genres = list_genres(metadata)
    # For each genre and then for all books: the sums of rates to the powers 0, 1 and 2.
    rate_sums = np.zeros((len(genres) + 1, 3, config.num_buckets))
    lengths, story_ngrams = np.zeros(len(books), dtype=int), []
    story_measures = np.zeros((len(books), len(STORY_MEASURES)), dtype=np.float32)
    empty_row = csr_array((1, 1 << STORY_BITS), dtype=np.float32)
    progress = tqdm(iterate_books(books), "Extracting", len(books), leave=False, disable=None)
    for row, book in enumerate(progress):
        weights = vocabulary.fold_weights[metadata.author[row] % 2]
        token_ids = encode_prose(book.prose)
        features = texts.extract_row(row, config, weights, token_ids)
        lengths[row] = compute_length(features, book.unrepeated_words, book.full_words)
        if is_story[row]:
            story_ids = remove_quotes(features.token_ids)
            buckets, values = map(np.ravel, extract_story_ngrams(story_ids))
            ngrams = coo_array((values, (0 * buckets, buckets)), shape=empty_row.shape)
            story_ngrams.append(ngrams.tocsr())
            story_measures[row] = measure_story(story_ids)
            continue
        story_ngrams.append(empty_row)
        rates = features.counts / (book.unrepeated_words * features.retained_fraction)
        for index in {-1, genres.index(metadata.genre[row]) if metadata.genre[row] else -1}:
            rate_sums[index] += np.ones_like(rates), rates, rates**2
        for index in np.flatnonzero(excerpt_rows == row).tolist():
            token_count = len(token_ids) * excerpt_words[index] // book.unrepeated_words
            excerpts.extract_row(index, config, weights, token_ids[:token_count])
    return Corpus(
        vocabulary=vocabulary,
        metadata=replace(metadata, words=lengths),
        source_ids=np.array([source_ids[source] for source in metadata.source]),
        num_ratings=np.array(books["num_ratings"][:], dtype=float),
        is_story=is_story,
        texts=texts,
        word_rates=_summarize_rates(rate_sums),
        story_ngrams=vstack(story_ngrams, format="csr") if is_story.any() else empty_row,
        story_measures=story_measures,
        excerpts=excerpts,
        excerpt_rows=excerpt_rows,
        excerpt_words=excerpt_words,
    )


def list_genres(metadata: BookMetadata) -> list[str]:
    """Return the sorted genres of some books.

    Args:
        metadata: The books' metadata.

    Returns:
        Distinct, non-empty names.
    """
    return sorted(set(metadata.genre.tolist()) - {""})


def _plan_excerpts(word_counts: np.ndarray, is_story: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~is_story))[:_MAX_EXCERPTED_BOOKS]
    row_indices, size_indices = np.nonzero(word_counts[rows, None] >= 2 * np.array(EXCERPT_WORDS))
    return rows[row_indices], np.array(EXCERPT_WORDS)[size_indices]


def _summarize_rates(rate_sums: np.ndarray) -> np.ndarray:
    # A genre of a few books would reveal their vocabulary, so it gets the rates of all books.
    rate_sums[rate_sums[:, 0, 0] < MIN_BOOKS_FOR_PERCENTILE] = rate_sums[-1]
    means, mean_squares = (rate_sums[:, power] / rate_sums[:, 0] for power in (1, 2))
    return np.stack([means, np.sqrt((mean_squares - means**2).clip(0))], axis=1)
