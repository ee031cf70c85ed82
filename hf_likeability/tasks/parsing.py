"""The command line of training. Arguments override the recipe, which overrides the defaults."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import Any

from transformers import TrainingArguments

from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.corpora.builders.cmu_file import is_original_file
from hf_likeability.loading import load_model
from hf_likeability.models.errors import InputError
from hf_likeability.tasks.likeability.second_stage.arguments import HEAD_DEFAULTS
from hf_likeability.tasks.registry import TASKS, get_head_name
from hf_likeability.training.arguments import TaskArguments, resolve_model_name
from hf_likeability.training.recipes import convert_to_argv, list_recipes, read_recipe
from hf_likeability.training.trainer_arguments import TRAINER_DEFAULTS, create_training_arguments

PROGRAM = "likeability train"
# A recipe's values for these suit its own dataset, and perhaps no other.
DATASET_SPECIFIC_NAMES = ("dataset_config", "protocol")


def parse_arguments(
    argv: Sequence[str], *, use_format_1_defaults: bool = False
) -> tuple[Any, TrainingArguments]:
    """Parse a training command, and configure this process's device and threads.

    Args:
        argv: The command line, without the program's name.
        use_format_1_defaults: Whether to use the defaults that a run of format 1 had.

    Returns:
        An instance of the task's `arguments_class`, and the arguments of `Trainer`.

    Raises:
        InputError: If an argument is unknown, invalid, or does not apply to the task.
    """
    provided_names = {
        token[2:].partition("=")[0].replace("-", "_") for token in argv if token.startswith("--")
    }
    task_name, recipe, overrides = _select_task(argv)
    task = TASKS[task_name]
    defaults = task.arguments_class.FORMAT_1_DEFAULTS if use_format_1_defaults else {}
    task_recipe = read_recipe(task_name) if task_name in list_recipes() else {}
    recipe = _omit(task_recipe, defaults) | recipe
    _reject_other_tasks_arguments(task_name, {*provided_names, *recipe})

    parser = ArgumentParser(PROGRAM, dataclass_types=(task.arguments_class, TrainingArguments))
    parser.set_defaults(**{**TRAINER_DEFAULTS, **defaults})
    for action in parser._actions:
        if action.dest == "hub_private_repo":
            action.help = "false allows a public repository; by default it must be private"
    datasets = parser.parse(argv).dataset
    if "dataset" in provided_names and not all(map(is_original_file, datasets)):
        recipe = _omit(recipe, DATASET_SPECIFIC_NAMES)
    values = vars(parser.parse([*convert_to_argv(_omit(recipe, provided_names)), *argv]))
    values |= overrides
    if values["head"] not in task.heads:
        raise InputError(
            f"--task {task_name} has no --head {values['head']}: "
            f"choose from {', '.join(task.heads)}"
        )
    values["keep_checkpoints"] |= any(
        name.startswith("save_") for name in {*provided_names, *recipe}
    )
    settings = task.arguments_class(
        **{field.name: values.pop(field.name) for field in fields(task.arguments_class)}
    )
    settings.resolve(provided_names)
    return settings, create_training_arguments(values, settings.threads)


def _select_task(argv: Sequence[str]) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """Return the task's name, the recipe, and the values that override all others."""
    parser = ArgumentParser(PROGRAM, add_help=False)
    parser.add_argument("--task", choices=TASKS)
    for name in ("recipe", "head", "model_name_or_path"):
        parser.add_argument(f"--{name}")
    selection, _ = parser.parse_known(argv)
    recipe = read_recipe(selection.recipe) if selection.recipe else {}
    task_name = selection.task or recipe.get("task")
    if recipe.get("task", task_name) != task_name:
        raise InputError(f"the recipe {selection.recipe} is for --task {recipe['task']}")
    if task_name is not None and str(task_name) not in TASKS:
        raise InputError(f"the recipe's task must be one of {', '.join(TASKS)}")
    overrides = {"task": task_name or TaskArguments.task}
    if model_name := selection.model_name_or_path or recipe.get("model_name_or_path"):
        overrides = _infer_from_model(model_name, task_name, selection.head or recipe.get("head"))
    return overrides["task"], recipe, overrides


def _infer_from_model(name: str, task_name: str | None, head: str | None) -> dict[str, Any]:
    """Return the arguments that `--model_name_or_path` determines."""
    source = resolve_model_name(name)
    model = load_model(source, task=None)
    model_head = get_head_name(model)
    if task_name not in (None, model.config.task):
        raise InputError(f"{name} is a model of --task {model.config.task}, not {task_name}")
    # A first stage can be trained further, and then be given any second-stage head.
    if head not in (None, model_head, *(HEAD_DEFAULTS if model_head == "segments" else ())):
        raise InputError(f"{name} is a model of --head {model_head}, not {head}")
    return {
        "model_name_or_path": source,
        "task": model.config.task,
        "head": head or model_head,
        "trimming": model.config.trimming,
    }


def _reject_other_tasks_arguments(task_name: str, names: Collection[str]) -> None:
    names_by_task = {
        key: {field.name for field in fields(task.arguments_class)} for key, task in TASKS.items()
    }
    invalid_names = set().union(*names_by_task.values()) - names_by_task[task_name]
    if matches := invalid_names.intersection(names):
        raise InputError(f"--{min(matches)} does not apply to --task {task_name}")


def _omit(values: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}
