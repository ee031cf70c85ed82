"""The record of how a model was trained. It may be published, so it holds no path or token."""

import hashlib
import platform
from dataclasses import fields
from enum import Enum
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from hf_likeability.training.context import TrainingContext, TrainingResult
from hf_likeability.training.dataset_arguments import is_local_path

LIBRARIES = (
    "hf-likeability",
    "torch",
    "transformers",
    "tokenizers",
    "datasets",
    "accelerate",
    "peft",
    "numpy",
    "scikit-learn",
)
LOCAL_PATH_PLACEHOLDER = "(local path)"
# These name a location or an account, and do not affect the model.
OMITTED_PREFIXES = ("output_dir", "resume_from_checkpoint", "run_name", "hub_", "trackio_")


def describe_run(
    context: TrainingContext, result: TrainingResult, seconds: float
) -> dict[str, Any]:
    """Describe a finished run.

    Args:
        context: The run's arguments and dataset.
        result: The trained model, whose `statistics` take precedence.
        seconds: The run's duration.

    Returns:
        The value of `training` in `evaluation.json`.
    """
    settings, arguments = context.settings, context.arguments
    base_model = getattr(settings, "model_name_or_path", None) or settings.encoder
    return {
        "books": sum(len(context.splits[split]) for split in result.fitted_on),
        "head": settings.head,
        "encoder": None if is_local_path(base_model) else base_model,
        "seed": arguments.seed,
        "device": arguments.device.type,
        "processes": arguments.world_size,
        "threads": torch.get_num_threads(),
        "precision": "bf16" if arguments.bf16 else "fp16" if arguments.fp16 else "fp32",
        "seconds": round(seconds),
        **result.statistics,
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
        "hyperparameters": _get_public_values(settings)
        | _get_public_values(arguments)
        | result.statistics.get("head_options", {})
        | result.statistics.get("tuning", {}).get("best", {}),
    }


def compute_weights_digest(directory: Path) -> str:
    """Hash a saved model's weights, to tie its evaluation to them.

    Args:
        directory: Holds the files `model*.safetensors`.

    Returns:
        The hexadecimal SHA-256 of those files, concatenated in name order.
    """
    digest = hashlib.sha256()
    for path in sorted(directory.glob("model*.safetensors")):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _get_public_values(arguments: Any) -> dict[str, Any]:
    values = {}
    for field in fields(arguments):
        if field.init and not field.name.startswith(OMITTED_PREFIXES):
            value = getattr(arguments, field.name)
            may_be_path = value != field.default and "choices" not in field.metadata
            values[field.name] = _convert_to_json(value, may_be_path)
    return values


def _convert_to_json(value: Any, may_be_path: bool) -> Any:
    if isinstance(value, Enum):
        return value.value
    if hasattr(value, "to_dict"):
        value = value.to_dict()
    if isinstance(value, dict):
        return {key: _convert_to_json(item, may_be_path) for key, item in value.items()}
    if isinstance(value, list):
        return [_convert_to_json(item, may_be_path) for item in value]
    if isinstance(value, str) and value and may_be_path and is_local_path(value):
        return LOCAL_PATH_PLACEHOLDER
    return value
