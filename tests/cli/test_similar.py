import csv
import json
import subprocess
import sys

import pytest
import topic_books
from manuscript_files import write_book

from hf_likeability.cli import main


@pytest.fixture
def run_similar(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    topic_books.write_library(tmp_path / "library")
    topic_books.write_text(tmp_path / "draft.txt", 0, "sea", "gloom")
    return lambda *argv: (main(["similar", *argv]), *capsys.readouterr())


def test_default_method_imports_no_heavy_library(run_similar):
    script = (
        "import sys; from hf_likeability.cli import main; main(['similar', 'draft.txt']);"
        "assert not {'torch', 'transformers', 'spacy', 'scipy', 'sklearn'} & set(sys.modules)"
    )
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (
        process.returncode == 0 and "Shared words" in process.stdout and "\n10 " in process.stdout
    )


def test_json_lists_the_result_then_failures(run_similar, tmp_path):
    (tmp_path / "library" / "empty.txt").touch()
    status, stdout, stderr = run_similar(
        "draft.txt", "--library=library", "--top=2", "--format=json"
    )
    book, failure = json.loads(stdout)
    assert status == 1 and "error: library/empty.txt: empty" in stderr
    assert failure == {"path": "library/empty.txt", "error": "empty: it holds no text"}
    assert [match["rank"] for match in book["similar"]] == [1, 2]
    assert book["similar"][0]["path"] == "library/sea-gloom.txt"


def test_table_marks_duplicates(run_similar, tmp_path):
    topic_books.write_text(tmp_path / "library" / "again.txt", 3, "city", "gloom")
    status, stdout, _ = run_similar(
        "library/sea-gloom.txt", "--library", "library", "--facet", "atmosphere"
    )
    assert status == 0 and "same text in whole or part: sea-gloom" in stdout
    assert "(copy of 1)" in stdout and "in the facet atmosphere" in stdout


def test_empty_result_has_a_warning(run_similar, tmp_path):
    assert "no known word of the facet time" in run_similar("draft.txt", "--facet", "time")[1]
    topic_books.write_text(tmp_path / "alone" / "only.txt", 1, "sea")
    assert "no other book" in run_similar("alone/only.txt", "--library", "alone")[1]


def test_titles_are_escaped(run_similar, tmp_path):
    write_book(tmp_path / "library" / "sum.epub", title="=SUM(A1) [bold]")
    rows = csv.DictReader(
        run_similar("draft.txt", "--library=library", "--format=csv")[1].splitlines()
    )
    assert "'=SUM(A1) [bold]" in [row["title"] for row in rows]
    assert "=SUM(A1) [bold]" in run_similar("draft.txt", "--library=library")[1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("missing.txt", "missing.txt: cannot be read"),
        ("draft.txt --library nowhere", "nowhere is not a directory"),
        ("draft.txt --top 0", "at least 1"),
        ("draft.txt --full-words 10", "less than the text itself"),
        ("draft.txt --min-books 3", "the fast method has no option min_books"),
        ("draft.txt --method lib2vec", "give one with --library"),
        ("draft.txt --method lib2vec --min-books 0", "at least 1"),
    ],
)
def test_invalid_input_gives_one_error_line(run_similar, command, message):
    status, stdout, stderr = run_similar(*command.split())
    assert (status, stdout, stderr.count("\n")) == (1, "", 1) and message in stderr


def test_every_format_shows_ratings_and_that_no_book_is_close(run_similar):
    (result,) = json.loads(run_similar("draft.txt", "--format=json")[1])
    best = result["similar"][0]
    assert 1 <= best["rating"] <= 5 and best["num_ratings"] > 0 and best["is_close"] is False
    assert result["warnings"][0].startswith("no book is close")
    row = next(csv.DictReader(run_similar("draft.txt", "--format=csv")[1].splitlines()))
    assert (float(row["rating"]), row["is_close"]) == (best["rating"], "False")
    table = run_similar("draft.txt")[1]
    assert f"{best['rating']:.2f}" in table and "no book is close" in table


def test_as_one_book_reads_a_directory_of_chapters(run_similar, tmp_path):
    for number in (1, 2):
        topic_books.write_text(tmp_path / "novel" / f"{number}.txt", 10 * number, "city", "cheer")
    status, stdout, _ = run_similar("novel", "--as-one-book", "--library=library", "--format=json")
    (result,) = json.loads(stdout)
    assert status == 0 and result["words"] >= 800 and result["similar"][0]["title"] == "city-cheer"
