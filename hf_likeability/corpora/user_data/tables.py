"""Reading a table in any supported format, one row at a time.

Only Parquet imports pyarrow and `datasets`, so that scoring a table of files starts quickly.
"""

import csv
import gzip
import io
import json
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TextIO

from hf_likeability.corpora.user_data.cells import is_blank, parse_name
from hf_likeability.corpora.user_data.columns import Columns
from hf_likeability.corpora.user_data.grids import HEADER_SEARCH_ROWS, find_header, parse_row
from hf_likeability.corpora.user_data.records import Location, Record
from hf_likeability.models.errors import InputError
from hf_likeability.reading import decode

# A larger table was written by a program, not a spreadsheet, and is streamed as UTF-8.
MAX_DECODED_BYTES = 50_000_000

_DECOMPRESSORS: dict[str, Callable[..., TextIO]] = {".gz": gzip.open, ".xz": lzma.open}


def read_table(path: Path, columns: Columns) -> Iterator[Record]:
    """Read a table's non-empty rows.

    Args:
        path: A file with one of `TABLE_SUFFIXES`. A text table may be gzip- or xz-compressed.
        columns: The columns to read.

    Yields:
        A record for each row, numbered as in a spreadsheet.

    Raises:
        InputError: If the file is unreadable, or lacks a required column.
    """
    name = Path(path.stem) if path.suffix.lower() in _DECOMPRESSORS else path
    reader = _READERS.get(name.suffix.lower())
    if reader is None:
        raise InputError("not a supported table; save it as .csv, .xlsx, .jsonl or .parquet")
    try:
        for record in reader(path, columns):
            if parse_name(record.cells.get("path")):
                file_name = str(record.cells["path"]).strip().strip('"').replace("\\", "/")
                record.cells["path"] = file_name
                record.cells["file"] = path.parent / os.path.expanduser(file_name)  # noqa: PTH111
            yield record
    except UnicodeDecodeError as error:
        raise InputError("a large or compressed table must be saved as UTF-8") from error
    except (EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"corrupt, or not a {path.suffix} file") from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from error


def _open_text(path: Path) -> TextIO:
    if decompress := _DECOMPRESSORS.get(path.suffix.lower()):
        return decompress(path, "rt", encoding="utf-8-sig", newline="")
    if path.stat().st_size > MAX_DECODED_BYTES:
        return path.open(encoding="utf-8-sig", newline="")
    return io.StringIO(decode(path.read_bytes()), newline="")


def _read_json_lines(path: Path, columns: Columns) -> Iterator[Record]:
    match_keys = lru_cache(columns.match)
    headings: dict[str, str] = {}
    with _open_text(path) as file:
        for number, line in enumerate(file, 1):
            row, location = None, Location("line", number)
            with suppress(ValueError, RecursionError):
                row = json.loads(line)
            if isinstance(row, dict):
                names = match_keys(tuple(row))
                headings.update({name or key: key for name, key in zip(names, row, strict=True)})
                yield columns.create_record(location, list(row), names, list(row.values()))
            elif line.strip():
                yield Record(location, {}, "not one JSON object on a line of its own")
    if not headings:
        raise InputError("not JSON Lines, which has one JSON object on each line")
    # Rows may differ in their keys, so the header is known only now.
    columns.match_header(list(dict.fromkeys(headings.values())))


def _read_delimited(path: Path, columns: Columns) -> Iterator[Record]:
    csv.field_size_limit(2**31 - 1)
    with _open_text(path) as file:
        # Lines, not rows: with the wrong delimiter, one quote can open a cell that never ends.
        lines = [line[:10_000] for line in islice(file, HEADER_SEARCH_ROWS)]
        headers = {d: find_header(csv.reader(lines, delimiter=d), columns) for d in ",;\t|"}
        delimiter = max(headers, key=lambda candidate: headers[candidate].score)
        file.seek(0)
        rows = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        number = headers[delimiter].row_number - 1
        try:
            headings = next(islice(rows, number, None), [])
            names = columns.match_header(headings)
            number += 1
            for number, row in enumerate(rows, headers[delimiter].row_number + 1):
                if not all(map(is_blank, row[len(headings) :])):
                    yield Record(Location("row", number), {}, "has more cells than the header")
                elif record := parse_row(row, number, headings, names, columns):
                    yield record
        except csv.Error as error:
            raise InputError(
                f"row {number + 1}: a quoted cell does not end at its closing quote; "
                'put quotes around the whole cell, and double those inside it ("")'
            ) from error


def _read_workbook(path: Path, columns: Columns) -> Iterator[Record]:
    from hf_likeability.corpora.user_data.workbooks import read_workbook

    return read_workbook(path, columns)


def _read_parquet(path: Path, columns: Columns) -> Iterator[Record]:
    from hf_likeability.corpora.user_data.arrow_tables import read_parquet

    return read_parquet(path, columns)


_READERS: dict[str, Callable[[Path, Columns], Iterator[Record]]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), _read_delimited),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _read_json_lines),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _read_workbook),
    ".parquet": _read_parquet,
}
TABLE_SUFFIXES = tuple(_READERS)
