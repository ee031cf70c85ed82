"""The texts of a user's dataset, read once and cached in Arrow under a hash of their content."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version

import joblib
import numpy as np
from datasets import Dataset, Features, List, Value
from tqdm.auto import tqdm

from hf_likeability.cores import count_cores
from hf_likeability.corpora.duplicates import compute_fingerprint
from hf_likeability.corpora.storage import Row, get_cached_directory, write_arrow
from hf_likeability.corpora.user_data.cells import is_blank
from hf_likeability.corpora.user_data.records import Location, Problems, Record, quote_value
from hf_likeability.corpora.user_data.sources import RecordSource
from hf_likeability.models.errors import InputError
from hf_likeability.models.prose import extract_prose
from hf_likeability.reading import SUFFIXES, Manuscript, read_manuscript
from hf_likeability.reading.limits import MAX_FILE_BYTES, MAX_TEXT_BYTES, check_size

SPREADSHEET_CELL_LIMIT = 32_767
# Below this many books per process, starting processes costs more than it saves.
BOOKS_PER_PROCESS = 100
_FEATURES = Features(
    {
        "text": Value("string"),
        "title": Value("string"),
        "author": Value("string"),
        "fingerprint": List(Value("int64")),
    }
)


class TextReader:
    """Reads a source in two passes, so that its texts are never all in memory.

    Args:
        source: The dataset. The first pass fills `records`, without the texts.
        problems: Receives the errors of both passes.
    """

    def __init__(self, source: RecordSource, problems: Problems) -> None:
        self._source, self._problems = source, problems
        self.records: list[Record] = []
        self._digests: list[bytes] = []
        for record in source():
            if record.error_message:
                problems.add(record.error_message, record.location)
            else:
                self._digests.append(_hash_content(record))
                self.records.append(replace(record, cells={**record.cells, "text": None}))
        if not self.records:
            problems.check()
            raise InputError("lists no books")

    def load_texts(self) -> Dataset:
        """Run the second pass, unless it is cached.

        Returns:
            Each record's `text` and `fingerprint`, and the `title` and `author` in its file.

        Raises:
            InputError: With every problem found so far, including those of the texts.
        """
        key = hashlib.sha256(b"".join([version("hf-likeability").encode(), *self._digests]))
        directory = get_cached_directory(
            f"texts-{key.hexdigest()[:32]}",
            lambda path: write_arrow(path / "texts.arrow", self._read_rows(), _FEATURES),
        )
        self._problems.check()
        return Dataset.from_file(str(directory / "texts.arrow"))

    def _read_rows(self) -> Iterator[Row]:
        total = len(self.records)
        process_count = min(count_cores(), total // BOOKS_PER_PROCESS)
        results = joblib.Parallel(process_count or 1, return_as="generator")(
            joblib.delayed(_try_read_row)(_make_absolute(record))
            for record in self._source()
            if not record.error_message
        )
        digests, has_failed = [], False
        for location, digest, result in tqdm(
            results, "Reading", total, leave=False, unit="book", disable=None
        ):
            if isinstance(result, str):
                self._problems.add(result, location)
                has_failed = True
            else:
                yield result
            digests.append(digest)
        if digests != self._digests:
            raise InputError("changed while it was being read; run again")
        if has_failed:
            self._problems.check()


def get_fingerprints(books: Dataset) -> list[np.ndarray]:
    """Read or compute books' fingerprints. Computed ones are cached beside the dataset.

    Args:
        books: Has the column `fingerprint`, or else `text`.

    Returns:
        One read-only array of hashes per book.
    """
    if "fingerprint" not in books.column_names:
        books = books.map(
            _fingerprint_text,
            input_columns="text",
            remove_columns=books.column_names,
            features=Features({"fingerprint": _FEATURES["fingerprint"]}),
            num_proc=count
            if (count := min(count_cores(), len(books) // BOOKS_PER_PROCESS)) > 1
            else None,
            desc="Fingerprinting",
        )
    # These are views of the memory-mapped file; lists of integers would take gigabytes.
    return [row.values.to_numpy() for row in books.with_format("arrow")[:]["fingerprint"]]


def _fingerprint_text(text: str) -> dict[str, list[int]]:
    # Licenses and credits would make unrelated short works look like duplicates.
    return {"fingerprint": compute_fingerprint(extract_prose(text))}


def _make_absolute(record: Record) -> Record:
    """A reused worker process may have another working directory."""
    file = record.cells.get("file")
    return replace(record, cells={**record.cells, "file": file.absolute()}) if file else record


def _try_read_row(record: Record) -> tuple[Location, bytes, Row | str]:
    """Return the location, the content's hash, and the row or an error message."""
    result: Row | str
    try:
        result = _read_row(record)
    except InputError as error:
        result = str(error)
    return record.location, _hash_content(record), result


def _hash_content(record: Record) -> bytes:
    text, file = record.cells.get("text"), record.cells.get("file")
    digest = hashlib.sha256(repr((type(text), file and file.suffix)).encode())
    digest.update(str(text).encode(errors="backslashreplace"))
    # Reading the manuscript reports the error of a file that cannot be hashed.
    with suppress(OSError, ValueError):
        if file and file.is_file() and file.stat().st_size <= MAX_FILE_BYTES:
            with file.open("rb") as content:
                digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.digest()


def _read_row(record: Record) -> Row:
    book = _read_manuscript(record)
    text = book.text.encode(errors="ignore").decode()  # Arrow cannot store a lone surrogate.
    row = {"text": text, "title": book.title, "author": book.author, **_fingerprint_text(text)}
    if not row["fingerprint"]:
        raise InputError("holds no prose")
    return row


def _read_manuscript(record: Record) -> Manuscript:
    text, file = record.cells.get("text"), record.cells.get("file")
    if file and not is_blank(text):
        raise InputError("has both text and path; map the one to use, such as path=path")
    if file:
        try:
            return read_manuscript(file)
        except ValueError as error:
            prefix = f"{record.cells['path']!r}: " if record.location.number else ""
            raise InputError(f"{prefix}{error}") from error
    if is_blank(text):
        raise InputError("no text or path" if "path" in record.cells else "no text")
    if not isinstance(text, str):
        raise InputError(f"text {quote_value(text)} is not a string")
    if len(text) < 260 and text.strip().lower().endswith(SUFFIXES):
        raise InputError("text is a file name; call that column path")
    if len(text) == SPREADSHEET_CELL_LIMIT:
        raise InputError("text was cut at a spreadsheet's limit for a cell; use a column of paths")
    check_size(len(text), MAX_TEXT_BYTES, "a book's text")
    return Manuscript(text)
