"""The Doc2Vec feature: a PV-DM paragraph vector over hashed words."""

from collections.abc import Iterable

import numpy as np
import torch

from .book import Book
from .features_base import Feature
from .features_ngrams import BUCKET_BITS, to_bucket_ids
from .modeling_negative_sampling import (
    MAX_DOCUMENT_LENGTH,
    Embeddings,
    fit_embeddings,
    infer_document_vector,
)
from .tokens import split_words

DOC2VEC = "doc2vec"
DIMENSION = 100
MAX_WORDS = MAX_DOCUMENT_LENGTH
PASSAGE_COUNT = 10
_BUCKET_COUNT = 1 << BUCKET_BITS


class Doc2Vec(Feature):
    """Infers a book's vector from trained word vectors. It stores no training book's vector.

    Args:
        words: The maximum number of words to sample from each book.
        epochs: The number of passes, in training and in inference.
    """

    counts: torch.Tensor
    word_vectors: torch.Tensor
    output_vectors: torch.Tensor

    def __init__(self, *, words: int = MAX_WORDS, epochs: int = 50) -> None:
        super().__init__(DIMENSION)
        self.words, self.epochs = words, epochs
        self.register_buffer("counts", torch.zeros(_BUCKET_COUNT, dtype=torch.long))
        self.register_buffer("word_vectors", torch.zeros(_BUCKET_COUNT, DIMENSION))
        self.register_buffer("output_vectors", torch.zeros(_BUCKET_COUNT, DIMENSION))

    def train_embeddings(self, books: Iterable[Book]) -> None:
        """Train the word vectors. Call it before `compute`.

        Args:
            books: The training corpus.
        """
        embeddings, _ = fit_embeddings(
            [self.tokenize(book) for book in books],
            vocabulary_size=_BUCKET_COUNT,
            dimension=DIMENSION,
            epochs=self.epochs,
            objective="pv-dm",
        )
        self.load_state_dict(vars(embeddings), strict=False)

    def compute(self, book: Book) -> np.ndarray:
        """Infer a book's paragraph vector.

        Args:
            book: The cleaned text.

        Returns:
            An array of shape `(DIMENSION,)`.
        """
        return self.infer(self.tokenize(book))

    def infer(self, bucket_ids: np.ndarray) -> np.ndarray:
        """Infer the paragraph vector of a tokenized book.

        Args:
            bucket_ids: The result of `tokenize`.

        Returns:
            An array of shape `(DIMENSION,)`.
        """
        embeddings = Embeddings(self.counts, self.word_vectors, self.output_vectors)
        return infer_document_vector(bucket_ids, embeddings, epochs=self.epochs)

    def tokenize(self, book: Book) -> np.ndarray:
        """Hash a sample of a book's words.

        Args:
            book: The cleaned text.

        Returns:
            The bucket ids of up to `words` words, taken in evenly spaced passages.
        """
        parts = np.array_split(to_bucket_ids(split_words(book.prose).hashes), PASSAGE_COUNT)
        passage_length = max(self.words // PASSAGE_COUNT, 1)
        return np.concatenate([part[:passage_length] for part in parts])
