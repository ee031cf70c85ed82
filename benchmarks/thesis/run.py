"""Writes the thesis's table, plots and cards: `python -m benchmarks.thesis.run --first_stage DIR`.

Each step is saved when it ends, and is repeated only if its arguments or the first stage change.
Other arguments, such as --threads, --dataset and --skip_test, are passed to every training run.
"""

import hashlib
import json
import os
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import torch
import transformers

from benchmarks import docs
from benchmarks.thesis.steps import STEPS, Step
from benchmarks.thesis.study import BudgetArguments, Study
from benchmarks.thesis.tables import RESULTS_PATH, format_results
from hf_likeability.argument_parser import ArgumentParser, argument
from hf_likeability.models.errors import InputError
from hf_likeability.outputs import write_atomically
from hf_likeability.tasks.parsing import parse_arguments
from hf_likeability.tasks.registry import read_evaluation

FORMAT_VERSION = 1

Results = dict[str, Any]


@dataclass
class RunArguments:
    """The inputs and outputs of a run."""

    first_stage: str | None = argument(None, "the output directory of --recipe thesis")
    steps: list[str] | None = argument(None, "run only these steps", choices=list(STEPS))
    root: str = argument(str(docs.ROOT), "the directory that receives results, plots and cards")


def main(argv: Sequence[str]) -> None:
    """Run the steps that `argv` selects and that have no current result, and print the table."""
    transformers.logging.set_verbosity_error()
    parser = ArgumentParser(
        "python -m benchmarks.thesis.run",
        dataclass_types=(RunArguments, BudgetArguments),
        description=__doc__,
    )
    arguments, training_argv = parser.parse_known(argv)
    budget = BudgetArguments(
        **{f.name: getattr(arguments, f.name) for f in fields(BudgetArguments)}
    )
    if any(isinstance(value, int) and value < 1 for value in asdict(budget).values()):
        raise InputError("seeds, words and epochs must be at least 1")
    first_stage = Path(arguments.first_stage) if arguments.first_stage else None
    study = Study(first_stage, budget, Path(arguments.root), training_argv)
    path = study.root / RESULTS_PATH.relative_to(docs.ROOT)
    steps = {name: step for name, step in STEPS.items() if name in (arguments.steps or STEPS)}
    keys = {name: _compute_key(study, step) for name, step in steps.items()}
    results = _load_results(path, study)
    if any(step.uses_first_stage for step in steps.values()):
        _record_first_stage(results, study)
    for name, step in steps.items():
        if results["steps"].get(name, {}).get("key") != keys[name]:
            print(f"Running {name}", file=sys.stderr)
            results["steps"][name] = {"key": keys[name], **_run_step(name, step, study, results)}
            _save_results(results, path)
    if study.root == docs.ROOT:
        docs.write_pages()
    print(format_results(results))


def _compute_key(study: Study, step: Step) -> dict[str, Any]:
    """The values on which a step's result depends, other than the books."""
    key = _get_budget(study, step) | {"seed": study.seeds[0]}
    return key | {"first_stage": study.first_stage_digest} if step.uses_first_stage else key


def _get_budget(study: Study, step: Step) -> dict[str, Any]:
    """The results are published, so a directory is recorded by its name only."""
    values = {name: getattr(study.budget, name) for name in step.budget_fields}
    return {
        name: Path(value).name if isinstance(value, str) and Path(value).is_dir() else value
        for name, value in values.items()
    }


def _load_results(path: Path, study: Study) -> Results:
    ids = "\n".join(" ".join(split["id"]) for split in study.splits.values())
    books = {
        "dataset": study.settings.public_name,
        "dataset_config": study.settings.dataset_config,
        "split": study.split,
        "held_out": len(study.splits[study.split]),
        "digest": hashlib.sha256(ids.encode()).hexdigest()[:16],
    }
    if not path.exists():
        return {"format_version": FORMAT_VERSION, "books": books, "steps": {}, "missing": []}
    results = json.loads(path.read_bytes())
    if (results["format_version"], results["books"]) != (FORMAT_VERSION, books):
        raise InputError(f"{path} is of other books or another format: give another --root")
    return results


def _record_first_stage(results: Results, study: Study) -> None:
    """Record the first stage's settings, and drop the steps that used another one."""
    digest, config = study.first_stage_digest, study.first_stage.config
    results["steps"] = {
        name: step
        for name, step in results["steps"].items()
        if step["key"].get("first_stage", digest) == digest
    }
    recipe, _ = parse_arguments(["--recipe", "thesis", "--threads", str(torch.get_num_threads())])
    sizes = {name: getattr(config, name) for name in ("max_segments", "segment_length")}
    reductions = {name: size for name, size in sizes.items() if 0 < size < getattr(recipe, name)}
    if getattr(config.encoder_config, "attention_dropout", None) == 0:
        reductions["attention_dropout"] = 0
    results["first_stage"] = {
        "training": read_evaluation(study.first_stage_directory)["training"],
        "shortened": _describe_changes(reductions, recipe, "First stage: "),
    }


def _run_step(name: str, step: Step, study: Study, results: Results) -> dict[str, Any]:
    start_time, start_cpu_time = time.monotonic(), sum(os.times()[:4])
    rows = step.run(study)
    timing = {
        "clock_seconds": round(time.monotonic() - start_time, 1),
        "cpu_seconds": round(sum(os.times()[:4]) - start_cpu_time, 1),
        "threads": torch.get_num_threads(),
    }
    if name == "first-stage":
        timing = {"clock_seconds": results["first_stage"]["training"]["seconds"]}
    # Fewer seeds increase the variance, but do not change the method.
    budget = {key: value for key, value in _get_budget(study, step).items() if key != "seeds"}
    changes = _describe_changes(budget, BudgetArguments())
    if step.uses_first_stage:
        changes += results["first_stage"]["shortened"]
    return {**timing, "shortened": changes, "rows": rows}


def _describe_changes(values: dict[str, Any], defaults: Any, prefix: str = "") -> list[str]:
    return [
        f"{prefix}`--{name} {value}` in place of `{getattr(defaults, name)}`"
        for name, value in values.items()
        if value != getattr(defaults, name)
    ]


def _save_results(results: Results, path: Path) -> None:
    results["missing"] = [name for name in STEPS if name not in results["steps"]]
    results["steps"] = {name: results["steps"][name] for name in STEPS if name in results["steps"]}
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except InputError as error:
        sys.exit(f"error: {error}")
