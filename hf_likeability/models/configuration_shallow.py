"""The configuration of `ShallowForSequenceClassification`."""

from .configuration_encoder import MultitaskConfig


class ShallowConfig(MultitaskConfig):
    """One hidden layer over the mean segment embedding."""

    model_type = "likeability-shallow"
