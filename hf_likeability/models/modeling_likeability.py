"""The base of every likeability model."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from .book import Prediction
from .calibration import choose_threshold, fit_platt, sigmoid
from .configuration_base import LikeabilityConfig
from .errors import InputError
from .modeling_base import TextPreTrainedModel
from .modeling_outputs import BookOutput
from .preparation import resolve_genre
from .processing_base import LikeabilityProcessor
from .results import build_likeability_result


class LikeabilityPreTrainedModel(TextPreTrainedModel):
    """A binary classifier with Platt scaling.

    A subclass implements `forward` and `build_prediction`, and is listed in `registry.HEADS`.
    """

    config: LikeabilityConfig
    processor_class: ClassVar[Any] = LikeabilityProcessor
    # Whether `Book.genre` and `Book.full_words` affect the prediction.
    uses_genre = False
    uses_length = False

    def find_genre(self, name: str | None) -> str | None:
        """Resolve a genre's name, alias or unambiguous prefix.

        Args:
            name: The user's spelling.

        Returns:
            The model's spelling, or None if `name` is None.
        """
        return resolve_genre(name, self.config.genres, self.config.genre_aliases)

    def build_prediction(self, output: BookOutput) -> Prediction:
        """Convert one book's output.

        Args:
            output: The book, its features and its row of the outputs.

        Returns:
            The prediction.
        """
        raise NotImplementedError

    def build_result(self, output: BookOutput) -> dict[str, Any]:
        return build_likeability_result(
            output.book,
            self.build_prediction(output),
            threshold=self.config.threshold,
            uses_genre=self.uses_genre,
            uses_length=self.uses_length,
            is_calibrated=output.is_calibrated,
        )

    def compute_probability(self, log_odds: Any, is_calibrated: bool) -> Any:
        """Convert raw log-odds to the probability of being liked.

        Args:
            log_odds: A number or an array.
            is_calibrated: Whether to apply the stored Platt scaling.

        Returns:
            Probabilities of the same shape.
        """
        if is_calibrated:
            log_odds = self.config.calibration_slope * log_odds + self.config.calibration_intercept
        return sigmoid(log_odds)

    def fit_calibration(self, outputs: Sequence[BookOutput], labels: Sequence[Any]) -> None:
        config = self.config
        label2id = config.label2id or {}
        label_ids = np.array([label2id.get(x, x) if isinstance(x, str) else x for x in labels])
        if set(label_ids.tolist()) != {0, 1}:
            raise InputError("labels must contain both 0 (disliked) and 1 (liked), and no other")
        label_ids = label_ids.astype(int)
        log_odds = np.array([get_log_odds(output) for output in outputs])
        config.calibration_slope, config.calibration_intercept = fit_platt(log_odds, label_ids)
        config.threshold = choose_threshold(self.compute_probability(log_odds, True), label_ids)

    def get_label_scores(self, result: dict[str, Any]) -> dict[str, float]:
        names: Any = self.config.id2label
        return {names[0]: 1 - result["probability"], names[1]: result["probability"]}


def get_log_odds(output: BookOutput) -> float:
    """Read a book's raw log-odds of being liked.

    Args:
        output: The output of a likeability model.

    Returns:
        The difference of its two logits.
    """
    disliked, liked = output.outputs["logits"].tolist()
    return liked - disliked
