"""Finding manuscript files in directories."""

from collections.abc import Iterable, Iterator
from os.path import isdir, realpath
from pathlib import Path

from hf_likeability.models.errors import InputError
from hf_likeability.reading.files import CONVERSION_ADVICE, SUFFIXES, is_report

# On macOS one book can be a directory, whose files are fragments.
_BUNDLE_SUFFIXES = (".epub", ".pages", ".scriv")


def find_manuscripts(paths: Iterable[str | Path]) -> list[Path]:
    """List each manuscript once.

    A named file, or one with a book's suffix, is listed even if it cannot be read, so that
    reading it reports the cause.

    Args:
        paths: Files, and directories to search recursively.

    Returns:
        Named files in the order of `paths`, and each directory's manuscripts sorted by name.

    Raises:
        InputError: If a directory has no manuscripts.
    """
    manuscripts: dict[str, Path] = {}
    for path in map(Path, paths):
        files = list(_walk_directory(path, set())) if _is_searchable(path) else [path]
        if not files:
            raise InputError(f"{path}: no manuscripts in this directory ({', '.join(SUFFIXES)})")
        for file in files:
            manuscripts.setdefault(realpath(file), file)
    return list(manuscripts.values())


def is_ignored_name(name: str) -> bool:
    """Test whether a directory entry is skipped.

    Args:
        name: One path component.

    Returns:
        Whether it names a hidden file, a lock file or macOS archive metadata.
    """
    return name.startswith((".", "~$", "__MACOSX"))


def has_book_suffix(path: Path) -> bool:
    """Test a file's suffix, ignoring case.

    Args:
        path: The file, which need not exist.

    Returns:
        Whether the suffix is that of a book format, supported or not.
    """
    return path.suffix.lower() in (*SUFFIXES, *CONVERSION_ADVICE)


def _is_searchable(path: Path) -> bool:
    return isdir(path) and path.suffix.lower() not in _BUNDLE_SUFFIXES  # noqa: PTH112


def _walk_directory(directory: Path, visited: set[str]) -> Iterator[Path]:
    if realpath(directory) in visited:
        return
    visited.add(realpath(directory))
    try:
        entries = sorted(directory.iterdir())
    except OSError:
        yield directory
        return
    for entry in entries:
        if is_ignored_name(entry.name):
            continue
        if _is_searchable(entry):
            yield from _walk_directory(entry, visited)
        elif has_book_suffix(entry) and not is_report(entry):
            yield entry
