"""The configuration shared by every model, and by every likeability model."""

from dataclasses import field
from typing import TYPE_CHECKING, Any, ClassVar

from transformers import PreTrainedConfig

from .preparation import FORMAT_VERSION, MIN_WORDS, check_format_version
from .results import DEFAULT_THRESHOLD

LIKEABILITY_LABELS = ("disliked", "liked")


class TextConfig(PreTrainedConfig):
    """The base of every model's configuration. It configures the model's processor too.

    Args:
        format_version: The version of the saved format.
        library_version: The hf-likeability release that trained the model.
        task: "likeability", "authorship" or "complexity".
        trimming: How front matter is removed.
        language: "en" to reject other languages, or None to accept any text.
        min_words: The shortest text that is accepted.
        calibration_fingerprints: Fingerprints of the weights that the calibration was fitted on.
            Empty in a saved model that is uncalibrated; absent in format 1.
    """

    # `Trainer.predict` returns the logits alone.
    keys_to_ignore_at_inference: ClassVar[list[str]] = ["embeddings", "hidden_states", "attentions"]

    format_version: int = FORMAT_VERSION
    library_version: str | None = None
    task: str = "likeability"
    trimming: str = "cautious"
    language: str | None = "en"
    min_words: int = MIN_WORDS
    calibration_fingerprints: list[str] | None = None
    if TYPE_CHECKING:
        num_labels: int = 2  # a property, which is None only before `__post_init__`

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self.format_version)
        if self._auto_class is None:
            # The package registers its pipelines, so they need no remote code.
            kwargs.pop("custom_pipelines", None)
        if self.id2label is None and (label_names := self.get_label_names()):
            self.id2label = dict(enumerate(label_names))
            self.label2id = {name: class_id for class_id, name in enumerate(label_names)}
        super().__post_init__(**kwargs)

    def get_label_names(self) -> list[str]:
        """Name the columns of the logits, for the default `id2label`.

        Returns:
            One name per column.
        """
        return []


class LikeabilityConfig(TextConfig):
    """The base of every likeability model's configuration.

    Args:
        genres: The genres of the training books.
        genre_aliases: Other names that users may provide, each mapped to one of `genres`.
        threshold: The calibrated probability from which a book is `liked`.
        calibration_slope: The slope of Platt scaling.
        calibration_intercept: The intercept of Platt scaling.
    """

    genres: list[str] = field(default_factory=list)
    genre_aliases: dict[str, str] = field(default_factory=dict)
    threshold: float = DEFAULT_THRESHOLD
    calibration_slope: float = 1.0
    calibration_intercept: float = 0.0

    def get_label_names(self) -> list[str]:
        return list(LIKEABILITY_LABELS)
