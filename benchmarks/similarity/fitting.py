"""Fits the fast method's English and German spaces on their corpora."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from benchmarks.similarity import space as steps
from benchmarks.similarity.data import BenchmarkArguments, Corpus, load_rated_corpus
from benchmarks.similarity.lexicon import fit_lexicon
from hf_likeability.corpora import BENCHMARK, PG_RATED
from hf_likeability.models.book import Book
from hf_likeability.similarity.counting import TokenCounts, count_tokens
from hf_likeability.similarity.space import GENRE, SUBJECT, Features, Space
from hf_likeability.similarity.wordnet import load_descriptors

EXCERPT_WORD_COUNTS = (300, 1000, 3000, 10_000)
MIN_NOVEL_WORDS = 40_000
# A few dozen novels span too few axes, so the German axes are fitted on chunks.
_CHUNK_CHARACTERS = 60_000
_GERMAN_EXCERPT_POSITIONS = np.linspace(0.1, 0.7, 8)


class EnglishCorpora:
    """The benchmark followed by pg-rated. Nothing is fitted on the benchmark's test books.

    Args:
        arguments: Locates WordNet and the cache of spaCy's tags.
    """

    def __init__(self, arguments: BenchmarkArguments) -> None:
        self.benchmark = load_rated_corpus("benchmark", BENCHMARK)
        rated = load_rated_corpus("pg_rated", PG_RATED)
        metadata, texts = (
            self.benchmark.metadata + rated.metadata,
            self.benchmark.texts + rated.texts,
        )
        self.corpus = Corpus("english", "en", metadata, texts)
        self.authors, self.genres = self.corpus.get_authors(), self.corpus.get_column("genre")
        self.is_benchmark = np.arange(len(texts)) < len(self.benchmark)
        self.is_training = ~self.is_benchmark | (self.corpus.get_column("split") != "test")
        self.is_long = self.corpus.get_column("words") >= MIN_NOVEL_WORDS
        rows = np.flatnonzero(self.is_benchmark & self.is_training)
        space = create_space(self.benchmark, rows, arguments)
        lengths = self.corpus.get_column("words").tolist()
        self.features = space.extract_features(map(count_text, texts, lengths))
        self.facet_space = steps.fit_facets(space, self.features.select(rows))

    @cached_property
    def excerpts(self) -> list[Features]:
        """For each of `EXCERPT_WORD_COUNTS`, an excerpt of each book for which `is_long` holds."""
        texts = [self.corpus.texts[row] for row in np.flatnonzero(self.is_long)]
        return extract_excerpts(self.facet_space, texts, [1 / 3])

    def fit_space(
        self, features: Features, is_included: np.ndarray
    ) -> tuple[Space, dict[str, np.ndarray]]:
        """Fit the supervised components.

        Args:
            features: One row for each book of `corpus`.
            is_included: A mask of the training books to fit on.

        Returns:
            The space, and every book's vectors. No training book's vector has seen its own label.
        """
        mask, held_out = is_included & self.is_training, {}
        space = steps.fit_authorship(self.facet_space, features.select(mask), self.authors[mask])
        for component, rows in ((GENRE, mask & self.is_benchmark), (SUBJECT, mask)):
            space, rows_vectors = steps.fit_classifier(
                space, component, features.select(rows), self.genres[rows], self.authors[rows]
            )
            held_out[component] = rows, rows_vectors
        excerpts = [excerpt.select(mask[self.is_long]) for excerpt in self.excerpts]
        space = steps.fit_length_bias(space, self.features.select(mask & self.is_long), excerpts)
        vectors = space.embed(features)
        for component, (rows, rows_vectors) in held_out.items():
            vectors[component][rows] = rows_vectors
        training_vectors = {component: rows[mask] for component, rows in vectors.items()}
        space = steps.fit_thresholds(
            space, features.select(mask), training_vectors, self.authors[mask]
        )
        return space, vectors


def fit_german_space(corpus: Corpus, rows: np.ndarray, arguments: BenchmarkArguments) -> Space:
    """Fit a space that has the facets only.

    Args:
        corpus: The German novels.
        rows: The indices of the training books.
        arguments: Locates the cache of spaCy's tags.

    Returns:
        The space, with its length biases and thresholds.
    """
    space, texts = create_space(corpus, rows, arguments), [corpus.texts[row] for row in rows]
    chunks = (
        text[start : start + _CHUNK_CHARACTERS]
        for text in texts
        for start in range(0, max(len(text) - _CHUNK_CHARACTERS // 2, 1), _CHUNK_CHARACTERS)
    )
    space = steps.fit_facets(space, extract_features(space, chunks))
    features = extract_features(space, texts)
    repeated = features.select(np.arange(len(texts)).repeat(len(_GERMAN_EXCERPT_POSITIONS)))
    excerpts = extract_excerpts(space, texts, _GERMAN_EXCERPT_POSITIONS.tolist())
    space = steps.fit_length_bias(space, repeated, excerpts)
    return steps.fit_thresholds(space, features, space.embed(features), corpus.get_authors()[rows])


def create_space(corpus: Corpus, rows: np.ndarray, arguments: BenchmarkArguments) -> Space:
    """Fit a lexicon.

    Args:
        corpus: The books.
        rows: The indices of the training books.
        arguments: Locates WordNet and the cache of spaCy's tags.

    Returns:
        A space with that lexicon and no parameters.
    """
    tokens = Counter(token for row in rows for token in arguments.tag_book(corpus, row)[0])
    books = (count_text(corpus.texts[row]) for row in rows)
    return Space(
        fit_lexicon(books, tokens, load_descriptors(corpus.language, arguments.wordnet)), {}
    )


def count_text(text: str, full_words: int | None = None) -> TokenCounts:
    """Return the token counts of a cleaned `text`, whose whole book has `full_words` words."""
    words = full_words or len(text.split())
    return count_tokens(Book(prose=text, words=words, unrepeated_words=words))


def extract_features(space: Space, texts: Iterable[str]) -> Features:
    """Return the features in `space` of cleaned `texts`."""
    return space.extract_features(map(count_text, texts))


def extract_excerpts(
    space: Space, texts: Sequence[str], positions: Sequence[float]
) -> list[Features]:
    """Extract the features of excerpts.

    Args:
        space: Provides the lexicon.
        texts: The cleaned books.
        positions: The start of each excerpt, as a fraction of the text's length.

    Returns:
        For each of `EXCERPT_WORD_COUNTS`, one row for each text and position.
    """

    def get_excerpt(text: str, position: float, word_count: int) -> str:
        start = int(position * len(text))
        return " ".join(text[start : start + 10 * word_count].split()[1 : word_count + 1])

    return [
        extract_features(space, (get_excerpt(t, p, word_count) for t in texts for p in positions))
        for word_count in EXCERPT_WORD_COUNTS
    ]
