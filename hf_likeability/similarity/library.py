"""Indexes users' manuscripts, with a cache so that each file is read once."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hf_likeability.cores import count_cores
from hf_likeability.inference.cache import ResultCache, map_with_cache
from hf_likeability.inference.process_pool import map_in_processes
from hf_likeability.inference.scorer import Record, to_error_record
from hf_likeability.models.book import Book
from hf_likeability.models.errors import InputError
from hf_likeability.models.language import is_english
from hf_likeability.models.preparation import resolve_full_words
from hf_likeability.models.tokens import split_words
from hf_likeability.reading import Manuscript, find_manuscripts, read_manuscript
from hf_likeability.similarity import LANGUAGES
from hf_likeability.similarity.entry import Entry, compute_short_fingerprint
from hf_likeability.similarity.methods import FastMethod, Method

# Increment it when a record's fields, or the way that a book is read, change.
FORMAT_VERSION = 2
MIN_WORDS = 300
MIN_FILES_FOR_POOL = 40
MAX_PROCESSES = 8
# Frequent in German, and rare in Dutch and other related languages.
_GERMAN_WORDS = "und das nicht ich sie ist ein eine zu sich mit auf dem von auch aber wir war ihr"
_MIN_GERMAN_FRACTION = 0.08

# Wraps an iterable of (path, record) pairs, given their number, to display progress.
ProgressTracker = Callable[[Iterable[Any], int], Iterable[Any]]


class LibraryRecords(NamedTuple):
    """The records of a library, for one language."""

    records: list[Record]
    failures: list[Record]  # each has `path` and `error`
    other_language_count: int


@dataclass(frozen=True)
class Indexer:
    """Turns files into records, and records into index entries.

    Args:
        method: The embedding method.
        use_cache: Whether to read and write cached records.
    """

    method: Method = FastMethod()  # noqa: RUF009 (frozen)
    use_cache: bool = True

    def __call__(self, path: Path) -> Record:
        """Return the record of `path`. It raises only if a dependency of the method is missing."""
        try:
            manuscript = read_manuscript(path)
            book, language = prepare_book(manuscript)
        except Exception as error:
            return to_error_record(error)
        self.method.load(language)
        try:
            return self.create_record(manuscript, book, language)
        except Exception as error:
            return to_error_record(error)

    def create_record(self, manuscript: Manuscript, book: Book, language: str) -> Record:
        """Extract a prepared book's record.

        Args:
            manuscript: Provides the title and the author.
            book: The cleaned text, from `prepare_book`.
            language: A key of `LANGUAGES`.

        Returns:
            The metadata and the method's features, as JSON values.
        """
        return {
            "title": manuscript.title,
            "author": manuscript.author,
            "words": book.length,
            "language": language,
            "fingerprint": compute_short_fingerprint(book.prose),
            **self.method.extract_record(book, language),
        }

    def read_files(
        self, files: Sequence[Path], track: ProgressTracker | None = None
    ) -> list[Record]:
        """Read manuscripts, or their cached records.

        Args:
            files: The manuscripts. A repeated path is read once.
            track: Displays progress, if provided.

        Returns:
            One record a file, with its `path`, and `error` if it failed.
        """
        if not (distinct_files := list(dict.fromkeys(files))):
            return []
        pairs = map_with_cache(self._open_cache(), distinct_files, self._read_uncached)
        records = dict(track(pairs, len(distinct_files)) if track else pairs)
        return [{"path": str(path), **records[path]} for path in files]

    def read_library(
        self, files: Sequence[Path], language: str, track: ProgressTracker | None = None
    ) -> LibraryRecords:
        """Read `files`, and separate the books in `language` from the rest.

        Args:
            files: The library's manuscripts.
            language: A key of `LANGUAGES`.
            track: Displays progress, if provided.

        Returns:
            The records in `language`, the error records, and the count of the other books.
        """
        records = self.read_files(files, track)
        matching = [record for record in records if record.get("language") == language]
        failures = [record for record in records if "error" in record]
        return LibraryRecords(matching, failures, len(records) - len(matching) - len(failures))

    def create_entries(
        self, library: list[Record], queries: list[Record], directory: str | Path | None
    ) -> list[Entry]:
        """Embed records.

        Args:
            library: The library's records, on which lib2vec trains.
            queries: The records of other books.
            directory: The library's path, which identifies its cached model.

        Returns:
            The entries of `library`, then of `queries`.
        """
        name = "" if directory is None else os.path.realpath(directory)
        cache = self._open_cache() if library else None
        embeddings = self.method.embed_records(library, queries, cache, name)
        return [
            Entry(
                **{key: record[key] for key in ("title", "author", "words", "fingerprint")},
                path=record.get("path"),
                embedding=embedding,
            )
            for record, embedding in zip([*library, *queries], embeddings, strict=True)
        ]

    def _open_cache(self) -> ResultCache | None:
        if not self.use_cache:
            return None
        settings = self.method.get_cache_settings()
        return ResultCache(*settings, namespace="library", version=FORMAT_VERSION)

    def _read_uncached(self, files: list[Path]) -> Iterator[tuple[Path, Record]]:
        if len(files) < MIN_FILES_FOR_POOL:
            return ((path, self(path)) for path in files)
        return map_in_processes(self, files, processes=min(count_cores(), MAX_PROCESSES), threads=1)


def list_library_files(directory: str | Path) -> list[Path]:
    """List a library's manuscripts.

    Args:
        directory: The directory to search recursively.

    Returns:
        The paths, in sorted order.

    Raises:
        InputError: If `directory` is not a directory, or holds no manuscript.
    """
    if not Path(directory).is_dir():
        raise InputError(f"{directory} is not a directory: a library is a directory of manuscripts")
    return find_manuscripts([directory])


def prepare_book(manuscript: Manuscript, full_words: int | None = None) -> tuple[Book, str]:
    """Clean a manuscript and detect its language.

    Args:
        manuscript: The extracted text.
        full_words: The whole book's word count, if `manuscript` is an excerpt.

    Returns:
        The book and its language code.

    Raises:
        InputError: If the text is too short, longer than `full_words`, or in another language.
    """
    book = Book.from_text(manuscript.text, trimming="cautious")
    language = "en" if is_english(book.prose) else "de" if _is_german(book.prose) else None
    if book.unrepeated_words < MIN_WORDS and (language or len(book.prose) < 10 * MIN_WORDS):
        raise InputError(
            f"too short to compare: {book.unrepeated_words} words, and {MIN_WORDS} are needed"
        )
    if not language:
        raise InputError(f"the text is in neither {' nor '.join(LANGUAGES.values())}")
    return replace(book, full_words=resolve_full_words(full_words, book)), language


def _is_german(prose: str) -> bool:
    hashes = split_words(prose).hashes
    match_count = int(np.isin(hashes, split_words(_GERMAN_WORDS).hashes).sum())
    return match_count > _MIN_GERMAN_FRACTION * len(hashes)
