"""Two real ranks on the CPU. A launch is slow to start, so each performs several runs."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
import tiny_works
import torch
from safetensors.torch import load_file
from tasks.summaries.fixtures import inputs

from hf_likeability.loading import load_model
from hf_likeability.training.devices import fit_ranks_to_devices

CONFIG = Path(__file__).parents[2] / "accelerate_config.yaml"
# Two epochs of 7 steps.
OPTIONS = """--threads 1 --learning_rate 0.01 --num_train_epochs 2 --max_segments 4
--segments_per_book 1 --per_device_train_batch_size 7 --pretrain_within_task --genre_first
--save_steps 3 --save_total_limit 4 --eval_strategy steps --eval_steps 1 --load_best_model_at_end"""


def launch(directory, *runs):
    (directory / "runs.json").write_text(json.dumps(runs))
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    launcher = [sys.executable, "-m", "accelerate.commands.launch", "--config_file", CONFIG]
    return subprocess.run(
        [
            *launcher,
            "--main_process_port",
            str(port),
            Path(__file__).with_name("rank.py"),
            "runs.json",
        ],
        cwd=directory,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )


def plan_other_tasks(directory, encoder):
    authors = tiny.write_table(directory / "authors.jsonl", tiny_works.create_author_rows())
    levels = tiny.write_table(directory / "levels.jsonl", tiny_works.create_level_rows())
    tasks = {
        "authorship": f"--recipe char-cnn --segment_length 200 "
        f"--fragment_words 50 --dataset {authors}",
        "complexity": f"--task complexity --fragment_words 50 --dataset {levels} "
        f"--encoder {encoder}",
        "summaries": f"--task summaries --dataset {inputs() / 'ideas.jsonl'} "
        f"--encoder {inputs() / 'gpt2'} --summaries_written 1 --skip_test",
    }
    short_run = "--threads 1 --max_steps 2 --per_device_train_batch_size 2"
    return [
        {"name": name, "argv": f"{options} {short_run}".split()} for name, options in tasks.items()
    ]


@pytest.fixture(scope="module")
def runs(tmp_path_factory, book_table, tiny_encoder):
    directory = tmp_path_factory.mktemp("ranks")
    options = [*OPTIONS.split(), "--dataset", str(book_table), "--encoder", str(tiny_encoder)]
    uninterrupted, killed, separate = (
        {"name": n, "argv": options} for n in ("uninterrupted", "killed", "separate")
    )
    separate["separate_disks"] = True
    first = launch(
        directory,
        uninterrupted,
        separate | {"stop_at": "checkpoint-14"},
        killed | {"stop_at": "checkpoint-12", "kill": True},
    )
    assert first.returncode != 0
    assert (directory / "killed/checkpoint-12/optimizer.pt").exists(), first.stderr
    # As if the second machine had failed one save earlier than the first.
    (directory / "separate-1/checkpoint-12/trainer_state.json").unlink()
    second = launch(directory, killed, separate, *plan_other_tasks(directory, tiny_encoder))
    assert second.returncode == 0, second.stderr
    return directory


def read_json(path):
    return json.loads(path.read_bytes())


def read_rank_records(runs, name):
    return [read_json(runs / f"{name}-{rank}.json") for rank in (0, 1)]


def test_the_ranks_shard_the_work_and_end_with_the_same_weights(runs):
    first, second = read_rank_records(runs, "uninterrupted")
    assert len(first["stages"]) == 3
    for first_stage, second_stage in zip(first["stages"], second["stages"], strict=True):
        assert first_stage["weights"] == second_stage["weights"]
        assert len(set(first_stage["batches"] + second_stage["batches"])) >= 14
        assert set(first_stage["batches"]).isdisjoint(second_stage["batches"])
    # The 9 validation and 11 test books.
    assert {(5, 4), (6, 5)} <= set(zip(first["shard_sizes"], second["shard_sizes"], strict=True))
    assert [len(rank["saves"]) for rank in (first, second)] == [1, 0]


def test_each_book_has_the_one_prediction_that_one_process_gives(runs):
    books = [book for book in tiny.books() if book["split"] != "train"]
    predictions = read_json(runs / "uninterrupted/predictions.json")
    assert [row["id"] for row in predictions] == [book["id"] for book in books]
    single_process = load_model(runs / "uninterrupted").predict(book["text"] for book in books)
    expected = [result["probability"] for result in single_process]
    assert len(set(expected)) > len(books) / 2
    assert [row["probability"] for row in predictions] == pytest.approx(expected, abs=1e-6)
    assert read_json(runs / "uninterrupted/evaluation.json")["training"]["processes"] == 2


@pytest.mark.parametrize("task", ["authorship", "summaries"])
def test_the_other_tasks_keep_their_ranks_in_step(runs, task):
    first, second = read_rank_records(runs, task)
    weights = [[stage["weights"] for stage in rank["stages"]] for rank in (first, second)]
    assert weights[0] == weights[1] != []
    assert [len(rank["saves"]) for rank in (first, second)] == [1, 0]


def test_levels_from_two_ranks_are_those_of_one_process(runs):
    rows, model = tiny_works.create_level_rows(), load_model(runs / "complexity", "complexity")
    single_process = [result["level"] for result in model.predict(row["text"] for row in rows)]
    predictions = read_json(runs / "complexity/predictions.json")
    assert len({row["id"] for row in predictions}) == len(predictions) > 6
    for row in predictions:
        assert min(abs(row["level"] - level) for level in single_process) < 1e-4


def test_the_best_step_is_kept_although_it_falls_between_saves(runs):
    final, best, last = (
        load_file(runs / "uninterrupted" / directory / "model.safetensors")
        for directory in (".", "checkpoint-4", "checkpoint-14")
    )
    # The output layers are refitted after training.
    names = [name for name in final if name.startswith("encoder.")]
    assert all(torch.equal(final[name], best[name]) for name in names)
    assert not all(torch.equal(final[name], last[name]) for name in names)


@pytest.mark.parametrize(("name", "output"), [("killed", "killed"), ("separate", "separate-0")])
def test_a_run_stopped_during_a_save_resumes_to_the_same_weights(runs, name, output):
    for file in ("checkpoint-14/model.safetensors", "model.safetensors", "predictions.json"):
        assert (runs / output / file).read_bytes() == (
            runs / "uninterrupted" / file
        ).read_bytes(), file
    for resumed, uninterrupted in zip(
        read_rank_records(runs, name), read_rank_records(runs, "uninterrupted"), strict=True
    ):
        *finished, training = resumed["stages"]
        assert not any(stage["batches"] for stage in finished)
        assert training["batches"] == uninterrupted["stages"][-1]["batches"][9:]
        assert training["weights"] == uninterrupted["stages"][-1]["weights"]


def test_only_the_first_machine_saves_the_model(runs):
    assert all(path.is_dir() for path in (runs / "separate-1").iterdir())


def test_a_final_save_that_was_interrupted_is_repeated(train_tiny, tmp_path, monkeypatch):
    replace = Path.replace

    def stop_before_the_config(path, target):
        if path.name == "config.json":
            (tmp_path / ".saving-left").mkdir()  # A kill leaves its temporary directory behind.
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", stop_before_the_config)
        train_tiny(tmp_path, "--max_steps", 3)
    weights = (tmp_path / "model.safetensors").read_bytes()
    train_tiny(tmp_path, "--max_steps", 3)
    assert (tmp_path / "model.safetensors").read_bytes() == weights
    assert load_model(tmp_path).predict(tiny.story())
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


@pytest.mark.parametrize(("rank", "new_rank"), [(0, "0"), (1, None), (2, "1"), (3, None)])
def test_ranks_without_a_device_exit(rank, new_rank):
    launched = {"RANK": rank, "LOCAL_RANK": rank % 2, "WORLD_SIZE": 4, "LOCAL_WORLD_SIZE": 2}
    environment = {name: str(value) for name, value in launched.items()}
    has_device = fit_ranks_to_devices(environment, device_count=1)
    assert (environment["RANK"] if has_device else None) == new_rank
    assert environment["WORLD_SIZE"] == "2"
