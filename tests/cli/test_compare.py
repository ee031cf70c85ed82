import json

import pytest
import tiny
from manuscript_files import write_book

from hf_likeability.cli import main
from hf_likeability.reading import find_manuscripts


@pytest.fixture(autouse=True)
def write_drafts(book_directory, monkeypatch):
    monkeypatch.chdir(book_directory)
    for name, seeds in (("old.txt", (1, 2, 3)), ("new.docx", (2, 3, 4))):
        texts = [tiny.story(seed).split("\n\n") for seed in seeds]
        write_book(book_directory / name, [(f"Chapter {n}", t) for n, t in enumerate(texts, 1)])


def test_table_and_json_describe_the_same_changes(capsys):
    assert main(["compare", "old.txt", "new.docx"]) == 0
    table = capsys.readouterr().out
    assert "1 added, 1 removed, 2 unchanged" in table and "Sentence length" in table
    assert max(map(len, table.splitlines())) <= 80
    assert main(["compare", "old.txt", "new.docx", "--format", "json"]) == 0
    chapters = json.loads(capsys.readouterr().out)["chapters"]
    assert [chapter["changes"] for chapter in chapters] == [["removed"], [], [], ["added"]]


@pytest.mark.parametrize("name", ["changes.html", "changes.json", "changes.txt"])
def test_output_replaces_a_comparison_and_no_other_file(book_directory, name):
    command = ["compare", "old.txt", "new.docx", "--output", name]
    assert [main(command), main(command)] == [0, 0]
    assert book_directory / "changes.html" not in find_manuscripts([book_directory])
    (book_directory / name).write_text("Draft 1: a manuscript")
    assert main(command) == 1
    assert (book_directory / name).read_text() == "Draft 1: a manuscript"


def test_missing_draft_is_named(capsys):
    assert main(["compare", "old.txt", "missing.txt"]) == 1
    assert capsys.readouterr().err.startswith("error: missing.txt: ")
