"""Rich Text Format (version 1.9), read with every tracked change accepted."""

import re
from contextlib import suppress
from functools import partial
from typing import Any

from hf_likeability.models.errors import InputError
from hf_likeability.reading.formats.rtf_header import Header, find_group_end
from hf_likeability.reading.manuscript import Manuscript, ParagraphBuilder, build_manuscript
from hf_likeability.reading.scans import check_images

# The groups are a control word, its parameter, text with any \'hh escapes, and any other token.
_TOKEN = re.compile(
    r"\\([a-zA-Z]+)(-?\d{1,10})? ?|((?:[^\\{}]++|\\'[0-9a-fA-F]{2})++)|(\\\*\s*|\\.|[{}])",
    re.DOTALL,
)
_HEX_ESCAPE = re.compile(r"\\'(..)")
_BINARY = re.compile(r"\\\\|\\bin(\d{1,10}) ?")
_CONTENTS_FIELD = re.compile(r"(?:[\s{]|\\\*|\\[a-z]++-?\d*+)*+TOC\b")
_CHARACTERS = {
    **{"line": "\n", "tab": " ", "emspace": " ", "enspace": " ", "qmspace": " ", "bullet": "•"},
    **{"emdash": "—", "endash": "–", "lquote": "‘", "rquote": "’", "zwj": "\u200d"},
    **{"ldblquote": "“", "rdblquote": "”", "zwnj": "\u200c"},
    **{"\\\\": "\\", "\\{": "{", "\\}": "}", "\\~": " ", "\\_": "-"},
}
_PARAGRAPH_ENDS = frozenset(["par", "sect", "page", "cell", "nestcell", "\\\n", "\\\r"])
_SKIPPED_DESTINATIONS = frozenset(
    re.findall(
        r"\w+",
        "aftncn aftnsep aftnsepc annotation atnauthor atnid colortbl comment fldinst fonttbl footer"
        " footerf footerl footerr footnote ftncn ftnsep ftnsepc header headerf headerl headerr"
        " listtable listoverridetable nonesttables nonshppict objdata pn revtbl shprslt stylesheet"
        " tc tcn xe",
    )
)
# Destinations whose own text is not prose, but which may contain a destination that is.
_CONTAINERS = frozenset(["info", "shpinst", "shpgrp", "do", "upr", "shppict"])
_TEXT_DESTINATIONS = frozenset(["shptxt", "dptxbxtext", "listtext", "pntext", "title", "author"])
_KNOWN_DESTINATIONS = _CONTAINERS | _TEXT_DESTINATIONS | {"ud", "cs", "pict", "shp", "fldrslt"}
_TOGGLES = frozenset(["v", "deleted", "strike", "striked"])
_PARAGRAPH_PROPERTIES = frozenset(["s", "outlinelevel", "dropcapli", "ls"])


def read_document(data: bytes) -> Manuscript:
    """Read the body of an RTF file, text boxes included.

    Args:
        data: The file's contents.

    Returns:
        The text, with its headings, title and author.
    """
    source = data.removeprefix(b"\xef\xbb\xbf").lstrip(b"\0 \r\n\t").decode("latin-1")
    if not source.startswith(r"{\rtf"):
        raise InputError("not an RTF document, though it is named as one")
    parser = _Parser(_convert_binary_to_hex(source))
    end = parser.parse()
    # Bytes after the document are padding, unless an unbalanced brace ended it early.
    if re.search(r"\w\W{0,20}\\par\b", parser.source[end:]):
        raise InputError(f"damaged: more paragraphs follow its closing brace at byte {end:,}")
    paragraphs = [
        paragraph._replace(text=_join_surrogates(paragraph.text))
        if parser.has_surrogates
        else paragraph
        for paragraph in parser.body.paragraphs
    ]
    title, author = (_join_surrogates(parser.fields.get(name, "")) for name in ("title", "author"))
    manuscript = build_manuscript(paragraphs, title, author)
    images = {f"image {n}": partial(_decode_picture, x) for n, x in enumerate(parser.pictures, 1)}
    check_images(images, manuscript.text)
    return manuscript


class _Parser:
    """A state machine over the tokens. Each group starts with a copy of its parent's state."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.body = ParagraphBuilder()
        self.fields: dict[str, str] = {}
        self.pictures: list[str] = []
        self.has_surrogates = False
        self._header = Header(source)
        self._state: dict[str, Any] = {
            "builder": self.body,
            "uc": 1,
            "character": {},
            "paragraph": {},
        }
        self._stack: list[dict[str, Any]] = []
        self._fallback_count = self._heading_count = 0

    def parse(self) -> int:
        """Parse the document and return the offset after its closing brace."""
        offset, is_optional = 0, False
        while match := _TOKEN.match(self.source, offset):
            offset = match.end()
            word, parameter, text, symbol = match.groups("")
            if text:
                self._add_bytes(text)
            elif symbol == "{":
                self._stack.append(self._state)
                self._state, self._fallback_count = self._state.copy(), 0
            elif symbol == "}":
                self._close_group()
            elif word == "pict" or self._is_skipped(word, is_optional, offset):
                offset, start = find_group_end(self.source, offset), offset
                if word == "pict":
                    self.pictures.append(self.source[start:offset])
                self._close_group()
            else:
                self._apply_control(word or symbol, parameter)
            if not self._stack:
                return offset
            is_optional = symbol.startswith("\\*")
        raise InputError("damaged or incomplete: it ends in mid-document")

    def _is_skipped(self, word: str, is_optional: bool, offset: int) -> bool:
        if word == "field":
            return bool(_CONTENTS_FIELD.match(self.source, offset))
        is_skipped = word in _SKIPPED_DESTINATIONS or (
            is_optional and word not in _KNOWN_DESTINATIONS
        )
        return is_skipped and len(self._stack) > 1

    def _apply_control(self, word: str, parameter: str) -> None:
        state = self._state
        if word in _CHARACTERS:
            if self._fallback_count:
                self._fallback_count -= 1
            else:
                self._add_text(_CHARACTERS[word])
        elif word in _PARAGRAPH_ENDS:
            # A hidden or deleted paragraph mark joins two paragraphs, and so does a drop cap's.
            is_removed = any(map(state["character"].get, ("v", "deleted")))
            is_drop_cap = state["paragraph"].get("dropcapli", "0") != "0"
            if not (is_removed or (is_drop_cap and len("".join(state["builder"].chunks)) < 4)):
                self._end_paragraph()
        elif word == "u" and parameter:
            code = int(parameter) % 0x10000
            self.has_surrogates |= 0xD800 <= code < 0xE000
            self._add_text(chr(code))
            self._fallback_count = state["uc"]
        elif word in _TOGGLES:
            state["character"] = state["character"] | {word: parameter != "0"}
        elif word in ("f", "cf"):
            state["character"] = state["character"] | {word: parameter}
        elif word == "cs":
            state["character"] = state["character"] | self._header.styles.get(parameter, {})
        elif word in _PARAGRAPH_PROPERTIES:
            style = self._header.styles.get(parameter, {}) if word == "s" else {}
            state["paragraph"] = state["paragraph"] | style | {word: parameter}
        elif word in ("plain", "pard"):
            state["character" if word == "plain" else "paragraph"] = {}
        elif word == "uc":
            state["uc"] = max(int(parameter or 1), 0)
        elif word in _CONTAINERS or word == "ud":
            state["is_muted"] = word != "ud"
        elif word in _TEXT_DESTINATIONS:
            state.update(destination=word, builder=ParagraphBuilder(), is_muted=False)

    def _add_bytes(self, text: str) -> None:
        text = text.replace("\n", "").replace("\r", "")
        if "\\" in text:
            text = _HEX_ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
        if self._fallback_count:  # the ANSI equivalent of the preceding \u
            count = self._fallback_count
            text, self._fallback_count = text[count:], max(count - len(text), 0)
        if not text.isascii():
            font = self._state["character"].get("f", self._header.default_font)
            encoding = self._header.font_encodings.get(font, self._header.encoding)
            text = text.encode("latin-1").decode(encoding, "replace")
        if text:
            self._add_text(text)

    def _add_text(self, text: str) -> None:
        state = self._state
        properties = state["paragraph"] | state["character"]
        is_hidden = properties and (
            any(map(properties.get, _TOGGLES))
            or "non_prose" in properties
            or properties.get("cf") in self._header.invisible_colors
        )
        if not is_hidden and not state.get("is_muted"):
            state["builder"].chunks.append(text)

    def _end_paragraph(self) -> None:
        properties, builder = self._state["paragraph"], self._state["builder"]
        level = properties.get("outlinelevel")
        is_heading = bool(properties.get("heading")) if level is None else level != "9"
        self._heading_count += is_heading
        # A writer may omit \listtext, which leaves a heading that is only a number empty.
        if is_heading and "ls" in properties and not (builder.label or builder.chunks):
            builder.label = str(self._heading_count)
        builder.end_paragraph(is_heading)

    def _close_group(self) -> None:
        parent, builder = self._stack.pop(), self._state["builder"]
        destination = self._state.get("destination")
        if builder is not parent["builder"] and destination in ("title", "author"):
            self.fields[destination] = "".join(builder.chunks)
        elif builder is not parent["builder"] and destination in ("listtext", "pntext"):
            parent["builder"].label = _join_surrogates("".join(builder.chunks))
        elif builder is not parent["builder"]:
            self._end_paragraph()
            parent["builder"].add_text_box(builder.paragraphs)
        elif not self._stack:
            self._end_paragraph()
        self._state, self._fallback_count = parent, 0


def _convert_binary_to_hex(source: str) -> str:
    """Rewrite each \\bin run, whose bytes may look like braces, as hexadecimal."""
    chunks, start, offset = [], 0, 0
    while match := _BINARY.search(source, offset):
        offset = match.end()
        if match[1]:
            data = source[offset : offset + int(match[1])]
            chunks += [source[start : match.start()], " ", data.encode("latin-1").hex()]
            start = offset = offset + len(data)
    return "".join(chunks) + source[start:]


def _decode_picture(group: str) -> bytes:
    with suppress(ValueError):
        return bytes.fromhex(re.sub(r"\\[a-z]+-?\d*|\{.*\}(?=.)|[\s}]", "", group, flags=re.DOTALL))
    return b""


def _join_surrogates(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
