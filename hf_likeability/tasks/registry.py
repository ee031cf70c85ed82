"""The registry of tasks. A new task is a package beside this module, and an entry in `TASKS`."""

import json
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCard
from transformers.utils import CONFIG_NAME

from hf_likeability.evaluation.record import EVALUATION_FILE, MODEL_ROW
from hf_likeability.models.errors import InputError
from hf_likeability.models.registry import FRAGMENT_HEADS, HEADS
from hf_likeability.publishing.cards import render_card
from hf_likeability.tasks.base import Task
from hf_likeability.tasks.fragments.task import FRAGMENT_TASK
from hf_likeability.tasks.likeability.task import LIKEABILITY
from hf_likeability.tasks.summaries.task import SUMMARIES

TASKS: dict[str, Task] = {
    "likeability": LIKEABILITY,
    "authorship": FRAGMENT_TASK,
    "complexity": FRAGMENT_TASK,
    "summaries": SUMMARIES,
}


def get_head_name(model: Any) -> str:
    """Look up a classifier's head.

    Args:
        model: An instance of a class in `HEADS` or `FRAGMENT_HEADS`.

    Returns:
        The value of `--head` that trains that class.
    """
    heads = {model_class: name for name, model_class in (HEADS | FRAGMENT_HEADS).items()}
    return heads[type(model)]


def read_evaluation(directory: Path) -> dict[str, Any]:
    """Read and validate a saved model's evaluation record.

    Args:
        directory: The model's directory.

    Returns:
        The contents of its `evaluation.json`.

    Raises:
        InputError: If the directory has no finished model, or no valid evaluation of it.
    """
    if not (directory / CONFIG_NAME).is_file():
        raise InputError(f"{directory} is not a directory that holds a finished model")
    if not (directory / EVALUATION_FILE).is_file():
        raise InputError(f"{directory} has no {EVALUATION_FILE}, from which the card is made")
    try:
        evaluation = json.loads((directory / EVALUATION_FILE).read_bytes())
        is_valid = evaluation["task"] in TASKS and all(
            MODEL_ROW in protocol["rows"] for protocol in evaluation["protocols"].values()
        )
    except (KeyError, TypeError, ValueError):
        is_valid = False
    if not is_valid:
        raise InputError(f"{directory / EVALUATION_FILE} is not the evaluation of a single model")
    return evaluation


def build_card(
    directory: Path, *, repo_id: str | None = None, revision: str | None = None
) -> ModelCard:
    """Build the card of a saved model of any task.

    Args:
        directory: Holds the model's `config.json` and `evaluation.json`.
        repo_id: The Hub repository that the card's examples load.
        revision: The branch that they load.

    Returns:
        The card.
    """
    evaluation = read_evaluation(directory)
    config = json.loads((directory / CONFIG_NAME).read_bytes())
    fields = TASKS[evaluation["task"]].get_card_fields(config, evaluation)
    return render_card(fields, config, evaluation, repo_id=repo_id, revision=revision)
