import json

import openpyxl
import pandas as pd
import pytest
from corpora.samples import create_rows, flatten_splits, write_csv
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.corpora import load_books
from hf_likeability.corpora.user_data import tables, texts
from hf_likeability.corpora.user_data.cells import read_numbers
from hf_likeability.corpora.user_data.records import Location, Problems, Record
from hf_likeability.models.errors import InputError

TABLE = create_rows(
    8,
    id=lambda i: f"b{i}",
    title=lambda i: ["Café, “au” lait", 1984, "=SUM(A1)"][i % 3],
    genre=lambda i: "Crime",
    rating=lambda i: 3.25 + i % 2,
    num_ratings=lambda i: 1200 + i,
)


@pytest.fixture
def clean(tmp_path):
    return flatten_splits(load_books(write_csv(tmp_path / "clean.csv", TABLE)))


@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("cp1252", ";"), ("utf-8-sig", ","), ("utf-16", "\t")]
)
def test_spreadsheet_export_equals_clean_table(tmp_path, clean, encoding, delimiter):
    saved = [
        {
            " Text": row["text"],
            "LABEL ": ["No", " YES"][row["label"]],
            "ID": row["id"],
            "Title": row["title"],
            "Genre": "crime. " if row["id"] == "b0" else "Crime",
            "Rating": str(row["rating"]).replace(".", ","),
            "Num Ratings": f"1.{row['num_ratings'] - 1000}",
            "": "",
        }
        for row in TABLE
    ]
    saved.insert(3, {})
    top = "Our list, 2024\r\n\r\n"
    path = write_csv(tmp_path / "a.CSV", saved, top=top, encoding=encoding, delimiter=delimiter)
    assert flatten_splits(load_books(path)) == clean


def test_every_format_gives_the_same_data(tmp_path, clean, monkeypatch):
    (tmp_path / "a.jsonl").write_text("\n\n".join(map(json.dumps, TABLE)))
    pd.DataFrame(TABLE).astype({"title": str}).to_parquet(tmp_path / "a.parquet")
    workbook = openpyxl.Workbook()
    for row in [["Notes"], ["text", "The whole book"], ["label", "1 if it was liked"]]:
        workbook.active.append(row)
    sheet = workbook.create_sheet("Books")
    for row in [["Our list"], [], list(TABLE[0]), *(list(row.values()) for row in TABLE)]:
        sheet.append([None, *row])
    sheet["M5"] = "Ask about this one"
    for cell in sheet["E"]:
        cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    workbook.save(tmp_path / "a.xlsx")
    for name in ("a.jsonl", "a.parquet", "a.xlsx"):
        assert flatten_splits(load_books(str(tmp_path / name))) == clean
    monkeypatch.setattr(tables, "MAX_DECODED_BYTES", 0)
    assert flatten_splits(load_books(str(tmp_path / "clean.csv"))) == clean

    workbook.copy_worksheet(sheet)
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="'Books', 'Books Copy' all list books"):
        load_books(str(tmp_path / "a.xlsx"))


def test_every_problem_is_reported_at_once_by_row(tmp_path):
    table = create_rows(9, path=lambda i: "", rating=lambda i: 4, split=lambda i: "")
    table[0]["label"] = "maybe"
    table[1]["rating"] = "four"
    table[2] |= {"text": "", "path": "gone.txt"}
    table[3]["split"] = "holdout"
    table[4]["text"] = "emma.docx"
    table[5]["text"] = "x" * 32767
    table[6]["label"] = table[7]["label"] = ""
    table[8]["path"] = "a.txt"
    with pytest.raises(InputError) as error_info:
        load_books(write_csv(tmp_path / "a.csv", table, top="Title\n"))
    heading, *lines = str(error_info.value).splitlines()
    assert heading.endswith("a.csv: 8 problems")
    starts = ["3: label 'maybe'", "4: rating 'four'", "5: 'gone.txt'", "6: split 'holdout'"]
    starts += ["7: text is a file", "8: text was cut", "9-10: no label", "11: has both"]
    assert all(line.startswith(f"  row {s}") for line, s in zip(lines, starts, strict=True))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "no column text or path"),
        ("a.csv", "text,label\n", "lists no books"),
        ("a.csv", "Book;Verdict\na;b", "the columns are 'Book', 'Verdict'"),
        ("a.csv", "text,sold\nOnce upon a time,5", "no column label or rating"),
        ("a.csv", "text,label,Label\nOnce,1,0", "two columns are called label"),
        ("a.csv", 'text,label\nOnce,1\n"Twice,0\nThrice,1', "row 3: a quoted cell"),
        ("a.csv", "label,text\n1,Once, upon a time", "row 2: has more cells"),
        ("a.jsonl", '{"text": "Once", "label": 1}\n{"text', "line 2: not one JSON object"),
        ("a.xlsx", "text,label", "not a .xlsx file"),
        ("a.parquet", "text,label", "not a .parquet file"),
        ("a.xls", "text,label", "save it as"),
    ],
)
def test_invalid_table_gives_one_error_line(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message) as error_info:
        load_books(str(tmp_path / name))
    assert "\n" not in str(error_info.value)


def test_columns_are_mapped_and_dropped(tmp_path):
    table = create_rows(8, label=lambda i: "Imprint", Won=lambda i: i % 2, author=lambda i: "Me")
    path = write_csv(tmp_path / "a.csv", table)
    books = flatten_splits(load_books(path, columns={"label": "won", "author": ""}))
    assert {book["text"]: book["label"] for book in books} == {r["text"]: r["Won"] for r in table}
    with pytest.raises(InputError, match="cannot map 'won'"):
        load_books(path, columns={"Won": "label"})
    with pytest.raises(InputError, match="no column 'Lost'"):
        load_books(path, columns={"label": "Lost"})


def parse_ratings(*cells):
    problems = Problems()
    records = [Record(Location("row", n), {"rating": cell}) for n, cell in enumerate(cells, 2)]
    group_ids = read_numbers(records, "rating", problems)
    problems.check()
    return group_ids


def test_decimal_separator_is_inferred_from_column():
    assert parse_ratings("3,875", "4,5", "N/A") == [3.875, 4.5, None]
    assert parse_ratings("3.875", "4") == [3.875, 4]
    assert parse_ratings("1,234", "1,200,000", "12\xa0000", "950") == [1234, 1_200_000, 12_000, 950]
    for cell in ("1,234", "1.234"):
        with pytest.raises(InputError, match=r"row 2: .* could be 1\.234 or 1234"):
            parse_ratings(cell, "950")
    for cell in ("4/5", "1.2.3", "inf", True, "1e999"):
        with pytest.raises(InputError, match="not a plain number"):
            parse_ratings(cell)


@given(st.integers(-(10**10), 10**10), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_number_reads_the_same_in_any_locale(cents, marks):
    assert parse_ratings(f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))) == [
        cents / 100
    ]


def test_worker_processes_read_the_same_books_and_name_the_same_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "BOOKS_PER_PROCESS", 1)
    monkeypatch.setattr(texts, "count_cores", lambda: 2)
    table = create_rows(
        id=str, text=lambda i: f"Read by a process, book {i} has {i} owls and {2 * i} oars."
    )
    books = load_books(str(write_csv(tmp_path / "good.csv", table)))
    read = {book["id"]: book["text"] for split in books.values() for book in split}
    assert read == {row["id"]: row["text"] for row in table}
    table[4]["text"] = "emma.docx"
    with pytest.raises(InputError, match="row 6: text is a file name"):
        load_books(str(write_csv(tmp_path / "bad.csv", table)))
