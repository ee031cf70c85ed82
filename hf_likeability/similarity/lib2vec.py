"""lib2vec: one Doc2Vec model over every facet document of every book."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from hf_likeability.models.errors import InputError
from hf_likeability.models.modeling_negative_sampling import (
    MAX_DOCUMENT_LENGTH,
    Embeddings,
    build_vocabulary,
    fit_embeddings,
    infer_document_vector,
)
from hf_likeability.similarity import FACETS
from hf_likeability.similarity.tagging import FacetDocuments

DIMENSION = 300
EPOCHS = 20
MIN_COUNT = 5


@dataclass(frozen=True)
class Lib2Vec:
    """A trained model. Every field is an array, so that it can be saved without pickle."""

    words: np.ndarray
    counts: np.ndarray
    word_vectors: np.ndarray
    output_vectors: np.ndarray
    book_vectors: np.ndarray  # (training books, facets, DIMENSION)

    @classmethod
    def fit(cls, books: Sequence[FacetDocuments], *, min_books: int, device: str = "cpu") -> Self:
        """Train on `books`, in their order.

        Args:
            books: Each book's words by facet.
            min_books: Words in fewer books are dropped, which removes most names.
            device: The torch device to train on.

        Returns:
            The model, whose `book_vectors` follow the order of `books`.

        Raises:
            InputError: If no word is frequent enough.
        """
        shared_words = find_shared_words(books, min_books)
        texts = [
            [word for word in book[facet] if word in shared_words][:MAX_DOCUMENT_LENGTH]
            for book in books
            for facet in FACETS
        ]
        words, documents = build_vocabulary(texts, MIN_COUNT)
        if not words:
            raise InputError(f"no word occurs {MIN_COUNT} times and in {min_books} books")
        embeddings, vectors = fit_embeddings(
            documents,
            vocabulary_size=len(words),
            dimension=DIMENSION,
            epochs=EPOCHS,
            objective="pv-dm",
            device=device,
        )
        # An empty document would keep its random initial vector.
        vectors[[not len(document) for document in documents]] = 0
        return cls(
            words=np.array(words),
            book_vectors=vectors.numpy().reshape(len(books), len(FACETS), DIMENSION),
            **{name: tensor.numpy() for name, tensor in vars(embeddings).items()},
        )

    def infer(self, book: FacetDocuments) -> np.ndarray:
        """Embed a book that is not a training book.

        Args:
            book: The book's words by facet.

        Returns:
            The `(facets, DIMENSION)` vectors.
        """
        ids = {word: index for index, word in enumerate(self.words.tolist())}
        arrays = (self.counts, self.word_vectors, self.output_vectors)
        embeddings = Embeddings(*map(torch.from_numpy, arrays))
        documents = (
            np.array([ids[word] for word in book[facet] if word in ids][:MAX_DOCUMENT_LENGTH], int)
            for facet in FACETS
        )
        return np.array([infer_document_vector(d, embeddings, epochs=EPOCHS) for d in documents])


def find_shared_words(books: Sequence[FacetDocuments], min_books: int) -> set[str]:
    """Filter words by document frequency.

    Args:
        books: Each book's words by facet.
        min_books: The minimum document frequency.

    Returns:
        The words that occur in at least `min_books` books.
    """
    book_counts = Counter(word for book in books for word in set(book["raw"]))
    return {word for word, count in book_counts.items() if count >= min_books}


def combine_facets(vectors: np.ndarray, combination: str) -> np.ndarray:
    """Reduce the facet vectors of each book to one vector.

    Args:
        vectors: A `(books, facets, DIMENSION)` array.
        combination: One of `COMBINATIONS`.

    Returns:
        One row a book.
    """
    return vectors.mean(1) if combination == "average" else vectors.reshape(len(vectors), -1)
