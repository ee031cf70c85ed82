"""The header of an RTF document: its code page, fonts, colors and styles."""

import codecs
import re
from collections.abc import Iterator

from hf_likeability.models.errors import InputError
from hf_likeability.reading.styles import Style, resolve_styles

_CHARACTER_SETS = {"ansi": 1252, "mac": 10000, "pc": 437, "pca": 850}
# The code page of each \fcharset value.
_FONT_CODE_PAGES = {
    **{77: 10000, 78: 932, 79: 949, 80: 936, 81: 950, 85: 10006, 86: 10081, 88: 10029, 89: 10007},
    **{128: 932, 129: 949, 130: 1361, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258},
    **{177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850},
}
_ENCODINGS = {
    **{10000: "mac_roman", 10001: "cp932", 10006: "mac_greek", 10007: "mac_cyrillic"},
    **{10029: "mac_latin2", 10079: "mac_iceland", 10081: "mac_turkish", 65001: "utf_8"},
    **{0: "cp1252", 819: "latin_1", 20127: "cp1252", 20866: "koi8_r"},
    **{28590 + number: f"iso8859_{number}" for number in range(1, 16)},
}
_BRACE = re.compile(r"\\[\\{}]|[{}]")
_CONTROL_WORD = re.compile(r"\\([a-z]+)(-?\d{1,10})? ?")
_WHITE = re.compile(r"red255\W*green255\W*blue255")
_BACKGROUND = re.compile(r"\\(?:cb|highlight|(?:cl|ch)?cbpat)(\d+)|\\background\b")


class Header:
    """The tables that an RTF document's body refers to.

    Args:
        source: The document, with each byte as one character.

    Attributes:
        encoding: The document's encoding.
        default_font: The number of the font that `\\plain` selects.
        font_encodings: The encoding of each font that has its own, by font number.
        styles: Each style's effective properties, by style number.
        invisible_colors: The numbers of the colors that match the page.
    """

    def __init__(self, source: str) -> None:
        words = dict(_CONTROL_WORD.findall(source, 0, 300))
        character_set = next((name for name in _CHARACTER_SETS if name in words), "ansi")
        code_page = _CHARACTER_SETS[character_set]
        # \ansicpg1252 after \mac only describes the writer's conversion to Unicode.
        if words.get("ansicpg") and words["ansicpg"] != "1252":
            code_page = int(words["ansicpg"])
        self.encoding = _get_encoding(code_page)
        self.default_font = words.get("deff", "")
        self.font_encodings = {}
        for number, entry in re.findall(r"\\f(\d+)([^;]*)", _get_table(source, "fonttbl")):
            font = dict(_CONTROL_WORD.findall(entry))
            if font.get("fcharset") == "0" and character_set != "ansi":
                self.font_encodings[number] = "cp1252"
            elif page := _FONT_CODE_PAGES.get(int(font.get("fcharset") or 0), font.get("cpg")):
                self.font_encodings[number] = _get_encoding(int(page))
        self.styles = _parse_styles(_get_table(source, "stylesheet"))
        colors = _get_table(source, "colortbl").split(";")
        white = {str(index) for index, color in enumerate(colors) if _WHITE.search(color)}
        has_background = white and set(_BACKGROUND.findall(source)) - white - {"0"}
        self.invisible_colors = set() if has_background else white


def find_group_end(source: str, start: int) -> int:
    """Find the end of an RTF group.

    Args:
        source: The whole document.
        start: An offset inside the group, after its opening brace.

    Returns:
        The offset after its closing brace.

    Raises:
        InputError: If the group is not closed.
    """
    depth = 1
    for match in _BRACE.finditer(source, start):
        depth += (match[0] == "{") - (match[0] == "}")
        if not depth:
            return match.end()
    raise InputError("damaged or incomplete: it ends in mid-document")


def _get_table(source: str, name: str) -> str:
    start = source.find(f"\\{name}")
    return source[start : find_group_end(source, start) - 1] if start >= 0 else ""


def _get_encoding(code_page: int) -> str:
    try:
        return codecs.lookup(_ENCODINGS.get(code_page, f"cp{code_page}")).name
    except LookupError as error:
        raise InputError(f"its code page {code_page} is not supported; save it as .docx") from error


def _iterate_groups(source: str) -> Iterator[str]:
    end = 0
    while (start := source.find("{", end)) >= 0:
        end = find_group_end(source, start + 1)
        yield source[start + 1 : end - 1]


def _parse_styles(table: str) -> dict[str, dict[str, str]]:
    styles = {}
    for entry in _iterate_groups(table):
        entry = re.sub(r"\{[^{}]*\}|\\\*", "", entry)
        words = dict(_CONTROL_WORD.findall(entry))
        properties = {
            name: "" if words[name] == "0" else "true" for name in ("v", "strike") if name in words
        }
        if "outlinelevel" in words:
            properties["heading"] = "" if words["outlinelevel"] == "9" else "true"
        name = _CONTROL_WORD.sub("", entry).strip("; \r\n")
        if not words.keys() & {"ts", "ds"}:
            number = words.get("cs") or words.get("s") or "0"
            styles[number] = Style(name, words.get("sbasedon", ""), properties)
    return resolve_styles(styles)
