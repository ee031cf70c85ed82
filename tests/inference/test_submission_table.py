import csv
import json

import openpyxl
import pytest

import hf_likeability
from hf_likeability.cli import main
from hf_likeability.models.errors import InputError


@pytest.fixture
def write_table(book_directory):
    def write(*lines):
        path = book_directory.parent / "manuscripts.csv"
        path.write_text("\n".join(lines))
        return path

    return write


def test_each_row_has_its_own_options(book_directory, write_table):
    table = write_table(
        "Path;Title;Genre;Full words",
        "books/a.docx;;;",
        "books/b.txt;Sample;poe;90.000",
        "books/b.txt;;;",
        "books;;;",
    )
    results = hf_likeability.score(table, genre="Mystery")
    assert [result["title"] for result in results] == ["The Salt Orchard", "Sample", None, "books"]
    assert [result["genre"] for result in results] == ["Mystery", "Poetry", "Mystery", "Mystery"]
    assert [result["words_assumed"] for result in results[1:3]] == [90_000, 400]
    (expected,) = hf_likeability.score(
        book_directory / "b.txt", genre="Poetry", full_words=90_000, cache=False
    )
    assert results[1]["probability"] == expected["probability"] != results[2]["probability"]


def test_invalid_rows_fail_alone_and_keep_their_columns(write_table):
    table = write_table(
        "path,genre,full_words,agent",
        "books/b.txt,Cookery,,A",
        "books/b.txt,,long,B",
        ",,,C",
        "books/missing.txt,,,D",
        "books/b.txt,,,E",
    )
    results = hf_likeability.score(table)
    assert [result["agent"] for result in results] == list("ABCDE")
    messages = ["unknown genre", "row 3: the full length", "row 4: has no path", "cannot be read"]
    for message, result in zip(messages, results, strict=False):
        assert message in result["error"]
    assert "error" not in results[4]


def test_other_columns_stay_text_in_csv_and_json(write_table, tmp_path):
    table = write_table("id,path,rating,error,notes", "007,books/b.txt,5,none,=SUM(A1)")
    for name in ("out.csv", "out.json"):
        assert main(["score", str(table), "--output", str(tmp_path / name)]) == 0
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    (result,) = json.loads((tmp_path / "out.json").read_text())
    expected = {"id": "007", "input_rating": "5", "input_error": "none"}
    assert dict(list(row.items())[-4:]) == expected | {"notes": "'=SUM(A1)"}
    assert result.items() >= (expected | {"notes": "=SUM(A1)"}).items()
    assert isinstance(result["rating"], float)


def test_ranking_is_not_replaced_when_it_is_the_input(book_directory, tmp_path, capsys):
    output = str(tmp_path / "ranking.csv")
    assert main(["score", str(book_directory), "--output", output]) == 0
    assert main(["score", output, "--output", output]) == 1
    assert "is an input" in capsys.readouterr().err


def test_workbook_is_read(book_directory):
    workbook = openpyxl.Workbook()
    workbook.active.append(["path", "title", "full_words", "year"])
    workbook.active.append(["b.txt", 1984, 90_000, 2026])
    workbook.save(book_directory / "list.xlsx")
    (result,) = hf_likeability.score(book_directory / "list.xlsx")
    assert (result["title"], result["words_assumed"], result["year"]) == ("1984", 90_000, "2026")


@pytest.mark.parametrize(
    ("header", "message"), [("file,title", "no column path"), ("path,title", "lists no files")]
)
def test_table_without_paths_is_rejected(write_table, header, message):
    with pytest.raises(InputError, match=rf"manuscripts\.csv: .*{message}"):
        hf_likeability.score(write_table(header))
