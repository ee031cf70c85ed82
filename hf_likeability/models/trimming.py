"""Trimming front matter, by its wording or by the CUSUM of line lengths."""

import re
from dataclasses import dataclass

import numpy as np

from .paragraphs import compute_capitalized_fraction, is_title

_CUSUM_SEARCH_FRACTION = 0.2
# Lengths are in characters.
_MAX_HEADING_LENGTH = 200
_MAX_IMPRINT_LENGTH = 1000
_MAX_LIST_LENGTH = 20_000

_LIST_HEADING = re.compile(
    r"(?:(?:the |table of )?contents(?: of vol\w*\.? \w+)?|(?:list of )?illustrations)\b[.:]? ?",
    re.IGNORECASE,
)
_NUMBER = r"(?:\d{1,3}|[IVXLC]{1,8})"
_NUMBERED = re.compile(rf"(?i:chapter|part|book|act) \w+|{_NUMBER}[.:)—]|\d+ |.* \d{{1,4}}$")
_LIST_NUMBER = re.compile(rf"\b(?!I ){_NUMBER}\b")
_ENTRY_WORD = re.compile(r"\b(?!(?:chapter|chap|page)\b)\w+")
_FIRST_HEADING = re.compile(
    r"(?:(?:chapter|part|book|act|canto|stave|letter) (?:1|i|one|(?:the )?first)"
    r"|prologue|preface|foreword|introduction)\b|[1I]\.?$",
    re.IGNORECASE,
)
_BYLINE = re.compile(
    r"(?:(?:an? [\w ]{1,20}|written|translated|edited|illustrat\w+|produced) )?"
    r"by(?:$|:? (?!the (?!author|rev))(?=\w))",
    re.IGNORECASE,
)
_IMPRINT_TITLE = re.compile(
    r"copyright|©|\bISBN\b|\bauthor of\b|\b(?:published|printed|reprinted)\b|\bpublishers?\b"
    r"|\bedition\b|(?:&|\band) (?:co|company|sons)\b|\bltd\b|, by \w",
    re.IGNORECASE,
)
_IMPRINT_TEXT = re.compile(
    r"(?:(?:copyright|©|\(c\)).{0,150})?all rights (?:are )?reserved(?:[.,]|$)"
    r"|no part of this (?:book|publication) may be|entered,? according to (?:the )?act"
    r"|this (?:\w+ )?is a work of fiction\..*(?:coinciden|fictitious)"
    r"|(?:about |approx\w*\.? |word count: )?[\d,]+ words$",
    re.IGNORECASE,
)
# Contact details and the word count on a standard manuscript's first page.
_CONTACT = re.compile(
    r"(?:\b(?i:e-?mail|(?:tele)?phone|tel)\b[.:]* ?)?(?:[\w.+-]+@[\w.-]+\w|\+?\(?\d[\d(). -]{6,}\d)"
    r"|\b(?i:about|approx\w*\.?) [\d,]+ words"
)
_SUBTITLE = re.compile(r"an? (?:novel|novella|memoir|(?:short )?story)")


@dataclass(frozen=True)
class Cusum:
    """The CUSUM curve, with one value per line, and the line index and offset of its minimum."""

    curve: np.ndarray
    line: int
    offset: int


def cusum(text: str) -> Cusum:
    """Find the change point from short to full lines (Guarro 2022, equation 3.5, section 6.3.1).

    Args:
        text: A hard-wrapped text. Its first 20% is searched.

    Returns:
        The curve and the change point.
    """
    lengths = np.array([len(line) + 1 for line in text.split("\n")])
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    sums = offsets - lengths.mean() * np.arange(len(offsets))
    # The same as the recurrence S[i + 1] = min(0, S[i] + length[i] - mean), with no loop.
    curve = (sums - np.maximum.accumulate(sums))[offsets <= _CUSUM_SEARCH_FRACTION * len(text)]
    line = int(curve.argmin())
    return Cusum(curve, line, int(offsets[line]))


def trim_front_matter(paragraphs: list[str]) -> list[str]:
    """Remove contents lists, and the title page up to its last unambiguous line.

    Args:
        paragraphs: Normalized paragraphs.

    Returns:
        The remaining paragraphs, or all of them if none would remain.
    """
    list_indices: set[int] = set()
    for index, paragraph in enumerate(paragraphs):
        if index not in list_indices and _LIST_HEADING.match(paragraph):
            list_indices.update(range(index, _find_list_end(paragraphs, index)))
    start = _find_title_page_end(paragraphs, list_indices)
    body = [
        paragraphs[index] for index in range(start, len(paragraphs)) if index not in list_indices
    ]
    return body or paragraphs


def _find_title_page_end(paragraphs: list[str], list_indices: set[int]) -> int:
    end = 0
    for index, paragraph in enumerate(paragraphs):
        if index in list_indices or _is_imprint(paragraph) or _is_byline(paragraphs, index):
            end = index + 1
        elif _FIRST_HEADING.match(paragraph) and _is_heading(paragraph):
            # Between a title page and the first chapter lie only dates and dedications.
            return index if end else 0
        elif not _is_heading(paragraph) and not _is_sentence_case_title(paragraphs, index):
            return end
    return 0


def _is_heading(paragraph: str) -> bool:
    is_speech = paragraph[0] in "\"'—" and paragraph.rstrip("\"'").endswith(tuple(".!?—"))
    is_short = len(paragraph) < _MAX_IMPRINT_LENGTH
    return (
        is_short and not is_speech and bool(is_title(paragraph) or _SUBTITLE.fullmatch(paragraph))
    )


def _is_sentence_case_title(paragraphs: list[str], index: int) -> bool:
    """A title in sentence case is recognized only by the byline under it."""
    title = paragraphs[index]
    return index == 0 and len(title) < 80 and title[-1].isalnum() and _is_byline(paragraphs, 1)


def _is_byline(paragraphs: list[str], index: int) -> bool:
    if not 0 < index < len(paragraphs):
        return False
    paragraph = paragraphs[index]
    # A bare "by" needs its name, which `_is_imprint` would not recognize.
    if paragraphs[index - 1].lower() == "by":
        return _is_heading(paragraph)
    by = _BYLINE.match(paragraph)
    if not by or paragraph[-1] in "!?,":
        return False
    name = paragraph[by.end() :]
    is_sentence = name.endswith(".") and name[:-1].isalpha() and name.istitle()  # "By Christmas."
    return is_title(name) and not is_sentence


def _is_contact(paragraph: str) -> bool:
    if len(paragraph) > _MAX_HEADING_LENGTH or not paragraph[-1].isalnum():
        return False
    matches = _CONTACT.findall(paragraph)
    # Bare digits could be a date.
    return any(map(str.islower, map(str.lower, matches))) and is_title(_CONTACT.sub("", paragraph))


def _is_imprint(paragraph: str) -> bool:
    return len(paragraph) < _MAX_IMPRINT_LENGTH and bool(
        _IMPRINT_TEXT.match(paragraph)
        or _is_contact(paragraph)
        or (_IMPRINT_TITLE.search(paragraph) and is_title(paragraph))
    )


def _find_list_end(paragraphs: list[str], heading: int) -> int:
    """Return the index after the list under `heading`, or `heading` if there is no list."""
    if inline := _LIST_HEADING.sub("", paragraphs[heading], count=1):
        if _is_inline_list(inline):
            return heading + 1
        if inline.upper() != "PAGE":
            return heading
    first: list[str] = []
    confirmed_end = heading + 1
    for index in range(heading + 1, len(paragraphs)):
        paragraph = paragraphs[index]
        words = _ENTRY_WORD.findall(paragraph[:_MAX_HEADING_LENGTH].lower())[:3]
        if words and words == first[: len(words)] and len(paragraph) < _MAX_HEADING_LENGTH:
            return index  # The first entry again: this is the chapter itself.
        first = first if len(first) == 3 else (first + words)[:3]
        is_inline = _is_inline_list(paragraph)
        is_entry = len(paragraph) < _MAX_HEADING_LENGTH and _NUMBERED.match(paragraph)
        if is_inline or _is_heading(paragraph):
            if confirmed_end >= index - 1 and (is_inline or _is_heading(paragraphs[index - 1])):
                # The last heading before the prose is the story's own.
                confirmed_end = index + 1 if is_inline else index
        elif not is_entry:
            break
    return confirmed_end if confirmed_end > heading + 1 else heading


def _is_inline_list(paragraph: str) -> bool:
    """Whether a paragraph is a list of entries: nearly all capitalized, or with many numbers."""
    word_count = paragraph.count(" ") + 1
    if word_count < 12 or len(paragraph) > _MAX_LIST_LENGTH:
        return False
    number_count = len(_LIST_NUMBER.findall(paragraph))
    is_numbered = number_count >= max(4, word_count / 12) and bool(_NUMBERED.match(paragraph))
    return is_numbered or (
        paragraph[-1] not in '!?"' and compute_capitalized_fraction(paragraph) > 0.85
    )
