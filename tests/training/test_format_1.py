"""What release 0.1.0 stored. Never regenerate `format-1/`.

That release ran `COMMAND` twice in that directory: `run/` was interrupted after step 5 of 7, and
an uninterrupted run gave `expected.safetensors` and `evaluation.json`.
"""

import json
import shutil
from pathlib import Path

import pytest
import torch
from hub_double import serve_hub  # noqa: F401
from safetensors.torch import load_file

from hf_likeability.models.errors import InputError
from hf_likeability.publishing.repository import list_files
from hf_likeability.tasks.registry import build_card
from hf_likeability.tasks.run import train
from hf_likeability.training.trainer import BookTrainer

FIXTURE = Path(__file__).with_name("format-1")
COMMAND = [
    *["--dataset", "books.jsonl", "--encoder", "encoder", "--threads", "1", "--bf16", "false"],
    *["--learning_rate", "0.01", "--save_steps", "4", "--output_dir", "run"],
]


@pytest.fixture(autouse=True)
def trained_steps(tmp_path, monkeypatch):
    """Works in a copy of the fixture, and records the steps that are trained."""
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    steps, training_step = [], BookTrainer.training_step

    def record_step(trainer, *args, **kwargs):
        steps.append(trainer.state.global_step)
        return training_step(trainer, *args, **kwargs)

    monkeypatch.setattr(BookTrainer, "training_step", record_step)
    return steps


def assert_expected_weights():
    actual = load_file("run/model.safetensors")
    for name, expected in load_file("expected.safetensors").items():
        # This bias does not affect the loss, so Adam moves it by amplified rounding errors.
        if not name.endswith("k_lin.bias"):
            torch.testing.assert_close(actual[name], expected, atol=1e-3, rtol=0, msg=name)


def test_an_unfinished_run_resumes_even_after_a_second_interruption(trained_steps, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(BookTrainer, "fit", lambda _: 1 / 0)
        train(COMMAND)
    train([*COMMAND, "--overwrite"])
    assert trained_steps == [4, 5, 6]
    assert_expected_weights()


def test_a_checkpoint_without_its_run_resumes(trained_steps):
    shutil.move("run/checkpoint-4", "checkpoint-4")
    shutil.rmtree("run")
    train([*COMMAND, "--resume_from_checkpoint", "checkpoint-4"])
    assert trained_steps == [4, 5, 6]
    assert_expected_weights()


def test_an_unfinished_run_resumes_from_the_hub(hub, trained_steps):
    files = {name: path.read_bytes() for name, path in list_files(Path("run")).items()}
    hub.add("model", "books", files)
    shutil.rmtree("run")
    train([*COMMAND, "--push_to_hub", "--hub_model_id", "books"])
    assert trained_steps == [4, 5, 6]
    assert_expected_weights()


@pytest.mark.parametrize("name", ["seed", "segments_per_book"])
def test_a_changed_or_new_argument_does_not_resume_it(name):
    with pytest.raises(InputError, match=f"unfinished run with other {name}:"):
        train([*COMMAND, f"--{name}", "3"])


def test_a_changed_label_does_not_resume_it():
    table = Path("books.jsonl")
    table.write_text(table.read_text().replace('"label": 1', '"label": 0', 1))
    with pytest.raises(InputError, match="unfinished run with other books:"):
        train(COMMAND)


def test_an_evaluation_record_still_makes_a_card():
    directory = Path("run/checkpoint-4")
    shutil.copy("evaluation.json", directory)
    card = build_card(directory)
    auc = json.loads(Path("evaluation.json").read_bytes())["protocols"]["test"]["rows"]["model"][
        "auc"
    ]
    assert f"{auc['value']:.3f} ({auc['low']:.2f} to {auc['high']:.2f})" in card.text
    assert "10 books from a local collection" in card.text
