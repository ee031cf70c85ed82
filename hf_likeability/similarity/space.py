"""The fast method's embedding space: fixed linear projections of log word frequencies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hf_likeability.similarity import FACETS
from hf_likeability.similarity.counting import TokenCounts, normalize_rows, rank_keywords

AUTHORSHIP = "authorship"
# Predicted labels: the benchmark's 8 genres, and the 15 that pg-rated derives from subjects.
GENRE, SUBJECT = CLASSIFIERS = ("genre", "subject")
# Each component's weight in the combined similarity. A space may have the facets only.
COMPONENT_WEIGHTS = {
    **dict(zip(FACETS, (0.02, 0.01, 0.04, 0.04, 0.04, 0.05), strict=True)),
    AUTHORSHIP: 0.62,
    GENRE: 0.13,
    SUBJECT: 0.05,
}
# log1p(scale * frequency) is linear below one occurrence in this many tokens.
_FREQUENCY_SCALE = 20_000
_INVERSE_TEMPERATURE = 6


class Lexicon(NamedTuple):
    """The words that the space uses."""

    words: np.ndarray
    mean_frequencies: np.ndarray
    weights: np.ndarray  # (components, words); 0 excludes a word from a component


class Features(NamedTuple):
    """Each array has one row a book."""

    frequencies: np.ndarray  # of the lexicon's words
    structures: np.ndarray
    token_counts: np.ndarray

    def select(self, rows: np.ndarray) -> "Features":
        """Select books.

        Args:
            rows: Indices or a mask.

        Returns:
            The features of those books.
        """
        return Features(*(column[rows] for column in self))


@dataclass(frozen=True)
class Space:
    """Maps token counts to one unit vector a component.

    Args:
        lexicon: The words of each component.
        parameters: Arrays named `<component>.<parameter>`, which `benchmarks.similarity` fits.
    """

    lexicon: Lexicon
    parameters: Mapping[str, np.ndarray]

    def extract_features(self, books: Iterable[TokenCounts]) -> Features:
        """Look up books' tokens in the lexicon.

        Args:
            books: The results of `count_tokens`.

        Returns:
            Each book's relative word frequencies, structural features and token count.
        """
        rows = []
        for book in books:
            columns = np.array([self._columns.get(word, -1) for word in book.words])
            frequencies = np.zeros(len(self.lexicon.words), dtype=np.float32)
            frequencies[columns[columns >= 0]] = book.counts[columns >= 0] / book.counts.sum()
            rows.append((frequencies, book.structure, book.counts.sum()))
        return Features(*map(np.array, zip(*rows, strict=True)))

    def embed(self, features: Features) -> dict[str, np.ndarray]:
        """Embed books in every component of the space.

        Args:
            features: The result of `extract_features`.

        Returns:
            Each component's unit vectors, one row a book.
        """
        return {
            component: (self._classify if component in CLASSIFIERS else self._embed_linear)(
                component, features
            )
            for component in COMPONENT_WEIGHTS
            if f"{component}.axes" in self.parameters
        }

    def find_keywords(self, frequencies: np.ndarray, token_count: int) -> dict[str, list[str]]:
        """Find the words that one book uses more than average.

        Args:
            frequencies: The book's row of `Features.frequencies`.
            token_count: The book's number of tokens.

        Returns:
            Each facet's words, in rank order.
        """
        words, mean_frequencies, weights = self.lexicon
        masks = dict(zip(FACETS, weights > 0, strict=False))
        masks["raw"] &= ~masks["style"]
        counts, expected = frequencies * token_count, mean_frequencies * token_count
        return {f: rank_keywords(words[m], counts[m], expected[m]) for f, m in masks.items()}

    def get_threshold(self, facet: str | None) -> float:
        """Look up the minimum similarity of a close match.

        Args:
            facet: One of `FACETS`, or None for the combined embedding.

        Returns:
            The fitted threshold.
        """
        return float(self.parameters[f"{facet or 'combined'}.threshold"])

    def compute_typicality(self, features: Features) -> np.ndarray:
        """Measure how well the lexicon covers each book's tokens.

        Args:
            features: The result of `extract_features`.

        Returns:
            1 for each book, or less if unusually many tokens are outside the lexicon.
        """
        limit = self.parameters["unknown_fraction.threshold"]
        return limit / np.maximum(1 - features.frequencies.sum(1), limit)

    def transform(self, component: str, features: Features) -> np.ndarray:
        """Weight the log frequencies of a component's words.

        Args:
            component: A key of `COMPONENT_WEIGHTS`.
            features: The result of `extract_features`.

        Returns:
            One L2-normalized row a book.
        """
        weights = self.lexicon.weights[list(COMPONENT_WEIGHTS).index(component)]
        frequencies = features.frequencies[:, weights > 0]
        return normalize_rows(np.log1p(frequencies * _FREQUENCY_SCALE) * weights[weights > 0])

    def project(self, component: str, features: Features) -> np.ndarray:
        """Center the rows of `transform`, and project them onto the fitted axes.

        Args:
            component: A key of `COMPONENT_WEIGHTS`.
            features: The books to project.

        Returns:
            One row a book, which is zero if the book has no word of `component`.
        """
        rows = self.transform(component, features)
        centered = normalize_rows(rows - self.parameters[f"{component}.mean"])
        return (centered * rows.any(1, keepdims=True)) @ self.parameters[f"{component}.axes"]

    def _embed_linear(self, component: str, features: Features) -> np.ndarray:
        # Most counts of a short text are zero, which shifts every short text the same way.
        # The mean shift at its length is interpolated and subtracted.
        knots = self.parameters["length_bias.log_token_counts"]
        weights = [np.interp(np.log(features.token_counts), knots, k) for k in np.eye(len(knots))]
        bias = np.array(weights, np.float32).T @ self.parameters[f"{component}.length_bias"]
        vectors = self.project(component, features)
        return normalize_rows(vectors - bias * vectors.any(1, keepdims=True))

    def _classify(self, component: str, features: Features) -> np.ndarray:
        structures, scales, duals, biases = (
            self.parameters[f"{component}.{name}"]
            for name in ("structures", "structure_scales", "duals", "biases")
        )
        kernel = compute_structure_kernel(features.structures, structures, scales)
        return to_class_vectors(self.project(component, features) + kernel @ duals + biases)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.lexicon.words.tolist())}


def combine_components(vectors: Mapping[str, np.ndarray]) -> np.ndarray:
    """Concatenate the components' vectors, weighted by `COMPONENT_WEIGHTS`.

    Args:
        vectors: Each component's unit vectors.

    Returns:
        Unit vectors whose dot product is the weighted mean of the components' dot products.
    """
    scaled = [COMPONENT_WEIGHTS[component] ** 0.5 * rows for component, rows in vectors.items()]
    return normalize_rows(np.hstack(scaled))


def to_class_vectors(scores: np.ndarray) -> np.ndarray:
    """Convert class scores to unit vectors.

    Args:
        scores: A `(books, classes)` matrix.

    Returns:
        The L2-normalized softmax of each row.
    """
    return normalize_rows(np.exp(_INVERSE_TEMPERATURE * scores)).astype(np.float32)


def compute_structure_kernel(
    rows: np.ndarray, columns: np.ndarray, scales: np.ndarray
) -> np.ndarray:
    """Compute the RBF kernel between structural features.

    Args:
        rows: The features of the first set of books.
        columns: The features of the second set.
        scales: Each feature's inverse length scale.

    Returns:
        A `(rows, columns)` matrix.
    """
    return np.exp(-np.square((rows[:, None] - columns) * scales).sum(-1))
