"""The result of every reader, and its assembly from paragraphs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from hf_likeability.reading.numbering import parse_numbering

_WRAP_WIDTHS = range(50, 101)
_SENTENCE_ENDS = ".!?\"'”’*"
_MAX_TITLE_LENGTH = 80
_MIN_PULL_QUOTE_LETTERS = 20


@dataclass(frozen=True)
class Manuscript:
    """A book's raw text, headings included, and its metadata.

    Attributes:
        text: The text, before `extract_prose`.
        title: The title, if the file gives one.
        author: The authors' names, separated by commas, if the file gives them.
        headings: The paragraphs of `text` that the file marks as headings.
    """

    text: str
    title: str | None = None
    author: str | None = None
    headings: tuple[str, ...] = ()


class Paragraph(NamedTuple):
    """One paragraph, as a reader found it."""

    text: str
    is_heading: bool = False
    label: str = ""  # its automatic number, such as "Chapter 4" or "1."
    is_floating: bool = False  # in a text box or a frame


class ParagraphBuilder:
    """Accumulates chunks of text into paragraphs."""

    def __init__(self) -> None:
        self.paragraphs: list[Paragraph] = []
        self.chunks: list[str] = []
        self.label = ""
        self._deferred: list[Paragraph] = []

    def add_text_box(self, paragraphs: Iterable[Paragraph]) -> None:
        """Add a text box. One anchored inside a paragraph follows that paragraph.

        Args:
            paragraphs: The box's contents, which are marked as floating.
        """
        target = self._deferred if any(map(str.strip, self.chunks)) else self.paragraphs
        target.extend(paragraph._replace(is_floating=True) for paragraph in paragraphs)

    def end_paragraph(self, is_heading: bool = False) -> None:
        """Finish the current paragraph, unless it has neither text nor a label.

        Args:
            is_heading: Whether the file marks the paragraph as a heading.
        """
        if self.chunks or self.label:
            self.paragraphs += [Paragraph("".join(self.chunks), is_heading, self.label)]
            self.paragraphs += self._deferred
            self.chunks.clear()
            self._deferred.clear()
            self.label = ""


def build_manuscript(
    paragraphs: Sequence[Paragraph], title: str | None = None, author: str | None = None
) -> Manuscript:
    """Join paragraphs with blank lines, omitting empty ones and putting each heading on one line.

    Args:
        paragraphs: The paragraphs in reading order.
        title: The title in the file's properties.
        author: The author in the file's properties.

    Returns:
        The manuscript.
    """
    texts, headings = [], []
    paragraphs = _remove_pull_quotes(paragraphs)
    for index, (text, is_heading, label, _) in enumerate(paragraphs):
        text = _normalize_whitespace(text.replace("\N{SOFT HYPHEN}", ""))
        if label and _is_numbered_title(paragraphs, index):
            text = f"{label.strip()} {text}".strip()
        if text and is_heading:
            text = " ".join(text.split())
            headings.append(text)
        if text:
            texts.append(text)
    return Manuscript(_join_paragraphs(texts), title, author, tuple(headings))


def extract_letters(text: str) -> str:
    """Normalize a text for comparison across typography.

    Args:
        text: Any string, such as a heading.

    Returns:
        Its letters and digits, case-folded.
    """
    return re.sub(r"[\W_]+", "", text).casefold()


def _normalize_whitespace(text: str) -> str:
    if "  " not in text and text.isprintable():  # no whitespace but single spaces
        return text.strip()
    return "\n".join(" ".join(line.split()) for line in text.split("\n")).strip()


def _is_numbered_title(paragraphs: Sequence[Paragraph], index: int) -> bool:
    """Whether a label numbers a chapter, rather than a list item, a line or a paragraph."""
    paragraph = paragraphs[index]
    if not any(map(str.isalnum, paragraph.label)):
        return False
    numbering = parse_numbering(paragraph.label.strip())
    if paragraph.is_heading or (numbering and numbering.kind):
        return True
    label_count = sum(bool(other.label) for other in paragraphs[max(index - 1, 0) : index + 2])
    return bool(numbering) and label_count == 1 and len(paragraph.text) <= _MAX_TITLE_LENGTH


def _remove_pull_quotes(paragraphs: Sequence[Paragraph]) -> Sequence[Paragraph]:
    """Remove text boxes that repeat part of the body."""
    if not any(paragraph.is_floating for paragraph in paragraphs):
        return paragraphs
    body = extract_letters("".join(other.text for other in paragraphs if not other.is_floating))

    def is_pull_quote(paragraph: Paragraph) -> bool:
        letters = extract_letters(paragraph.text) if paragraph.is_floating else ""
        return len(letters) >= _MIN_PULL_QUOTE_LETTERS and letters in body

    return [paragraph for paragraph in paragraphs if not is_pull_quote(paragraph)]


def _join_paragraphs(texts: list[str]) -> str:
    """Hard-wrapped text pasted into a document has one paragraph per line: unwrap it."""
    is_wrapped = [len(text) in _WRAP_WIDTHS and text[-1] not in _SENTENCE_ENDS for text in texts]
    continuation_count = sum(
        is_wrapped[index] and following[0].islower()
        for index, (_, following) in enumerate(pairwise(texts))
    )
    if continuation_count <= len(texts) / 3:
        return "\n\n".join(texts)
    separators = [" " if wrapped else "\n\n" for wrapped in is_wrapped]
    return "".join(map(str.__add__, texts, separators)).rstrip()
