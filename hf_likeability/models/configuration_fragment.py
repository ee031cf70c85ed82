"""The base configurations of the authorship and reading-level models."""

from dataclasses import field

from .configuration_base import TextConfig

LEVEL_LABEL = "level"


class FragmentConfig(TextConfig):
    """The base configuration of a model that splits a text into fragments.

    Args:
        task: "authorship" (classification) or "complexity" (regression).
        fragment_words: The maximum number of words per fragment.
        max_fragments: The maximum number of fragments per text; 0 reads the whole text.
        common_pairs: Hashes of the training texts' most frequent character bigrams.
        least_common_share: The minimum fraction of those bigrams in a text of the same script.
        authors: The candidate authors, from which `id2label` is built.
        calibration_words: The word counts at which the next two lists were fitted.
        calibration_scales: The inverse softmax temperature at each word count.
        calibration_floors: The top logit below which a text resembles no candidate.
        doubt: The fraction of probability that is distributed uniformly over the authors.
        level_mean: The mean of the training levels.
        level_spread: Their standard deviation.
        calibration_slope: The slope of the linear calibration of levels.
        calibration_intercept: Its intercept.
    """

    task: str = "authorship"
    fragment_words: int = 750
    max_fragments: int = 0
    common_pairs: list[int] = field(default_factory=list)
    least_common_share: float = 0.0

    authors: list[str] = field(default_factory=list)
    calibration_words: list[float] = field(default_factory=lambda: [1.0])
    calibration_scales: list[float] = field(default_factory=lambda: [1.0])
    calibration_floors: list[float] = field(default_factory=lambda: [0.0])
    doubt: float = 0.0

    level_mean: float = 0.0
    level_spread: float = 1.0
    calibration_slope: float = 1.0
    calibration_intercept: float = 0.0

    @property
    def is_regression(self) -> bool:
        """Whether the model predicts a reading level."""
        return self.task == "complexity"

    def get_label_names(self) -> list[str]:
        return [LEVEL_LABEL] if self.is_regression else list(self.authors)


class NetworkConfig(FragmentConfig):
    """The base configuration of a network that reads each fragment as segments of tokens.

    Args:
        segment_length: The number of tokens per segment.
        max_segments: The number of segments read from the start of a fragment; 0 reads all.
        head_dropout: The dropout probability of the classification head.
    """

    segment_length: int = 512
    max_segments: int = 0
    head_dropout: float = 0.1
