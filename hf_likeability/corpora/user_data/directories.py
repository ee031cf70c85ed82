"""Reading a directory of manuscripts whose subdirectories are classes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from hf_likeability.corpora.splits import SPLIT_NAMES
from hf_likeability.corpora.user_data.columns import Columns
from hf_likeability.corpora.user_data.records import Location, Record
from hf_likeability.corpora.user_data.tables import TABLE_SUFFIXES
from hf_likeability.models.errors import InputError
from hf_likeability.reading import SUFFIXES, find_manuscripts

# With fewer groups than splits, subdirectories are categories rather than works or authors.
MIN_WORK_DIRECTORIES = 3

_EXAMPLE_CLASSES = {
    "label": ("liked/", "disliked/"),
    "author": ("Austen/", "Dickens/"),
    "level": ("1/", "2/"),
    "genre": ("Fantasy/", "Mystery/"),
}
_CHAPTER_NAME = re.compile(
    r"(.*?)(?<![a-z])(?:(?:chapter|chapitre|kapitel|cap[ií]tulo)(?![a-z]{2})"
    r"|(?:ch|chap|part|scene|section|episode)[\W_]*\d|prologue|epilogue)",
    re.IGNORECASE,
)
_CATEGORY_NAME = re.compile(
    r"(?:19|20)\d\d(?:[-_ ]\w{1,4}){0,2}|(?:non.?)?fiction|fantasy|romance|crime|mystery|horror"
    r"|thrillers?|poetry|drama|sci.?fi|science.fiction|historical|literary|short.stories",
    re.IGNORECASE,
)


def read_directory(directory: Path, columns: Columns, target: str | None) -> Iterator[Record]:
    """Read `[split/]class/.../book`.

    Args:
        directory: The dataset's root.
        columns: Mapping `work` to nothing stops subdirectories from grouping books.
        target: The column that the class fills. If None, books need no class.

    Yields:
        A record for each manuscript.
    """
    tables = [path for path in sorted(directory.iterdir()) if _is_table(path)]
    hint = f"; to use the table instead, name it: {tables[0]}" if tables else ""
    try:
        files = [file for file in find_manuscripts([directory]) if file.stem.lower() != "readme"]
    except InputError as error:
        raise InputError(f"holds no manuscripts{hint}") from error
    paths = [file.relative_to(directory).parts for file in files]
    if target and tables and len({parts[0] for parts in paths if parts[1:]}) < 2:
        examples = " and ".join(_EXAMPLE_CLASSES[target])
        raise InputError(f"has no subdirectories such as {examples}{hint}")
    splits = [
        parts[0] if parts[1:] and parts[0].lower() in SPLIT_NAMES else None for parts in paths
    ]
    class_paths = [parts[bool(split) :] for parts, split in zip(paths, splits, strict=True)]
    works = {}
    if target == "label" and columns.mapping.get("work") != "":
        for children in _group_by_directory(class_paths, 0):
            works.update(_find_works(children, 1))
    for file, parts, split, class_path in zip(files, paths, splits, class_paths, strict=True):
        name = "/".join(parts)
        cells = {"path": name, "file": file, "split": split, "work": works.get(class_path)}
        error_message = None
        if target and len(class_path) < 2:
            error_message = f"is in no subdirectory such as {' or '.join(_EXAMPLE_CLASSES[target])}"
        elif target:
            cells[target] = class_path[0]
            if target == "author" and class_path[2:]:
                cells["source"] = class_path[1]  # a work stored as a directory of chapters
        yield Record(Location(name), cells, error_message)


def get_chapter_work(path: str) -> str | None:
    """Identify the work of a file that is named like a chapter, such as emma/ch01 or emma_ch01.

    Args:
        path: The file's POSIX path.

    Returns:
        A key that the work's chapters share, or None for any other file name.
    """
    file = PurePosixPath(path)
    if match := _CHAPTER_NAME.match(file.stem):
        return f"{file.parent}/{match[1].strip(' -_.0123456789') and match[1]}"
    return None


def _group_by_directory(
    paths: Sequence[tuple[str, ...]], depth: int
) -> list[list[tuple[str, ...]]]:
    """Group `paths` by their directory at `depth`, leaving out the files at that depth."""
    groups = defaultdict(list)
    for parts in paths:
        if len(parts) > depth + 1:
            groups[parts[depth]].append(parts)
    return list(groups.values())


def _find_works(paths: Sequence[tuple[str, ...]], depth: int) -> dict[tuple[str, ...], str]:
    """Map each path to its outermost directory, from `depth` on, that is a work or an author."""
    entry_count = len({parts[depth] for parts in paths})
    works = {}
    for children in _group_by_directory(paths, depth):
        name = children[0][depth]
        is_numbered = all(parts[depth + 2 :] == () and parts[-1][0].isdigit() for parts in children)
        is_work = is_numbered or entry_count >= MIN_WORK_DIRECTORIES
        if is_work and not _CATEGORY_NAME.fullmatch(name):
            works.update(dict.fromkeys(children, name))
        else:
            works.update(_find_works(children, depth + 1))
    return works


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES and path.suffix.lower() not in SUFFIXES
