"""Extracting the benchmark's archive, with its books transcoded to UTF-8 on every core."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import joblib
from tqdm.auto import tqdm

from hf_likeability.cores import count_cores
from hf_likeability.models.errors import InputError
from hf_likeability.reading import decode

BOOKS_FILE = "books_meta_info.tsv"
RATINGS_FILE = "train_test_split_goodreads_avg_rating.yaml"
DETAILS_FILE = "gutenberg_goodread_2016_match.xlsx"
WHOLE_DIRECTORY = "data_all"
CUT_DIRECTORY = "data_1000"
# Below this size, starting processes costs more than it saves.
MIN_PARALLEL_BYTES = 10_000_000

_METADATA_FILES = (BOOKS_FILE, RATINGS_FILE, DETAILS_FILE)
# The group is a path below `data`, and cannot contain "..".
_MEMBER = re.compile(
    rf"^(?:(?:[^/]+/){{0,2}}data/)?({'|'.join(map(re.escape, _METADATA_FILES))}"
    rf"|(?:{WHOLE_DIRECTORY}|{CUT_DIRECTORY})/\w+/\w+/\w[^/\\]*\.txt)$"
)


def extract_benchmark(source: Path, directory: Path) -> None:
    """Copy upstream's `data` directory, and transcode its books to UTF-8.

    Args:
        source: The archive, or its extracted directory.
        directory: The destination.

    Raises:
        InputError: If `source` is corrupt or is not the benchmark.
    """
    size = sum(path.lstat().st_size for path in (source, *source.rglob("*.txt")))
    # Decompression is sequential, so the workers decode each book while it continues.
    joblib.Parallel(count_cores() if size >= MIN_PARALLEL_BYTES else 1)(
        joblib.delayed(_transcode_book)(path) for path in _copy_members(source, directory)
    )
    if not all((directory / name).is_file() for name in _METADATA_FILES):
        raise InputError(f"{source}: not the benchmark; it needs {', '.join(_METADATA_FILES)}")


def _copy_members(source: Path, directory: Path) -> Iterator[Path]:
    """Yield each book's path as soon as it is written."""
    # The workers import this module, and do not need `datasets`.
    from hf_likeability.corpora.builders.archives import read_members

    members = read_members(source, _MEMBER)
    for name, content in tqdm(members, desc="Unpacking", unit=" files", leave=False, disable=None):
        path = directory / _MEMBER.findall(name)[0]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if path.suffix == ".txt":
            yield path


def _transcode_book(path: Path) -> None:
    content = original = path.read_bytes()
    if path.parts[-4] == CUT_DIRECTORY:
        # Upstream read every book as Latin-1 to truncate it, which garbled those in UTF-8.
        with suppress(UnicodeError):
            content = content.decode("utf-8").encode("latin-1")
    if (content := decode(content).encode()) != original:
        path.write_bytes(content)
