"""Loads a saved model with the package's own classes. No code from its directory is run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModel, PreTrainedConfig
from transformers.utils import logging

from hf_likeability.models.errors import InputError, get_first_line
from hf_likeability.models.modeling_backbone import BackbonePreTrainedModel
from hf_likeability.models.registry import MODELS
from hf_likeability.packaged import DEFAULT_MODEL

COMMANDS = {"likeability": "score", "authorship": "attribute", "complexity": "complexity"}


def load_model(name: str | Path | None = None, task: str | None = "likeability") -> Any:
    """Load a model. One with an encoder is moved to the accelerator, if there is one.

    Args:
        name: A directory or a Hub id; by default the packaged model.
        task: The task that the model must have, or None for any.

    Returns:
        The model, in evaluation mode.

    Raises:
        InputError: If the model is missing, damaged or of another task.
    """
    source = str(DEFAULT_MODEL if name is None else name)
    with wrap_loading_errors(source):
        config, _ = PreTrainedConfig.get_config_dict(source)
        if config.get("model_type") not in {model.config_class.model_type for model in MODELS}:
            raise InputError("its model_type is unknown to this release of hf-likeability")
        model, loading_info = AutoModel.from_pretrained(
            source, trust_remote_code=False, output_loading_info=True
        )
        if loading_info["missing_keys"]:
            raise InputError("some of its weights are missing")
    model_task = model.config.task
    if task not in (None, model_task):
        raise InputError(
            f"{source} is a model of {model_task}: use `likeability {COMMANDS[model_task]}`"
        )
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if accelerator and isinstance(model, BackbonePreTrainedModel):
        model.to(accelerator)
    return model


@contextmanager
def wrap_loading_errors(source: str) -> Iterator[None]:
    """Convert the errors of loading a model to one-line `InputError`s.

    Args:
        source: The directory or Hub id that the block loads.
    """
    path = Path(source)
    is_hub_id = source.count("/") == 1 and not path.parent.is_dir()
    if not is_hub_id and not (path / "config.json").is_file():
        raise InputError(f"{source} is not a directory that contains a finished model")
    showed_progress = logging.is_progress_bar_enabled()
    if path.exists():
        logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        prefix = "" if path.exists() else "no such directory, and on the Hub: "
        raise InputError(
            f"cannot load the model {source}: {prefix}{get_first_line(error)}"
        ) from error
    finally:
        if showed_progress:
            logging.enable_progress_bar()
