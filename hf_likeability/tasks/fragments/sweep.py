"""Hachana and Ivanov's (2023) experiment: one reading-level model per fragment length."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import StatisticsError, correlation
from typing import Any

from transformers.utils import CONFIG_NAME

from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.models.errors import InputError
from hf_likeability.outputs import write_atomically
from hf_likeability.tasks.registry import read_evaluation
from hf_likeability.tasks.run import train

FORMAT_VERSION = 1
LENGTHS = (50, 75, 100, 150, 200, 250, 300, 350, 400, 450, 510)
MAX_SHORT_LENGTH = 100  # the paper also reports its correlation above this length
ARGUMENTS_FILE = "flags.json"


def run_sweep(
    lengths: Sequence[int], argv: Sequence[str], output_directory: Path
) -> dict[str, Any]:
    """Train a model for each length that `output_directory` does not contain yet.

    Args:
        lengths: The values of `--fragment_words`.
        argv: The other arguments of `likeability train`.
        output_directory: Receives one subdirectory per length.

    Returns:
        The contents of `sweep.json`.

    Raises:
        InputError: If `output_directory` contains a sweep with other arguments.
    """
    arguments_file = output_directory / ARGUMENTS_FILE
    has_models = any(output_directory.glob(f"*/{CONFIG_NAME}")) and arguments_file.exists()
    if has_models and json.loads(arguments_file.read_bytes()) != list(argv):
        raise InputError(
            f"{output_directory} contains a sweep with other arguments: choose another --output_dir"
        )
    output_directory.mkdir(parents=True, exist_ok=True)
    write_atomically(arguments_file, json.dumps(list(argv)))
    runs = []
    for length in sorted(set(lengths)):
        run_directory = output_directory / str(length)
        if not (run_directory / CONFIG_NAME).exists():
            overrides = ["--task", "complexity", "--fragment_words", str(length)]
            # Saving or resuming checkpoints would distort the measured time.
            overrides += ["--save_strategy", "no", "--output_dir", str(run_directory)]
            train(["--recipe", "fragment-length", *argv, *overrides])
        runs.append({"words": length, **_summarize_run(read_evaluation(run_directory))})
    longer_runs = [run for run in runs if run["words"] > MAX_SHORT_LENGTH]
    correlations = {
        "mae": _correlate_with_length(runs, "mae"),
        "mae_of_longer": _correlate_with_length(longer_runs, "mae"),
        "seconds": _correlate_with_length(runs, "seconds"),
    }
    return {"format_version": FORMAT_VERSION, "runs": runs, "correlations": correlations}


def _summarize_run(evaluation: dict[str, Any]) -> dict[str, Any]:
    if not evaluation["protocols"]:
        raise InputError("there are too few works for a held-out split")
    *_, last_protocol = evaluation["protocols"].values()
    training = evaluation["training"]
    return {
        "fragments": training["fragments"],
        "mae": last_protocol["rows"][MODEL_ROW]["mae"]["value"],
        "seconds": training.get("training_seconds", training["seconds"]),
    }


def _correlate_with_length(runs: Sequence[dict[str, Any]], key: str) -> float | None:
    with suppress(StatisticsError):
        return round(correlation([run["words"] for run in runs], [run[key] for run in runs]), 3)
    return None
