"""A faster attention implementation for BERT-like encoders."""

from functools import partial
from typing import Any

import torch
from torch import nn
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION_IMPLEMENTATION = "likeability"
# With this keyword argument the encoder's last layer computes only the first position, which
# saves an eighth of DistilBERT's time. Other implementations and encoders ignore it.
FIRST_POSITION_ONLY = "first_position_only"
MAX_SCORES_PER_CHUNK = 2**21  # fits in a core's cache
# The last layer's attention module, and the module before its feed-forward block.
_BERT_PATHS = ("encoder.layer.{}.attention.self", "encoder.layer.{}.attention.output")
LAST_LAYER_PATHS = {
    "distilbert": ("transformer.layer.{}.attention", "transformer.layer.{}.sa_layer_norm"),
    "bert": _BERT_PATHS,
    "roberta": _BERT_PATHS,
    "xlm-roberta": _BERT_PATHS,
}


def use_fast_attention(model: PreTrainedModel) -> None:
    """Switch a supported encoder from "sdpa" to this implementation, which has the same outputs.

    Args:
        model: An encoder, with or without a head. Any other model is left unchanged.
    """
    config = model.config
    is_sdpa = config._attn_implementation in ("sdpa", ATTENTION_IMPLEMENTATION)
    if config.model_type not in LAST_LAYER_PATHS or not is_sdpa:
        return
    AttentionInterface.register(ATTENTION_IMPLEMENTATION, _attend)
    AttentionMaskInterface.register(ATTENTION_IMPLEMENTATION, sdpa_mask)
    config._attn_implementation = ATTENTION_IMPLEMENTATION
    attention, before_feed_forward = (
        model.base_model.get_submodule(path.format(config.num_hidden_layers - 1))
        for path in LAST_LAYER_PATHS[config.model_type]
    )
    vars(attention)["is_last_layer"] = True
    before_feed_forward.register_forward_hook(partial(_drop_skipped_positions, attention))


def _drop_skipped_positions(
    attention: nn.Module, module: nn.Module, inputs: Any, hidden_states: torch.Tensor
) -> torch.Tensor:
    return hidden_states[:, :1] if vars(attention).pop("skipped", False) else hidden_states


def _attend(
    module: nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    length = query.shape[2]
    mask = attention_mask
    if options.pop(FIRST_POSITION_ONLY, False) and "is_last_layer" in vars(module):
        query, mask = query[:, :, :1], None if mask is None else mask[:, :, :1]
        vars(module)["skipped"] = True
    if query.device.type == "cpu" and query.dtype == torch.bfloat16:
        scale = scaling or query.shape[-1] ** -0.5
        output = _attend_in_chunks(query * scale, key, value, mask, dropout)
    else:
        output, _ = sdpa_attention_forward(
            module, query, key, value, mask, dropout=dropout, scaling=scaling, **options
        )
    return output.expand(-1, length, -1, -1), None


def _attend_in_chunks(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor | None,
    dropout: float,
) -> torch.Tensor:
    """Plain matrix products in bf16 are twice as fast as torch's fused CPU kernel."""
    size = max(1, MAX_SCORES_PER_CHUNK // (query.shape[1] * query.shape[2] * key.shape[2]))
    chunks = list(zip(query.split(size), key.split(size), value.split(size), strict=True))
    masks = [None] * len(chunks) if mask is None else mask[:, :, :1].split(size)
    outputs = []
    for (queries, keys, values), key_mask in zip(chunks, masks, strict=True):
        scores = queries @ keys.transpose(-1, -2)
        if key_mask is not None and not key_mask.all():
            scores = scores.masked_fill(~key_mask, -torch.inf)
        weights = nn.functional.dropout(scores.softmax(-1), dropout)
        outputs.append((weights @ values).transpose(1, 2))
    return torch.cat(outputs)
