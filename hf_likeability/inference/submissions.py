"""The books to score, each with its own options, from paths and from tables of files."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hf_likeability.reading import (
    SUFFIXES,
    Manuscript,
    find_manuscripts,
    read_as_one_book,
    read_manuscript,
)


@dataclass(frozen=True)
class Submission:
    """One book to score. Submissions that compare equal get the same record.

    Attributes:
        path: A manuscript, or with `as_one_book` a directory of chapters.
        genre: The genre, or None to predict it.
        full_words: The whole book's length, when the file is an excerpt.
        as_one_book: Whether a directory is read as one manuscript.
        error: Why its table row is invalid, if it is.
        metadata: Values from its table row, which are copied to its result.
    """

    path: Path
    genre: str | None = None
    full_words: int | None = None
    as_one_book: bool = False
    error: str | None = None
    metadata: Mapping[str, str | None] = field(default_factory=dict, compare=False)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments to `model.prepare`."""
        return {"genre": self.genre, "full_words": self.full_words}

    def read(self) -> Manuscript:
        """Read the manuscript, or raise an `InputError` that names the cause."""
        return (read_as_one_book if self.as_one_book else read_manuscript)(self.path)


def find_submissions(
    paths: Iterable[str | Path],
    *,
    genre: str | None = None,
    full_words: int | None = None,
    as_one_book: bool = False,
) -> list[Submission]:
    """List the books that `paths` name, in order.

    Args:
        paths: Manuscripts, directories of them, and tables with a `path` column.
        genre: The genre of each book whose table row has none.
        full_words: Likewise, the whole book's length.
        as_one_book: Whether each directory is one manuscript.

    Returns:
        One submission for each table row, and for each distinct other file.

    Raises:
        InputError: If a directory has no manuscripts, or a table cannot be read.
    """
    submissions: list[Submission] = []
    real_paths: set[str] = set()
    for path in map(Path, paths):
        if _is_table(path):
            from hf_likeability.inference.submission_table import read_submission_table

            submissions += read_submission_table(path, genre=genre, full_words=full_words)
            continue
        for file in [path] if as_one_book else find_manuscripts([path]):
            if (real_path := os.path.realpath(file)) not in real_paths:
                real_paths.add(real_path)
                submissions.append(Submission(file, genre, full_words, as_one_book))
    return submissions


def _is_table(path: Path) -> bool:
    if path.suffix.lower() in SUFFIXES or not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return False
    from hf_likeability.corpora.user_data.tables import TABLE_SUFFIXES  # slow to import

    return path.suffix.lower() in TABLE_SUFFIXES
