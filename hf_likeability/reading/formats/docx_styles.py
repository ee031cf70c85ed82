"""The styles and automatic numbering of a Word document."""

from collections import defaultdict

from hf_likeability.reading.markup import Element, get_attribute, get_local_name
from hf_likeability.reading.styles import (
    ListCounter,
    ListLevel,
    Style,
    parse_integer,
    resolve_styles,
)

_NUMBER_FORMATS = {
    "upperRoman": "I",
    "lowerRoman": "i",
    "upperLetter": "A",
    "lowerLetter": "a",
    "cardinalText": "One",
    "ordinalText": "First",
}
_FALSE_VALUES = ("0", "false", "off")
_TOGGLE_PROPERTIES = ("vanish", "specVanish", "strike", "dstrike")
_VALUE_PROPERTIES = ("pStyle", "rStyle", "color", "highlight", "numId", "ilvl")


def parse_properties(container: Element | None) -> dict[str, str]:
    """Parse the properties that affect the text.

    Args:
        container: A `pPr` or `rPr` element.

    Returns:
        Values by property name. A property that is switched off has an empty value.
    """
    properties = {}
    for element in () if container is None else container:
        name = get_local_name(element)
        if name in _TOGGLE_PROPERTIES:
            properties[name] = "" if get_attribute(element, "val") in _FALSE_VALUES else "true"
        elif name in _VALUE_PROPERTIES:
            properties[name] = get_attribute(element, "val")
        elif name in ("del", "moveFrom"):
            properties["deleted"] = "true"
        elif name == "outlineLvl":  # level 9 is body text
            properties["heading"] = "" if get_attribute(element, "val") == "9" else "true"
        elif name == "framePr" and get_attribute(element, "dropCap") in ("drop", "margin"):
            properties["drop_cap"] = "true"
        elif name == "shd" and get_attribute(element, "fill").upper() not in ("AUTO", "FFFFFF"):
            properties["highlight"] = "true"
        elif name == "numPr":
            properties |= parse_properties(element)
    return properties


def parse_styles(root: Element) -> dict[str, dict[str, str]]:
    """Parse the styles, and resolve their inheritance.

    Args:
        root: The root element of the styles part.

    Returns:
        The effective properties of each style, by style id.
    """
    return resolve_styles(
        {
            get_attribute(style, "styleId"): Style(
                _get_value(style, "name"),
                _get_value(style, "basedOn"),
                parse_properties(style.find("{*}pPr")) | parse_properties(style.find("{*}rPr")),
            )
            for style in root.iterfind("{*}style")
        }
    )


class Numbering:
    """Generates the labels of numbered paragraphs, which Word does not store.

    Args:
        root: The root element of the numbering part.
    """

    def __init__(self, root: Element) -> None:
        definitions = {
            get_attribute(element, "abstractNumId"): element
            for element in root.iterfind("{*}abstractNum")
        }
        self._lists: dict[str, tuple[str, dict[int, ListLevel]]] = {}
        self._style_levels: dict[tuple[str, str], int] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        # Lists that share a definition share its counter.
        self._counters: dict[str, ListCounter] = defaultdict(ListCounter)
        for element in root.iterfind("{*}num"):
            list_id = get_attribute(element, "numId")
            definition_id = _get_value(element, "abstractNumId")
            levels = {}
            definition = definitions.get(definition_id, element)
            for level in (*definition.iter("{*}lvl"), *element.iter("{*}lvl")):
                depth = parse_integer(get_attribute(level, "ilvl"), 0)
                number_format = _get_value(level, "numFmt")
                levels[depth] = ListLevel(
                    "" if number_format in ("bullet", "none") else _get_value(level, "lvlText"),
                    _NUMBER_FORMATS.get(number_format, "1"),
                    parse_integer(_get_value(level, "start"), 1),
                )
                if style_id := _get_value(level, "pStyle"):
                    self._style_levels[list_id, style_id] = depth
            for override in element.iterfind("{*}lvlOverride/{*}startOverride"):
                depth = parse_integer(get_attribute(override.getparent(), "ilvl"), 0)
                self._restarts[list_id, depth] = parse_integer(get_attribute(override, "val"), 1)
            self._lists[list_id] = definition_id, levels

    def advance_label(self, properties: dict[str, str]) -> str:
        """Increment the counter of a paragraph's list.

        Args:
            properties: The paragraph's effective properties.

        Returns:
            Its label, or an empty string if it is in no list.
        """
        list_id = properties.get("numId", "")
        if list_id not in self._lists:
            return ""
        definition_id, levels = self._lists[list_id]
        style_depth = self._style_levels.get((list_id, properties.get("pStyle", "")), 0)
        depth = parse_integer(properties.get("ilvl", ""), style_depth)
        restart = self._restarts.pop((list_id, depth), None)
        return self._counters[definition_id].advance_label(levels, depth, restart)


def _get_value(parent: Element, name: str) -> str:
    return get_attribute(parent.find(f"{{*}}{name}"), "val")
