"""Removing what is printed beside the text (line numbers, comments), and merging line fragments."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from math import inf

from hf_likeability.reading.drop_caps import DROP_CAP_PATTERN, get_drop_cap_separator
from hf_likeability.reading.formats.pdf.lines import BALLOON_LABEL, MIN_DROP_CAP_RATIO, Line

_DROP_CAP = re.compile(DROP_CAP_PATTERN)
_MAX_LINE_NUMBER_STEP = 10
_MIN_LINE_NUMBERS_PER_PAGE = 1.5
_MIN_BALLOON_OFFSET = 100


def clean_margins(pages: list[list[Line]], body_size: float) -> list[list[Line]]:
    """Remove line numbers, comments and repeated lines, and attach drop caps.

    Args:
        pages: Each page's line fragments.
        body_size: The font size of the body text.

    Returns:
        Each page's whole lines.
    """
    pages = [_remove_comments(_remove_duplicates(page), body_size) for page in pages]
    get_text = cache(lambda: "\n".join(line.text for page in pages for line in page))
    return [
        _merge_fragments(_attach_drop_caps(page, body_size, get_text))
        for page in _remove_line_numbers(pages, body_size)
    ]


def _remove_duplicates(page: list[Line]) -> list[Line]:
    """An OCR layer may repeat text that is also drawn."""
    if len({line.text for line in page}) == len(page):
        return page
    return [
        line
        for index, line in enumerate(page)
        if not any(
            other.text == line.text
            and abs(complex(other.left - line.left, other.y - line.y)) < 0.4 * line.size
            for other in page[:index]
        )
    ]


def _remove_comments(page: list[Line], body_size: float) -> list[Line]:
    """Remove Word's column of balloons, and any smaller text beside the body."""
    if columns := [
        line.left for line in page if ":" in line.text and BALLOON_LABEL.match(line.text)
    ]:
        margin = min(line.left for line in page) + _MIN_BALLOON_OFFSET
        column = min((left for left in columns if left > margin), default=inf)
        page = [line for line in page if line.left < column - 2]
    body = [line for line in page if line.size >= 0.9 * body_size]
    if len(body) == len(page) or not body:
        return page
    left, right = min(line.left for line in body), max(line.right for line in body)
    bottom, top = min(line.y for line in body) - 4 * body_size, max(line.y for line in body)
    # On a page of short lines, small text to their right could be a centered epigraph.
    if right - left < 15 * body_size:
        return page
    return [
        line
        for line in page
        if line.text.isdigit()
        or not (line.left > right + body_size or line.right < left - body_size / 2)
        or (line.right < left and not bottom <= line.y <= top)
    ]


def _remove_line_numbers(pages: list[list[Line]], body_size: float) -> list[list[Line]]:
    """Remove numbers outside the text column if they increase by a constant step."""
    candidates = [
        [line for line in page if line.text.isdecimal() and _is_in_margin(line, page, body_size)]
        for page in pages
    ]
    numbers = [
        int(line.text) for lines in candidates for line in sorted(lines, key=lambda line: -line.y)
    ]
    steps = Counter(following - number for number, following in pairwise(numbers))
    step, count = steps.most_common(1)[0] if steps else (0, 0)
    is_dense = len(numbers) >= _MIN_LINE_NUMBERS_PER_PAGE * sum(map(bool, candidates))
    is_regular = 0 < step <= _MAX_LINE_NUMBER_STEP and count >= max(2, len(numbers) / 3)
    if not (is_regular and (is_dense or step > 1)):
        return pages
    return [
        [line for line in page if line not in excluded]
        for page, excluded in zip(pages, map(set, candidates), strict=True)
    ]


def _is_in_margin(number: Line, page: list[Line], body_size: float) -> bool:
    if number.size > 1.15 * body_size or len(number.text) > 5:
        return False
    overlap_count = 0
    for line in page:
        if line.text.isdecimal():
            continue
        # A number that closely follows a word is part of the sentence.
        if abs(line.y - number.y) < 1 and 0 <= number.left - line.right < 0.8 * body_size:
            return False
        overlap_count += line.left < number.right and number.left < line.right
        if overlap_count > 2:  # a running head and a footer may extend into the margin
            return False
    return 4 * overlap_count < len(page)


def _attach_drop_caps(
    page: list[Line], body_size: float, get_text: Callable[[], str]
) -> list[Line]:
    """Prepend each large initial to the highest line beside it, and unindent those lines."""
    min_size = MIN_DROP_CAP_RATIO * body_size
    for cap in [line for line in page if line.size > min_size and _DROP_CAP.fullmatch(line.text)]:
        adjacent = [
            line
            for line in page
            if line.size < cap.size / MIN_DROP_CAP_RATIO
            and -0.5 * body_size < line.y - cap.y < 0.75 * cap.size
            and cap.left + 0.2 * cap.size < line.left < cap.right + cap.size
        ]
        if not adjacent:
            continue
        first = max(adjacent, key=lambda line: line.y)
        text = cap.text + get_drop_cap_separator(cap.text, first.text, get_text()) + first.text
        replacements = {line: line._replace(left=cap.left) for line in adjacent}
        replacements[first] = first._replace(text=text, left=cap.left)
        page = [replacements.get(line, line) for line in page if line is not cap]
    return page


def _merge_fragments(page: list[Line]) -> list[Line]:
    merged = page[:1]
    for line in page[1:]:
        previous = merged[-1]
        if abs(previous.y - line.y) < 1 and line.left >= previous.right - line.size:
            size = max(previous, line, key=lambda fragment: len(fragment.text)).size
            merged[-1] = Line(
                f"{previous.text} {line.text}", previous.left, line.right, line.y, size
            )
        else:
            merged.append(line)
    return merged
