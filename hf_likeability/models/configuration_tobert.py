"""The configuration of `TobertForSequenceClassification`."""

from .configuration_encoder import MultitaskConfig


class TobertConfig(MultitaskConfig):
    """A transformer over segment embeddings.

    Args:
        head_width: The hidden size of its feed-forward blocks.
        head_layers: Its number of layers.
        head_attention_heads: The maximum number of attention heads. The largest divisor of the
            encoder's hidden size up to this is used.
        head_positions: Whether to add sinusoidal position encodings.
    """

    model_type = "likeability-tobert"

    head_width: int = 1
    head_layers: int = 1
    head_attention_heads: int = 1
    head_positions: bool = True
