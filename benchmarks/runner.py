"""The resumable step runner of the authorship, reading-level and summary benchmarks."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import docs
from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.outputs import write_atomically
from hf_likeability.tasks.registry import read_evaluation
from hf_likeability.tasks.run import train


@dataclass(frozen=True)
class BenchmarkContext:
    """The directories and thread count that every step uses."""

    data_directory: Path
    runs_directory: Path
    threads: int

    def write_table(self, name: str, rows: Iterable[Mapping[str, Any]]) -> Path:
        """Write `rows` to `name`.jsonl in the runs directory, and return its path."""
        path = self.runs_directory / f"{name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    def train_model(self, name: str, dataset: Path | str, arguments: str) -> dict[str, Any]:
        """Train a model.

        Args:
            name: The output directory's name.
            dataset: The value of `--dataset`.
            arguments: The other arguments of `likeability train`.

        Returns:
            The run's evaluation, with its arguments (`flags`) and CPU time (`seconds`).
        """
        output_directory, start_time = self.runs_directory / name, time.process_time()
        common = ["--dataset", dataset, "--threads", self.threads, "--output_dir", output_directory]
        train([*arguments.split(), *map(str, common), "--overwrite"])
        seconds = round(time.process_time() - start_time)
        return {"flags": arguments, "seconds": seconds, **read_evaluation(output_directory)}


def run_steps(
    name: str, steps: Mapping[str, Callable[[BenchmarkContext], Any]], description: str | None
) -> None:
    """Run the steps named by `--steps`, or else those with no saved result.

    Args:
        name: The stem of the results file, which is saved after each step.
        steps: The step functions, by name.
        description: The help text.
    """
    parser = ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the public data's directory")
    parser.add_argument("--runs", type=Path, default=Path("runs", name), help="for the models")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--steps", nargs="+", choices=steps)
    arguments = parser.parse(sys.argv[1:])
    arguments.runs.mkdir(parents=True, exist_ok=True)
    context = BenchmarkContext(arguments.data, arguments.runs, arguments.threads)
    path = docs.RESULTS / f"{name}.json"
    results = json.loads(path.read_bytes()) if path.exists() else {}
    for step in arguments.steps or [step for step in steps if step not in results]:
        results[step] = steps[step](context)
        write_atomically(path, json.dumps(results, indent=1) + "\n")
