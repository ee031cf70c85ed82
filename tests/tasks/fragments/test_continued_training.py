"""`--model_name_or_path` for the authorship and reading-level models."""

from pathlib import Path

import numpy as np
import pytest
import tiny
import tiny_works
import torch
from tasks.fragments.runs import read_metrics, train_model
from tiny_works import create_work

from hf_likeability.loading import load_model
from hf_likeability.models.registry import FRAGMENT_HEADS
from hf_likeability.tasks.run import train

SAVED_MODELS = Path(__file__).parents[2] / "saved_models" / "format-1"


@pytest.mark.parametrize("head", [head for head in FRAGMENT_HEADS if head != "ngrams"])
def test_a_saved_network_is_the_starting_point(tmp_path, head):
    saved = load_model(SAVED_MODELS / head, None).cpu()
    rows = tiny_works.create_author_rows("latin", each=2, authors=["Ben", "Cy", "Dee", "Eve"])
    if saved.config.is_regression:
        rows = tiny_works.create_level_rows(range(3))
    table = tiny.write_table(tmp_path / "works.jsonl", rows)
    arguments = f"--model_name_or_path {SAVED_MODELS / head} --max_steps 1 --learning_rate 0"
    directory = train_model(tmp_path / "model", table, f"{arguments} --max_fragments 2")
    model = load_model(directory, saved.config.task).cpu()
    assert type(model) is type(saved)
    assert model.is_calibrated
    assert model.get_input_embeddings().weight.equal(saved.get_input_embeddings().weight)
    if not saved.config.is_regression:
        assert list(model.config.id2label.values()) == ["Ben", "Cy", "Dee", "Eve"]
        *_, bias = model.output.parameters()
        *_, saved_bias = saved.output.parameters()
        assert bias.equal(torch.cat([saved_bias[1:], torch.zeros(2)]))


def test_an_ngram_model_keeps_its_vocabulary_and_settings(tmp_path, authorship_directory):
    rows = tiny_works.create_author_rows(each=3, authors=["Ben", "Cy", "Dee"], first_seed=20)
    table = tiny.write_table(tmp_path / "works.jsonl", rows)
    arguments = f"--model_name_or_path {authorship_directory} --dataset {table} --threads 1"
    train([*arguments.split(), "--output_dir", str(tmp_path / "model")])
    saved, model = (load_model(path, None) for path in (authorship_directory, tmp_path / "model"))
    assert model.keys.equal(saved.keys)
    assert model.config.fragment_words == 50
    results = model.predict(create_work(author, "new") for author in ("Ben", "Cy", "Dee"))
    assert [result["author"] for result in results] == ["Ben", "Cy", "Dee"]


def test_saved_weights_are_the_prior_on_a_new_scale(tmp_path, complexity_directory):
    rows = tiny_works.create_level_rows(range(20, 23))
    rows = [row | {"level": 100 - 10 * row["level"]} for row in rows]
    table = tiny.write_table(tmp_path / "works.jsonl", rows)
    directory = train_model(tmp_path / "m", table, f"--model_name_or_path {complexity_directory}")
    metrics = read_metrics(directory)
    assert metrics["model"]["mae"] < 0.5 * metrics["mean level"]["mae"]
    weights = [
        load_model(path, None).output.weight[0].tolist()
        for path in (directory, complexity_directory)
    ]
    assert np.corrcoef(weights)[0, 1] < -0.97
