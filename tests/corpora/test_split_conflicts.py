from hf_likeability.corpora.leaks import separate_authors
from hf_likeability.corpora.splits import SplitItem, assign_splits


def test_a_book_whose_author_is_in_validation_and_test_goes_to_test():
    splits = ["validation", "test", None]
    items = [SplitItem(0, None, "Ann Lee", [index], split) for index, split in enumerate(splits)]
    assert assign_splits(items, 0) == ["validation", "test", "test"]


def test_a_moved_book_moves_the_books_of_its_coauthor():
    author_keys = [["coauthor"], ["coauthor", "author"], ["author"]]
    splits = separate_authors(author_keys, ["a", "b", "c"], ["train", "train", "validation"])
    assert splits == ["validation"] * 3
