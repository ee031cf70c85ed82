"""Reconstructing paragraphs from the lines on pages."""

import re
from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hf_likeability.reading.formats.pdf.hyphenation import Dehyphenator
from hf_likeability.reading.formats.pdf.lines import Line
from hf_likeability.reading.formats.pdf.margins import clean_margins
from hf_likeability.reading.formats.pdf.running_heads import remove_running_heads
from hf_likeability.reading.manuscript import Paragraph

_SENTENCE_END = re.compile(r"[.!?:…—][\"'”’)\]_]*$|[\"”’]$")
_NOTE_MARKER = re.compile(r"\d{1,3}(?!\d)|[*†‡]")
_MIN_HEADING_RATIO = 1.15


class _BodyMetrics(NamedTuple):
    """The font size, line spacing and line width of the body text, in points."""

    size: float
    leading: float
    width: float


def build_paragraphs(pages: list[list[Line]]) -> list[Paragraph]:
    """Group lines into paragraphs, without marginal text, running heads and footnotes.

    Args:
        pages: Each page's line fragments. At least one page has some.

    Returns:
        The paragraphs. Short ones in a large font are headings.
    """
    size = _get_body_size(pages)
    pages = [page for page in remove_running_heads(clean_margins(pages, size)) if page]
    if not pages:
        return []
    body = _measure_body(pages, size)
    groups: list[list[Line]] = []
    for page in pages:
        lefts = sorted([line.left for line in page])
        for line in _remove_footnotes(page, body):
            if not groups or _starts_paragraph(groups[-1][-1], line, lefts, body):
                groups.append([line])
            else:
                groups[-1].append(line)
    groups = _remove_endnotes(groups)
    dehyphenator = Dehyphenator([line.text for group in groups for line in group])
    return [
        Paragraph(
            dehyphenator.join_lines([line.text for line in group]),
            len(group) <= 3 and all(line.size > _MIN_HEADING_RATIO * size for line in group),
        )
        for group in groups
    ]


def _get_body_size(pages: list[list[Line]]) -> float:
    """The median font size of all characters."""
    sizes = [line.size for page in pages for line in page]
    lengths = [len(line.text) for page in pages for line in page]
    return float(np.quantile(sizes, 0.5, weights=lengths, method="inverted_cdf"))


def _measure_body(pages: list[list[Line]], size: float) -> _BodyMetrics:
    # Only a step within a sentence is sure to exclude paragraph spacing.
    steps = [
        above.y - below.y
        for page in pages
        for above, below in pairwise(page)
        if above.y > below.y and below.text[0].islower()
    ]
    widths = sorted([line.right - line.left for page in pages for line in page])
    return _BodyMetrics(size, float(np.median(steps or 1.2 * size)), widths[len(widths) * 9 // 10])


def _remove_footnotes(page: list[Line], body: _BodyMetrics) -> list[Line]:
    start = len(page)
    while start and page[start - 1].size < 0.9 * body.size:
        start -= 1
    if start in (0, len(page)) or not _NOTE_MARKER.match(page[start].text):
        return page
    markers = [
        re.escape(match[0]) for line in page[start:] if (match := _NOTE_MARKER.match(line.text))
    ]
    reference = re.compile(rf"(?:^|(?<=[^\d\s]))(?:{'|'.join(markers)})(?!\w)")
    lines = [line._replace(text=reference.sub("", line.text).strip()) for line in page[:start]]
    return [line for line in lines if line.text]


def _remove_endnotes(groups: list[list[Line]]) -> list[list[Line]]:
    """Remove a final section that is titled "Notes" and consists mostly of numbered entries."""
    for index in range(len(groups) - 2, len(groups) // 2, -1):
        if groups[index][0].text.lower() in ("notes", "endnotes", "footnotes"):
            entries = [group[0].text.lstrip("[") for group in groups[index + 1 :]]
            entry_count = sum(bool(_NOTE_MARKER.match(entry)) for entry in entries)
            return groups[:index] if 2 * entry_count > len(entries) else groups
    return groups


def _starts_paragraph(previous: Line, line: Line, lefts: list[float], body: _BodyMetrics) -> bool:
    step = previous.y - line.y
    unused_width = body.width - (previous.right - previous.left)
    is_lowercase = line.text[0].islower()
    if is_lowercase and unused_width < 0.2 * body.width:
        return False  # regardless of spacing and size, which OCR only approximates
    if abs(step) < 0.5 * body.size and line.left >= previous.right - body.size:
        return False  # the same line, split by a superscript or a change of font
    if max(previous.size, line.size) > _MIN_HEADING_RATIO * body.size:
        return abs(previous.size - line.size) > 0.5 or not 0 < step < 1.6 * line.size
    if step > body.leading + 0.25 * body.size:
        return True
    if is_lowercase:
        return False
    if not _SENTENCE_END.search(previous.text[-10:]):
        return unused_width > 0.5 * body.width
    # The nearest margin is used, so that a second column is not taken for an indent.
    indent = line.left - lefts[bisect_left(lefts, line.left - 6 * body.size)]
    first_word_width = (line.right - line.left) * (len(line.text.split()[0]) + 1) / len(line.text)
    return indent > 0.5 * body.size or unused_width > first_word_width + 3 * body.size
