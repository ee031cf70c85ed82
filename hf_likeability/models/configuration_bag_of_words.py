"""The configuration of the bag-of-words model."""

from dataclasses import field
from typing import Any, ClassVar

from .configuration_base import LikeabilityConfig
from .modeling_bag_of_words_head import FORMAT_1_FIELDS


class BagOfWordsConfig(LikeabilityConfig):
    """The configuration of `BagOfWordsForSequenceClassification`.

    Args:
        num_buckets: The size of the hashed vocabulary.
        num_axes: The number of principal components that the gates read.
        num_experts: The number of linear experts.
        bucket_bits: The base-2 logarithm of the number of hash buckets.
        saturation: A word's feature is `log(1 + saturation * rate)`.
        normalizes_by_vocabulary: Whether rates are relative to the tokens in the vocabulary,
            instead of all tokens.
        has_ratings: Whether scores are ratings.
        has_length_shifts: Whether feature vectors are corrected for the amount of text.
        has_word_rates: Whether each genre's word rates are stored.
        has_fluency: Whether the model penalizes damage and rejects outliers.
        has_stories: Whether modern short stories have their own head.
        excerpt_scales: Pairs of an excerpt's word count and the factor that widens its range.
        norms: For each genre, or "" without genres, each style measure's quantiles in liked books.
        norm_quantiles: The levels of those quantiles.
        reliability: Keyed like `norms`: `books`, and `auc` and `genre_and_length_auc` for unseen
            authors. An AUC is None where the books are too few, or all have one label.
        story_reliability: `stories`, and `auc` and `length_auc` for unseen prompts.
    """

    model_type = "likeability-counted"
    keys_to_ignore_at_inference: ClassVar[list[str]] = [
        *LikeabilityConfig.keys_to_ignore_at_inference,
        *("scores", "typical_log_odds", "typical_scores", "genre_ids", "is_story"),
        "retained_fractions",
    ]

    num_buckets: int = 1
    num_axes: int = 1
    num_experts: int = 1
    bucket_bits: int = FORMAT_1_FIELDS["bucket_bits"]
    saturation: float = FORMAT_1_FIELDS["saturation"]
    normalizes_by_vocabulary: bool = False
    has_ratings: bool = True
    has_length_shifts: bool = False
    has_word_rates: bool = False
    has_fluency: bool = False
    has_stories: bool = False
    excerpt_scales: list[list[float]] = field(default_factory=list)
    norms: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    norm_quantiles: list[float] = field(default_factory=list)
    reliability: dict[str, dict[str, int | float | None]] = field(default_factory=dict)
    story_reliability: dict[str, Any] = field(default_factory=dict)
