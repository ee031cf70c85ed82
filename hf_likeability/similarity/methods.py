"""The two embedding methods. Each extracts a cacheable record from a book, then embeds records."""

import base64
import hashlib
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hf_likeability.inference.cache import ResultCache
from hf_likeability.inference.saved_model import hash_file
from hf_likeability.inference.scorer import Record
from hf_likeability.models.book import Book
from hf_likeability.models.errors import InputError
from hf_likeability.similarity import COMBINATIONS, FACETS, LANGUAGES, METHODS
from hf_likeability.similarity.counting import count_tokens, normalize_rows, rank_keywords
from hf_likeability.similarity.entry import BookEmbedding
from hf_likeability.similarity.packaged import get_packaged_path, load_packaged_space
from hf_likeability.similarity.space import combine_components
from hf_likeability.similarity.tagging import (
    FacetDocuments,
    build_facet_documents,
    load_pipeline,
    tag_tokens,
    truncate_words,
)
from hf_likeability.similarity.wordnet import load_descriptors

if TYPE_CHECKING:
    from hf_likeability.similarity.lib2vec import Lib2Vec

# Increment it when the fields or the training of `Lib2Vec` change, to invalidate cached models.
MODEL_FORMAT_VERSION = 2


@dataclass(frozen=True)
class FastMethod:
    """Projects word frequencies into the packaged space, independently of other books."""

    def get_cache_settings(self) -> tuple[object, ...]:
        """Return the values on which a record depends, other than the book."""
        return tuple(hash_file(get_packaged_path(language)) for language in LANGUAGES)

    def load(self, language: str) -> None:
        """Load the embedding space.

        Args:
            language: A key of `LANGUAGES`.
        """
        load_packaged_space(language)

    def extract_record(self, book: Book, language: str) -> Record:
        """Embed a book.

        Args:
            book: The cleaned book.
            language: A key of `LANGUAGES`.

        Returns:
            Its vectors, typicality and keywords, as JSON values.
        """
        space = load_packaged_space(language)
        features = space.extract_features([count_tokens(book)])
        vectors = space.embed(features)
        return {
            "vectors": {name: v[0].astype(float).round(5).tolist() for name, v in vectors.items()},
            "typicality": float(space.compute_typicality(features)[0]),
            "keywords": space.find_keywords(features.frequencies[0], features.token_counts[0]),
        }

    def embed_records(
        self, library: Sequence[Record], queries: Sequence[Record], *_: object
    ) -> list[BookEmbedding]:
        """Combine each record's stored vectors.

        Args:
            library: The library's records.
            queries: The records of other books.

        Returns:
            The embeddings of `library`, then of `queries`.
        """
        embeddings = []
        for record in (*library, *queries):
            vectors = {name: np.array(values, "f4") for name, values in record["vectors"].items()}
            embeddings.append(
                BookEmbedding(combine_components(vectors), vectors, record["keywords"])
            )
        return embeddings


@dataclass(frozen=True, kw_only=True)
class Lib2VecMethod:
    """Trains Doc2Vec on a library, and infers the vectors of other books.

    Args:
        max_words: The number of words to tag at the start of each book; 0 tags all of them.
        wordnet: The directory of WordNet's files, which extend the facets.
        min_books: Words in fewer books are dropped.
        combine: One of `COMBINATIONS`.
    """

    max_words: int = 20_000
    wordnet: str | Path | None = None
    min_books: int = 2
    combine: str = COMBINATIONS[0]

    def __post_init__(self) -> None:
        if self.max_words < 0 or self.min_books < 1:
            raise InputError("max_words cannot be negative, and min_books must be at least 1")
        check_choice("combination", self.combine, COMBINATIONS)

    def get_cache_settings(self) -> tuple[object, ...]:
        """Return the values on which a record depends, other than the book."""
        return "lib2vec", self.max_words, len(load_descriptors("en", self.wordnet))

    def load(self, language: str) -> None:
        """Load the spaCy pipeline.

        Args:
            language: A key of `LANGUAGES`.
        """
        load_pipeline(language)

    def extract_record(self, book: Book, language: str) -> Record:
        """Tag a book.

        Args:
            book: The cleaned book.
            language: A key of `LANGUAGES`.

        Returns:
            Its facet documents, as JSON values.
        """
        tokens = tag_tokens(truncate_words(book.prose, self.max_words), language)
        descriptors = load_descriptors(language, self.wordnet)
        return {"documents": build_facet_documents(tokens, descriptors)}

    def embed_records(
        self,
        library: Sequence[Record],
        queries: Sequence[Record],
        cache: ResultCache | None,
        library_name: str,
    ) -> list[BookEmbedding]:
        """Train on a library, and infer the queries' vectors.

        Args:
            library: The library's records.
            queries: The records of other books.
            cache: Stores the trained model, if provided.
            library_name: Identifies the cached model that a new one replaces.

        Returns:
            The embeddings of `library`, then of `queries`.
        """
        from hf_likeability.similarity.lib2vec import combine_facets  # imports torch

        books = [record["documents"] for record in (*library, *queries)]
        training_books = books[: len(library)]
        model = self._load_or_fit(training_books, cache, library_name)
        query_vectors = [
            model.book_vectors[books.index(book)] if book in training_books else model.infer(book)
            for book in books[len(library) :]
        ]
        vectors = np.array([*model.book_vectors, *query_vectors])
        combined = normalize_rows(combine_facets(vectors, self.combine))
        corpus_counts = Counter(word for book in books for word in book["raw"])
        return [
            BookEmbedding(
                vector, dict(zip(FACETS, facets, strict=True)), _find_keywords(book, corpus_counts)
            )
            for vector, facets, book in zip(combined, normalize_rows(vectors), books, strict=True)
        ]

    def _load_or_fit(
        self, books: list[FacetDocuments], cache: ResultCache | None, library_name: str
    ) -> "Lib2Vec":
        from hf_likeability.similarity.lib2vec import Lib2Vec  # imports torch

        if len(books) < self.min_books:
            raise InputError(f"lib2vec needs a library of {self.min_books} books or more")
        digest = hashlib.sha256(f"{MODEL_FORMAT_VERSION} {self.min_books}".encode())
        for book in books:
            digest.update(ascii(book).encode())
        key = digest.digest()
        slot = ascii((library_name, self.get_cache_settings(), self.min_books)).encode()
        if cache and (record := cache.get(key, slot=slot)):
            return Lib2Vec(**np.load(io.BytesIO(base64.b64decode(record["archive"]))))
        model = Lib2Vec.fit(books, min_books=self.min_books)
        if cache:
            np.savez(archive := io.BytesIO(), allow_pickle=False, **vars(model))
            cache.put(key, {"archive": base64.b64encode(archive.getvalue()).decode()}, slot=slot)
        return model


Method = FastMethod | Lib2VecMethod


def create_method(name: str, **options: Any) -> Method:
    """Create an embedding method.

    Args:
        name: One of `METHODS`.
        **options: The fields of the method's class.

    Returns:
        A `FastMethod` or a `Lib2VecMethod`.

    Raises:
        InputError: If `name` is unknown, or the method does not take one of `options`.
    """
    check_choice("method", name, METHODS)
    method_class = dict(zip(METHODS, (FastMethod, Lib2VecMethod), strict=True))[name]
    if unknown := sorted(options.keys() - {field.name for field in fields(method_class)}):
        raise InputError(f"the {name} method has no option {', '.join(unknown)}")
    return method_class(**options)


def check_choice(parameter: str, value: str | None, choices: Sequence[str]) -> None:
    """Validate an argument's value.

    Args:
        parameter: The argument's name in the error message.
        value: The provided value.
        choices: The valid values.

    Raises:
        InputError: If `value` is not None and not in `choices`.
    """
    if value is not None and value not in choices:
        raise InputError(f"unknown {parameter} {value!r}: choose from {', '.join(choices)}")


def _find_keywords(book: FacetDocuments, corpus_counts: Counter[str]) -> dict[str, list[str]]:
    """Rank each facet's words, among those that also occur in another book."""
    book_counts, keywords = Counter(book["raw"]), {}
    fraction = book_counts.total() / corpus_counts.total()
    for facet in FACETS:
        candidates = set(book[facet]) - set(book["style"] if facet == "raw" else ())
        words = [word for word in sorted(candidates) if corpus_counts[word] > book_counts[word]]
        counts, totals = (np.array([c[w] for w in words]) for c in (book_counts, corpus_counts))
        keywords[facet] = rank_keywords(np.array(words, dtype=object), counts, totals * fraction)
    return keywords
