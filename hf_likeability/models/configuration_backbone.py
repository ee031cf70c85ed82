"""The configuration of the models that contain a pretrained encoder."""

from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from .configuration_base import TextConfig


class BackboneConfig(TextConfig):
    """The base configuration of a model with an encoder.

    Args:
        encoder_config: The encoder's configuration, or its dictionary.
        precision: The lowest precision that `predict` may use, on a device where it is faster.
    """

    sub_configs: ClassVar[dict[str, Any]] = {"encoder_config": AutoConfig}

    encoder_config: Any = None
    precision: str = "int8"

    def __post_init__(self, **kwargs: Any) -> None:
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(
                **(self.encoder_config or {"model_type": "distilbert"})
            )
        super().__post_init__(**kwargs)
