"""Finding the rows of a user's dataset that share an author or a work."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import PurePosixPath
from typing import Any

from hf_likeability.corpora.authors import get_person_keys
from hf_likeability.corpora.normalization import split_folded_words
from hf_likeability.corpora.user_data.cells import is_blank, normalize_name, parse_name
from hf_likeability.corpora.user_data.columns import COAUTHORS
from hf_likeability.corpora.user_data.directories import MIN_WORK_DIRECTORIES, get_chapter_work
from hf_likeability.corpora.user_data.records import Record

logger = logging.getLogger(__name__)

AUTHOR_COLUMNS = ("author", COAUTHORS, "first_name", "last_name")


def read_authors(
    records: Sequence[Record], embedded_authors: Sequence[str | None]
) -> tuple[list[str | None], list[str | None]]:
    """Read each row's authors from the author columns, or else from its file.

    A merged cell that is exported as CSV keeps its value in its first row only. If the column has
    that pattern throughout, its blank cells take the value above.

    Args:
        records: The rows.
        embedded_authors: The author in each row's file.

    Returns:
        Each row's authors, joined by "; ", and the authors to split by. The latter also fill the
        few blank cells that may have been merged, since keeping those rows together is harmless.
    """
    if not any(column in record.cells for record in records for column in AUTHOR_COLUMNS):
        # A name in over half of the files identifies the user who saved them.
        counts = Counter(embedded_authors)
        authors = [name if counts[name] <= len(records) / 2 else None for name in embedded_authors]
        return authors, authors
    authors = [_join_authors(record) for record in records]
    blanks = [
        not author and is_blank(record.cells.get("author"))
        for author, record in zip(authors, records, strict=True)
    ]
    runs = [len(list(run)) for is_blank_run, run in groupby(blanks) if is_blank_run]
    if not runs or max(runs) > len(records) / 2 or _has_adjacent_repeats(authors):
        return authors, authors
    filled = list(authors)
    for row in range(1, len(records)):
        if blanks[row]:
            filled[row] = filled[row - 1]
    if blanks[0] or len(runs) < 2 or sum(runs) < len(records) / 4:
        return authors, filled
    logger.warning(
        "%d blank author cells take the author above them, as exported merged cells do; write "
        "N/A where the author is unknown.",
        sum(runs),
    )
    return filled, filled


def read_work_names(records: Sequence[Record]) -> list[str | None]:
    """Identify each row's work, from its `work` cell or from a path that names a chapter.

    Args:
        records: The rows.

    Returns:
        A normalized name per row, or None where there is no work.
    """
    paths = [PurePosixPath(r.cells["path"]) if "file" in r.cells else None for r in records]
    # 01.txt in many directories is a chapter, whereas books/01.txt alone is a book.
    stem_counts = Counter(path.stem for path in set(paths) if path and path.stem.isdigit())
    chapter_directories = {
        path.parent for path in paths if path and stem_counts[path.stem] >= MIN_WORK_DIRECTORIES
    }
    names = []
    for record, path in zip(records, paths, strict=True):
        name = parse_name(record.cells.get("work"))
        if path and not name:
            is_numbered = path.parent in chapter_directories and record.location.number
            name = str(path.parent) if is_numbered else get_chapter_work(str(path))
        names.append(name and (" ".join(split_folded_words(name)) or name))
    return names


def get_title_key(record: Record, author: str | None, label: int) -> str | None:
    """Group the rows of one book that has no author.

    Args:
        record: The row.
        author: Its author.
        label: Its class id.

    Returns:
        A key that those rows share, or None if the row has an author or no title.
    """
    title = normalize_name(parse_name(record.cells.get("title")) or "untitled")
    return None if author or title == "untitled" else f"title {label} {title}"


def _join_authors(record: Record) -> str | None:
    cells = record.cells
    full_name = ", ".join(
        filter(None, (parse_name(cells.get(c)) for c in ("last_name", "first_name")))
    )
    values = [cells.get("author") or full_name, *cells.get(COAUTHORS, ())]
    names = [parse_name(_split_lines(value)) for value in values]
    return "; ".join(dict.fromkeys(filter(None, names))) or None


def _split_lines(cell: Any) -> Any:
    """Return the lines of a cell that has one person per line, and any other cell unchanged."""
    lines = cell.strip().splitlines() if isinstance(cell, str) else []
    return lines if lines and all(" " in line.strip() for line in lines) else cell


def _has_adjacent_repeats(authors: Sequence[str | None]) -> bool:
    """Return whether most authors with adjacent rows are written out in each, and not merged."""
    keys = [get_person_keys(author) for author in authors]
    pairs = [(first, second) for first, second in pairwise(keys) if first]
    return sum(first == second for first, second in pairs) > sum(not key for _, key in pairs)
