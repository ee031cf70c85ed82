"""The metadata of a set of books, and the predictions for them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
from datasets import Dataset

from hf_likeability.corpora import WRITINGPROMPTS
from hf_likeability.corpora.duplicates import find_connected_components
from hf_likeability.corpora.splits import find_shared_author_pairs
from hf_likeability.models.errors import InputError


@dataclass(frozen=True)
class BookMetadata:
    """Arrays with one entry per book.

    Args:
        label: 1 for a liked book, else 0.
        rating: The mean rating, or a story's rank within its prompt; NaN where unknown.
        genre: The true genre; "" where unknown.
        author: One id for all the books that shared authors connect.
        words: The length of the whole book, even if its text is an excerpt.
        source: The name of its dataset; by default "" for all.
    """

    label: np.ndarray
    rating: np.ndarray
    genre: np.ndarray
    author: np.ndarray
    words: np.ndarray
    source: np.ndarray = field(default_factory=lambda: np.array(""))

    def __post_init__(self) -> None:
        object.__setattr__(self, "source", np.broadcast_to(self.source, len(self.label)))

    @classmethod
    def from_dataset(cls, books: Dataset) -> Self:
        """Read the metadata columns of a dataset.

        Args:
            books: The output of `prepare_books`.

        Returns:
            The metadata, in row order.
        """
        names = {"label", "rating", "genre", "author", "unrepeated_words", "full_words", "source"}
        columns = books.select_columns(list(names.intersection(books.features))).to_dict()
        missing = [None] * len(books)
        lengths = zip(columns.get("full_words", missing), columns["unrepeated_words"], strict=True)
        author_pairs = find_shared_author_pairs(columns["author"])
        components = find_connected_components(len(books), author_pairs)
        return cls(
            label=np.array(columns["label"], dtype=int),
            rating=np.array(columns["rating"], dtype=float),
            genre=np.array([genre or "" for genre in columns["genre"]], dtype=str),
            author=np.unique(components, return_inverse=True)[1],
            words=np.array([full_words or words for full_words, words in lengths]),
            source=np.array([source or "" for source in columns.get("source", missing)], dtype=str),
        )

    @property
    def is_story(self) -> np.ndarray:
        """Whether each row's label and rating are only relative to other stories."""
        return self.source == WRITINGPROMPTS

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass(frozen=True)
class Predictions:
    """Arrays with one entry per book: the probability of being liked, and the predicted label."""

    probability: np.ndarray
    liked: np.ndarray

    @classmethod
    def from_results(cls, results: Sequence[Mapping[str, Any]]) -> Self:
        """Collect a model's results.

        Args:
            results: One per book, with the keys `probability` and `liked`.

        Returns:
            Those values as arrays.

        Raises:
            InputError: If a probability is NaN.
        """
        probability = np.array([result["probability"] for result in results], dtype=float)
        if np.isnan(probability).any():
            raise InputError(
                "training diverged: the model's outputs are not finite. Lower the learning rate"
            )
        return cls(probability, np.array([result["liked"] for result in results]))


# Takes training and held-out row indices. Fits on the first only, and predicts the second.
Estimator = Callable[[np.ndarray, np.ndarray], Predictions]
