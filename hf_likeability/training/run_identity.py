"""The identity of a run: digests of all that must be equal for it to resume from a checkpoint.

It is the same on every machine, and holds no path or text, as it may be pushed to the Hub.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from typing import Any

from datasets import Dataset
from transformers import TrainingArguments

from hf_likeability.training.arguments import TaskArguments

IDENTITY_FILE = "unfinished-run.json"
# Format 1 has the same layout. It marks a run that uses `TaskArguments.FORMAT_1_DEFAULTS`.
FORMAT_VERSION = 2
ROWS_PER_DIGEST = 16
IGNORED_SETTINGS = ("recipe", "dataset", "overwrite", "keep_checkpoints", "skip_test", "threads")
COMPARED_TRAINING_ARGUMENTS = (
    "seed",
    "learning_rate",
    "per_device_train_batch_size",
    "gradient_accumulation_steps",
    "num_train_epochs",
    "max_steps",
    "warmup_steps",
    "lr_scheduler_type",
    "metric_for_best_model",
    "weight_decay",
    "world_size",
)

Identity = Mapping[str, Any]


def compute_identity(
    settings: TaskArguments,
    arguments: TrainingArguments,
    splits: Iterable[Dataset] | None = None,
    *,
    format_version: int = FORMAT_VERSION,
) -> Identity:
    """Compute a run's identity.

    Args:
        settings: The task's arguments.
        arguments: The arguments of `Trainer`.
        splits: The loaded dataset, or None to identify the arguments alone.
        format_version: The format of the run.

    Returns:
        The format version, and a digest by argument name and under `books`.
    """
    values = asdict(settings)
    values = {name: values[name] for name in values if name not in IGNORED_SETTINGS}
    values |= {name: getattr(arguments, name) for name in COMPARED_TRAINING_ARGUMENTS}
    if splits is not None:
        values["books"] = list(map(_compute_content_digests, splits))
    return {"format_version": format_version} | {
        name: _compute_digest(value) for name, value in values.items()
    }


def find_differences(stored: Identity, current: Identity, settings: TaskArguments) -> list[str]:
    """Compare two identities.

    Args:
        stored: The identity of an unfinished run.
        current: The identity of the run that is starting.
        settings: The task's arguments. One that `stored` predates counts as having had the value
            that reproduces the earlier behavior.

    Returns:
        The names whose digests differ.
    """
    defaults = {field.name: field.default for field in fields(settings)}
    if stored.get("format_version") == 1:
        defaults |= settings.FORMAT_1_DEFAULTS
    return [
        name
        for name, digest in current.items()
        if stored.get(name, _compute_digest(defaults.get(name))) != digest
    ]


def _compute_content_digests(books: Dataset) -> list[str]:
    # Format 1 predates the columns `source` and `full_words`.
    ignored_columns = {"id", "source"}
    if "full_words" in books.features and not any(books["full_words"]):
        ignored_columns.add("full_words")
    books = books.remove_columns([name for name in books.features if name in ignored_columns])
    return list(map(_compute_digest, books.iter(ROWS_PER_DIGEST)))


def _compute_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
