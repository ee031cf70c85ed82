"""The part of the CSS cascade that decides which text is visible and how headings are numbered."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import cssselect2
import tinycss2

from hf_likeability.reading.markup import Element
from hf_likeability.reading.numbering import format_number

_ZERO = r"0*\.?0+(?:[a-z]+|%)?"
_WHITE = r"white|#fff|#ffffff|rgb\(255, ?255, ?255\)"
_OFF_SCREEN = r"-\d{3,}(?:\.\d+)?r?em|-\d{4,}(?:\.\d+)?[a-z]+"
# For each property, the values that hide text or strike it out.
_HIDING_VALUES = {
    "display": "none",
    "mso-hide": "all",
    "opacity": _ZERO,
    "left": _OFF_SCREEN,
    "text-indent": _OFF_SCREEN,
    "text-decoration": ".*line-through.*",
    "text-decoration-line": ".*line-through.*",
    "visibility": "hidden|collapse",
    "font-size": _ZERO,
    "color": f"transparent|{_WHITE}",
}
_OVERRIDABLE_PROPERTIES = ("visibility", "font-size", "color")
_BACKGROUND = re.compile(
    rf"(?:background(?:-color|-image)?\s*:|bgcolor=)\s*+(?!{_WHITE}|transparent|none|inherit)", re.I
)
_COUNTER_FORMATS = {"upper-roman": "I", "lower-roman": "i", "upper-alpha": "A", "lower-alpha": "a"}
_CONTENT_TOKEN = re.compile(r'"([^"]*)"|counter\(\s*([\w-]+)\s*(?:,\s*([\w-]+)\s*)?\)')

type _Declarations = tuple[tuple[str, str, bool], ...]  # property, value, is_important


class ComputedStyles(NamedTuple):
    """The elements that CSS hides, and the labels that it generates."""

    hidden: set[Element]
    labels: dict[Element, str]


def compute_styles(root: Element, stylesheets: Sequence[str]) -> ComputedStyles:
    """Apply style sheets and `style` attributes to a page.

    Args:
        root: The page's root element.
        stylesheets: The sources of its linked and embedded style sheets, in order.

    Returns:
        The hidden elements, and the labels from `::before` rules that use a counter.
    """
    inline = {node: _parse_declarations(node.get("style")) for node in root.xpath("//*[@style]")}
    rules = [rule for source in stylesheets for rule in _parse_stylesheet(source)]
    # Matching is slow, so it is limited to properties that hide or number something here.
    names = {
        name
        for declarations in {*inline.values(), *(declarations for _, declarations in rules)}
        for name, value, _ in declarations
        if _is_hiding(name, value) or (name == "content" and "counter(" in value)
    }
    attributes = [*root.xpath("//@style"), *(f"bgcolor={x}" for x in root.xpath("//@bgcolor"))]
    if "color" in names and _BACKGROUND.search(" ".join([*stylesheets, *attributes])):
        names.remove("color")  # white text may be on a dark background
    if not names:
        return ComputedStyles(set(), {})
    matcher = cssselect2.Matcher()
    for selector, declarations in rules:
        if any(name in names for name, _, _ in declarations):
            matcher.add_selector(selector, declarations)

    values: dict[Element, dict[str, str]] = {}
    labels = {}
    counters: dict[str, int] = {}
    for wrapper in cssselect2.ElementWrapper.from_html_root(root).iter_subtree():
        element, matches = wrapper.etree_element, matcher.match(wrapper)
        if not matches and element not in inline:
            continue
        blocks = [block for _, _, pseudo, block in matches if pseudo is None]
        values[element] = _cascade([*blocks, inline.get(element, ())])
        before = _cascade([block for _, _, pseudo, block in matches if pseudo == "before"])
        if "counter(" in before.get("content", ""):
            labels[element] = _generate_label(before["content"], counters)
    hidden = {element for element in values if _is_hidden(element, values, names)}
    return ComputedStyles(hidden, labels)


def _is_hiding(name: str, value: str) -> bool:
    return name in _HIDING_VALUES and bool(re.fullmatch(_HIDING_VALUES[name], value, re.I))


def _is_hidden(element: Element, values: dict[Element, dict[str, str]], names: set[str]) -> bool:
    def is_overridden(name: str) -> bool:
        overrides = (values.get(child, {}).get(name) for child in element.iterdescendants())
        return any(value and not _is_hiding(name, value) for value in overrides)

    return any(
        name in names
        and _is_hiding(name, value)
        and not (name in _OVERRIDABLE_PROPERTIES and is_overridden(name))
        for name, value in values[element].items()
    )


def _cascade(blocks: list[_Declarations]) -> dict[str, str]:
    """Merge blocks that are in order of increasing specificity."""
    declarations = sorted((item for block in blocks for item in block), key=lambda item: item[2])
    return {name: value for name, value, _ in declarations}


def _generate_label(content: str, counters: dict[str, int]) -> str:
    """Evaluate a `content` value. Each distinct value counts its own uses from 1."""
    counters[content] = counters.get(content, 0) + 1
    return "".join(
        format_number(counters[content], _COUNTER_FORMATS.get(style, "1")) if counter else string
        for string, counter, style in _CONTENT_TOKEN.findall(content)
    )


@lru_cache(maxsize=1024)
def _parse_declarations(source: str) -> _Declarations:
    return tuple(
        (node.lower_name, tinycss2.serialize(node.value).strip(), node.important)
        for node in tinycss2.parse_blocks_contents(source)
        if node.type == "declaration" and node.lower_name in (*_HIDING_VALUES, "content")
    )


@lru_cache(maxsize=16)
def _parse_stylesheet(source: str) -> list[tuple[Any, _Declarations]]:
    return list(_iterate_rules(tinycss2.parse_stylesheet(source)))


def _iterate_rules(nodes: list[Any]) -> Iterator[tuple[Any, _Declarations]]:
    for node in nodes:
        if node.type == "at-rule" and node.lower_at_keyword == "media" and node.content:
            if re.search(r"(^|,)\s*(screen|all)\s*(,|$)", tinycss2.serialize(node.prelude)):
                yield from _iterate_rules(tinycss2.parse_rule_list(node.content))
        elif node.type == "qualified-rule":
            declarations = _parse_declarations(tinycss2.serialize(node.content))
            # CSS requires that a rule with an invalid selector be ignored.
            with suppress(cssselect2.SelectorError):
                selectors = cssselect2.compile_selector_list(node.prelude) if declarations else []
                yield from ((selector, declarations) for selector in selectors)
