import json

import pytest
import tiny

from hf_likeability.cli import main


@pytest.fixture(scope="module")
def counted_directory(train_tiny, tmp_path_factory):
    return train_tiny(tmp_path_factory.mktemp("counted"), "--head", "counted")


def evaluate(*argv):
    return main(["evaluate", *map(str, argv)])


def test_evaluate_reproduces_the_metrics_of_training(segments_directory, book_table, capsys):
    argv = ["--model", segments_directory, "--dataset", book_table]
    assert evaluate(*argv, "--format", "json") == 0
    saved = json.loads((segments_directory / "evaluation.json").read_text())
    assert json.loads(capsys.readouterr().out)["protocols"]["test"] == saved["protocols"]["test"]
    assert evaluate(*argv, "--protocol", "authors") == 1
    assert evaluate(*argv, "--output", segments_directory / "evaluation.json") == 1


def test_a_counted_model_is_cross_validated(counted_directory, book_table, tmp_path, capsys):
    output = tmp_path / "results.json"
    argv = ["--model", counted_directory, "--dataset", book_table, "--output", output]
    assert evaluate(*argv, "--repeats", 1, "--protocol", "test", "authors") == 0
    protocols = json.loads(output.read_text())["protocols"]
    assert {name: protocols[name]["books"] for name in protocols} == {"test": 11, "authors": 33}
    assert "model, given the genre" in protocols["test"]["rows"]
    assert "The model beats genre + length" in capsys.readouterr().out
    assert evaluate(*argv, "--protocol", "validation") == 1


def test_two_models_give_paired_differences(
    segments_directory, counted_directory, book_table, tmp_path, capsys
):
    output, first, second = tmp_path / "out.json", str(segments_directory), str(counted_directory)
    argv = ["--model", first, "--model", second, "--dataset", book_table, "--output", output]
    assert evaluate(*argv) == 0
    test = json.loads(output.read_text())["protocols"]["test"]
    values = {name: test["rows"][name]["calibration_error"]["value"] for name in (first, second)}
    assert list(test["differences"]) == [second]
    assert test["differences"][second]["calibration_error"]["value"] == pytest.approx(
        values[second] - values[first], abs=2e-4
    )
    assert f"Paired differences from {first}" in capsys.readouterr().out


def test_a_table_of_test_rows_alone_is_evaluated(segments_directory, tmp_path, capsys):
    rows = [book for book in tiny.books() if book["split"] == "test"]
    argv = [
        "--model",
        segments_directory,
        "--dataset",
        tiny.write_table(tmp_path / "t.jsonl", rows),
    ]
    assert evaluate(*argv) == 0
    output = capsys.readouterr().out
    assert "(11 books)" in output and "no baselines" in output
    assert evaluate(*argv, "--protocol", "validation") == 1
    assert "no validation books" in capsys.readouterr().err


def test_a_model_is_not_evaluated_on_its_training_books(segments_directory, tmp_path, capsys):
    table = tiny.write_table(tmp_path / "books.jsonl", tiny.books(22, 0, 22))
    assert evaluate("--model", segments_directory, "--dataset", table) == 1
    assert "with 2 of these held-out texts" in capsys.readouterr().err
