"""Extracting a page's lines of text, with their positions."""

import re
from ctypes import byref, c_double, c_float
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from hf_likeability.reading.formats.pdf.bindings import (
    get_character_matrix,
    get_character_origin,
    get_font_size,
)

# The label that Word prints at the start of a balloon.
BALLOON_LABEL = re.compile(r"(?:Comment(?:ed)?|Moved \w+) \[\w+\]:|(?:Deleted|Formatted): ")
MIN_DROP_CAP_RATIO = 1.5
_SURROGATE_PAIR = re.compile("[\U00010000-\U0010ffff]")
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬆ": "st"}
_EDGE_NUMBER_GAP = re.compile(r"^\d{1,5} +| (?=\d{1,5}$)")
_MAX_SKEW = 0.2


class Line(NamedTuple):
    """A line or a fragment of one. Positions are in points, from the page's bottom left corner."""

    text: str
    left: float
    right: float
    y: float
    size: float


def extract_lines(text_page: pypdfium2.PdfTextPage, *, has_large_text: bool) -> list[Line]:
    """Extract the lines of a page, without diagonal watermarks.

    PDFium joins everything on one baseline. A line is therefore split into fragments wherever a
    line number, a drop cap or a balloon might be; `margins` decides, and merges the rest again.

    Args:
        text_page: The page's text.
        has_large_text: Whether to check the size of every character, to find drop caps.

    Returns:
        The lines in the order that the file stores them.
    """
    page_text = text_page.get_text_range().replace("\N{SOFT HYPHEN}", "-").replace("\r", "\n")
    # PDFium's offsets count UTF-16 code units, so an emoji must occupy two characters.
    if len(page_text.encode("utf-16-le")) > 2 * len(page_text):
        page_text = _SURROGATE_PAIR.sub("  ", page_text)
    extractor = _LineExtractor(text_page, len(page_text), has_large_text)
    offset = 0
    for row in page_text.split("\n"):
        # PDFium writes U+FFFE for a hyphen and the line break after it.
        for chunk in row.replace("\ufffe", "-\n").split("\n") if "\ufffe" in row else (row,):
            if text := chunk.strip():
                extractor.add_line(text, offset + chunk.find(text[0]))
            offset += len(chunk)
        offset += 1
    lines = extractor.lines
    if any(ligature in page_text for ligature in _LIGATURES):
        table = str.maketrans(_LIGATURES)
        return [line._replace(text=line.text.translate(table)) for line in lines]
    return lines


class _LineExtractor:
    """Looks up the geometry of a page's characters, by their offsets in its text."""

    def __init__(
        self, text_page: pypdfium2.PdfTextPage, text_length: int, has_large_text: bool
    ) -> None:
        self._has_large_text = has_large_text
        self.lines: list[Line] = []
        self._handle = text_page.raw
        # The text omits characters that have no Unicode value.
        self._is_aligned = text_length == text_page.count_chars()
        self._matrix, self._x, self._y = (c_float * 6)(), c_double(), c_double()
        self._origin_pointers = byref(self._x), byref(self._y)

    def add_line(self, text: str, start: int) -> None:
        offsets: list[int] = []
        if text[0].isdigit() or text[-1].isdigit():
            offsets += [gap.end() for gap in _EDGE_NUMBER_GAP.finditer(text)]
        if ":" in text:
            offsets += [label.start() for label in BALLOON_LABEL.finditer(text)]
        if self._has_large_text:
            offsets += self._find_drop_cap_edges(text, start)
        if self._get_font_size(start) != self._get_font_size(start + len(text) - 1):
            offsets += [
                gap.end()
                for gap in re.finditer(r"\s+", text)
                if self._get_font_size(start + gap.start() - 1)
                != self._get_font_size(start + gap.end())
            ]
        if not offsets:
            self._add_fragment(text, start)
            return
        for first, last in pairwise(sorted({0, *offsets, len(text)})):
            self._add_fragment(text[first:last].rstrip(), start + first)

    def _find_drop_cap_edges(self, text: str, start: int) -> list[int]:
        """PDFium may insert a drop cap, without spaces, anywhere in a line beside it."""
        sizes = {
            offset: self._get_font_size(start + offset)
            for offset, character in enumerate(text)
            if not character.isspace()
        }
        threshold = MIN_DROP_CAP_RATIO * median(sizes.values())
        return [
            offset
            for previous, offset in pairwise(sizes)
            if (sizes[previous] > threshold) != (sizes[offset] > threshold)
        ]

    def _add_fragment(self, text: str, first: int) -> None:
        handle, x, y, pointers = self._handle, self._x, self._y, self._origin_pointers
        last = first + len(text) - 1
        # A line may start with a drop cap and end with a note marker; its middle is body text.
        middle = last + 1 - len(text[len(text) // 2 :].lstrip())
        if not self._is_aligned:
            first, middle, last = map(self._get_index, (first, middle, last))
        get_character_matrix(handle, middle, self._matrix)
        direction = complex(self._matrix[0], self._matrix[1]) or 1 + 0j
        scale = abs(direction)
        if direction.imag and min(abs(direction.real), abs(direction.imag)) > _MAX_SKEW * scale:
            return
        size = abs(get_font_size(handle, middle)) * scale
        rotation = scale / direction  # makes the line run from left to right
        get_character_origin(handle, first, *pointers)
        start = complex(x.value, y.value) * rotation
        get_character_origin(handle, last, *pointers)
        end = baseline = complex(x.value, y.value) * rotation
        if start.imag != end.imag:
            get_character_origin(handle, middle, *pointers)
            baseline = complex(x.value, y.value) * rotation
        self.lines.append(Line(text, start.real, end.real + size / 2, baseline.imag, size))

    def _get_font_size(self, offset: int) -> float:
        index = offset if self._is_aligned else self._get_index(offset)
        size = get_font_size(self._handle, index)
        if size != 1:
            return size
        get_character_matrix(self._handle, index, self._matrix)  # some writers scale a unit font
        return abs(complex(self._matrix[0], self._matrix[1]))

    def _get_index(self, offset: int) -> int:
        return raw.FPDFText_GetCharIndexFromTextIndex(self._handle, offset)
