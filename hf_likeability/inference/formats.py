"""Results as JSON and CSV."""

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hf_likeability.inference.display import rank_results, sanitize_text
from hf_likeability.inference.results import Result

# Every version's CSV file starts with these columns.
_LEADING_COLUMNS = (
    *("rank", "path", "title", "author", "probability", "liked"),
    *("rating", "rating_low", "rating_high", "genre", "percentile"),
    *("typical_probability", "typical_rating", "prose_effect"),
    *("words", "words_read", "words_assumed", "copy_of", "warnings", "error"),
)
COLUMNS = (*_LEADING_COLUMNS, "excerpt_of", "relative_to")
RESERVED_KEYS = frozenset({*COLUMNS, "rating_range", "fingerprint"})
# In locales with a decimal comma, spreadsheets also start a cell after each semicolon.
_FORMULA_START = re.compile(r'(^|;)(?=[\s"]*[=+\-@＝＋－＠])')


def to_json(value: Any) -> bytes:
    """Serialize results as indented JSON.

    Args:
        value: Any JSON-serializable object.

    Returns:
        ASCII bytes that end with a newline.
    """
    return (json.dumps(value, indent=2) + "\n").encode()


def to_csv(results: Sequence[Result], user_columns: Sequence[str] = ()) -> bytes:
    """Serialize results as CSV, by rank and with errors last.

    Args:
        results: Scored and failed books.
        user_columns: Further keys to write, after `COLUMNS`.

    Returns:
        The file's contents.
    """
    rows = []
    for rank, book in enumerate(rank_results(results), 1):
        low, high = book["rating_range"] or (None, None)
        warnings = " | ".join(book["warnings"])
        rows.append(
            book | {"rank": rank, "rating_low": low, "rating_high": high, "warnings": warnings}
        )
    rows += [result for result in results if "error" in result]
    return format_csv_rows([*COLUMNS, *user_columns], rows)


def format_csv_rows(columns: Sequence[str], rows: Sequence[Result]) -> bytes:
    """Serialize rows as CSV in which no cell is a formula.

    Args:
        columns: The header, and the keys to write from each row.
        rows: The rows. A missing key gives an empty cell.

    Returns:
        UTF-8 with a byte order mark, which Excel needs to detect the encoding.
    """
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(_format_cell, columns))
    writer.writerows([_format_cell(row.get(column)) for column in columns] for row in rows)
    return buffer.getvalue().encode("utf-8-sig")


def is_ranking(path: Path) -> bool:
    """Recognize an earlier output of `likeability score`.

    Args:
        path: An existing file.

    Returns:
        Whether it starts like the output of `to_json` or `to_csv`.
    """
    header = format_csv_rows(_LEADING_COLUMNS, []).rstrip()
    with path.open("rb") as file:
        return file.read(len(header)).startswith((header, b'[\n  {\n    "path": '))


def _format_cell(value: Any) -> Any:
    if isinstance(value, str):
        return _FORMULA_START.sub(r"\1'", sanitize_text(value))
    return round(value, 4) if isinstance(value, float) else value
