import json

import pandas as pd
import pytest
from corpora.samples import (
    assert_one_split_each,
    create_rows,
    flatten_splits,
    write_books,
    write_csv,
)

from hf_likeability.corpora import load_books
from hf_likeability.models.errors import InputError


def get_name(row):
    return f"Ann Lee{row // 3}"


def get_author_group(book):
    return int(book["id"]) // 3


@pytest.mark.parametrize(
    "heading", ["authors", "Author(s)", "Author Name", "Writer", "creator", "By", "author_id"]
)
def test_author_column_aliases_are_read(load_table, heading):
    books = load_table(create_rows(24, id=str, **{heading: get_name}))
    assert all(book["author"] == get_name(int(book["id"])) for book in flatten_splits(books))
    assert_one_split_each(books, get_author_group)


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet", ".xlsx"])
def test_authors_column_is_read_in_every_format(tmp_path, suffix):
    table = create_rows(24, id=str, authors=lambda i: [f"Bo Park{i}", get_name(i)])
    path = tmp_path / f"a{suffix}"
    if suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, table)))
    elif suffix == ".parquet":
        pd.DataFrame(table).to_parquet(path)
    else:
        pd.DataFrame([row | {"authors": "\n".join(row["authors"])} for row in table]).to_excel(path)
    assert_one_split_each(load_books(path), get_author_group)


@pytest.mark.parametrize(
    "columns",
    [
        {"author": lambda i: f"Bo Park{i}, {get_name(i)}"},
        {"author": lambda i: [get_name(i), f"Lee{i // 3}, Ann", f"{get_name(i)}, Cy O{i}"][i % 3]},
        {"Author": lambda i: f"Bo Park{i}", "Additional Authors": get_name},
        {"Author 1": lambda i: f"Bo Park{i}", "Author 2": lambda i: "", "Author 3": get_name},
        {"Author first name": lambda i: "Ann", "Author last name": lambda i: f"Lee{i // 3}"},
        {"author": lambda i: get_name(i).replace(" ", "\n", i % 2)},
        {"Novel": lambda i: f"Novel {i // 3}"},
        {"title": lambda i: f"Novel {i // 3}", "label": lambda i: i // 3 % 2},
    ],
)
def test_related_rows_stay_in_one_split(load_table, columns):
    assert_one_split_each(load_table(create_rows(24, id=str, **columns)), get_author_group)


def test_csv_export_of_merged_author_cells_is_filled(load_table, caplog):
    books = load_table(create_rows(24, id=str, author=lambda i: "" if i % 3 else get_name(i)))
    assert all(book["author"] == get_name(int(book["id"])) for book in flatten_splits(books))
    assert_one_split_each(books, get_author_group)
    assert "16 blank author cells" in caplog.text


@pytest.mark.parametrize("seed", range(3))
def test_isolated_blank_author_stays_unknown_but_with_the_row_above(load_table, seed):
    table = create_rows(24, id=str, author=lambda i: "" if i in (5, 6) else f"Ann Lee{i}")
    books = load_table(table, seed=seed)
    assert {book["id"] for book in flatten_splits(books) if not book["author"]} == {"5", "6"}
    assert_one_split_each(books, lambda book: book["id"] in ("4", "5", "6") or book["id"])


def test_explicitly_unknown_authors_are_not_filled(load_table):
    books = load_table(create_rows(24, author=lambda i: "N/A" if i % 3 else get_name(i)))
    assert sum(book["author"] is None for book in flatten_splits(books)) == 16


@pytest.mark.parametrize(
    "pattern",
    [
        "{label}/novel{novel}/chapter{chapter}.txt",
        "{label}/novel{novel}/0{chapter}.txt",
        "{label}/novel{novel}/The Storm {chapter}.txt",
        "{label}/2024/novel{novel}/act {chapter}/opening.txt",
        "train/{label}/novel{novel}/opening {chapter}.txt",
        "{label}/novel{novel}_ch{chapter}.txt",
    ],
)
def test_chapters_of_a_novel_stay_in_one_split(tmp_path, pattern):
    names = [
        pattern.format(label=("liked", "disliked")[i // 3 % 2], novel=i // 3, chapter=i % 3)
        for i in range(24)
    ]
    write_books(tmp_path, names)
    books = load_books(tmp_path)
    assert_one_split_each(books, lambda book: names.index(book["id"]) // 3)
    assert len({book["author"] for book in flatten_splits(books)}) == 8


@pytest.mark.parametrize("pattern", ["novel{0}/Chapter {1}.txt", "novel{0}/{1}.txt"])
def test_chapters_listed_in_a_table_stay_in_one_split(tmp_path, pattern):
    names = [pattern.format(*divmod(i, 3)) for i in range(24)]
    write_books(tmp_path, names)
    table = create_rows(24, id=str, text=None, path=names.__getitem__, label=lambda i: i // 3 % 2)
    assert_one_split_each(load_books(write_csv(tmp_path / "a.csv", table)), get_author_group)


def test_too_few_novels_are_rejected_unless_grouping_is_disabled(tmp_path):
    write_books(tmp_path, [f"{('yes', 'no')[i % 2]}/n{i % 4}/ch{i}.txt" for i in range(12)])
    with pytest.raises(InputError, match="too few books"):
        load_books(tmp_path)
    assert len(flatten_splits(load_books(tmp_path, columns={"work": ""}))) == 12


def test_directories_of_years_and_genres_are_not_works(tmp_path):
    categories = ["2023", "Fantasy", "Crime"]
    write_books(
        tmp_path, [f"{('yes', 'no')[i % 2]}/{categories[i % 3]}/b{i}.txt" for i in range(20)]
    )
    assert load_books(tmp_path).num_rows == {"train": 14, "validation": 3, "test": 3}
