"""Header detection and row parsing for both delimited files and worksheets."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from hf_likeability.corpora.user_data.cells import is_blank
from hf_likeability.corpora.user_data.columns import Columns
from hf_likeability.corpora.user_data.records import Location, Record

HEADER_SEARCH_ROWS = 30

_ERROR_VALUE = re.compile(r"#(?:REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!)")


class Header(NamedTuple):
    """The row that is most likely a table's header. A higher `score` is a better match."""

    score: tuple[bool, int, int]
    row_number: int


def find_header(rows: Iterable[Sequence[Any]], columns: Columns) -> Header:
    """Find a table's header, which may be below title rows.

    Args:
        rows: The table's rows, of which the first `HEADER_SEARCH_ROWS` are read.
        columns: The expected columns.

    Returns:
        The score and the one-based number of the first row that matches best.
    """
    headers = [
        Header((*columns.score_header(row), sum(not is_blank(cell) for cell in row)), number)
        for number, row in enumerate(islice(rows, HEADER_SEARCH_ROWS), 1)
    ]
    return max(headers, key=lambda header: header.score, default=Header((False, 0, 0), 1))


def parse_row(
    row: Sequence[Any],
    row_number: int,
    headings: Sequence[Any],
    names: Sequence[str | None],
    columns: Columns,
) -> Record | None:
    """Parse one row below the header.

    Args:
        row: The row's cells.
        row_number: Its one-based number.
        headings: The header's cells.
        names: The result of `columns.match_header` for them.
        columns: The expected columns.

    Returns:
        Its record, or None for an empty row or a repeated header.
    """
    if row == headings or all(map(is_blank, row)):
        return None
    location = Location("row", row_number)
    for name, cell in zip(names, row, strict=False):
        if name and isinstance(cell, str) and _ERROR_VALUE.fullmatch(cell):
            return Record(location, {}, f"{name} is the formula error {cell}")
    return columns.create_record(location, headings, names, row)
