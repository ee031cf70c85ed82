import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from tasks.fragments.runs import read_json, train_model
from tiny_works import create_article, create_author_rows, create_work

from hf_likeability.cli import main
from hf_likeability.loading import load_model
from hf_likeability.models.book import Book
from hf_likeability.models.measures import measure
from hf_likeability.tasks.fragments.predictor import NgramsPredictor, load_authorship_model
from hf_likeability.tasks.fragments.tables import format_fragment_evaluation

STORY = Path(__file__).parents[3] / "examples" / "the-ferry-bell.txt"
FORMAT_1_MODEL = Path(__file__).parents[2] / "saved_models" / "format-1" / "ngrams"


def test_attribute_reports_an_invalid_file_and_continues(authorship_directory, tmp_path, capsys):
    (tmp_path / "a.txt").write_text(create_work("Ben", 7), "utf-16")
    (tmp_path / "b.txt").write_text("কাকা")
    (tmp_path / "c.txt").write_text(create_work("Dee", 7))
    command = ["attribute", str(tmp_path), "--model", str(authorship_directory)]
    assert main([*command, "--format", "json"]) == 1
    first, second, third = json.loads(capsys.readouterr().out)
    assert (first["author"], third["author"]) == ("Ben", None)
    assert "too short" in second["error"]
    main(command)
    assert "resembles none" in capsys.readouterr().out
    main([*command, "--format", "csv"])
    assert capsys.readouterr().out.splitlines()[1].split(",")[1] == "Ben"


def test_attribute_without_a_model_prints_the_training_command(capsys):
    assert main(["attribute", str(STORY)]) == 1
    assert "likeability train --task authorship" in capsys.readouterr().err


@pytest.mark.parametrize("has_model", [True, False])
def test_complexity_gives_each_chapters_level(complexity_directory, tmp_path, capsys, has_model):
    chapters = (f"Chapter {level}\n\n{create_article(level, 50, 400)}" for level in (1, 2, 3))
    (tmp_path / "book.txt").write_text("\n\n".join(chapters))
    (tmp_path / "foreign.txt").write_text(create_work("Ada", 0))
    command = ["complexity", str(tmp_path), *["--model", str(complexity_directory)] * has_model]
    assert main([*command, "--format", "json"]) == 1
    result, foreign = json.loads(capsys.readouterr().out)
    first, second, third = (chapter["level"] for chapter in result["chapters"])
    assert first < second < third
    assert first < result["level"] < third
    assert "language" in foreign["error"]
    main(command)
    assert "Chapter 3" in capsys.readouterr().out


def test_a_directory_of_chapters_is_one_book(tmp_path, capsys):
    for level, number in enumerate((1, 2, 10), 1):
        (tmp_path / f"Chapter {number}.txt").write_text(create_article(level, 50, 400))
    assert main(["complexity", str(tmp_path), "--as-one-book", "--format", "json"]) == 0
    (result,) = json.loads(capsys.readouterr().out)
    assert [c["title"] for c in result["chapters"]] == ["Chapter 1", "Chapter 2", "Chapter 10"]


def test_complexity_gives_the_reports_grade(tmp_path, capsys):
    text = STORY.read_text() + f"\n\n{create_article(3, 0)}" * 3
    (tmp_path / "book.txt").write_text(text)
    assert main(["complexity", str(tmp_path), "--format", "json"]) == 0
    expected = measure(Book.from_text(text, trimming="cautious").prose)["reading_grade"]
    assert json.loads(capsys.readouterr().out)[0]["level"] == expected


@pytest.mark.parametrize("name", ["attribute", "complexity"])
def test_a_default_needs_no_torch_and_survives_a_closed_pipe(name, authorship_directory):
    code = "import sys; sys.modules['torch'] = sys.modules['transformers'] = None\n"
    code += "from hf_likeability.cli import main; sys.exit(main())"
    options = ["--model", authorship_directory, "--format=json"] if name == "attribute" else []
    command = [sys.executable, "-c", code, name, STORY, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("variant", ["trained", "format 1", "uncalibrated"])
def test_numpy_and_torch_give_the_same_result(variant, authorship_directory, tmp_path):
    directory = FORMAT_1_MODEL if variant == "format 1" else authorship_directory
    model = load_model(directory, "authorship")
    if variant == "uncalibrated":
        model.output.bias.data[0] += 0.1
        model.save_pretrained(directory := tmp_path)
    predictor = load_authorship_model(str(directory))
    assert isinstance(predictor, NgramsPredictor)
    for text in (create_work("Ben", 7, words=130), STORY.read_text()):
        (actual,), (expected,) = predictor.predict(text), model.predict(text)
        assert actual.pop("candidates") == [
            pytest.approx(row, abs=1e-5) for row in expected.pop("candidates")
        ]
        assert actual.pop("warnings") == expected.pop("warnings")
        assert actual == pytest.approx(expected, abs=1e-5)


def test_a_damaged_authorship_model_is_rejected_in_one_line(authorship_directory, tmp_path, capsys):
    directory = shutil.copytree(authorship_directory, tmp_path / "model")
    (directory / "model.safetensors").write_bytes(b"truncated")
    assert main(["attribute", str(STORY), "--model", str(directory)]) == 1
    assert capsys.readouterr().err.startswith("error: cannot load the model")


def test_evaluate_reproduces_the_metrics_of_training(complexity_directory, level_table, capsys):
    command = ["evaluate", "--model", str(complexity_directory), "--dataset", str(level_table)]
    assert main([*command, "--format", "json"]) == 0
    result = json.loads(capsys.readouterr().out)["protocols"]["test"]
    assert result == read_json(complexity_directory / "evaluation.json")["protocols"]["test"]
    assert result["rows"]["model"]["mae"]["value"] < result["rows"]["mean level"]["mae"]["value"]


def test_evaluate_gives_paired_differences(complexity_directory, level_table, tmp_path, capsys):
    models = [
        complexity_directory,
        train_model(tmp_path, level_table, "--task complexity --head ngrams"),
    ]
    capsys.readouterr()
    command = ["evaluate", "--dataset", str(level_table), "--format", "json"]
    assert main([*command, *(f"--model={model}" for model in models)]) == 0
    result = json.loads(capsys.readouterr().out)["protocols"]["test"]
    *_, first, second = (row["mae"]["value"] for row in result["rows"].values())
    (difference,) = result["differences"].values()
    assert difference["mae"]["value"] == pytest.approx(second - first, abs=2e-4)
    assert "Paired differences" in format_fragment_evaluation({"protocols": {"test": result}})


def test_evaluate_takes_test_rows_alone(authorship_directory, tmp_path, capsys):
    rows = [row | {"split": "test"} for row in create_author_rows(each=1, first_seed=20)]
    table = tiny.write_table(tmp_path / "test.jsonl", rows)
    assert (
        main(["evaluate", f"--model={authorship_directory}", f"--dataset={table}", "--format=json"])
        == 0
    )
    (row,) = json.loads(capsys.readouterr().out)["protocols"]["test"]["rows"].values()
    assert row["work_accuracy"]["value"] == 1


def test_evaluate_rejects_works_that_were_trained_on(authorship_directory, author_table, capsys):
    command = ["evaluate", "--model", str(authorship_directory), "--dataset", str(author_table)]
    assert main([*command, "--split_seed", "1"]) == 1
    assert "trained on" in capsys.readouterr().err


def test_evaluate_replaces_only_its_own_results(
    authorship_directory, author_table, tmp_path, capsys
):
    command = ["evaluate", "--model", str(authorship_directory), "--dataset", str(author_table)]
    for other_file in (author_table, authorship_directory / "evaluation.json"):
        assert main([*command, "--output", str(other_file)]) == 1
        assert "not an earlier result" in capsys.readouterr().err
    assert [main([*command, "--output", str(tmp_path / "results.json")]) for _ in range(2)] == [
        0,
        0,
    ]


def test_a_model_of_another_task_names_its_command(authorship_directory, tmp_path, capsys):
    (tmp_path / "a.txt").write_text(tiny.story())
    assert main(["score", str(tmp_path / "a.txt"), "--model", str(authorship_directory)]) == 1
    assert "use `likeability attribute`" in capsys.readouterr().err
