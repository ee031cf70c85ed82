"""Hyperparameter search with Optuna and median pruning, on the validation AUC."""

import json
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from transformers import TrainerCallback

from hf_likeability.models.errors import InputError
from hf_likeability.models.import_utils import require_module
from hf_likeability.outputs import write_atomically
from hf_likeability.training.arguments import TuningArguments
from hf_likeability.training.checkpoints import TRIALS_FILE
from hf_likeability.training.context import TrainingContext
from hf_likeability.training.distributed import broadcast_from_main

FORMAT_VERSION = 1
# This many trials run to completion before any is pruned, and before the sampler is fitted.
STARTUP_TRIALS = 3

# Has the keys "values", "progress" (the AUC at each evaluation), "auc" and "stopped".
Trial = dict[str, Any]
Objective = Callable[[TrainingContext], float]


class Interval(NamedTuple):
    """The range of a continuous hyperparameter."""

    low: float
    high: float
    log: bool = False


def check_tuning(context: TrainingContext) -> None:
    """Validate `--trials` before any training starts.

    Args:
        context: The run.

    Raises:
        InputError: If Optuna is missing, or the validation books have only one label.
    """
    if isinstance(context.settings, TuningArguments) and context.settings.trials:
        require_module("optuna", extra="thesis")
        if len(set(context.splits["validation"]["label"])) < 2:
            raise InputError("--trials needs validation books of both labels")


def tune_hyperparameters(
    context: TrainingContext, objective: Objective
) -> tuple[TrainingContext, dict[str, Any]]:
    """Run the search that `--trials` requests. A resumed run repeats no finished trial.

    Args:
        context: The run, whose settings are `TuningArguments`.
        objective: Trains with one trial's context, reports each intermediate AUC to its
            `should_stop`, and returns the final AUC.

    Returns:
        The context with the best values, and the search's entry for `TrainingResult.statistics`.
    """
    if not context.settings.trials:
        return context, {}
    path = context.output_directory / TRIALS_FILE
    is_main = context.arguments.process_index == 0
    trials: list[Trial] = broadcast_from_main(
        json.loads(path.read_bytes())["trials"] if is_main and path.exists() else []
    )
    while len(trials) < context.settings.trials:
        trials.append(broadcast_from_main(_run_trial(context, trials, objective)))
        if is_main:
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, json.dumps({"format_version": FORMAT_VERSION, "trials": trials}))
            print(f"Trial {len(trials)}: {_format_trial(trials[-1])}", file=sys.stderr)
    best = max((trial for trial in trials if not trial["stopped"]), key=lambda trial: trial["auc"])
    if is_main:
        print(f"Training the best trial: {_format_trial(best)}", file=sys.stderr)
    statistics = {"tuning": {"best": best["values"], "trials": trials}}
    return _apply_values(context, best["values"]), statistics


class MedianPruningCallback(TrainerCallback):
    """Prunes a trial.

    Args:
        should_stop: Takes each evaluation's AUC, and returns whether to stop.
    """

    def __init__(self, should_stop: Callable[[float], bool] | None) -> None:
        self.should_stop = should_stop

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # Pruning at the last step would save nothing.
        if self.should_stop and state.global_step < state.max_steps:
            control.should_training_stop |= self.should_stop(kwargs["metrics"]["eval_auc"])


def _run_trial(context: TrainingContext, finished: list[Trial], objective: Objective) -> Trial:
    trial = _sample_trial(context, finished)
    record: Trial = {"values": trial.params, "progress": [], "stopped": False}

    def should_stop(auc: float) -> bool:
        trial.report(auc, len(record["progress"]))
        record["progress"].append(auc)
        record["stopped"] = bool(trial.should_prune())
        return record["stopped"]

    auc = objective(replace(_apply_values(context, trial.params), should_stop=should_stop))
    return record | {"auc": auc}


def _sample_trial(context: TrainingContext, finished: list[Trial]) -> Any:
    """The study is rebuilt for each trial, so that every rank and a resumed run sample alike."""
    optuna = require_module("optuna", extra="thesis")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    distributions = {
        name: optuna.distributions.FloatDistribution(domain.low, domain.high, log=domain.log)
        if isinstance(domain, Interval)
        else optuna.distributions.CategoricalDistribution(domain)
        for name, domain in context.settings.get_search_space().items()
    }
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(
            seed=context.arguments.seed + len(finished), n_startup_trials=STARTUP_TRIALS
        ),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=STARTUP_TRIALS),
    )
    states = optuna.trial.TrialState
    study.add_trials(
        optuna.trial.create_trial(
            params=trial["values"],
            distributions=distributions,
            value=trial["auc"],
            intermediate_values=dict(enumerate(trial["progress"])),
            state=states.PRUNED if trial["stopped"] else states.COMPLETE,
        )
        for trial in finished
    )
    return study.ask(distributions)


def _apply_values(context: TrainingContext, values: dict[str, Any]) -> TrainingContext:
    task_values = {name: values[name] for name in values if hasattr(context.settings, name)}
    trainer_values = {name: values[name] for name in values if name not in task_values}
    return replace(
        context,
        settings=replace(context.settings, **task_values),
        arguments=replace(context.arguments, **trainer_values),
    )


def _format_trial(trial: Trial) -> str:
    values = " ".join(f"--{name} {value:.4g}" for name, value in trial["values"].items())
    return f"AUC {trial['auc']:.3f}{', pruned,' if trial['stopped'] else ''} with {values}"
