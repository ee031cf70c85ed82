"""Splits by a hash of the author, which stay the same when a dataset grows."""

from collections.abc import Sequence
from hashlib import sha256

from hf_likeability.corpora.authors import get_person_keys
from hf_likeability.corpora.leaks import separate_authors


def get_hashed_split(key: str) -> str:
    """Assign a group of rows to a split, deterministically.

    Args:
        key: The group's name, such as an author or a prompt.

    Returns:
        "test" for 20% of keys, "validation" for 10%, and "train" for the rest.
    """
    quotient, remainder = divmod(int(sha256(key.encode()).hexdigest(), 16), 5)
    if remainder == 0:
        return "test"
    return "validation" if quotient % 8 == 0 else "train"


def assign_hashed_splits(authors: Sequence[str]) -> list[str | None]:
    """Split rows by a hash of their credit, so that no person is in two splits.

    Args:
        authors: Each row's credit, as `format_catalog_authors` writes it.

    Returns:
        Each row's split, or None for a row that is dropped for a co-author in the test split.
    """
    splits = [get_hashed_split(author) for author in authors]
    return separate_authors([get_person_keys(author) for author in authors], authors, splits)
