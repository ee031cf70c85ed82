"""Echano and Mai's LSTM baseline. Saved models include this file, so it has no local imports."""

from typing import Any

import torch
from torch import nn
from transformers import Cache, DynamicCache, GenerationMixin, PreTrainedConfig, PreTrainedModel
from transformers.modeling_outputs import CausalLMOutputWithPast


class LstmConfig(PreTrainedConfig):
    """The configuration of `LstmForCausalLM`.

    Args:
        vocab_size: The number of tokens.
        embedding_size: The dimension of the token embeddings.
        hidden_size: The dimension of the LSTM's state.
        dropout: The dropout probability before and after the LSTM.
    """

    model_type = "summary-lstm"

    def __init__(
        self,
        vocab_size: int = 50257,
        embedding_size: int = 128,
        hidden_size: int = 512,
        dropout: float = 0.5,
        **kwargs: Any,
    ) -> None:
        self.vocab_size, self.embedding_size = vocab_size, embedding_size
        self.hidden_size, self.dropout = hidden_size, dropout
        self.num_hidden_layers = 1
        super().__init__(**kwargs)


class LstmForCausalLM(PreTrainedModel, GenerationMixin):
    """A one-layer LSTM language model. It ignores `attention_mask`, so pad on the right."""

    config_class = LstmConfig

    def __init__(self, config: LstmConfig) -> None:
        super().__init__(config)
        self.embed_tokens = nn.Embedding(config.vocab_size, config.embedding_size)
        self.lstm = nn.LSTM(config.embedding_size, config.hidden_size, batch_first=True)
        self.dropout = nn.Dropout(config.dropout)
        self.lm_head = nn.Linear(config.hidden_size, config.vocab_size)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        """Keep PyTorch's initialization: the variance of transformers' is too low for an LSTM."""

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        cache: Cache | None = None,
        labels: torch.Tensor | None = None,
        use_cache: bool | None = None,
        **kwargs: Any,
    ) -> CausalLMOutputWithPast:
        state = None
        if cache is not None and cache.get_seq_length():
            layer: Any = cache.layers[0]
            state = tuple(x[None, :, 0, -1].contiguous() for x in (layer.keys, layer.values))
        outputs, state = self.lstm(self.dropout(self.embed_tokens(input_ids)), state)
        if use_cache:
            # Stored as one head's keys and values, the state is reordered by beam search.
            cache = DynamicCache() if cache is None else cache
            hidden, cell = (x[0, :, None, None].expand_as(outputs[:, None]) for x in state)
            cache.update(hidden, cell, 0)
        logits = self.lm_head(self.dropout(outputs))
        loss = None
        if labels is not None:
            loss = self.loss_function(logits, labels, self.config.vocab_size, **kwargs)
        return CausalLMOutputWithPast(loss=loss, logits=logits, cache=cache)
