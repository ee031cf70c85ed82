"""`booksummaries.txt`: seven tab-separated columns of Wikipedia's text, without a header."""

import html
import json
import lzma
import re
import tarfile
import zlib
from pathlib import Path
from typing import Any

from hf_likeability.corpora.builders.downloads import discard_download
from hf_likeability.corpora.user_data.records import Location, Record
from hf_likeability.models.errors import InputError
from hf_likeability.reading import decode
from hf_likeability.reading.limits import MAX_FILE_BYTES, check_size

FILE_NAME = "booksummaries.txt"
COLUMNS = ("id", "freebase_id", "title", "author", "date", "genre", "text")
# Shorter ones are remnants of a template, such as "To be added."
MIN_WORDS = 5

_ARCHIVE_SUFFIXES = (".gz", ".tgz", ".xz", ".tar")
_ROW_PATTERN = re.compile(rb'\W{0,4}\d+"?\t(?:[^\t\n]*\t){4}(?:"?\{[^\t\n]*|"")?\t')
_MARKUP = re.compile(
    r"<!--.*?(?:-->|$)|-->|</?[a-z][^<>]*>"  # comments and tags
    r"|={2,}[^=]{0,100}={2,}|={2,}"  # headings
    r"|\[\[|\]\]|https?://\S+"  # links
)


def is_summaries_file(path: Path) -> bool:
    """Detect the format of booksummaries.txt.

    Args:
        path: A file, an archive or a directory, which may not exist.

    Returns:
        Whether `read_records` is its reader, judging by its name or its first row.
    """
    if path.is_dir():
        return _find_file(path) is not None
    if not path.is_file():
        return False
    if path.name == FILE_NAME or path.suffix.lower() in _ARCHIVE_SUFFIXES:
        return path.name.startswith(Path(FILE_NAME).stem)
    with path.open("rb") as file:
        return bool(_ROW_PATTERN.match(file.read(10_000).replace(b"\0", b"").lstrip()))


def is_original_file(dataset: str) -> bool:
    """Distinguish the CMU's file from a user's in the same format, by its name.

    Args:
        dataset: A value of `--dataset`.

    Returns:
        Whether it is booksummaries.txt, or its archive or directory.
    """
    path = Path(dataset).expanduser()
    return (path.is_dir() or path.name.startswith(Path(FILE_NAME).stem)) and is_summaries_file(path)


def read_records(path: Path) -> list[Record]:
    """Parse summaries, and remove Wikipedia's markup.

    Args:
        path: A file in this format, or its archive or directory.

    Returns:
        One record per line, except for summaries under `MIN_WORDS` words. A malformed line has an
        `error_message`.
    """
    # `splitlines` would also split at separators that occur inside a summary.
    lines = re.split(r"\r\n?|\n", decode(_read_content(path)))
    return [
        record
        for number, line in enumerate(lines, 1)
        if line.strip() and (record := _parse_line(Location("line", number), line))
    ]


def _parse_line(location: Location, line: str) -> Record | None:
    values = line.split("\t")
    if len(values) < len(COLUMNS) or "".join(values[len(COLUMNS) :]).strip():
        return Record(
            location, {}, f"does not have the {len(COLUMNS)} tab-separated columns of {FILE_NAME}"
        )
    cells: dict[str, Any] = dict(zip(COLUMNS, map(_unquote_cell, values), strict=False))
    try:
        cells["genre"] = list(json.loads(cells["genre"] or "{}").values())
    except (ValueError, AttributeError):
        return Record(location, {}, 'its genres are not JSON such as {"/m/01hmnh": "Fantasy"}')
    words = _MARKUP.sub(" ", html.unescape(cells["text"])).split()
    return Record(location, cells | {"text": " ".join(words)}) if len(words) >= MIN_WORDS else None


def _unquote_cell(cell: str) -> str:
    """The file quotes nothing, but a spreadsheet that saves it again does."""
    is_quoted = cell[:1] == cell[-1:] == '"' and '"' not in cell[1:-1].replace('""', "")
    return cell[1:-1].replace('""', '"') if is_quoted else cell.strip()


def _find_file(directory: Path) -> Path | None:
    names = (FILE_NAME, f"{FILE_NAME}.xz", "booksummaries.tar.gz", f"booksummaries/{FILE_NAME}")
    return next((directory / name for name in names if (directory / name).is_file()), None)


def _read_content(path: Path) -> bytes:
    file = _find_file(path) if path.is_dir() else path
    if file is None:
        raise InputError(f"holds no {FILE_NAME}")
    try:
        if file.suffix.lower() in _ARCHIVE_SUFFIXES and tarfile.is_tarfile(file):
            with tarfile.open(file) as tar:
                member = next(
                    (m for m in tar if m.isfile() and Path(m.name).name == FILE_NAME), None
                )
                return _read_limited(member and tar.extractfile(member))
        with (lzma.open if file.suffix.lower() in _ARCHIVE_SUFFIXES else open)(
            file, "rb"
        ) as stream:
            return _read_limited(stream)
    except (tarfile.TarError, EOFError, lzma.LZMAError, zlib.error) as error:
        discard_download(file)
        raise InputError("not a tar or xz archive, or a corrupt one") from error


def _read_limited(stream: Any) -> bytes:
    if stream is None:
        raise InputError(f"holds no {FILE_NAME}")
    content = stream.read(MAX_FILE_BYTES + 1)
    check_size(len(content), MAX_FILE_BYTES, FILE_NAME)
    return content
