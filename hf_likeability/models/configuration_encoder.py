"""The configuration shared by the likeability models that encode a book's segments."""

from dataclasses import field
from typing import ClassVar

from .configuration_backbone import BackboneConfig
from .configuration_base import LikeabilityConfig, TextConfig


class EncoderConfig(BackboneConfig, LikeabilityConfig):
    """How a book is split into segments.

    Args:
        segmenter: "windows" of tokens, or whole "sentences".
        segment_length: Tokens per segment, special tokens included.
        overlap: Tokens that adjacent windows share.
        max_segments: The maximum segments per book; 0 for all.
        selection: Which segments `max_segments` keeps: "spread", "start" or "sampled".
        masking: The spaCy pipeline or Hub NER model that finds the names to mask.
    """

    keys_to_ignore_at_inference: ClassVar[list[str]] = [
        *TextConfig.keys_to_ignore_at_inference,
        *("genre_logits", "ratings", "feature_weights", "fraction_read"),
    ]

    segmenter: str = "windows"
    segment_length: int = 512
    overlap: int = 0
    max_segments: int = 0
    selection: str = "spread"
    masking: str | None = None


class MultitaskConfig(EncoderConfig):
    """The output layer and its loss.

    Args:
        targets: "label", and optionally "genre" and "rating".
        alpha: The label's weight in the loss; the genre's is `1 - alpha`.
        rating_weight: The weight of the rating's loss.
        rating_mean: The mean rating of the training books.
        rating_spread: Their standard deviation.
        head_dropout: The dropout probability in the head.
    """

    targets: list[str] = field(default_factory=lambda: ["label"])
    alpha: float = 0.5
    rating_weight: float = 0.0
    rating_mean: float = 0.0
    rating_spread: float = 1.0
    head_dropout: float = 0.2
