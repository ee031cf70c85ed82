import json
import shutil
from importlib.metadata import version

import pytest
import tiny
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from hf_likeability.cli import main
from hf_likeability.loading import load_model
from hf_likeability.models.errors import InputError

TEST_BOOKS = [book for book in tiny.books() if book["split"] == "test"]


def read_json(path):
    return json.loads(path.read_bytes())


def read_test_predictions(directory):
    return [row for row in read_json(directory / "predictions.json") if row["split"] == "test"]


def have_equal_weights(*directories):
    first, second = (load_file(directory / "model.safetensors") for directory in directories)
    return all(torch.equal(first[name], second[name]) for name in first)


def assert_reloaded_predictions_match(directory):
    results = load_model(directory).predict([book["text"] for book in TEST_BOOKS])
    for result, row in zip(results, read_test_predictions(directory), strict=True):
        assert result.pop("warnings") == row["warnings"]
        assert result == pytest.approx({key: row[key] for key in result}, abs=1e-4)


def test_predictions_hold_the_true_labels_and_match_the_saved_model(segments_directory):
    rows = read_test_predictions(segments_directory)
    assert [(row["id"], row["true_label"], row["true_rating"], row["liked"]) for row in rows] == [
        (book["id"], book["label"], book["rating"], book["label"]) for book in TEST_BOOKS
    ]
    assert_reloaded_predictions_match(segments_directory)


def test_a_saved_model_holds_no_pickle_text_or_path(segments_directory, tiny_encoder):
    files = list(segments_directory.iterdir())
    assert {file.suffix for file in files} == {".py", ".json", ".md", ".safetensors"}
    for secret in (TEST_BOOKS[0]["text"][:40], str(tiny_encoder.parent)):
        assert not [file.name for file in files if secret.encode() in file.read_bytes()]


def test_the_record_and_the_card_hold_the_hyperparameters_and_versions(segments_directory):
    training = read_json(segments_directory / "evaluation.json")["training"]
    expected = {"learning_rate": 0.01, "seed": 42, "adam_beta1": 0.9, "dataset": "(local path)"}
    assert training["hyperparameters"].items() >= expected.items()
    assert training["hyperparameters"].keys() >= {"alpha", "split_seed", "lr_scheduler_type"}
    card = (segments_directory / "README.md").read_text()
    assert "| `learning_rate` | 0.01 |" in card
    assert f"transformers {version('transformers')}" in card
    assert "model-index" in card


def test_a_finished_model_is_replaced_only_on_request(train_tiny, segments_directory, tmp_path):
    directory = shutil.copytree(segments_directory, tmp_path / "model")
    (directory / "analysis.py").write_text("user code")
    with pytest.raises(InputError, match="already holds a finished model"):
        train_tiny(directory)
    with pytest.raises(InputError, match="overlap"):
        train_tiny(directory, "--overwrite", "--overlap", 48)
    assert have_equal_weights(directory, segments_directory)
    train_tiny(directory, "--overwrite", "--head", "counted")
    names = {path.name for path in directory.iterdir()}
    assert "analysis.py" in names
    assert not names & {"tokenizer.json", "modeling_segments.py"}


def test_a_second_training_into_one_directory_is_rejected(train_tiny, tmp_path, monkeypatch):
    def start_second_training(*_):
        with pytest.raises(InputError, match="another training is running"):
            train_tiny(tmp_path, "--overwrite")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("hf_likeability.tasks.run._load_context", start_second_training)
        train_tiny(tmp_path)
    assert not list(tmp_path.iterdir())


def test_resuming_from_any_checkpoint_gives_the_same_weights(train_tiny, tmp_path):
    options = [
        "--max_segments",
        4,
        "--segments_per_book",
        1,
        "--num_train_epochs",
        2,
        "--skip_test",
    ]
    options += ["--save_steps", 2, "--save_total_limit", 9]
    uninterrupted = train_tiny(tmp_path / "uninterrupted", *options)
    # Within the first epoch, at its end, within the second, and at the last step.
    for step in (4, 6, 8, 12):
        resume = ["--resume_from_checkpoint", uninterrupted / f"checkpoint-{step}"]
        assert have_equal_weights(
            uninterrupted, train_tiny(tmp_path / str(step), *options, *resume)
        )


def test_resuming_at_the_last_step_trains_no_further(train_tiny, tmp_path):
    options = ["--max_steps", 2, "--lr_scheduler_type", "constant", "--keep_checkpoints"]
    options += ["--skip_test", "--use_length", "false"]
    first = train_tiny(tmp_path / "first", *options)
    resume = ["--resume_from_checkpoint", first / "checkpoint-2"]
    assert have_equal_weights(first, train_tiny(tmp_path / "second", *options, *resume))


def test_other_arguments_never_resume_an_unfinished_run(train_tiny, tmp_path, monkeypatch):
    options = ["--max_steps", 2, "--skip_test", "--use_length", "false"]
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("hf_likeability.tasks.run._save", lambda *_: 1 / 0)
        train_tiny(tmp_path, *options)
    abandoned_weights = (tmp_path / "checkpoint-2/model.safetensors").read_bytes()
    options += ["--learning_rate", 0.02, "--keep_checkpoints"]
    with pytest.raises(InputError, match="unfinished run with other learning_rate:"):
        train_tiny(tmp_path, *options)
    train_tiny(tmp_path, *options, "--overwrite")
    assert (tmp_path / "checkpoint-2/model.safetensors").read_bytes() != abandoned_weights


def test_the_loss_weights_are_restored_after_genre_first(train_tiny, tmp_path):
    train_tiny(tmp_path, "--max_steps", 1, "--skip_test", "--genre_first", "--alpha", 0.7)
    config = read_json(tmp_path / "config.json")
    assert (config["alpha"], config["rating_weight"]) == (0.7, 0.5)


def test_metrics_reach_the_trainer_state_and_tensorboard(train_tiny, tmp_path):
    options = ["--max_steps", 4, "--eval_strategy", "steps", "--eval_steps", 2, "--save_steps", 2]
    options += ["--load_best_model_at_end", "--metric_for_best_model", "auc"]
    train_tiny(tmp_path, *options, "--report_to", "tensorboard")
    state = read_json(tmp_path / "checkpoint-4" / "trainer_state.json")
    entries = [entry for entry in state["log_history"] if "eval_weighted_f1" in entry]
    assert [entry["step"] for entry in entries] == [2, 4]
    assert state["best_metric"] == max(entry["eval_auc"] for entry in entries)

    logs = [EventAccumulator(str(path)).Reload() for path in tmp_path.rglob("events.out.*")]
    scalars = {tag: log.Scalars(tag)[-1].value for log in logs for tag in log.Tags()["scalars"]}
    protocols = read_json(tmp_path / "evaluation.json")["protocols"]
    for section, split in (("eval", "validation"), ("test", "test")):
        expected = protocols[split]["rows"]["model"]["calibration_error"]["value"]
        assert scalars[f"{section}/final_calibration_error"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "options",
    [
        "--lora_rank 2 --eval_strategy steps --eval_steps 2",
        "--genre_first --alpha 1 --rating_weight 0",
        "--segmenter sentences --pooling vote --sampler random --neftune_noise_alpha 5",
        "--trimming cusum --overlap 8 --max_segment_uses 2 --selection start",
        "--activation_checkpointing --gradient_accumulation_steps 2 --bf16 false",
    ],
)
def test_each_variant_trains_the_encoder_and_reloads(train_tiny, tiny_encoder, tmp_path, options):
    train_tiny(tmp_path, "--max_steps", 3, *options.split())
    assert_reloaded_predictions_match(tmp_path)
    name = "transformer.layer.0.ffn.lin1.weight"
    initial_weight = load_file(tiny_encoder / "model.safetensors")[f"distilbert.{name}"]
    assert not torch.equal(load_model(tmp_path).encoder.get_parameter(name), initial_weight)


def test_the_genre_is_trained(train_tiny, tmp_path):
    train_tiny(
        tmp_path, "--alpha", 0, "--segments_per_book", 1, "--rating_weight", 0, "--max_steps", 85
    )
    predicted_genres = [row["genre"] for row in read_test_predictions(tmp_path)]
    assert predicted_genres == [book["genre"] for book in TEST_BOOKS]


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--dataset missing.csv", "missing.csv"),
        ("--encoder /no/such/encoder", "/no/such/encoder"),
        ("--learning_rate 1e30 --max_steps 4", "diverged by step 4"),
        ("--learning_rate 1e30 --max_steps 1 --warmup_steps 0", "diverged"),
        ("--optim adamw_bnb_8bit", "--optim adamw_bnb_8bit: "),
        ("--lr_scheduler_type cosine_with_min_lr", "--lr_scheduler_type cosine_with_min_lr: "),
        ("--use_liger_kernel", "training with --use_liger_kernel failed: "),
        ("--eval_on_start --metric_for_best_model f1", "must be one of loss"),
    ],
)
def test_a_failed_run_ends_in_one_line_and_saves_no_model(
    book_table, tiny_encoder, tmp_path, capsys, options, expected_message
):
    argv = ["train", "--dataset", book_table, "--encoder", tiny_encoder, "--output_dir", tmp_path]
    assert main([*map(str, argv), "--threads", "1", *options.split()]) == 1
    last_line = capsys.readouterr().err.splitlines()[-1]
    assert last_line.startswith("error: ") and expected_message in last_line
    assert not (tmp_path / "config.json").exists()


@pytest.mark.parametrize("name", ["book.py", "predictions.json", "checkpoint-2/notes.txt"])
def test_user_files_are_never_replaced(train_tiny, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("user content")
    with pytest.raises(InputError, match=f"already holds {name[:10]}"):
        train_tiny(tmp_path)
    assert (tmp_path / name).read_text() == "user content"


def test_a_placeholder_row_does_not_disable_the_input_checks(train_tiny, tmp_path):
    rows = list(tiny.books())
    rows[0]["text"] = "TBC"
    table = tiny.write_table(tmp_path / "books.jsonl", rows)
    config = load_model(train_tiny(tmp_path, "--dataset", table, "--head", "counted")).config
    assert (config.min_words, config.language) == (180, "en")


def test_continued_training_rejects_test_books_that_its_model_was_trained_on(
    train_tiny, segments_directory, tmp_path
):
    rows = list(tiny.books())
    rows[0]["split"] = "test"
    table = tiny.write_table(tmp_path / "books.jsonl", rows)
    with pytest.raises(InputError, match="with 1 of these held-out texts"):
        train_tiny(tmp_path, "--dataset", table, "--model_name_or_path", segments_directory)


def test_continued_training_remembers_the_texts_of_its_parent(
    train_tiny, segments_directory, tmp_path
):
    table = tiny.write_table(tmp_path / "books.jsonl", list(tiny.books(30, 2, 2))[24:])
    options = ["--model_name_or_path", segments_directory, "--max_steps", 1, "--skip_test"]
    train_tiny(tmp_path, "--dataset", table, *options)
    assert len(read_json(tmp_path / "learnt-texts.json")["digests"]) == 30
