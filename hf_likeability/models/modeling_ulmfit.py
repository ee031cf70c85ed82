"""ULMFiT's AWD-LSTM (Merity et al. 2017; Howard and Ruder 2018), and its classifier."""

from itertools import pairwise

import torch
from torch import nn
from torch.func import functional_call
from torch.nn import functional

from .configuration_vocabulary import UlmfitConfig
from .modeling_vocabulary import PooledStates, VocabularyPreTrainedModel

LAYER_COUNT = 3
HEAD_SIZE = 50
EMBEDDING_INIT_RANGE = 0.1
# Howard and Ruder's dropout probabilities, which `head_dropout` multiplies.
EMBEDDING_DROPOUT = 0.05
INPUT_DROPOUT = 0.4
WEIGHT_DROPOUT = 0.5
HIDDEN_DROPOUT = 0.3
OUTPUT_DROPOUT = 0.4


class _BatchNorm(nn.BatchNorm1d):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        # A batch of one has no variance. A frozen layer must not update its running statistics,
        # because an adapter is saved without them.
        uses_batch = self.training and self.weight.requires_grad and len(input) > 1
        return functional.batch_norm(
            input, self.running_mean, self.running_var, self.weight, self.bias, uses_batch
        )


class UlmfitForSequenceClassification(VocabularyPreTrainedModel):
    """An LSTM language model, fine-tuned on the training works and then as a classifier."""

    config: UlmfitConfig

    def __init__(self, config: UlmfitConfig) -> None:
        super().__init__(config)
        size = config.embedding_size
        sizes = (size, *[config.hidden_size] * (LAYER_COUNT - 1), size)
        self.lstms = nn.ModuleList(nn.LSTM(*pair, batch_first=True) for pair in pairwise(sizes))
        nn.init.uniform_(self.embedding.weight, -EMBEDDING_INIT_RANGE, EMBEDDING_INIT_RANGE)
        self.output = nn.Sequential(
            _BatchNorm(3 * size),
            nn.Dropout(config.head_dropout * OUTPUT_DROPOUT),
            nn.Linear(3 * size, HEAD_SIZE),
            nn.ReLU(),
            _BatchNorm(HEAD_SIZE),
            nn.Dropout(0.1),
            nn.Linear(HEAD_SIZE, config.num_labels),
        )
        self.post_init()

    def embed_tokens(self, input_ids: torch.Tensor) -> torch.Tensor:
        """Embed tokens, with dropout of whole vocabulary entries.

        Args:
            input_ids: Of shape `(segments, tokens)`.

        Returns:
            A tensor of shape `(segments, tokens, embedding_size)`.
        """
        embeddings = self.embedding(input_ids)
        ones = embeddings.new_ones(self.config.vocabulary_size, 1)
        return embeddings * self._apply_dropout(ones, EMBEDDING_DROPOUT)[input_ids]

    def run_lstms(self, embeddings: torch.Tensor) -> list[torch.Tensor]:
        """Apply the LSTM layers, with weight dropout.

        Args:
            embeddings: Of shape `(segments, tokens, embedding_size)`.

        Returns:
            `embeddings`, followed by the hidden states of each layer.
        """
        hidden_states = [embeddings]
        for index, lstm in enumerate(self.lstms):
            probability = HIDDEN_DROPOUT if index else INPUT_DROPOUT
            inputs = self.apply_locked_dropout(hidden_states[-1], probability)
            weight = self._apply_dropout(lstm.get_parameter("weight_hh_l0"), WEIGHT_DROPOUT)
            hidden_states.append(functional_call(lstm, {"weight_hh_l0": weight}, inputs)[0])
        return hidden_states

    def apply_locked_dropout(self, states: torch.Tensor, probability: float) -> torch.Tensor:
        """Apply variational dropout: one mask for all time steps.

        Args:
            states: Of shape `(segments, tokens, size)`.
            probability: The dropout rate, before it is multiplied by `head_dropout`.

        Returns:
            A tensor of the same shape.
        """
        return states * self._apply_dropout(torch.ones_like(states[:, :1]), probability)

    def encode_embeddings(
        self, embeddings: torch.Tensor, attention_mask: torch.Tensor
    ) -> PooledStates:
        hidden_states = self.run_lstms(embeddings)
        states, lengths = hidden_states[-1].float(), attention_mask.sum(1)
        is_padding = attention_mask[:, :, None] == 0
        last = states[torch.arange(len(states)), lengths - 1]
        maximum = states.masked_fill(is_padding, -torch.inf).amax(1)
        mean = states.masked_fill(is_padding, 0).sum(1) / lengths[:, None]
        return torch.cat([last, maximum, mean], 1).to(self.dtype), hidden_states

    def get_layer_groups(self) -> list[list[nn.Parameter]]:
        return [list(module.parameters()) for module in (self.embedding, *self.lstms, self.output)]

    def _apply_dropout(self, values: torch.Tensor, probability: float) -> torch.Tensor:
        return functional.dropout(values, self.config.head_dropout * probability, self.training)
