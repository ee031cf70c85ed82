"""Runs a saved bag-of-words model with NumPy alone: it imports neither torch nor transformers."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file

from .book import Book
from .errors import name_text_in_errors
from .explanation_bag_of_words import Explanation, explain_score, get_word_weights
from .features_bag_of_words import (
    TextFeatures,
    build_inputs,
    compute_length,
    compute_vector,
    count_buckets,
    extract_text_features,
)
from .fluency_bag_of_words import Weights
from .modeling_bag_of_words_head import FORMAT_1_FIELDS, RESIDUAL_WEIGHT, compute_outputs
from .preparation import check_format_version, iterate_text_inputs, prepare_book, resolve_genre
from .rejection_bag_of_words import compute_outlier_scores, reject_outlier
from .results_bag_of_words import (
    BOOKS,
    BagOfWordsPrediction,
    build_prediction,
    build_result,
    describe_reliability,
)
from .tokens_bag_of_words import PARAGRAPH_START, encode_prose, has_flag, to_buckets

# The feature vector's variance depends on the amount of text, so passages use windows of one size.
_PASSAGE_WINDOW_TOKENS = 1000


@dataclass(frozen=True, kw_only=True)
class EncodedBook(Book):
    """A book with what `prepare` computed from `encoded_prose`, so that scoring can reuse it."""

    encoded_prose: str = field(repr=False, compare=False)
    token_ids: np.ndarray = field(repr=False, compare=False)
    features: TextFeatures = field(repr=False, compare=False)
    predictor_id: object = field(repr=False, compare=False)


def encode_book(book: Book) -> np.ndarray:
    """Return a book's token ids.

    Args:
        book: A cleaned book.

    Returns:
        One int32 id a token.
    """
    is_encoded = isinstance(book, EncodedBook) and book.encoded_prose is book.prose
    return book.token_ids if is_encoded else encode_prose(book.prose)  # type: ignore[attr-defined]


class BagOfWordsPredictor:
    """Gives the results of `BagOfWordsForSequenceClassification`, without torch.

    Args:
        config: A `BagOfWordsConfig`, or an object with the same attributes.
        weights: The model's weights, as NumPy arrays.
        name_or_path: Where the model was loaded from.
    """

    uses_genre = True
    uses_length = True

    def __init__(self, config: Any, weights: Weights, name_or_path: str = "") -> None:
        self.config, self.weights, self.name_or_path = config, weights, name_or_path
        self._id = object()

    @classmethod
    def from_directory(cls, directory: str | Path) -> Self:
        """Load a model that `save_pretrained` wrote, in float32 or float16.

        Args:
            directory: The directory of `config.json` and `model.safetensors`.

        Returns:
            The predictor.
        """
        fields = json.loads(Path(directory, "config.json").read_bytes())
        check_format_version(fields["format_version"])
        defaults: dict[str, Any] = FORMAT_1_FIELDS | {
            "genre_aliases": {},
            "calibration_slope": 1.0,
            "calibration_intercept": 0.0,
            "calibration_fingerprints": None,
            "excerpt_scales": [],
            "story_reliability": {},
        }
        weights = load_file(Path(directory, "model.safetensors"))
        weights.setdefault(RESIDUAL_WEIGHT, np.zeros((1, fields["num_buckets"]), np.float32))
        return cls(SimpleNamespace(defaults | fields), weights, str(directory))

    @property
    def is_calibrated(self) -> bool:
        """False if the weights changed after the calibration was fitted."""
        return self.config.calibration_fingerprints != []

    def find_genre(self, name: str | None) -> str | None:
        """Return the model's spelling of a genre's name, alias or unambiguous prefix.

        Args:
            name: The user's spelling, or None.

        Returns:
            One of `config.genres`, or None.
        """
        return resolve_genre(name, self.config.genres, self.config.genre_aliases)

    def prepare(
        self, text: str, *, genre: str | None = None, full_words: int | None = None
    ) -> EncodedBook:
        """Clean and validate a text.

        Args:
            text: The raw text.
            genre: The book's genre, if known.
            full_words: The whole book's word count, when the text is an excerpt.

        Returns:
            The input of `predict_book`.

        Raises:
            InputError: If the text is too short, in another language, gibberish or far from
                every training book.
        """
        book = prepare_book(text, self.config, genre=genre, full_words=full_words)
        token_ids = encode_prose(book.prose)
        features = extract_text_features(self.config, self.weights, token_ids)
        if features.fluency:
            scores = compute_outlier_scores(self.weights, features.fluency)
            reject_outlier(scores, self.weights["rejection_thresholds"])
        return EncodedBook(
            **vars(book),
            encoded_prose=book.prose,
            token_ids=token_ids,
            features=features,
            predictor_id=self._id,
        )

    def predict(self, texts: Any, **options: Any) -> list[dict[str, Any]]:
        """Score whole texts.

        Args:
            texts: A text or an iterable of texts.
            **options: Those of `prepare`, each one value for all texts or one value a text.

        Returns:
            One result a text.
        """
        results = []
        for index, text, text_options in iterate_text_inputs(texts, options):
            with name_text_in_errors(index):
                results.append(self.predict_book(self.prepare(text, **text_options)))
        return results

    def predict_book(self, book: Book) -> dict[str, Any]:
        """Return the result for a prepared book.

        Args:
            book: The output of `prepare`.

        Returns:
            A dictionary of JSON values.
        """
        return build_result(self.config, book, self.estimate(book), self.is_calibrated)

    def predict_books(self, books: Iterable[Book]) -> list[dict[str, Any]]:
        """Return one result for each prepared book.

        Args:
            books: Outputs of `prepare`.

        Returns:
            The results, in order.
        """
        return [self.predict_book(book) for book in books]

    def estimate(self, book: Book) -> BagOfWordsPrediction:
        """Return the prediction for a prepared book.

        Args:
            book: The output of `prepare`.

        Returns:
            The prediction.
        """
        *_, outputs = self._run(book)
        return build_prediction(self.config, self.weights, book, outputs, self.is_calibrated)

    def explain(self, book: Book) -> Explanation:
        """Return the contribution of each word and measure to a prepared book's score.

        Args:
            book: The output of `prepare`.

        Returns:
            The explanation.
        """
        return explain_score(self.config, self.weights, book.prose, *self._run(book))

    def describe_reliability(self, genre: str | None, relative_to: str = BOOKS) -> str:
        """State how well the model ranks books with a result's `genre` and `relative_to`.

        Args:
            genre: A result's `genre`.
            relative_to: A result's `relative_to`.

        Returns:
            Plain-text sentences.
        """
        return describe_reliability(self.config, genre, relative_to)

    def get_word_rates(self, words: Sequence[str], genre: str | None) -> tuple[Any, Any]:
        """Look up how often training books use some words.

        Args:
            words: Single words, in any case.
            genre: One of `config.genres`, or None for all books.

        Returns:
            The mean and the standard deviation, across books, of each word's occurrences per word
            of text. Both are NaN for a word outside the vocabulary.
        """
        rates = np.full((2, len(words)), np.nan)
        if self.config.has_word_rates:
            vocabulary = self.weights["buckets"]
            # One word a line, so that a word with several tokens is represented by its first.
            token_ids = encode_prose("\n".join(["", *(word.strip() or "?" for word in words)]))
            token_ids = token_ids[has_flag(token_ids, PARAGRAPH_START)]
            buckets = to_buckets(token_ids, self.config.bucket_bits)
            indices = np.searchsorted(vocabulary, buckets) % len(vocabulary)
            table = self.weights["word_rates"][self.config.genres.index(genre) if genre else -1]
            rates = np.where(vocabulary[indices] == buckets, table[:, indices], np.nan)
        return rates[0], rates[1]

    def score_passages(self, book: Book, passages: Sequence[str]) -> list[float]:
        """Apply a book's own word weights to its passages.

        These scores describe the model; they do not agree with readers' rankings of short texts.

        Args:
            book: A prepared book.
            passages: Parts of its prose.

        Returns:
            One score a passage, shifted so that the whole book gets its `prose_effect`, or 0 for
            a modern short story.
        """
        *_, outputs = self._run(book)
        word_weights = get_word_weights(self.weights, outputs["gates"])

        def score_window(token_ids: np.ndarray) -> float:
            counts = count_buckets(self.config, self.weights["buckets"], token_ids)
            return compute_vector(self.config, self.weights, counts, len(token_ids)) @ word_weights

        def score_passage(prose: str) -> float:
            token_ids = encode_prose(prose)
            window_count = max(round(len(token_ids) / _PASSAGE_WINDOW_TOKENS), 1)
            return float(np.mean(list(map(score_window, np.array_split(token_ids, window_count)))))

        effect = 0.0 if outputs["is_story"] else outputs["scores"] - outputs["typical_scores"]
        offset = float(effect) - score_passage(book.prose)
        return [score_passage(passage) + offset for passage in passages]

    def _run(self, book: Book) -> tuple[TextFeatures, dict[str, Any], dict[str, Any]]:
        """Return a book's features, its inputs as a batch of one, and its row of the outputs."""
        config, weights = self.config, self.weights
        if (
            isinstance(book, EncodedBook)
            and book.encoded_prose is book.prose
            and book.predictor_id is self._id
        ):
            features = book.features
        else:
            features = extract_text_features(config, weights, encode_book(book))
        length = compute_length(features, book.unrepeated_words, book.full_words)
        inputs = build_inputs(config, weights, [features], [length])
        inputs["genre_ids"] = np.array([config.genres.index(book.genre) if book.genre else -1])
        outputs = compute_numpy_outputs(config, weights, inputs)
        row = {name: values[0] for name, values in outputs.items()}
        return features, inputs, row | {"retained_fractions": features.retained_fraction}


def compute_numpy_outputs(config: Any, weights: Weights, inputs: Weights) -> dict[str, np.ndarray]:
    """Return the output of `compute_outputs` for NumPy arrays.

    Args:
        config: The model's configuration.
        weights: The model's weights.
        inputs: The output of `build_inputs`, with `genre_ids`.

    Returns:
        Arrays with the books on the first axis.
    """
    return compute_outputs(np, config, weights, inputs, lambda x: x @ weights[RESIDUAL_WEIGHT].T)
