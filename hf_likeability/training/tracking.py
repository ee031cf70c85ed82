"""Logs metrics from outside a `Trainer` to the trackers of `--report_to`."""

from collections.abc import Mapping
from typing import Any

from transformers import TrainerControl, TrainerState, TrainingArguments
from transformers.integrations import get_reporting_integration_callbacks

from hf_likeability.evaluation.record import MODEL_ROW, Record

_open_trackers: list[Any] = []


def log_metrics(arguments: TrainingArguments, metrics: Mapping[str, float], *, step: int) -> None:
    """Log scalars on the main process. The trackers stay open until `close_trackers`.

    Args:
        arguments: Names the trackers, and their project and run.
        metrics: Values by name. The prefixes `eval_` and `test_` select a section; the default
            section is `train`.
        step: The step or epoch.
    """
    if arguments.process_index != 0:
        return
    state, control = TrainerState(global_step=step), TrainerControl()
    if not _open_trackers:
        for callback_class in get_reporting_integration_callbacks(arguments.report_to):
            _open_trackers.append(callback_class())
            _open_trackers[-1].on_train_begin(arguments, state, control, model=None)
    for tracker in _open_trackers:
        tracker.on_log(arguments, state, control, model=None, logs=dict(metrics))


def log_final_metrics(arguments: TrainingArguments, evaluation: Record) -> None:
    """Log a finished model's metrics, such as `eval/final_auc` and `test/final_auc`.

    Args:
        arguments: Names the trackers, and their project and run.
        evaluation: The contents of `evaluation.json`.
    """
    prefixes = {"validation": "eval_final", "test": "test_final"}
    metrics: dict[str, float] = {}
    for name, protocol in evaluation["protocols"].items():
        prefix = prefixes.get(name, f"eval_{name}")
        metrics |= _flatten_metrics(protocol["rows"][MODEL_ROW], prefix)
    log_metrics(arguments, metrics, step=evaluation["training"].get("steps", 0))


def close_trackers(arguments: TrainingArguments) -> None:
    """Flush and close the trackers that `log_metrics` opened.

    Args:
        arguments: Passed to each tracker's `on_train_end`.
    """
    while _open_trackers:
        _open_trackers.pop().on_train_end(arguments, TrainerState(), TrainerControl(), model=None)


def _flatten_metrics(value: Any, name: str) -> dict[str, float]:
    if not isinstance(value, Mapping):
        return {name: value} if isinstance(value, int | float) else {}
    if "value" in value:
        return {name: value["value"]}
    metrics: dict[str, float] = {}
    for key, item in value.items():
        metrics |= _flatten_metrics(item, f"{name}_{key}")
    return metrics
