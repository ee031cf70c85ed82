"""The model that scores a book by its word frequencies, fluency and length, with no encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn
from transformers import initialization
from transformers.utils import can_return_tuple

from .book import Book
from .configuration_bag_of_words import BagOfWordsConfig
from .explanation_bag_of_words import Explanation
from .features_bag_of_words import TextFeatures, build_inputs, compute_length, extract_text_features
from .fluency_bag_of_words import TABLE_SHAPES
from .modeling_bag_of_words_head import RESIDUAL_WEIGHT, compute_outputs, get_weight_shapes
from .modeling_likeability import LikeabilityPreTrainedModel, get_log_odds
from .modeling_outputs import BookClassifierOutput, BookOutput, to_binary_logits
from .predictor_bag_of_words import BagOfWordsPredictor, EncodedBook
from .processing_bag_of_words import BagOfWordsProcessor
from .results_bag_of_words import (
    BOOKS,
    BagOfWordsPrediction,
    build_prediction,
    build_result,
)

_PARAMETER_NAMES = ("expert_weights", "expert_biases", "mean_score", "story_weights", "story_bias")
_BUFFER_DTYPES = {"buckets": torch.int32} | dict.fromkeys(TABLE_SHAPES, torch.uint8)
# With these values, a model that was not fitted can still be trained by gradient descent.
_INITIAL_VALUES = {"platt": [1.0, 0.0], "score_bounds": [-30.0, 30.0], "story_measure_moments": 1.0}


@dataclass
class BagOfWordsOutput(BookClassifierOutput):
    """Adds one value a book.

    Args:
        scores: Ratings; labels for a model without ratings; ranks from 0 to 1 for stories.
        typical_log_odds: The log-odds of a typical book of the same genre and length.
        typical_scores: That book's score.
        genre_ids: The genre provided, or else the predicted one.
        is_story: Whether the text was scored as a modern short story.
        retained_fractions: The fraction of the tokens that is not padding.
    """

    scores: torch.Tensor | None = None
    typical_log_odds: torch.Tensor | None = None
    typical_scores: torch.Tensor | None = None
    genre_ids: torch.Tensor | None = None
    is_story: torch.Tensor | None = None
    retained_fractions: torch.Tensor | None = None


class _NumpyWeights(dict[str, np.ndarray]):
    """A module's tensors, converted on first use. On a CPU in float32, they are views."""

    def __init__(self, module: nn.Module) -> None:
        self.module = module

    def __missing__(self, name: str) -> np.ndarray:
        tensor = attrgetter(name)(self.module).detach()
        self[name] = (tensor.float() if tensor.is_floating_point() else tensor).cpu().numpy()
        return self[name]


class BagOfWordsForSequenceClassification(LikeabilityPreTrainedModel):
    """It weighs a book's word frequencies by its kind and length, and penalizes damaged text."""

    config_class = BagOfWordsConfig
    config: BagOfWordsConfig
    processor_class = BagOfWordsProcessor
    uses_genre = True
    uses_length = True
    _prepared_book: EncodedBook | None = None
    # Format 1 has no residual layer, which is the same as one of zeros.
    _keys_to_ignore_on_load_missing: ClassVar[list[str]] = [RESIDUAL_WEIGHT]  # type: ignore[misc]

    def __init__(self, config: BagOfWordsConfig) -> None:
        super().__init__(config)
        for name, shape in get_weight_shapes(config).items():
            tensor = torch.zeros(shape, dtype=_BUFFER_DTYPES.get(name))
            if name in _PARAMETER_NAMES:
                self.register_parameter(name, nn.Parameter(tensor))
            else:
                self.register_buffer(name, tensor)
        self.residual = nn.Linear(config.num_buckets, 1, bias=False)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        tensors = [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]
        for name, tensor in tensors:
            values = (
                torch.arange(len(tensor)) if name == "buckets" else _INITIAL_VALUES.get(name, 0)
            )
            initialization.copy_(tensor, torch.as_tensor(values))

    def get_input_embeddings(self) -> nn.Module:
        """Return the linear layer over the bag of words, which adaptation and LoRA train."""
        return self.residual

    @property
    def predictor(self) -> BagOfWordsPredictor:
        """The NumPy implementation, over the current weights."""
        return BagOfWordsPredictor(self.config, _NumpyWeights(self), str(self.name_or_path))

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        word_counts: torch.Tensor,
        full_words: torch.Tensor,
        genre_ids: torch.Tensor,
        labels: torch.Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        **kwargs: Any,
    ) -> BagOfWordsOutput:
        """Score a batch of books.

        Args:
            input_ids: Hashed tokens, of shape `(books, tokens)`.
            attention_mask: 0 for the positions that pad the batch.
            word_counts: Each text's number of words.
            full_words: Each whole book's number of words, or 0 if the text is the whole book.
            genre_ids: Indices into `config.genres`, negative where no genre is provided.
            labels: 1 for a liked book, else 0.
            output_hidden_states: Whether to return the feature vectors and their coordinates.
            output_attentions: Whether to return the experts' gates.

        Returns:
            The loss, logits of shape `(books, 2)`, and the other outputs.
        """
        config, tables = self.config, _NumpyWeights(self)
        # Counting has no gradient, and runs in NumPy on the CPU.
        texts = [
            self._extract_features(tables, ids[mask].astype(np.int32, copy=False))
            for ids, mask in zip(
                input_ids.cpu().numpy(), attention_mask.bool().cpu().numpy(), strict=True
            )
        ]
        lengths = list(map(compute_length, texts, word_counts.tolist(), full_words.tolist()))
        weights = {name: getattr(self, name) for name in get_weight_shapes(config)}
        inputs = {"genre_ids": genre_ids}
        for name, array in build_inputs(config, tables, texts, lengths).items():
            dtype = weights["mean_profile"].dtype if array.dtype.kind == "f" else None
            inputs[name] = torch.as_tensor(array, dtype=dtype, device=input_ids.device)
        outputs = compute_outputs(torch, config, weights, inputs, self.residual)

        logits = to_binary_logits(outputs.pop("log_odds"))
        hidden_states = outputs["embeddings"], outputs.pop("coordinates")
        attentions = (outputs.pop("gates"),)
        retained_fractions = [text.retained_fraction for text in texts]
        return BagOfWordsOutput(
            loss=None if labels is None else nn.functional.cross_entropy(logits, labels.long()),
            logits=logits,
            hidden_states=hidden_states if output_hidden_states else None,
            attentions=attentions if output_attentions else None,
            retained_fractions=torch.tensor(retained_fractions, device=input_ids.device),
            **outputs,
        )

    def prepare(self, text: str, **options: Any) -> Book:
        self._prepared_book = book = self.predictor.prepare(text, **options)
        return book

    def _extract_features(self, tables: _NumpyWeights, token_ids: np.ndarray) -> TextFeatures:
        """Reuse, once, the features that `prepare` computed in order to validate the text."""
        book, self._prepared_book = self._prepared_book, None
        if book is not None and np.array_equal(book.token_ids, token_ids):
            return book.features
        return extract_text_features(self.config, tables, token_ids)

    def build_prediction(self, output: BookOutput) -> BagOfWordsPrediction:
        outputs = output.outputs | {"log_odds": get_log_odds(output)}
        return build_prediction(
            self.config, _NumpyWeights(self), output.book, outputs, output.is_calibrated
        )

    def build_result(self, output: BookOutput) -> dict[str, Any]:
        prediction = self.build_prediction(output)
        return build_result(self.config, output.book, prediction, output.is_calibrated)

    def fit_calibration(self, outputs: Sequence[BookOutput], labels: Sequence[Any]) -> None:
        super().fit_calibration(outputs, labels)
        if not self.is_calibrated:
            # Ratings, ranges and percentiles were fitted on other weights, and need ratings.
            self.config.has_ratings = False
            self.config.reliability, self.config.story_reliability = {}, {}

    def estimate(self, book: Book) -> BagOfWordsPrediction:
        """Return the prediction for a prepared book.

        Args:
            book: The output of `prepare`.

        Returns:
            The prediction.
        """
        return self.build_prediction(next(self.iterate_outputs([book])))

    def explain(self, book: Book) -> Explanation:
        """See `BagOfWordsPredictor.explain`.

        Args:
            book: The output of `prepare`.

        Returns:
            The explanation.
        """
        return self.predictor.explain(book)

    def describe_reliability(self, genre: str | None, relative_to: str = BOOKS) -> str:
        """See `BagOfWordsPredictor.describe_reliability`.

        Args:
            genre: A result's `genre`.
            relative_to: A result's `relative_to`.

        Returns:
            Plain-text sentences.
        """
        return self.predictor.describe_reliability(genre, relative_to)

    def get_word_rates(self, words: Sequence[str], genre: str | None) -> tuple[Any, Any]:
        """See `BagOfWordsPredictor.get_word_rates`.

        Args:
            words: Single words, in any case.
            genre: A result's `genre`.

        Returns:
            The means and the standard deviations.
        """
        return self.predictor.get_word_rates(words, genre)

    def score_passages(self, book: Book, passages: Sequence[str]) -> list[float]:
        """See `BagOfWordsPredictor.score_passages`.

        Args:
            book: The output of `prepare`.
            passages: Parts of the book's prose.

        Returns:
            One score a passage.
        """
        return self.predictor.score_passages(book, passages)
