"""The vectors of lib2vec and of the baselines for one corpus. Slow steps are cached."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from benchmarks.similarity import baselines
from benchmarks.similarity.data import BenchmarkArguments, Corpus, compute_cached
from hf_likeability.similarity.lib2vec import Lib2Vec, find_shared_words
from hf_likeability.similarity.tagging import FacetDocuments, build_facet_documents
from hf_likeability.similarity.wordnet import load_descriptors

DELTA_ROW = "Cosine Delta, whole books"


@dataclass(frozen=True)
class Systems:
    """Embeds `corpus` by each method. Words in fewer than `min_books` books are dropped."""

    corpus: Corpus
    arguments: BenchmarkArguments
    min_books: int

    @cached_property
    def tagged(self) -> tuple[list[FacetDocuments], float]:
        """Each book's facet documents, and spaCy's total CPU seconds."""
        descriptors = load_descriptors(self.corpus.language, self.arguments.wordnet)
        books, total_seconds = [], 0.0
        for row in range(len(self.corpus)):
            tokens, seconds = self.arguments.tag_book(self.corpus, row)
            books.append(build_facet_documents(tokens, descriptors))
            total_seconds += seconds
        return books, total_seconds

    def embed_lib2vec(self, name: str, rows: np.ndarray) -> tuple[np.ndarray, float]:
        """Train on the books at `rows`, in that order, and infer the others.

        Returns:
            The `(books, facets, dimension)` vectors, cached as `name`, and the CPU seconds.
        """

        def compute_vectors() -> np.ndarray:
            books = self.tagged[0]
            model = Lib2Vec.fit(
                [books[row] for row in rows], min_books=self.min_books, device=self.arguments.device
            )
            trained = dict(zip(rows.tolist(), model.book_vectors, strict=True))
            vectors = [trained[i] if i in trained else model.infer(b) for i, b in enumerate(books)]
            return np.array(vectors, dtype=float).round(4)

        vectors, seconds = self._compute_cached(f"lib2vec-{name}", compute_vectors)
        return np.array(vectors), seconds

    def embed_baselines(self) -> dict[str, np.ndarray]:
        """Return each baseline's vectors, by its title."""
        books, device = self.tagged[0], self.arguments.device
        shared_words = find_shared_words(books, self.min_books)
        texts = [[word for word in book["raw"] if word in shared_words] for book in books]
        word2vec, _ = self._compute_cached(
            "word2vec", lambda: baselines.fit_word2vec(texts, device)
        )
        doc2vec, _ = self._compute_cached("doc2vec", lambda: baselines.fit_doc2vec(texts, device))
        frequencies = baselines.compute_word_frequencies(self.corpus.texts)
        vectors = {
            DELTA_ROW: baselines.compute_delta_vectors(frequencies),
            "Bag of words": baselines.count_words(texts),
            "Averaged word vectors": baselines.average_word_vectors(texts, **word2vec),
            "Doc2Vec": doc2vec,
            "P-SIF": baselines.compute_p_sif(texts, **word2vec),
        }
        if self.corpus.language == "en":
            max_words = self.arguments.get_max_words(self.corpus)
            vectors["Sentence encoder"], _ = self._compute_cached(
                "encoder", lambda: baselines.encode_sentences(self.corpus.texts, max_words)
            )
        return {name: np.array(rows, dtype=np.float32) for name, rows in vectors.items()}

    def _compute_cached(self, name: str, compute: Callable[[], Any]) -> tuple[Any, float]:
        return compute_cached(self.arguments.get_cache_path(self.corpus, name), compute)


def shuffle_rows(rows: np.ndarray) -> np.ndarray:
    """Return a fixed permutation of `rows`."""
    return np.random.default_rng(0).permutation(rows)


def sort_by_genre(corpus: Corpus) -> np.ndarray:
    """Return the rows of `corpus` in the order of the benchmark's files: by genre, then label."""
    return np.lexsort([corpus.get_column(name) for name in ("id", "label", "genre")])
