"""The data of the default model's benchmarks."""

import json
import lzma
import os
from pathlib import Path
from typing import Any

from datasets import Dataset, concatenate_datasets

from hf_likeability.corpora.loading import load_books
from hf_likeability.training.preprocessing import prepare_books


def load_prepared(dataset: str, *splits: str) -> Dataset:
    """Return some splits of a public dataset, preprocessed and concatenated."""
    loaded = load_books(dataset)
    return concatenate_datasets([prepare_books(loaded[split], "cautious") for split in splits])


def load_stories(name: str) -> list[dict[str, Any]]:
    """Read `stories/<name>.jsonl.xz` in `$HF_LIKEABILITY_DATA`: `text`, `score` and `group`."""
    path = Path(os.environ["HF_LIKEABILITY_DATA"], "stories", f"{name}.jsonl.xz")
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))
