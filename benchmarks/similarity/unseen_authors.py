"""Evaluates the fast method with spaces that are fitted without the query's author."""

import zlib
from typing import Any

import numpy as np

from benchmarks.similarity import baselines
from benchmarks.similarity.fitting import EXCERPT_WORD_COUNTS, MIN_NOVEL_WORDS, EnglishCorpora
from benchmarks.similarity.metrics import compute_cosines, evaluate_retrieval
from benchmarks.similarity.systems import DELTA_ROW
from hf_likeability.similarity import FACETS
from hf_likeability.similarity.search import compute_shrinkage
from hf_likeability.similarity.space import Features, combine_components

FOLD_COUNT = 3
# The method was chosen on the authors of fold 0.
TEST_FOLDS = (1, 2)
BOOKS_PER_AUTHOR, SAMPLE_COUNT = 3, 30
NON_NOVEL_GENRES = ("Drama", "Nonfiction", "Poetry", "Short stories")
FAST_ROW, FACETS_ROW = "Fast, whole books", "Fast, whole books, facets only"


class CrossFit:
    """One space for each fold of authors, fitted on the other folds.

    Args:
        english: The corpora.
        features: One row for each of their books.
    """

    def __init__(self, english: EnglishCorpora, features: Features) -> None:
        self.english = english
        self.folds = np.array([zlib.crc32(name.encode()) % FOLD_COUNT for name in english.authors])
        self.fits = [english.fit_space(features, self.folds != fold) for fold in range(FOLD_COUNT)]

    def compute_similarities(self, facets_only: bool = False) -> np.ndarray:
        """Return the cosines between all books. Each row is from the space of its own fold.

        Args:
            facets_only: Whether to exclude the supervised components.
        """
        similarities = np.zeros((len(self.folds),) * 2, dtype=np.float32)
        for fold, (_, vectors) in enumerate(self.fits):
            combined = combine_components(
                {f: vectors[f] for f in FACETS} if facets_only else vectors
            )
            similarities[self.folds == fold] = combined[self.folds == fold] @ combined.T
        return similarities

    def evaluate_novels(self) -> dict[str, Any]:
        """Score same-author and same-genre retrieval on pg-rated, beside Cosine Delta."""
        english, rated = self.english, np.flatnonzero(~self.english.is_benchmark)
        is_novel = (
            english.is_long & ~english.is_benchmark & ~np.isin(english.genres, NON_NOVEL_GENRES)
        )
        pools = [np.flatnonzero(is_novel & (self.folds == fold)) for fold in TEST_FOLDS]
        rng = np.random.default_rng(0)
        samples = [self._sample_books(pool, rng) for pool in pools for _ in range(SAMPLE_COUNT)]
        frequencies = baselines.compute_word_frequencies([english.corpus.texts[i] for i in rated])
        matrices = {
            FAST_ROW: self.compute_similarities(),
            FACETS_ROW: self.compute_similarities(True),
        }

        def get_similarities(name: str, rows: np.ndarray) -> np.ndarray:
            if name != DELTA_ROW:
                return matrices[name][np.ix_(rows, rows)]
            return compute_cosines(baselines.compute_delta_vectors(frequencies[rows - rated[0]]))

        def evaluate_authors(name: str, subsets: list[np.ndarray]) -> dict[str, float]:
            scores = [
                evaluate_retrieval(get_similarities(name, s), english.authors[s]) for s in subsets
            ]
            return {key: float(np.mean([score[key] for score in scores])) for key in scores[0]}

        is_query = np.isin(self.folds[rated], TEST_FOLDS)
        return {
            "pool_sizes": [len(pool) for pool in pools],
            "sample_sizes": sorted({len(sample) for sample in samples}),
            "rows": {
                name: {
                    "samples": evaluate_authors(name, samples),
                    "pools": evaluate_authors(name, pools),
                    "genre": evaluate_retrieval(
                        get_similarities(name, rated), english.genres[rated], queries=is_query
                    ),
                }
                for name in (*matrices, DELTA_ROW)
            },
        }

    def evaluate_lengths(self) -> dict[str, dict[str, float]]:
        """Compare the best match of an excerpt with what its whole book gives, by length."""
        english, long_rows = self.english, np.flatnonzero(self.english.is_long)
        queries = {
            f"{count:,} words": (features, count)
            for count, features in zip(EXCERPT_WORD_COUNTS, english.excerpts, strict=True)
        } | {"Whole book": (english.features.select(long_rows), MIN_NOVEL_WORDS)}
        results = {}
        for name, (features, word_count) in queries.items():
            shrinkage = compute_shrinkage(english.corpus.get_column("words").clip(max=word_count))
            columns = []
            for fold in TEST_FOLDS:
                space, vectors = self.fits[fold]
                index, mask = combine_components(vectors), self.folds[long_rows] == fold
                rows = long_rows[mask]
                scores = (
                    combine_components(space.embed(features.select(mask))) @ index.T * shrinkage
                )
                scores *= space.compute_typicality(features.select(mask))[:, None]
                scores[np.arange(len(rows)), rows] = -1
                best = scores.argmax(1)
                columns.append(
                    [
                        scores.max(1),
                        (index[rows] * index[best]).sum(1),
                        scores.max(1) >= space.get_threshold(None),
                        english.authors[rows] == english.authors[best],
                    ]
                )
            keys = ("similarity", "whole_book_similarity", "close", "same_author")
            results[name] = dict(zip(keys, np.hstack(columns).mean(1).tolist(), strict=True))
        return results

    def _sample_books(self, pool: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        authors = self.english.authors[pool]
        groups = [pool[authors == author] for author in np.unique(authors)]
        groups = [group for group in groups if len(group) >= BOOKS_PER_AUTHOR]
        return np.hstack([rng.choice(group, BOOKS_PER_AUTHOR, replace=False) for group in groups])
