"""OpenDocument text, read with every tracked change accepted."""

from functools import partial

from lxml import etree

from hf_likeability.models.errors import InputError
from hf_likeability.reading.archive import Archive, resolve_reference
from hf_likeability.reading.formats.odt_styles import Numbering, parse_styles
from hf_likeability.reading.manuscript import Manuscript, build_manuscript
from hf_likeability.reading.markup import (
    Element,
    Role,
    extract_paragraphs,
    get_attribute,
    get_local_name,
)
from hf_likeability.reading.scans import check_images

_SKIPPED_ELEMENTS = """
    alphabetical-index annotation bibliography binary-data covered-table-cell desc forms
    illustration-index image note number object object-index ruby-text script table-index
    table-of-content tracked-changes user-index
"""
_SHAPE_ELEMENTS = "caption circle custom-shape ellipse frame g polygon rect"
_ROLES: dict[str, Role | str] = {
    **dict.fromkeys(_SKIPPED_ELEMENTS.split(), Role.SKIP),
    **dict.fromkeys(_SHAPE_ELEMENTS.split(), Role.TEXT_BOX),
    "s": " ",
    "tab": " ",
    "line-break": "\n",
}
_LIGHT_BACKGROUNDS = ("transparent", "#ffffff")


def read_document(data: bytes) -> Manuscript:
    """Read the body of an ODT file, text boxes included.

    Args:
        data: The file's contents.

    Returns:
        The text, with its headings, title and author.
    """
    archive = Archive(data)
    manifest = archive.read_optional_xml("META-INF/manifest.xml")
    if manifest.find(".//{*}encryption-data") is not None:
        raise InputError("protected by a password; save a copy without one")
    content = archive.read_xml("content.xml")
    body = content.find("{*}body/{*}text")
    if body is None:
        raise InputError("not a text document, though it is named as one")
    _check_external_text(body, manifest)
    _clear_inline_deletions(body)
    classifier = _Classifier([archive.read_optional_xml("styles.xml"), content])
    metadata = archive.read_optional_xml("meta.xml")
    manuscript = build_manuscript(
        extract_paragraphs(body, classifier.get_role, classifier.get_label),
        metadata.findtext(".//{*}title"),
        metadata.findtext(".//{*}initial-creator"),  # dc:creator is whoever saved the file last
    )
    images = [resolve_reference("", get_attribute(e, "href")) for e in body.iter("{*}image")]
    check_images({repr(n): partial(archive.read_image, n) for n in images}, manuscript.text)
    return manuscript


def _check_external_text(body: Element, manifest: Element) -> None:
    """Reject an embedded text document, or a linked section with no cached text."""
    names = [
        get_attribute(entry, "full-path")
        for entry in manifest
        if get_attribute(entry, "media-type").endswith("opendocument.text")
    ]
    names += [
        get_attribute(source, "href")
        for source in body.iter("{*}section-source")
        if not "".join(source.getparent().itertext()).strip()
    ]
    if name := next((name for name in names if name != "/"), None):
        raise InputError(f"incomplete: part of its text is in another document, {name!r}")


def _clear_inline_deletions(body: Element) -> None:
    """Most writers move deleted text to `tracked-changes`, but some only bracket it in the body."""
    deletion_ids = {get_attribute(e.getparent(), "id") for e in body.iter("{*}deletion")}
    is_deleted = False
    for event, element in etree.iterwalk(body, events=("start", "end")) if deletion_ids else ():
        name = get_local_name(element)
        if name.startswith("change-") and get_attribute(element, "change-id") in deletion_ids:
            is_deleted = name == "change-start"
        if is_deleted:
            setattr(element, "text" if event == "start" else "tail", None)


class _Classifier:
    """Assigns roles and labels to elements, applying their styles."""

    def __init__(self, roots: list[Element]) -> None:
        self._styles = parse_styles(roots)
        self._numbering = Numbering(roots)
        self._roots = roots
        self._is_white_hidden = (
            any(
                properties.get("color", "").lower() == "#ffffff"
                for properties in self._styles.values()
            )
            and not self._has_background()
        )

    def get_role(self, element: Element) -> Role | str:
        match name := get_local_name(element):
            case "p" | "h":
                return self._get_paragraph_role(element)
            case "span":
                is_skipped = self._is_hidden(self._get_properties(element, "text"))
            case "section":
                is_skipped = get_attribute(element, "display") == "none" or _is_flagged(element)
            case "hidden-text":
                is_skipped = get_attribute(element, "is-hidden") != "false"
            case "table-row":
                is_skipped = get_attribute(element, "visibility") == "collapse"
            case "title":  # a shape's alternative text, unless it is the title field
                is_skipped = "svg" in element.tag
            case _:
                return _ROLES.get(name, Role.INLINE)
        return Role.SKIP if is_skipped else Role.INLINE

    def get_label(self, element: Element) -> str:
        return self._numbering.advance_label(element, self._get_properties(element, "paragraph"))

    def _get_paragraph_role(self, paragraph: Element) -> Role:
        properties = self._get_properties(paragraph, "paragraph")
        if properties.get("non_prose") or any(
            map(_is_flagged, paragraph.iter("{*}hidden-paragraph"))
        ):
            return Role.SKIP
        if self._is_hidden(properties):
            # A span may override its paragraph's formatting.
            paragraph.text = None
            for child in list(paragraph):
                child.tail = None
                if self._is_hidden(properties | self._get_properties(child, "text")):
                    paragraph.remove(child)
            if not len(paragraph):
                return Role.SKIP
        is_heading = get_local_name(paragraph) == "h" or properties.get("heading")
        return Role.HEADING if is_heading else Role.PARAGRAPH

    def _get_properties(self, element: Element, family: str) -> dict[str, str]:
        return self._styles.get(f"{family}/{get_attribute(element, 'style-name')}", {})

    def _is_hidden(self, properties: dict[str, str]) -> bool:
        return (
            properties.get("display") == "none"
            or properties.get("text-line-through-style", "none") != "none"
            or (self._is_white_hidden and properties.get("color", "").lower() == "#ffffff")
            or "non_prose" in properties
        )

    def _has_background(self) -> bool:
        query = "//*[not(ancestor::*[local-name()='default-style'])]/@*[local-name()=$name]"
        return any(
            color.lower() not in _LIGHT_BACKGROUNDS
            for root in self._roots
            for name in ("background-color", "fill-color")
            for color in root.xpath(query, name=name)
        )


def _is_flagged(element: Element) -> bool:
    """Whether the element's hiding condition was true when the file was saved."""
    return get_attribute(element, "is-hidden") == "true"
