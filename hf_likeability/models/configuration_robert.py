"""The configuration of `RobertForSequenceClassification`."""

from .configuration_encoder import MultitaskConfig


class RobertConfig(MultitaskConfig):
    """An LSTM over segment embeddings.

    Args:
        head_width: The LSTM's hidden size.
        head_layers: Its number of layers.
    """

    model_type = "likeability-robert"

    head_width: int = 1
    head_layers: int = 1
