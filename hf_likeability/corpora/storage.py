"""The schema of a book, and Arrow files in a private directory of the `datasets` cache."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import batched
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa
from datasets import Features, Value
from filelock import FileLock

from hf_likeability.caching import CACHE_NAME, make_private_directory

Row = Mapping[str, Any]

BOOK_FEATURES = Features(
    {
        "id": Value("string"),
        "title": Value("string"),
        "author": Value("string"),
        "genre": Value("string"),
        "label": Value("int64"),
        "rating": Value("float64"),
        "num_ratings": Value("int64"),
        "text": Value("string"),
        "full_words": Value("int64"),
        "source": Value("string"),
    }
)
# Increment it when the same source would be cached as different rows.
CACHE_VERSION = 2
DOWNLOADS_NAME = "downloads"
# A row is a whole book, so the usual batch of 1,000 would take gigabytes.
BATCH_ROWS = 16


def get_cache_root() -> Path:
    """Create and return the private directory that holds all cached texts."""
    return make_private_directory(Path(datasets.config.HF_DATASETS_CACHE, CACHE_NAME))


def get_cached_directory(name: str, populate: Callable[[Path], None]) -> Path:
    """Return a cache entry, creating it atomically and once however many processes request it.

    Args:
        name: The entry's name.
        populate: Writes the entry's files into an empty directory.

    Returns:
        The entry's directory.
    """
    directory = get_cache_root() / f"{name}-v{CACHE_VERSION}"
    with FileLock(f"{directory}.lock"):
        if not directory.exists():
            partial_directory = Path(f"{directory}.partial")
            shutil.rmtree(partial_directory, ignore_errors=True)
            partial_directory.mkdir()
            try:
                populate(partial_directory)
                partial_directory.rename(directory)
            finally:
                shutil.rmtree(partial_directory, ignore_errors=True)
    return directory


def encode_batches(rows: Iterable[Row], features: Features) -> Iterator[pa.Table]:
    """Convert rows to Arrow, in bounded memory.

    Args:
        rows: Values by column name.
        features: Their schema.

    Yields:
        Tables of at most `BATCH_ROWS` rows.
    """
    for batch in batched(rows, BATCH_ROWS):
        encoded = [features.encode_example(row) for row in batch]
        yield pa.Table.from_pylist(encoded, schema=features.arrow_schema)


def write_arrow(path: Path, rows: Iterable[Row], features: Features) -> None:
    """Write a file that `Dataset.from_file` can memory-map.

    Args:
        path: The destination.
        rows: The rows.
        features: Their schema.
    """
    with (
        pa.OSFile(str(path), "wb") as file,
        pa.ipc.new_stream(file, features.arrow_schema) as writer,
    ):
        for batch in encode_batches(rows, features):
            writer.write_table(batch)
