"""The character CNN and the word CNN-LSTM of Khatun et al. (2020), chapter 4."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from .configuration_vocabulary import CharCnnConfig, CnnLstmConfig, VocabularyConfig
from .modeling_vocabulary import PooledStates, VocabularyPreTrainedModel

POOL_SIZE = 3
DENSE_SIZE = 512
LSTM_SIZE = 100


class _ConvolutionStack(nn.Sequential):
    """Blocks of a convolution, max pooling and ReLU, over segments of a fixed length."""

    def __init__(
        self, config: VocabularyConfig, channels: Sequence[int], kernel_sizes: Sequence[int]
    ) -> None:
        layers: list[nn.Module] = []
        sizes = pairwise([config.embedding_size, *channels])
        for (in_channels, out_channels), size in zip(sizes, kernel_sizes, strict=True):
            convolution = nn.Conv1d(in_channels, out_channels, size, padding=size // 2)
            layers += [convolution, nn.MaxPool1d(POOL_SIZE, ceil_mode=True), nn.ReLU()]
        super().__init__(*layers)
        self.segment_length = config.segment_length

    def forward(  # type: ignore[override]
        self, embeddings: torch.Tensor, attention_mask: torch.Tensor
    ) -> list[torch.Tensor]:
        """Return the input and each block's output, as `(segments, positions, channels)`."""
        # With a fixed length, a segment's output does not depend on the rest of its batch.
        padding = (0, self.segment_length - embeddings.shape[1])
        states = nn.functional.pad((embeddings * attention_mask[..., None]).mT, padding)
        hidden_states = [states.mT]
        for layer in self:
            states = layer(states)
            if isinstance(layer, nn.ReLU):
                hidden_states.append(states.mT)
        return hidden_states


def _create_head(input_size: int, config: VocabularyConfig) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(input_size, DENSE_SIZE),
        nn.ReLU(),
        nn.Dropout(config.head_dropout),
        nn.Linear(DENSE_SIZE, config.num_labels),
    )


class CharCnnForSequenceClassification(VocabularyPreTrainedModel):
    """A four-layer convolutional network over characters."""

    config: CharCnnConfig

    def __init__(self, config: CharCnnConfig) -> None:
        super().__init__(config)
        channels, kernel_sizes = (64, 128, 256, 256), (7, 3, 1, 1)
        self.convolutions = _ConvolutionStack(config, channels, kernel_sizes)
        position_count = -(-config.segment_length // POOL_SIZE ** len(channels))
        self.output = _create_head(channels[-1] * position_count, config)
        self.post_init()

    def encode_embeddings(
        self, embeddings: torch.Tensor, attention_mask: torch.Tensor
    ) -> PooledStates:
        hidden_states = self.convolutions(embeddings, attention_mask)
        return hidden_states[-1].mT.flatten(1), hidden_states


class CnnLstmForSequenceClassification(VocabularyPreTrainedModel):
    """Two convolutional layers and an LSTM over words."""

    config: CnnLstmConfig

    def __init__(self, config: CnnLstmConfig) -> None:
        super().__init__(config)
        self.convolutions = _ConvolutionStack(config, (128, 256), (7, 3))
        self.lstm = nn.LSTM(256, LSTM_SIZE, batch_first=True)
        self.dropout = nn.Dropout(config.head_dropout)
        self.output = _create_head(LSTM_SIZE, config)
        self.post_init()

    def encode_embeddings(
        self, embeddings: torch.Tensor, attention_mask: torch.Tensor
    ) -> PooledStates:
        hidden_states = self.convolutions(embeddings, attention_mask)
        states, _ = self.lstm(hidden_states[-1])
        last_positions = (attention_mask.sum(1) - 1) // POOL_SIZE**2
        return states[torch.arange(len(states)), last_positions], [*hidden_states, states]

    def classify_segments(self, embeddings: torch.Tensor) -> torch.Tensor:
        return self.output(self.dropout(embeddings))
