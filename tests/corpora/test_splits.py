from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.corpora.splits import SplitItem, assign_splits


def create_item(number, target=0, genre=None, author=None, split=None):
    return SplitItem(target, genre, author, range(number * 10, number * 10 + 10), split)


def test_splits_are_stratified_and_depend_on_the_seed_but_not_the_order():
    books = [create_item(i, int(i % 5 == 0), "AB"[i // 100]) for i in range(200)]
    splits = assign_splits(books, 0)
    counts = Counter((split, b.target, b.genre) for split, b in zip(splits, books, strict=True))
    for genre in "AB":
        assert [counts[split, 1, genre] for split in ("train", "validation", "test")] == [14, 3, 3]
    assert Counter(splits) == {"train": 140, "validation": 30, "test": 30}
    assert assign_splits(books[::-1], 0)[::-1] == splits != assign_splits(books, 1)


def test_class_with_three_items_is_in_every_split():
    splits = assign_splits([create_item(i, int(i < 3)) for i in range(30)], 0)
    assert sorted(splits[:3]) == ["test", "train", "validation"]


def test_missing_split_is_drawn_from_train_only():
    books = [create_item(i, i % 2, split="test" if i < 4 else "train") for i in range(24)]
    assert Counter(assign_splits(books, 0)) == {"test": 4, "validation": 4, "train": 16}


def test_a_book_without_a_split_follows_its_author():
    books = [
        create_item(i, author="Ann Lee", split=s) for i, s in enumerate(["test", None, "train"])
    ]
    assert assign_splits(books, 0) == ["test", "test", "train"]


@given(
    st.lists(st.tuples(st.integers(0, 40), st.integers(0, 1), st.integers(0, 40))), st.integers()
)
def test_no_author_or_text_is_in_two_splits(examples, seed):
    books = [create_item(text, target, author=f"Writer {name}") for text, target, name in examples]
    splits = assign_splits(books, seed)
    for keys in ([b.author for b in books], [b.fingerprint for b in books]):
        assert len(set(zip(keys, splits, strict=True))) == len(set(keys))
