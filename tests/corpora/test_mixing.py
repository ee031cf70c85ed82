import pytest
from corpora.samples import create_rows, create_story, flatten_splits, write_csv
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.corpora import BENCHMARK, SPLITS, load_books
from hf_likeability.corpora.leaks import separate_authors
from hf_likeability.corpora.storage import BOOK_FEATURES


@pytest.fixture
def write_dataset(tmp_path):
    def write_table(name, authors, **columns):
        """Write two rows in each split."""
        columns = {"text": lambda i: create_story(f"{name} {i}"), **columns}
        table = create_rows(
            6,
            id=lambda i: f"{name}{i}",
            author=authors.split().__getitem__,
            split=lambda i: SPLITS[i // 2],
            **columns,
        )
        return write_csv(tmp_path / f"{name}.csv", table)

    return write_table


def test_author_held_out_by_one_dataset_is_not_trained_on_in_another(write_dataset, caplog):
    books = load_books([write_dataset("a", "A B C D E F"), write_dataset("b", "E C G F H A")])
    assert {split: part["id"][:] for split, part in books.items()} == {
        "train": ["a1"],
        "validation": ["a2", "a3", "b1", "b2"],
        "test": ["a4", "a5", "b4", "b5"],
    }
    assert books["test"]["source"][:] == ["user", "user", "user-2", "user-2"]
    assert all(part.features == BOOK_FEATURES for part in books.values())
    assert "1 train rows of user-2 are dropped" in caplog.text
    assert "1 train rows of user-2 are moved to validation" in caplog.text


def test_author_whom_a_dataset_itself_trains_and_tests_on_is_logged(write_dataset, caplog):
    books = load_books([write_dataset("a", "A B C D A F"), write_dataset("b", "A G H I J K")])
    assert len(flatten_splits(books)) == 12
    assert "1 training rows are by authors whom another dataset has in both" in caplog.text


def test_duplicate_of_another_datasets_test_row_is_dropped(write_dataset):
    second = write_dataset(
        "b", "G H I J K L", text=lambda i: create_story(f"b {i}" if i else "a 5")
    )
    books = load_books([write_dataset("a", "A B C D E F"), second])
    assert books["train"]["id"][:] == ["a0", "a1", "b1"]


def test_options_apply_to_the_users_dataset_only(tiny_benchmark, tmp_path):
    table = write_csv(tmp_path / "a.csv", create_rows(label=None, Sold=lambda i: i % 2))
    books = load_books([BENCHMARK, table], columns={"label": "Sold"})
    assert books["test"]["id"][:2] == ["5", "6"]
    assert len(flatten_splits(books)) == 26
    assert load_books([BENCHMARK])["train"]["source"][:] == [BENCHMARK] * 2


@given(st.lists(st.tuples(st.sets(st.sampled_from("ABCDE"), max_size=2), st.sampled_from(SPLITS))))
def test_separated_authors_are_in_one_split_and_test_rows_are_unchanged(rows):
    authors, splits = [row[0] for row in rows], [row[1] for row in rows]
    result = separate_authors(authors, range(len(rows)), splits)
    assert [split == "test" for split in result] == [split == "test" for split in splits]
    pairs = {(key, s) for keys, s in zip(authors, result, strict=True) if s for key in keys}
    assert len(pairs) == len({key for key, _ in pairs})
