"""The result cache: one small file per book, written at once so that a stopped run resumes."""

import hashlib
import json
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from hf_likeability.caching import get_cache_directory
from hf_likeability.inference.saved_model import hash_file
from hf_likeability.inference.scorer import Record
from hf_likeability.models.errors import InputError
from hf_likeability.reading import find_chapter_files
from hf_likeability.reading.limits import MAX_FILE_BYTES

FORMAT_VERSION = 1
PACKAGE_DIRECTORY = Path(__file__).parents[1]


class ResultCache:
    """Records keyed by a file's content and by the settings that produced them.

    Args:
        *settings: Every value, other than the file, on which a record depends.
        namespace: The prefix of the cache directory's name.
        version: The version of the records. If None, any change to the package's source code or
            to the installed libraries invalidates them.
    """

    def __init__(
        self,
        *settings: object,
        namespace: str = "results",
        version: int | None = None,
    ) -> None:
        self._name = f"{namespace}-v{FORMAT_VERSION}"
        self._settings = (version or _hash_software(), *settings)
        self._has_warned = False

    def compute_key(self, path: os.PathLike[str], *options: object) -> bytes | None:
        """Compute the key of a file, or of a directory of chapters.

        Args:
            path: The manuscript.
            *options: Settings that apply to this file only.

        Returns:
            The key, or None if the file is unreadable or over the size limit.
        """
        path = Path(path)
        try:
            if path.is_dir():
                # The title and the chapters' headings come from these names.
                files = find_chapter_files(path)
                names = [path.resolve().name, *(str(file.relative_to(path)) for file in files)]
            else:
                files, names = [path], [path.suffix.lower()]
            if not all(file.is_file() and file.stat().st_size <= MAX_FILE_BYTES for file in files):
                return None
            return ascii((*map(hash_file, files), *names, self._settings, *options)).encode()
        except (OSError, InputError):
            return None

    def get(self, key: bytes, *, slot: bytes = b"") -> Record | None:
        """Read a cached record.

        Args:
            key: The result of `compute_key`.
            slot: The `slot` that was passed to `put`, if any.

        Returns:
            The record, or None if it is missing, incomplete or damaged.
        """
        try:
            return json.loads(_apply_mask(self._get_path(slot or key).read_bytes(), key))
        except (OSError, ValueError):
            return None

    def put(self, key: bytes, record: Record, *, slot: bytes = b"") -> None:
        """Store a record. A failed write logs one warning.

        Args:
            key: The record's key.
            record: The record.
            slot: The record replaces any other in this slot. By default, `key`.
        """
        try:
            content = _apply_mask(json.dumps(record).encode(), key)
            self._get_path(slot or key).write_bytes(content)
        except OSError as error:
            if not self._has_warned:
                logging.getLogger(__name__).warning(
                    "Results cannot be cached (%s), so a stopped run would start over.", error
                )
            self._has_warned = True

    def _get_path(self, slot: bytes) -> Path:
        return get_cache_directory(self._name) / hashlib.sha256(slot).hexdigest()


def map_with_cache[Item: os.PathLike[str]](
    result_cache: ResultCache | None,
    items: Sequence[Item],
    compute_records: Callable[[list[Item]], Iterable[tuple[Item, Record]]],
    get_options: Callable[[Item], tuple[object, ...]] = lambda item: (),
) -> Iterator[tuple[Item, Record]]:
    """Look up records, and compute the missing ones. Error records are not cached.

    Args:
        result_cache: The cache, or None to compute every record.
        items: Files, or objects that have a file system path.
        compute_records: Yields the records of the items that are not cached.
        get_options: Returns the settings that apply to one item only.

    Yields:
        Each item with its record, in any order.
    """

    def compute_key(item: Item) -> bytes | None:
        return result_cache.compute_key(item, *get_options(item)) if result_cache else None

    uncached_keys: dict[Item, bytes | None] = {}
    for item in items:
        key = compute_key(item)
        if result_cache and key and (record := result_cache.get(key)):
            yield item, record
        elif not os.path.exists(item):  # noqa: PTH110 (never raises)
            yield from compute_records([item])  # reported before any slow work starts
        else:
            uncached_keys[item] = key
    for item, record in compute_records(list(uncached_keys)):
        key = uncached_keys[item]
        # The key is computed again, because the file may have changed before it was read.
        if result_cache and key and "error" not in record and key == compute_key(item):
            result_cache.put(key, record)
        yield item, record


def _apply_mask(data: bytes, key: bytes) -> bytes:
    """XOR `data` with a stream derived from `key`, so that reading it needs the manuscript."""
    stream = hashlib.shake_256(key).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))


@cache
def _hash_software() -> str:
    """Hash the package's source files, and the name and version of every installed library."""
    sources = [hash_file(file) for file in sorted(PACKAGE_DIRECTORY.rglob("*.py"))]
    libraries = {info.name for entry in sys.path for info in Path(entry).glob("*.dist-info")}
    return hashlib.sha256(ascii((sys.version, sources, sorted(libraries))).encode()).hexdigest()
