"""The configuration of `ConcatForSequenceClassification`."""

from .configuration_multimodal import MultimodalConfig


class ConcatConfig(MultimodalConfig):
    """One feed-forward branch per feature, concatenated."""

    model_type = "likeability-concat"
