"""Loads a pretrained encoder, and adapts it to a run's arguments."""

from typing import Any

import torch
from torch import nn
from transformers import AutoModel, AutoTokenizer, PreTrainedConfig

from hf_likeability.models.errors import InputError, get_first_line
from hf_likeability.models.processing_masking import CHARACTER
from hf_likeability.training.arguments import TaskArguments

# Each argument's names in the configs of different model families.
DROPOUT_NAMES = {
    "dropout": ("dropout", "hidden_dropout_prob", "mlp_dropout", "resid_pdrop", "embd_pdrop"),
    "attention_dropout": ("attention_dropout", "attention_probs_dropout_prob", "attn_pdrop"),
}


def load_encoder(settings: TaskArguments, *, add_character_token: bool = False) -> tuple[Any, Any]:
    """Load `--encoder` in fp32, with the run's dropout in its config.

    Args:
        settings: The run's arguments.
        add_character_token: Whether to add the token that replaces masked names.

    Returns:
        The encoder and its tokenizer.

    Raises:
        InputError: If it cannot be loaded, or is not a BERT-like encoder.
    """
    try:
        encoder = AutoModel.from_pretrained(
            settings.encoder, dtype=torch.float32, trust_remote_code=False
        )
        tokenizer = AutoTokenizer.from_pretrained(settings.encoder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot load the encoder {settings.encoder}: {get_first_line(error)}"
        ) from error
    if not hasattr(encoder, "embeddings"):
        raise InputError(f"{settings.encoder} is not a BERT-like text encoder")
    encoder.config.update(get_dropout_overrides(encoder.config, settings))
    if add_character_token and tokenizer.add_tokens([CHARACTER], special_tokens=True):
        encoder.resize_token_embeddings(len(tokenizer))
    # A local path must not be saved with the model.
    encoder.config.name_or_path = ""
    return encoder, tokenizer


def get_max_segment_length(encoder: Any, tokenizer: Any) -> int:
    """Find the longest input that an encoder accepts.

    Args:
        encoder: The encoder.
        tokenizer: Its tokenizer.

    Returns:
        A number of tokens, special tokens included.
    """
    limit = tokenizer.model_max_length
    return min(limit, getattr(encoder.config, "max_position_embeddings", limit))


def freeze_lower_layers(encoder: Any, count: int) -> None:
    """Exclude the embeddings and the lowest layers from training. The top layer is never frozen.

    Args:
        encoder: A BERT-like encoder.
        count: The number of layers; 0 freezes nothing, not even the embeddings.
    """
    if count:
        stacks = (module for module in encoder.modules() if isinstance(module, nn.ModuleList))
        for module in (encoder.embeddings, *next(stacks)[:-1][:count]):
            module.requires_grad_(False)


def add_lora_adapter(encoder: Any, rank: int) -> Any:
    """Add LoRA to every linear layer.

    Args:
        encoder: Any transformers model.
        rank: The adapter's rank.

    Returns:
        The PEFT model.
    """
    from peft import LoraConfig, get_peft_model  # slow to import, and seldom needed

    adapter = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
    return get_peft_model(encoder, adapter)


def get_dropout_overrides(config: PreTrainedConfig, settings: TaskArguments) -> dict[str, Any]:
    """Translate `--dropout` and `--attention_dropout` for a model family.

    Args:
        config: The model's configuration.
        settings: The run's arguments.

    Returns:
        Values by the names that `config` has.
    """
    return {
        name: getattr(settings, argument_name)
        for argument_name, names in DROPOUT_NAMES.items()
        for name in names
        if hasattr(config, name)
    }
