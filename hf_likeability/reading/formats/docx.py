"""Word documents (ECMA-376), read with every tracked change accepted."""

import posixpath
from functools import partial

from hf_likeability.models.errors import InputError
from hf_likeability.reading.archive import Archive, resolve_reference
from hf_likeability.reading.formats.docx_styles import Numbering, parse_properties, parse_styles
from hf_likeability.reading.manuscript import Manuscript, build_manuscript
from hf_likeability.reading.markup import (
    Element,
    Role,
    extract_paragraphs,
    get_attribute,
    get_local_name,
)
from hf_likeability.reading.scans import check_images

_SKIPPED_ELEMENTS = ("del", "moveFrom", "rt", "sectPr", "pPr", "rPr", "sdtPr", "tblPr", "tcPr")
_ROLES: dict[str, Role | str] = {
    **dict.fromkeys(_SKIPPED_ELEMENTS, Role.SKIP),
    "txbxContent": Role.TEXT_BOX,
    "tab": " ",
    "ptab": " ",
    "br": "\n",
    "cr": "\n",
    "noBreakHyphen": "-",
}


def read_document(data: bytes) -> Manuscript:
    """Read the body of a DOCX file, text boxes included.

    Args:
        data: The file's contents.

    Returns:
        The text, with its headings, title and author.
    """
    archive = Archive(data)
    package_parts = dict(_read_relationships(archive, "").values())
    main_name = package_parts.get("officeDocument", "word/document.xml")
    root = archive.read_xml(main_name)
    body = root.find("{*}body")
    if body is None:
        raise InputError("not a Word document, though it is named as one")
    relationships = _read_relationships(archive, main_name)
    _check_external_text(body, relationships)
    parts = dict(relationships.values())
    styles, numbering = (
        archive.read_optional_xml(parts.get(name) or resolve_reference(main_name, f"{name}.xml"))
        for name in ("styles", "numbering")
    )
    # Only <w:t> holds text. The rest is indentation, field codes and drawings' coordinates.
    for element in body.iter():
        element.tail = None
        if get_local_name(element) != "t":
            element.text = None
    classifier = _Classifier(styles, numbering, root.find("{*}background") is not None)
    properties = archive.read_optional_xml(package_parts.get("core-properties", ""))
    manuscript = build_manuscript(
        extract_paragraphs(body, classifier.get_role, classifier.get_label),
        properties.findtext("{*}title"),
        properties.findtext("{*}creator"),
    )
    images = [name for part_type, name in relationships.values() if part_type == "image"]
    check_images({repr(n): partial(archive.read_image, n) for n in images}, manuscript.text)
    return manuscript


def _read_relationships(archive: Archive, name: str) -> dict[str, tuple[str, str]]:
    """Map each relationship id of the part `name` to its type and its target."""
    directory, file_name = posixpath.split(name)
    root = archive.read_optional_xml(posixpath.join(directory, "_rels", f"{file_name}.rels"))
    return {
        element.get("Id", str(index)): (
            element.get("Type", "").rpartition("/")[2],
            resolve_reference(name, element.get("Target", "")),
        )
        for index, element in enumerate(root)
    }


def _check_external_text(body: Element, relationships: dict[str, tuple[str, str]]) -> None:
    for element in body.iter("{*}altChunk", "{*}subDoc", "{*}OLEObject"):
        if element.get("ProgID", "Word.Document").startswith("Word.Document"):
            _, name = relationships.get(get_attribute(element, "id"), ("", "unnamed"))
            raise InputError(
                f"incomplete: part of its text is in another document, {name!r};"
                " merge that in Word and save it"
            )


class _Classifier:
    """Assigns roles and labels to elements, applying the style hierarchy."""

    def __init__(self, styles: Element, numbering: Element, has_background: bool) -> None:
        self._styles = parse_styles(styles)
        self._numbering = Numbering(numbering)
        self._has_background = has_background
        self._paragraph_properties: dict[Element, dict[str, str]] = {}

    def get_role(self, element: Element) -> Role | str:
        match name := get_local_name(element):
            case "r":
                return Role.SKIP if self._is_hidden_run(element) else Role.INLINE
            case "p":
                return self._get_paragraph_role(element)
            case "tr":
                is_skipped = element.find("{*}trPr/{*}del") is not None
            case "sdt":
                gallery = element.find("{*}sdtPr/{*}docPartObj/{*}docPartGallery")
                is_placeholder = element.find("{*}sdtPr/{*}showingPlcHdr") is not None
                is_skipped = is_placeholder or get_attribute(gallery, "val") == "Table of Contents"
            case "Choice" | "Fallback":  # alternative encodings of the same content
                alternatives = element.itersiblings(preceding=True)
                is_skipped = any(any(other.itertext()) for other in alternatives)
            case _:
                return _ROLES.get(name, Role.INLINE)
        return Role.SKIP if is_skipped else Role.INLINE

    def get_label(self, paragraph: Element) -> str:
        return self._numbering.advance_label(self._paragraph_properties.get(paragraph, {}))

    def _get_paragraph_role(self, paragraph: Element) -> Role:
        container = next(paragraph.iterchildren("{*}pPr"), None)
        if container is None:
            return Role.PARAGRAPH
        properties = parse_properties(container)
        properties = self._styles.get(properties.get("pStyle", ""), {}) | properties
        self._paragraph_properties[paragraph] = properties
        if properties.get("non_prose"):
            return Role.SKIP
        mark = parse_properties(next(container.iterchildren("{*}rPr"), None))
        if any(map(mark.get, ("deleted", "vanish", "specVanish"))):
            properties.pop("numId", None)
            return Role.RUN_IN
        if properties.get("drop_cap"):
            return Role.RUN_IN
        return Role.HEADING if properties.get("heading") else Role.PARAGRAPH

    def _is_hidden_run(self, run: Element) -> bool:
        direct = parse_properties(next(run.iterchildren("{*}rPr"), None))
        paragraph = self._paragraph_properties.get(next(run.iterancestors("{*}p"), None), {})
        if not direct and not paragraph:
            return False
        character = self._styles.get(direct.get("rStyle", ""), {})
        for name in ("vanish", "strike", "dstrike"):
            # Section 17.7.3: direct formatting is absolute, and the two styles toggle each other.
            if direct.get(name, bool(paragraph.get(name)) != bool(character.get(name))):
                return True
        properties = paragraph | character | direct
        is_white = (
            properties.get("color", "").upper() == "FFFFFF"
            and not (properties.get("highlight") or self._has_background)
            and next(run.iterancestors("{*}tc", "{*}txbxContent"), None) is None
        )
        return is_white or bool(character.get("non_prose"))
