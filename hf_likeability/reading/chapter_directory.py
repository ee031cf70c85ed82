"""Reading a directory with one file per chapter as a single manuscript."""

import re
from pathlib import Path

from hf_likeability.models.errors import InputError
from hf_likeability.models.paragraphs import split_paragraphs
from hf_likeability.reading.discovery import find_manuscripts
from hf_likeability.reading.files import read_manuscript
from hf_likeability.reading.limits import MAX_TEXT_BYTES, check_size
from hf_likeability.reading.manuscript import Manuscript
from hf_likeability.reading.numbering import NUMBER_PATTERN, parse_number, parse_numbering

# The sort rank of a name without a number; numbered chapters have rank 0.
_NAME_RANKS = {
    **dict.fromkeys(("title", "dedication", "epigraph"), -3),
    **dict.fromkeys(("foreword", "preface", "introduction"), -2),
    "prologue": -1,
    "epilogue": 1,
    **dict.fromkeys(("afterword", "appendix", "acknowledgements", "acknowledgments"), 2),
}
# A word or a Roman numeral is a number only where a chapter's number would stand.
_SPELLED_NUMBER = re.compile(
    rf"(^|\b(?:chapter|chap|ch|part|book|volume|act|scene) )({NUMBER_PATTERN})(?!')"
)


def find_chapter_files(directory: str | Path) -> list[Path]:
    """List a directory's manuscript files, recursively, in natural order.

    "2" precedes "10", "Chapter IX" precedes "Chapter X" and "Four" precedes "Five".
    A prologue comes first and an epilogue last, unless their names are numbered.

    Args:
        directory: The directory of one book.

    Returns:
        The files in reading order.
    """
    return sorted(
        find_manuscripts([directory]),
        key=lambda path: [
            _get_sort_key(name) for name in (*path.parent.relative_to(directory).parts, path.stem)
        ],
    )


def read_as_one_book(path: str | Path) -> Manuscript:
    """Read a directory of chapter files as one manuscript. A file is read as usual.

    Args:
        path: A directory with one file per chapter, or a manuscript file.

    Returns:
        The chapters in natural order, titled with the directory's name. A chapter that does not
        open with a heading gets its file name as one.

    Raises:
        InputError: If any chapter cannot be read. The message names that file within `path`.
    """
    path = Path(path)
    if not path.is_dir():
        return read_manuscript(path)
    texts, authors = [], []
    headings: list[str] = []
    for file in find_chapter_files(path):
        try:
            chapter = read_manuscript(file)
        except InputError as error:
            raise InputError(f"{file.relative_to(path)}: {error}") from error
        # Files may be wrapped differently, so each is split into paragraphs on its own.
        paragraphs = list(filter(None, map(str.strip, split_paragraphs(chapter.text))))
        if paragraphs[0] not in chapter.headings and not parse_numbering(paragraphs[0]):
            heading = " ".join(file.stem.replace("_", " ").split())
            if heading.casefold() != paragraphs[0].casefold():
                paragraphs.insert(0, heading)
        texts.append("\n\n".join(paragraphs))
        headings += dict.fromkeys([paragraphs[0], *chapter.headings])
        authors.append(chapter.author)
        check_size(sum(map(len, texts)), MAX_TEXT_BYTES, "a book's text")
    author = next(filter(None, authors), None)
    return Manuscript("\n\n".join(texts), path.resolve().name, author, tuple(headings))


def _get_sort_key(name: str) -> tuple[int, list[str | int]]:
    name = " ".join(re.findall(r"\d+|(?:[^\W\d_]|')+", name.casefold()))
    name = _SPELLED_NUMBER.sub(lambda match: f"{match[1]}{parse_number(match[2])}", name)
    chunks = re.split(r"(\d+)", name)
    rank = next((_NAME_RANKS[word] for word in chunks[0].split() if word in _NAME_RANKS), 0)
    return rank, [int(chunk) if index % 2 else chunk for index, chunk in enumerate(chunks)]
