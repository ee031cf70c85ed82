"""The configurations of the fragment models that contain a pretrained encoder."""

from .configuration_backbone import BackboneConfig
from .configuration_fragment import NetworkConfig


class FineTunedConfig(BackboneConfig, NetworkConfig):
    """The configuration of `FineTunedForSequenceClassification`."""

    model_type = "likeability-fine-tuned"

    precision: str = "bf16"


class FrozenConfig(FineTunedConfig):
    """The configuration of `FrozenForSequenceClassification`."""

    model_type = "likeability-frozen"
