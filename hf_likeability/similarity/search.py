"""Nearest-neighbor search for a manuscript."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hf_likeability.corpora.duplicates import MIN_SHARED_EXACT, group_duplicates
from hf_likeability.inference.scorer import Record
from hf_likeability.models.errors import InputError
from hf_likeability.reading import Manuscript
from hf_likeability.similarity import FACETS, LANGUAGES
from hf_likeability.similarity.entry import Entry
from hf_likeability.similarity.library import (
    Indexer,
    ProgressTracker,
    list_library_files,
    prepare_book,
)
from hf_likeability.similarity.methods import FastMethod, check_choice
from hf_likeability.similarity.packaged import (
    INDEX_LANGUAGE,
    load_packaged_entries,
    load_packaged_space,
)

MAX_SHARED_WORDS = 8
BAND_QUANTILES = (0.33, 0.66)
# A short text's best cosine is partly sampling noise. It is scaled by a factor that is linear in
# the log of the word count between these points, so that it estimates the whole book's cosine.
SHRINKAGE_WORD_COUNTS, SHRINKAGE_FACTORS = (300, 2000), (0.6, 1.0)


@dataclass(frozen=True)
class Match:
    """A book that is similar to the query."""

    entry: Entry
    similarity: float  # from -1 to 1
    is_close: bool | None  # None if the method has no threshold
    shared_words: list[str]


@dataclass(frozen=True, kw_only=True)
class Search:
    """A query book and the candidates, in one embedding space."""

    query: Entry
    language: str
    words_read: int
    typicality: float  # below 1 if the embedding ignores unusually many of the query's words
    has_thresholds: bool
    candidates: list[Entry]
    duplicates: list[Entry]  # the query itself, its drafts, its excerpts and books that contain it
    failures: list[Record]  # the `path` and `error` of each library file that could not be used
    other_language_count: int  # library books that are not in `language`

    def find_nearest(
        self, facet: str | None = None, top: int = 10, *, same_length: bool = False
    ) -> list[Match]:
        """Rank the candidates. A book without any word of `facet` matches nothing.

        Args:
            facet: One of `FACETS`, or None for the combined embedding.
            top: The maximum number of matches.
            same_length: Whether to search only the query's length band.

        Returns:
            The matches, most similar first.
        """
        check_choice("facet", facet, FACETS)
        query_vector = self.query.embedding.get_vector(facet)
        entries = self.candidates if query_vector.any() else []
        if same_length and entries:
            lengths = [entry.words for entry in entries]
            *bands, query_band = assign_length_bands([*lengths, self.query.words], lengths)
            entries = [e for e, band in zip(entries, bands, strict=True) if band == query_band]
        rows = [entry.embedding.get_vector(facet) for entry in entries]
        vectors = np.reshape(rows, (-1, len(query_vector)))
        # Unlike a matrix product, this gives identical rows identical results.
        cosines = np.einsum("ij,j->i", vectors, query_vector).clip(-1, 1)
        word_counts = np.minimum([entry.words for entry in entries], self.words_read)
        scores = cosines * compute_shrinkage(word_counts) * self.typicality
        order = np.argsort(-scores, kind="stable")
        threshold = self.get_threshold(facet)
        return [
            Match(
                entries[row],
                float(scores[row]),
                None if threshold is None else bool(scores[row] >= threshold),
                _find_shared_keywords(self.query, entries[row], facet or "raw"),
            )
            for row in order[vectors.any(1)[order]][:top]
        ]

    def get_threshold(self, facet: str | None = None) -> float | None:
        """Look up the minimum similarity of a close match.

        Args:
            facet: One of `FACETS`, or None for the combined embedding.

        Returns:
            The threshold, or None if the method has none.
        """
        space = load_packaged_space(self.language)
        return space.get_threshold(facet) if self.has_thresholds else None


def prepare_search(
    manuscript: Manuscript,
    library: str | Path | None = None,
    indexer: Indexer = Indexer(),  # noqa: B008 (frozen)
    *,
    full_words: int | None = None,
    track: ProgressTracker | None = None,
) -> Search:
    """Embed a manuscript and the books to compare it with.

    Args:
        manuscript: The query.
        library: A directory of manuscripts, or None for the packaged index.
        indexer: The embedding method and its cache setting.
        full_words: The whole book's word count, if `manuscript` is an excerpt.
        track: Displays progress through `library`.

    Returns:
        The query, the candidates, and the duplicates of the query, which are not candidates.

    Raises:
        InputError: If `manuscript` cannot be compared, or needs a `library`.
    """
    files = [] if library is None else list_library_files(library)
    book, language = prepare_book(manuscript, full_words)
    is_fast = isinstance(indexer.method, FastMethod)
    if not files and not is_fast:
        raise InputError("lib2vec trains on a library of your own: give one with --library")
    if not files and language != INDEX_LANGUAGE:
        raise InputError(
            f"the text is in {LANGUAGES[language]}, and the packaged index is in "
            f"{LANGUAGES[INDEX_LANGUAGE]}: give a directory of your own with --library"
        )
    record = indexer.create_record(manuscript, book, language)
    records, failures, other_language_count = indexer.read_library(files, language, track)
    *entries, query = indexer.create_entries(records, [record], library)
    entries = entries if files else load_packaged_entries()
    duplicates = _find_duplicates(query, entries)
    return Search(
        query=query,
        language=language,
        words_read=book.unrepeated_words,
        typicality=record.get("typicality", 1.0),
        has_thresholds=is_fast,
        candidates=[entry for entry in entries if entry not in duplicates],
        duplicates=duplicates,
        failures=failures,
        other_language_count=other_language_count,
    )


def compute_shrinkage(word_counts: ArrayLike) -> np.ndarray:
    """Compute the factor that scales the cosine of short texts.

    Args:
        word_counts: The length of the shorter text of each pair.

    Returns:
        A factor of at most 1 for each pair.
    """
    return np.interp(np.log(word_counts), np.log(SHRINKAGE_WORD_COUNTS), SHRINKAGE_FACTORS)


def assign_length_bands(lengths: Sequence[int], reference: Sequence[int]) -> np.ndarray:
    """Assign books to length terciles.

    Args:
        lengths: The word counts to assign.
        reference: The word counts that define the terciles.

    Returns:
        0, 1 or 2 for each of `lengths`.
    """
    return np.searchsorted(np.quantile(reference, BAND_QUANTILES), lengths)


def _find_duplicates(query: Entry, entries: list[Entry]) -> list[Entry]:
    """Only entries that share enough hashes with `query` are compared in full."""
    if not entries:
        return []
    fingerprints = [entry.fingerprint for entry in entries]
    hashes, query_hashes = np.concatenate(fingerprints), np.array(query.fingerprint)
    nearest_hashes = query_hashes.take(query_hashes.searchsorted(hashes), mode="clip")
    positions = np.flatnonzero(nearest_hashes == hashes)
    rows = np.searchsorted(np.cumsum(list(map(len, fingerprints))), positions, "right")
    return [
        entries[row]
        for row in np.flatnonzero(np.bincount(rows) >= MIN_SHARED_EXACT)
        if group_duplicates([query.fingerprint, fingerprints[row]]) == [0, 0]
    ]


def _find_shared_keywords(first: Entry, second: Entry, facet: str) -> list[str]:
    """The keywords of both books, by the sum of their ranks."""
    ranks = {word: rank for rank, word in enumerate(first.embedding.keywords[facet])}
    ranked_words = enumerate(second.embedding.keywords[facet])
    shared = [(rank + ranks[word], word) for rank, word in ranked_words if word in ranks]
    return [word for _, word in sorted(shared)[:MAX_SHARED_WORDS]]
