"""A pretrained encoder over fragments: fine-tuned, or frozen under a linear layer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import torch
from torch import nn

from .configuration_fragment_encoder import FineTunedConfig, FrozenConfig
from .modeling_backbone import BackbonePreTrainedModel, SegmentEncoding, scatter_segments
from .modeling_fragment_network import NetworkPreTrainedModel, encode_in_chunks
from .processing_fragment_encoder import FragmentEncoderProcessor

ENCODER_LAYER_GROUPS = 3


class FineTunedForSequenceClassification(BackbonePreTrainedModel, NetworkPreTrainedModel):
    """A fine-tuned encoder, with a linear layer over its [CLS] vector."""

    config: FineTunedConfig
    processor_class: ClassVar[Any] = FragmentEncoderProcessor

    def __init__(self, config: FineTunedConfig) -> None:
        super().__init__(config)
        self.dropout = nn.Dropout(config.head_dropout)
        self.output = nn.Linear(config.encoder_config.hidden_size, config.num_labels)
        self.post_init()

    def classify_segments(self, embeddings: torch.Tensor) -> torch.Tensor:
        return self.output(self.dropout(embeddings))

    def get_layer_groups(self) -> list[list[nn.Parameter]]:
        """Return the embeddings, each third of the layers, and the head."""
        embeddings = list(self.encoder.embeddings.parameters())
        excluded = set(embeddings)
        layers = [parameter for parameter in self.encoder.parameters() if parameter not in excluded]
        count, groups = len(layers), ENCODER_LAYER_GROUPS
        thirds = [layers[count * i // groups : count * (i + 1) // groups] for i in range(groups)]
        return [embeddings, *thirds, list(self.output.parameters())]


class FrozenForSequenceClassification(BackbonePreTrainedModel, NetworkPreTrainedModel):
    """A linear layer over the mean-pooled hidden states of every layer of a pretrained encoder.

    `likeability train` fits the linear layer alone, but `forward` is differentiable throughout.
    """

    config: FrozenConfig
    processor_class: ClassVar[Any] = FragmentEncoderProcessor
    output: nn.Linear
    means: torch.Tensor
    scales: torch.Tensor

    def __init__(self, config: FrozenConfig) -> None:
        super().__init__(config)
        size = config.encoder_config.hidden_size * config.encoder_config.num_hidden_layers
        self.register_buffer("means", torch.zeros(size))
        self.register_buffer("scales", torch.ones(size))
        self.output = nn.Linear(size, config.num_labels)
        self.post_init()

    def encode_segments(  # type: ignore[override]
        self, input_ids: Any, attention_mask: Any, *args: Any, **options: Any
    ) -> SegmentEncoding:
        if options["scoring"]:
            encoder, mask = self.fast_encoder(), attention_mask.bool().any(-1)

            def encode_chunk(chunk: torch.Tensor, chunk_mask: torch.Tensor) -> torch.Tensor:
                outputs = encoder(chunk, attention_mask=chunk_mask, output_hidden_states=True)
                return _pool_layers(outputs.hidden_states, chunk_mask)

            rows = encode_in_chunks(encode_chunk, input_ids[mask], attention_mask[mask])
            return SegmentEncoding(scatter_segments(rows, mask), mask)
        all_layers: dict[str, Any] = options | {"output_hidden_states": True}
        encoding = super().encode_segments(input_ids, attention_mask, *args, **all_layers)
        layers: Any = encoding.hidden_states
        if attention_mask is None:
            attention_mask = torch.ones_like(layers[0][..., 0])
        return replace(
            encoding,
            embeddings=_pool_layers(layers, attention_mask.view(layers[0].shape[:-1])),
            hidden_states=layers if options["output_hidden_states"] else None,
        )

    def standardize_embeddings(self, embeddings: torch.Tensor) -> torch.Tensor:
        """Compute the input of the linear layer.

        Args:
            embeddings: Pooled hidden states, with all layers concatenated on the last axis.

        Returns:
            Their z-scores, scaled to about unit norm.
        """
        return (embeddings - self.means) * self.scales / len(self.means) ** 0.5

    def classify_segments(self, embeddings: torch.Tensor) -> torch.Tensor:
        return self.output(self.standardize_embeddings(embeddings).to(self.dtype))


def _pool_layers(layers: Sequence[torch.Tensor], attention_mask: torch.Tensor) -> torch.Tensor:
    """Concatenate the mean over tokens of each layer after the embedding layer."""
    weights = (attention_mask / attention_mask.sum(-1, keepdim=True).clamp(min=1))[..., None]
    return torch.cat([(weights * layer.float()).sum(-2) for layer in layers[1:]], -1)
