"""Submissions from a table of files, with one book per row."""

from pathlib import Path

from hf_likeability.corpora.user_data.cells import parse_name, parse_text
from hf_likeability.corpora.user_data.columns import Columns
from hf_likeability.corpora.user_data.records import Record, prefix_errors
from hf_likeability.corpora.user_data.tables import read_table
from hf_likeability.inference.formats import RESERVED_KEYS
from hf_likeability.inference.options import parse_word_count
from hf_likeability.inference.submissions import Submission
from hf_likeability.models.errors import InputError

_METADATA_COLUMNS = ("title", "author")
_COLUMNS = Columns(
    [*_METADATA_COLUMNS, "genre", "full_words"],
    required=["path"],
    aliases={},
    keep_other_columns=True,
)
_COLLISION_PREFIX = "input_"


def read_submission_table(
    table_path: Path, *, genre: str | None, full_words: int | None
) -> list[Submission]:
    """Read a table with the column `path` and, optionally, title, author, genre and full_words.

    Args:
        table_path: The table. Relative paths in it start from its directory.
        genre: The genre of each row that has none.
        full_words: The whole book's length for each row that has none.

    Returns:
        One submission per row. That of an invalid row has an `error`.

    Raises:
        InputError: If the table cannot be read, or has no rows.
    """
    with prefix_errors(str(table_path)):
        if not (rows := list(read_table(table_path, _COLUMNS))):
            raise InputError("it lists no files")
    submissions = []
    for row in rows:
        word_count, error_message = None, None
        try:
            word_count = _validate_row(row)
        except InputError as error:
            error_message = f"{table_path.name}, {row.location}: {error}"
        submissions.append(
            Submission(
                row.cells.get("file", table_path),
                genre=parse_name(row.cells.get("genre")) or genre,
                full_words=word_count or full_words,
                as_one_book=True,
                error=error_message,
                metadata=_collect_metadata(row),
            )
        )
    return submissions


def _validate_row(row: Record) -> int | None:
    """Return the row's `full_words`, or raise an `InputError` if the row is invalid."""
    if row.error_message or "file" not in row.cells:
        raise InputError(row.error_message or "has no path")
    text = parse_name(row.cells.get("full_words"))
    return parse_word_count(text) if text else None


def _collect_metadata(row: Record) -> dict[str, str | None]:
    metadata: dict[str, str | None] = {
        key: text for key in _METADATA_COLUMNS if (text := parse_text(row.cells.get(key)))
    }
    for heading, value in row.other_cells.items():
        key = heading
        while key in RESERVED_KEYS or (key != heading and key in row.other_cells):
            key = _COLLISION_PREFIX + key
        metadata[key] = (value or None) if isinstance(value, str) else parse_text(value)
    return metadata
