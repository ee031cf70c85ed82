import csv
import lzma
import runpy
import sys
import tarfile
from pathlib import Path

import datasets
import pytest
import tiny
from tasks.summaries import ideas

from hf_likeability.corpora.builders import cmu
from hf_likeability.corpora.builders.cmu import load_summaries
from hf_likeability.corpora.builders.cmu_file import read_records
from hf_likeability.corpora.user_data.cells import parse_genre_names
from hf_likeability.models.errors import InputError

SCRIPT = Path(__file__).parents[3] / "dataset_scripts" / "cmu_book_summaries.py"
LINES = "".join(ideas.cmu_lines(40))


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "booksummaries.txt"
    path.write_text(LINES)
    return path


def load_columns(dataset, **options):
    return {name: split[:] for name, split in load_summaries(str(dataset), **options).items()}


def test_name_file_archive_and_built_directory_give_equal_splits(file, tmp_path, monkeypatch):
    archive = tmp_path / "booksummaries.tar.gz"
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(file, "booksummaries/booksummaries.txt")
    (tmp_path / cmu.LOCAL_COPY).mkdir()
    (tmp_path / cmu.LOCAL_COPY / "booksummaries.txt.xz").write_bytes(lzma.compress(LINES.encode()))
    monkeypatch.setenv("HF_LIKEABILITY_DATA", str(tmp_path))
    monkeypatch.setattr(cmu, "SUBSET_ROWS", 20)
    monkeypatch.setattr(sys, "argv", ["script", "--output", str(tmp_path / "built")])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(SCRIPT), run_name="__main__")

    expected = load_columns(file)
    assert [len(split["id"]) for split in expected.values()] == [28, 3, 4]
    assert expected["train"]["genre"][0][1] == "Novel"
    assert (
        load_columns(cmu.NAME)
        == load_columns(archive)
        == load_columns(tmp_path / "built")
        == expected
    )

    subset = datasets.load_dataset(str(tmp_path / "built"), cmu.SUBSET_CONFIG)
    assert [len(split) for split in subset.values()] == [16, 2, 2]
    assert all(set(subset[name]["id"]) <= set(expected[name]["id"]) for name in expected)
    assert "40 plot summaries" in (tmp_path / "built" / "README.md").read_text()


def test_file_exported_by_spreadsheet_loads_equally(file, tmp_path):
    saved = tmp_path / "Book1.txt"
    with saved.open("w", encoding="utf-16", newline="") as stream:
        rows = (line.split("\t") for line in LINES.splitlines())
        csv.writer(stream, delimiter="\t").writerows([*rows, [""] * 7])
    assert load_columns(saved) == load_columns(file)


def test_markup_and_stubs_are_removed_but_not_quotes(file):
    summary = ' "Run," she said&mdash;twice.\u2028==Plot== He [[ran]] <b>off</b> "fast" <!-- note'
    file.write_text(f"1\t\tA\t\t\t\t{summary}\n2\t\tB\t\t\t\t To be added.\n", encoding="utf-8")
    [record] = read_records(file)
    assert record.cells["text"] == '"Run," she said—twice. He ran off "fast"'


def test_error_names_every_invalid_line(file):
    file.write_text(LINES + "41\tcut short\n42\t\tB\t\t\t{broken\t A summary of five words.\n")
    with pytest.raises(InputError, match=r"line 41: does not have the 7 .*\n.*line 42: its genres"):
        load_columns(file)


def test_corrupt_archive_is_rejected(tmp_path):
    archive = tmp_path / "booksummaries.tar.gz"
    archive.write_bytes(b"<html>Sign in</html>")
    with pytest.raises(InputError, match="corrupt"):
        load_columns(archive)


def test_near_duplicates_share_a_split(tmp_path):
    stories = [tiny.story(seed, words=40) for seed in range(20)]
    rows = [
        {"title": str(number), "genre": "Mystery", "text": text}
        for number, story in enumerate(stories)
        for text in (story, story.upper() + " It ends well.")
    ]
    titles = [
        split["title"]
        for split in load_columns(tiny.write_table(tmp_path / "t.jsonl", rows)).values()
    ]
    assert [len(set(split)) for split in titles] == [16, 2, 2]


def test_duplicates_of_held_out_summaries_are_dropped(tmp_path):
    splits = ["train"] * 3 + ["validation"] * 2 + ["test"]
    rows = [row | {"split": split} for row, split in zip(ideas.rows(6), splits, strict=True)]
    rows[0]["text"] = rows[3]["text"] = rows[5]["text"]
    loaded = load_columns(tiny.write_table(tmp_path / "t.jsonl", rows))
    assert [len(split["id"]) for split in loaded.values()] == [2, 1, 1]


def test_genre_spellings_are_unified(tmp_path):
    spellings = ["Mystery", "mystery; Crime", "Mystery, Crime, CRIME", "N/A"]
    table = tmp_path / "ideas.csv"
    with table.open("w", newline="") as stream:
        rows = ([spellings[n % 4], row["text"]] for n, row in enumerate(ideas.rows(24)))
        csv.writer(stream, delimiter=";").writerows([["Shelf", "Text"], *rows])
    with pytest.raises(InputError, match="no column genre"):
        load_columns(table)
    genres = load_columns(table, columns={"genre": "Shelf"})["train"]["genre"]
    assert set(map(tuple, genres)) == {("Mystery",), ("Mystery", "Crime")}


def test_too_few_summaries_are_rejected(tmp_path):
    with pytest.raises(InputError, match="too few summaries"):
        load_columns(tiny.write_table(tmp_path / "t.jsonl", ideas.rows(2)))


@pytest.mark.parametrize(
    "cell", ["A, B c", "A|B c;", ["A", None, "B c"], "['A', 'B c']", '{"/m/1": "A", "/m/2": "B c"}']
)
def test_genre_list_formats_are_parsed(cell):
    assert parse_genre_names(cell) == ["A", "B c"]
