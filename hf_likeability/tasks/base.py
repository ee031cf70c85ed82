"""The interface of a task."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datasets import Dataset

from hf_likeability import loading
from hf_likeability.evaluation.record import FORMAT_VERSION, Record
from hf_likeability.publishing.cards import CardFields
from hf_likeability.training.arguments import TaskArguments
from hf_likeability.training.context import TrainingContext, TrainingResult
from hf_likeability.training.dataset_arguments import DatasetArguments


@dataclass(frozen=True, kw_only=True)
class Task:
    """A value of `--task`. The recipe of the task's name, if any, holds its default arguments.

    Args:
        arguments_class: The dataclass of its arguments.
        heads: The valid values of `--head`.
        load_splits: Takes those arguments, and returns the splits, each with a column `id`.
        train: Trains a model, and evaluates it on `context.held_out`. Every rank calls it.
        format_evaluation: Formats the contents of `evaluation.json` as Markdown.
        get_card_fields: Takes the contents of `config.json` and `evaluation.json`.
        load_model: Loads a saved model for publishing.
    """

    arguments_class: type[TaskArguments]
    heads: Collection[str]
    load_splits: Callable[[Any], dict[str, Dataset]]
    train: Callable[[TrainingContext], TrainingResult]
    format_evaluation: Callable[[Record], str]
    get_card_fields: Callable[[Record, Record], CardFields]
    load_model: Callable[[Path], Any] = loading.load_model


def create_evaluation(
    task: str, model: Any, dataset_arguments: DatasetArguments, protocols: Mapping[str, Any]
) -> dict[str, Any]:
    """Create an evaluation record.

    Args:
        task: The task's name.
        model: The evaluated model.
        dataset_arguments: The dataset that it was evaluated on.
        protocols: The results, by protocol.

    Returns:
        The contents of `evaluation.json`, without the key `training`.
    """
    return {
        "format_version": FORMAT_VERSION,
        "task": task,
        "model_type": model.config.model_type,
        "dataset": dataset_arguments.public_name,
        "dataset_config": dataset_arguments.dataset_config,
        "protocols": dict(protocols),
    }
