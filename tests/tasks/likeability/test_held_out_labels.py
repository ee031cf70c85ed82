"""Each split's labels affect only what they are meant to."""

import json

import numpy as np
import pytest
import tiny
from datasets import Dataset

from hf_likeability.tasks.likeability.evaluation import evaluate_held_out


def train_with_inverted_labels(train_tiny, directory, split, *options):
    """Return the weights and the config of a run whose `split` has the opposite labels."""
    rows = [
        row | {"label": 1 - row["label"], "rating": 7.2 - row["rating"]}
        if row["split"] == split
        else row
        for row in tiny.books(12, 6, 6)
    ]
    table = tiny.write_table(directory.with_suffix(".jsonl"), rows)
    train_tiny(directory, "--dataset", table, "--skip_test", *options)
    config = json.loads((directory / "config.json").read_bytes())
    return (directory / "model.safetensors").read_bytes(), config


@pytest.mark.parametrize("head", ["segments", "counted"])
def test_the_test_labels_do_not_affect_the_model(train_tiny, tmp_path, head):
    original, inverted = (
        train_with_inverted_labels(train_tiny, tmp_path / split, split, "--head", head)
        for split in ("none", "test")
    )
    assert original == inverted


def test_the_baselines_of_the_test_split_are_fitted_on_both_other_splits():
    book = {"rating": np.nan, "genre": "", "author": None, "unrepeated_words": 500}
    labels = {"train": [0, 0, 1], "validation": [1] * 7, "test": [1, 1]}
    splits = {
        split: Dataset.from_list([book | {"label": label} for label in labels[split]])
        for split in labels
    }
    rows = evaluate_held_out(splits, "test", {})["rows"]
    assert rows["most frequent"]["calibration_error"]["value"] == 0.2
