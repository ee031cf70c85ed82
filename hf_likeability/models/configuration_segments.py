"""The configuration of `SegmentsForSequenceClassification`."""

from .configuration_encoder import MultitaskConfig

POOLINGS = ("probabilities", "logits", "vote")


class SegmentsConfig(MultitaskConfig):
    """A fine-tuned encoder whose outputs are pooled over segments.

    Args:
        pooling: One of `POOLINGS`.
        stop_early: Whether `predict` skips a book's remaining segments once the estimate converges.
        use_length: Whether the head takes the book's word count.
        log_length_mean: The mean log word count of the training books.
        log_length_std: Its standard deviation.
    """

    model_type = "likeability-segments"

    pooling: str = "probabilities"
    stop_early: bool = False
    use_length: bool = False
    log_length_mean: float = 0.0
    log_length_std: float = 1.0
