"""An index entry: a book's metadata and embeddings."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from hf_likeability.corpora.duplicates import Fingerprint, compute_fingerprint


class BookEmbedding(NamedTuple):
    """A book's unit vectors, and each facet's keywords in rank order."""

    combined: np.ndarray
    facets: Mapping[str, np.ndarray]
    keywords: Mapping[str, Any]

    def get_vector(self, facet: str | None) -> np.ndarray:
        """Select one vector.

        Args:
            facet: One of `FACETS`, or None for the combined embedding.

        Returns:
            A unit vector, or zeros if the book has no word of `facet`.
        """
        return self.facets[facet] if facet else self.combined


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    """A packaged book has a genre, a rating and a Gutenberg id. A user's book has a path."""

    title: str | None
    author: str | None
    words: int
    fingerprint: Fingerprint
    embedding: BookEmbedding
    genre: str | None = None
    rating: float | None = None  # the Goodreads mean, from 1 to 5
    num_ratings: int | None = None
    gutenberg_id: str | None = None
    path: str | None = None

    @property
    def name(self) -> str:
        """The title, or else the file name."""
        return self.title or PurePath(self.path or "").stem.replace("_", " ")


def compute_short_fingerprint(prose: str) -> list[int]:
    """Compute a fingerprint with 32-bit hashes, which halves the index's size.

    Args:
        prose: The cleaned text.

    Returns:
        The hashes of `compute_fingerprint`, without their low bits.
    """
    return [value >> 20 for value in compute_fingerprint(prose)]
