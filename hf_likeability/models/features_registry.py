"""The features of Guarro (2022), section 5.3.3, by name. The smallest are defined here."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .book import Book
from .configuration_multimodal import BERT
from .features_base import Feature
from .features_clauses import Clauses
from .features_doc2vec import DOC2VEC, Doc2Vec
from .features_ngrams import (
    Ngrams,
    hash_character_ngrams,
    hash_midword_trigrams,
    hash_skip_bigrams,
    hash_typed_trigrams,
    hash_word_ngrams,
)
from .readability import FORMULAS, count_sentences, readability
from .sentiment import compute_sentiment
from .tokens import split_words

# Heaps's law: a vocabulary grows with about this power of a text's length.
HEAPS_EXPONENT = 0.5


class Readability(Feature):
    """The readability formulas of the thesis's appendix A."""

    def __init__(self) -> None:
        super().__init__(len(FORMULAS))

    def compute(self, book: Book) -> np.ndarray:
        scores = readability(book.prose)
        return np.array([scores[name] for name in FORMULAS])


class Sentiment(Feature):
    """The mean valence, and the fractions of positive and negative words."""

    requirement = "VADER's lexicon, for sentiment: `pip install vaderSentiment`"
    score_names = ("valence", "positive_share", "negative_share")

    def __init__(self) -> None:
        super().__init__(len(self.score_names))

    def compute(self, book: Book) -> np.ndarray:
        scores = compute_sentiment(book.prose)
        return np.array([scores[name] for name in self.score_names])


class Density(Feature):
    """Logarithms of the whole book's size, and of the lengths of its words and sentences."""

    uses_length = True

    def __init__(self) -> None:
        super().__init__(7)

    def compute(self, book: Book) -> np.ndarray:
        tokens = split_words(book.prose)
        words, sentences = max(len(tokens), 1), max(count_sentences(tokens), 1)
        characters, letters = len(book.prose), (tokens.ends - tokens.starts).sum()
        scale = book.length / book.unrepeated_words
        vocabulary = len(np.unique(tokens.hashes)) * scale**HEAPS_EXPONENT
        sizes = [words * scale, characters * scale, sentences * scale, vocabulary]
        return np.log1p([*sizes, letters / words, words / sentences, characters / sentences])


FEATURES: dict[str, Callable[[], Feature]] = {
    "clauses": Clauses,
    "char-3grams": partial(Ngrams, partial(hash_character_ngrams, n=3)),
    "char-5grams": partial(Ngrams, partial(hash_character_ngrams, n=5)),
    "typed-3grams": partial(Ngrams, hash_typed_trigrams),
    "midword-3grams": partial(Ngrams, hash_midword_trigrams),
    "words": partial(Ngrams, partial(hash_word_ngrams, n=1)),
    "bigrams": partial(Ngrams, partial(hash_word_ngrams, n=2)),
    "skip-bigrams": partial(Ngrams, hash_skip_bigrams),
    "readability": Readability,
    "sentiment": Sentiment,
    "density": Density,
    DOC2VEC: Doc2Vec,
}


def create_feature(name: str, config: Any) -> Feature:
    """Create an unfitted feature.

    Args:
        name: `BERT` or a key of `FEATURES`.
        config: A `MultimodalConfig`.

    Returns:
        The feature.
    """
    if name == BERT:
        return Feature(config.encoder_config.hidden_size)
    if name == DOC2VEC:
        return Doc2Vec(words=config.doc2vec_words, epochs=config.doc2vec_epochs)
    return FEATURES[name]()


def get_feature_requirements(names: list[str]) -> list[str]:
    """List what features need besides torch and transformers.

    Args:
        names: The features' names.

    Returns:
        One sentence per dependency.
    """
    requirements = (FEATURES[name]().requirement for name in names if name in FEATURES)
    return list(filter(None, requirements))
