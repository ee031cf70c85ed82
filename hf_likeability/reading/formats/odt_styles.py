"""The styles and automatic numbering of an OpenDocument text."""

from collections import defaultdict
from collections.abc import Sequence

from hf_likeability.reading.markup import Element, get_attribute, get_local_name
from hf_likeability.reading.styles import (
    ListCounter,
    ListLevel,
    Style,
    parse_integer,
    resolve_styles,
)

_TEXT_PROPERTIES = ("display", "text-line-through-style", "color")
_OUTLINE = ""  # the key of the outline numbering, among the list styles' names


def parse_styles(roots: Sequence[Element]) -> dict[str, dict[str, str]]:
    """Parse the styles of a document.

    Args:
        roots: The root elements of styles.xml and content.xml.

    Returns:
        Each style's effective properties, by "family/name".
    """
    styles = {}
    for style in (style for root in roots for style in root.iterfind("*/{*}style")):
        family, name = get_attribute(style, "family"), get_attribute(style, "name")
        text_properties = style.find("{*}text-properties")
        properties = {
            key: value for key in _TEXT_PROPERTIES if (value := get_attribute(text_properties, key))
        }
        for key, value in style.items():
            if key.endswith("}default-outline-level"):
                properties["heading"] = "" if value == "0" else value
            elif key.endswith("}list-style-name"):
                properties["list_style"] = value
        styles[f"{family}/{name}"] = Style(
            get_attribute(style, "display-name") or name.replace("_20_", " "),
            f"{family}/{get_attribute(style, 'parent-style-name')}",
            properties,
        )
    return resolve_styles(styles)


class Numbering:
    """Generates the labels of numbered headings and list items.

    Args:
        roots: The root elements of styles.xml and content.xml.
    """

    def __init__(self, roots: Sequence[Element]) -> None:
        self._levels: dict[str, dict[int, ListLevel]] = defaultdict(dict)
        self._counters: dict[str, ListCounter] = defaultdict(ListCounter)
        tags = ("{*}outline-level-style", "{*}list-level-style-number")
        for level in (level for root in roots for level in root.iter(*tags)):
            is_outline = get_local_name(level) == "outline-level-style"
            name = _OUTLINE if is_outline else get_attribute(level.getparent(), "name")
            self._levels[name] |= _parse_level(level)

    def advance_label(self, paragraph: Element, properties: dict[str, str]) -> str:
        """Count a paragraph.

        Args:
            paragraph: A `text:p` or `text:h` element.
            properties: The effective properties of its style.

        Returns:
            Its label, which is empty if it is not numbered.
        """
        parent = paragraph.getparent()
        if get_local_name(parent) == "list-item" and parent[0] is paragraph:
            lists = list(paragraph.iterancestors("{*}list"))
            names = (get_attribute(element, "style-name") for element in lists)
            name = next(filter(None, names), properties.get("list_style", _OUTLINE))
            depth, start = len(lists) - 1, get_attribute(parent, "start-value")
        elif get_local_name(paragraph) == "h" and properties.get("list_style") != "":
            if get_attribute(paragraph, "is-list-header") == "true":
                return ""
            name, start = _OUTLINE, get_attribute(paragraph, "start-value")
            depth = parse_integer(get_attribute(paragraph, "outline-level"), 1) - 1
        else:
            return ""
        levels = self._levels.get(name, self._levels[_OUTLINE] if name == "Outline" else {})
        return self._counters[name].advance_label(levels, depth, parse_integer(start, 0) or None)


def _parse_level(element: Element) -> dict[int, ListLevel]:
    level = parse_integer(get_attribute(element, "level"), 1)
    # LibreOffice writes spelled-out formats as "One, Two, Three, ...".
    number_format = get_attribute(element, "num-format").partition(",")[0]
    if not number_format or level > 9:
        return {}
    first_level = max(level - parse_integer(get_attribute(element, "display-levels"), 1), 0) + 1
    numbers = ".".join(f"%{number}" for number in range(first_level, level + 1))
    template = get_attribute(element, "num-prefix") + numbers + get_attribute(element, "num-suffix")
    start = parse_integer(get_attribute(element, "start-value"), 1)
    return {level - 1: ListLevel(template, number_format, start)}
