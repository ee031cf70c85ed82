import os

import datasets
import pytest
from corpora.samples import create_rows, create_story, flatten_splits, write_books
from datasets import ClassLabel, Dataset, DatasetDict

from hf_likeability.corpora import load_books, load_texts
from hf_likeability.corpora.builders import goodreads
from hf_likeability.corpora.storage import BOOK_FEATURES
from hf_likeability.corpora.user_data import texts
from hf_likeability.models.errors import InputError


def get_labels(books, count=20):
    by_text = {book["text"]: book["label"] for book in flatten_splits(books)}
    return [by_text[create_story(i)] for i in range(count)]


def test_minimal_table_gets_every_column(load_table):
    books = load_table(create_rows())
    assert books.num_rows == {"train": 14, "validation": 3, "test": 3}
    assert all(part.features == BOOK_FEATURES for part in books.values())
    assert len({book["id"] for book in flatten_splits(books)}) == 20
    assert {book["genre"] for book in flatten_splits(books)} == {None}


@pytest.mark.parametrize("pair", [("Rejected", "accepted"), ("not_liked", "1.0"), ("FALSE", "Y")])
def test_common_label_pairs_are_recognized(load_table, pair):
    assert get_labels(load_table(create_rows(label=lambda i: pair[i % 2]))) == [0, 1] * 10


def test_unknown_labels_require_liked_argument(load_table):
    table = create_rows(label=lambda i: ["unpublished", "Published"][i % 2])
    with pytest.raises(InputError, match="--liked NAME"):
        load_table(table)
    with pytest.raises(InputError, match="no book has the label 'sold'"):
        load_table(table, liked="sold")
    assert get_labels(load_table(table, liked="published")) == [0, 1] * 10
    three = create_rows(label=lambda i: ["rejected", "published", "rejected", "unpublished"][i % 4])
    assert get_labels(load_table(three, liked="published")) == [0, 1, 0, 0] * 5
    table[1]["label"] = "pubished"
    with pytest.raises(InputError, match="row 3: label 'pubished'"):
        load_table(table, liked="published")


def test_rating_threshold_is_three_and_a_half_stars_or_median(load_table, caplog):
    stars = create_rows(label=None, rating=lambda i: i / 4)
    assert get_labels(load_table(stars)) == [0] * 14 + [1] * 6
    assert get_labels(load_table(stars, liked_from=2)) == [0] * 8 + [1] * 12
    assert (
        get_labels(load_table(create_rows(label=None, rating=lambda i: i * 100)))
        == [0] * 10 + [1] * 10
    )
    assert "10 of 20 books count as liked: a rating of 950 or more" in caplog.text
    assert sum(get_labels(load_table(create_rows(label=None, rating=lambda i: 70 * (i > 14))))) == 5


def test_too_few_books_are_rejected(load_table):
    with pytest.raises(InputError, match="every book is liked"):
        load_table(create_rows(label=lambda i: 1))
    with pytest.raises(InputError, match="too few books"):
        load_table(create_rows(author=lambda i: "One Writer"))


def test_table_of_test_rows_loads_for_evaluation(load_table):
    table = create_rows(3, split=lambda i: "test", label=lambda i: 1)
    assert load_table(table, for_training=False).num_rows == {
        "train": 0,
        "validation": 0,
        "test": 3,
    }
    with pytest.raises(InputError, match="too few books"):
        load_table(create_rows(4, split=lambda i: "test"))


def test_full_words_is_read_and_source_is_never_a_path(load_table):
    books = flatten_splits(
        load_table(create_rows(full_words=lambda i: "80,000" * (i % 2), source=str))
    )
    assert {(b["label"], b["full_words"], b["source"]) for b in books} == {
        (0, None, "user"),
        (1, 80_000, "user"),
    }


def test_format_1_build_loads(upstream, tmp_path, monkeypatch):
    features = {n: f for n, f in goodreads.FEATURES.items() if n not in ("full_words", "source")}
    monkeypatch.setattr(goodreads, "FEATURES", datasets.Features(features))
    monkeypatch.setattr(goodreads, "BOOK_FEATURES", features)
    goodreads.build_dataset(tmp_path, upstream)
    books = flatten_splits(load_books(tmp_path))
    assert [book["id"] for book in books] == list("123456")
    assert {(book["full_words"], book["source"]) for book in books} == {
        (None, "goodreads-maharjan")
    }


def test_authors_and_duplicates_stay_together(load_table):
    table = create_rows(40, author=lambda i: f"Ann Lee{i // 2}" if i % 2 else f"LEE{i // 2}, Ann")
    table += [{**row, "author": "", "text": f"New title. {row['text']}"} for row in table]
    splits = {book["id"]: book["split"] for book in flatten_splits(load_table(table))}
    for first in range(2, 42, 2):
        assert len({splits[f"row {first + step}"] for step in (0, 1, 40, 41)}) == 1


def test_provided_splits_are_kept_and_their_duplicates_logged(load_table, caplog):
    table = create_rows(6, split=lambda i: ["Train", "dev", "test"][i // 2], id=lambda i: "same")
    table[4]["text"] = table[0]["text"]
    books = load_table(table)
    assert books["validation"]["text"][:] == [create_story(2), create_story(3)]
    assert len({book["id"] for book in flatten_splits(books)}) == 6
    assert "row 2 and row 6" in caplog.text


def test_paths_are_relative_to_the_table_and_never_stale(tmp_path, load_table, monkeypatch):
    write_books(tmp_path, [f"books/{i}.txt" for i in range(8)])
    table = create_rows(8, text=None, path=lambda i: f"books\\{i}.txt")
    assert get_labels(load_table(table), 8) == [0, 1] * 4

    with monkeypatch.context() as patch:
        patch.delattr(texts, "read_manuscript")
        assert (
            get_labels(load_table([{**row, "label": 1 - row["label"]} for row in table]), 8)
            == [1, 0] * 4
        )

    book = tmp_path / "books/0.txt"
    before = book.stat()
    book.write_text(create_story(0).upper())
    os.utime(book, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert {b["id"]: b["text"] for b in flatten_splits(load_table(table))}[
        "books/0.txt"
    ] == create_story(0).upper()


def test_subdirectories_are_classes(tmp_path):
    write_books(tmp_path, [f"{['Rejected', 'Accepted/2024'][i % 2]}/{i}.txt" for i in range(8)])
    for junk in ("README.md", "Rejected/~$0.docx", "Rejected/.DS_Store", "Rejected/cover.png"):
        (tmp_path / junk).write_text("junk")
    assert get_labels(load_books(str(tmp_path)), 8) == [0, 1] * 4
    (tmp_path / "loose.txt").write_text(create_story(9))
    (tmp_path / "Rejected/empty.txt").touch()
    with pytest.raises(InputError, match=r"Rejected/empty.txt: empty.*\n.*loose.txt: is in no sub"):
        load_books(str(tmp_path))


def test_dataset_directories_load_like_the_benchmark(tiny_benchmark, tmp_path):
    goodreads.build_dataset(tmp_path / "parquet")
    load_books().save_to_disk(tmp_path / "saved")
    for name in ("parquet", "saved"):
        assert flatten_splits(load_books(str(tmp_path / name))) == flatten_splits(load_books())
    cut = {"config": goodreads.CUT_CONFIG}
    assert flatten_splits(load_books(str(tmp_path / "parquet"), **cut)) == flatten_splits(
        load_books(**cut)
    )


def test_a_hub_datasets_class_names_decide_and_its_paths_are_not_followed(monkeypatch):
    books = Dataset.from_list(create_rows(path=lambda i: __file__))
    books = books.cast_column("label", ClassLabel(names=["liked", "disliked"]))
    monkeypatch.setattr(datasets, "load_dataset", lambda *_, **__: DatasetDict(train=books))
    assert get_labels(load_books("press/books")) == [1, 0] * 10


@pytest.mark.parametrize("name", ["boks.csv", "lists/a.xlsx", "./a/b", "here/typo", "goodreads"])
def test_a_mistyped_path_is_not_sent_to_the_hub(name, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(datasets, "load_dataset")
    with pytest.raises(InputError, match=f"^{name}: no such file or directory"):
        load_books(name)


def test_user_books_join_the_benchmark_without_leaks(tiny_benchmark, load_table):
    table = create_rows(3, id=lambda i: i, genre=lambda i: "science FICTION", rating=lambda i: 900)
    table[0] |= {"text": create_story("benchmark 5"), "author": ""}
    table[1]["author"] = "E. Poe"
    books = {book["id"]: book for book in flatten_splits(load_table(table, add_benchmark=True))}
    assert len(books) == 9
    assert [books[name]["split"] for name in ("0", "1#2")] == ["test", "validation"]
    assert {book["genre"] for book in books.values()} == {"Science fiction"}
    assert (books["0"]["rating"], books["5"]["rating"]) == (None, 3.25)


def test_a_benchmark_book_that_the_user_holds_out_is_not_trained_on(tiny_benchmark, load_table):
    books = load_table(
        [{"text": create_story("benchmark 1"), "label": 1, "split": "test"}], add_benchmark=True
    )
    assert books["train"]["id"][:] == ["2"]


def test_pretraining_texts_exclude_held_out_books(tiny_benchmark, tmp_path):
    write_books(tmp_path / "unlabeled", ["a.txt", "deep/b.md"])
    (tmp_path / "unlabeled/c.txt").write_text(create_story("benchmark 6"))
    benchmark = load_books()
    assert len(load_texts(str(tmp_path / "unlabeled"))) == 3
    loaded = load_texts(str(tmp_path / "unlabeled"), held_out=[benchmark["test"]])
    assert [{"text": row["text"].strip()} for row in loaded] == create_rows(2, label=None)
    goodreads.build_dataset(tmp_path / "built")
    for name in ("goodreads-maharjan", str(tmp_path / "built")):
        assert load_texts(name).to_dict() == {"text": benchmark["train"]["text"][:]}
