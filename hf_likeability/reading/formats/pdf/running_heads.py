"""Removing running heads and page numbers."""

import re
from collections import Counter
from operator import attrgetter

from hf_likeability.reading.formats.pdf.lines import Line

# A line's vertical band, and either its text or its number minus the page index.
type _Signature = tuple[int, str | int]

_EDGE_LINE_COUNT = 3
_BAND_HEIGHT = 3
_NUMBER = re.compile(r"\d(?<![\w.,]\d)\d{0,4}+(?![\w,])")
_CHAPTER_NUMBER = re.compile(r"chapter \d+\.?", re.IGNORECASE)
_PAGE_LABEL = re.compile(r"(?:page |[-–—] ?)?\d{1,4}(?: of \d+| ?[-–—])?|.* / \d{1,4}", re.I)


def remove_running_heads(pages: list[list[Line]]) -> list[list[Line]]:
    """Remove the vertical bands in which most lines recur on nearby pages or count the pages.

    Args:
        pages: Each page's lines.

    Returns:
        Each page's remaining lines.
    """
    if len(pages) == 1:
        return [_remove_isolated_page_label(pages[0])]
    edges, interior_texts = [], Counter[str]()
    for index, page in enumerate(pages):
        ordered = sorted(page, key=attrgetter("y"))
        lines = {*ordered[:_EDGE_LINE_COUNT], *ordered[-_EDGE_LINE_COUNT:]}
        edges.append({line: _get_signatures(line, index) for line in lines})
        interior_texts.update([line.text for line in ordered[_EDGE_LINE_COUNT:-_EDGE_LINE_COUNT]])
    signatures = [set().union(*edge.values()) for edge in edges]
    recurring_counts = Counter[int]()
    for index, edge in enumerate(edges):
        nearby = set().union(
            *signatures[max(index - 2, 0) : index], *signatures[index + 1 : index + 3]
        )
        recurring_counts.update(
            _get_band(line.y)
            for line, line_signatures in edge.items()
            # A line that also occurs in mid-page is a refrain.
            if not nearby.isdisjoint(line_signatures) and interior_texts[line.text] < 2
        )
    y_counts = Counter([line.y for page in pages for line in page])
    line_counts = Counter[int]()
    for y, count in y_counts.items():
        line_counts[_get_band(y)] += count
    bands = {band for band, count in recurring_counts.items() if 2 * count > line_counts[band]}
    removed_ys = {y for y in y_counts if _get_band(y) in bands}
    removed_values = {value for page in signatures for band, value in page if band in bands}
    return [
        _remove_footer_number(
            [line for line in page if line.y not in removed_ys], i, removed_values
        )
        for i, page in enumerate(pages)
    ]


def _get_band(y: float) -> int:
    return round(y / _BAND_HEIGHT)


def _get_signatures(line: Line, page_index: int) -> list[_Signature]:
    """The values that stay constant across pages if the line is a running head or a page number."""
    numbers = [] if _CHAPTER_NUMBER.fullmatch(line.text) else _NUMBER.findall(line.text)
    band = _get_band(line.y)
    return [(band, line.text), *[(band, int(number) - page_index) for number in numbers]]


def _remove_footer_number(page: list[Line], index: int, values: set[str | int]) -> list[Line]:
    """A chapter's first page is often numbered in the footer, and other pages in the header."""
    footer = min(page, key=attrgetter("y"), default=None)
    if footer and _NUMBER.fullmatch(footer.text) and int(footer.text) - index in values:
        page.remove(footer)
    return page


def _remove_isolated_page_label(page: list[Line]) -> list[Line]:
    """With one page nothing recurs, so a page number is recognized by its form and position."""
    ordered = sorted(page, key=attrgetter("y"))
    labels = (
        [
            edge
            for edge, neighbor in (ordered[:2], ordered[:-3:-1])
            if _PAGE_LABEL.fullmatch(edge.text) and abs(edge.y - neighbor.y) > 2 * edge.size
        ]
        if len(page) > 1
        else []
    )
    return [line for line in page if line not in labels]
