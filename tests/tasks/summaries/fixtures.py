"""Inputs and a trained tiny generator, created once for the generation and training tests."""

import json
import tempfile
from functools import cache
from pathlib import Path

import datasets
import tiny
from tasks.summaries import ideas

from hf_likeability.tasks.run import train


@cache
def inputs():
    """Return a directory with `gpt2` and `ideas.jsonl`, inside the tests' temporary cache."""
    Path(datasets.config.HF_CACHE_HOME).mkdir(exist_ok=True)
    directory = Path(tempfile.mkdtemp(dir=datasets.config.HF_CACHE_HOME))
    ideas.write_gpt2(directory / "gpt2")
    tiny.write_table(directory / "ideas.jsonl", ideas.rows())
    return directory


def train_generator(output_directory, *arguments):
    """Train with tiny defaults, which `arguments` override, and return the evaluation."""
    defaults = [
        *("--task", "summaries", "--threads", 1, "--output_dir", output_directory, "--skip_test"),
        *("--dataset", inputs() / "ideas.jsonl", "--encoder", inputs() / "gpt2"),
        *("--learning_rate", 0.01, "--max_steps", 4, "--summaries_written", 2),
    ]
    train(list(map(str, [*defaults, *arguments])))
    return json.loads((output_directory / "evaluation.json").read_bytes())


@cache
def get_trained_directory():
    """Return the directory of a converged generator. Tests must not modify it."""
    directory = inputs() / "trained"
    train_generator(
        directory,
        *("--max_steps", 90, "--gradient_accumulation_steps", 1, "--skip_test", "false"),
        *("--per_device_train_batch_size", 8, "--summaries_written", 4),
    )
    return directory
