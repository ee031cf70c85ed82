"""Style names, style inheritance and automatic numbering, shared by DOCX, ODT and RTF."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from hf_likeability.reading.numbering import format_number

_HEADING_NAME = re.compile(r"heading ?\d+|chapter ?(title|head|heading|number|name)?", re.I)
_NON_PROSE_NAME = re.compile(
    r"(toc|contents) ?(\d+|heading)|(foot|end)note ?reference|caption|line ?number(ing)?",
    re.IGNORECASE,
)


class Style(NamedTuple):
    """A named style, with the properties that it sets itself."""

    name: str
    parent_id: str
    properties: dict[str, str]


class ListLevel(NamedTuple):
    """One level of a numbered list."""

    template: str  # "%1" stands for the first level's number, as in "Chapter %1"
    number_format: str  # see `format_number`
    start: int = 1


class ListCounter:
    """Numbers the paragraphs of one multilevel list."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}

    def advance_label(
        self, levels: Mapping[int, ListLevel], level: int, restart: int | None = None
    ) -> str:
        """Count one paragraph and restart the deeper levels.

        Args:
            levels: The list's levels, by zero-based depth.
            level: The paragraph's depth.
            restart: The paragraph's number, if it overrides the count.

        Returns:
            The paragraph's label, which is empty if `levels` does not define `level`.
        """
        if level not in levels:
            return ""
        number = self._numbers.get(level, levels[level].start - 1) + 1
        self._numbers = {depth: value for depth, value in self._numbers.items() if depth < level}
        self._numbers[level] = number if restart is None else restart

        def replace(match: re.Match[str]) -> str:
            depth = int(match[1]) - 1
            definition = levels.get(depth, levels[level])
            value = self._numbers.get(depth, definition.start)
            return format_number(value, definition.number_format)

        return re.sub(r"%(\d)", replace, levels[level].template)


def resolve_styles(styles: Mapping[str, Style]) -> dict[str, dict[str, str]]:
    """Apply inheritance. Styles are recognized by name, since their ids are localized.

    Args:
        styles: The document's styles, by id.

    Returns:
        Each style's effective properties. A heading's name implies the property `heading`,
        and the name of a contents entry, note marker or caption implies `non_prose`.
    """
    resolved = {}
    for style_id in styles:
        chain: dict[str, Style] = {}
        ancestor_id = style_id
        while ancestor_id in styles and ancestor_id not in chain:
            chain[ancestor_id] = styles[ancestor_id]
            ancestor_id = styles[ancestor_id].parent_id
        properties: dict[str, str] = {}
        for style in reversed(chain.values()):
            if _HEADING_NAME.fullmatch(style.name):
                properties["heading"] = "true"
            if _NON_PROSE_NAME.fullmatch(style.name):
                properties["non_prose"] = "true"
            properties |= style.properties
        resolved[style_id] = properties
    return resolved


def parse_integer(value: str, default: int) -> int:
    """Parse a non-negative integer of up to nine digits.

    Args:
        value: An attribute's text.
        default: The result for any other text.

    Returns:
        The integer.
    """
    return int(value) if re.fullmatch(r"[0-9]{1,9}", value) else default
