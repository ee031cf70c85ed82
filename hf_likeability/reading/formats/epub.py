"""EPUB 2 and 3."""

import re
from functools import cache, partial
from typing import NamedTuple

from hf_likeability.models.errors import InputError
from hf_likeability.reading import scans
from hf_likeability.reading.archive import Archive, check_unpacked_size, resolve_reference
from hf_likeability.reading.decoding import decode_document
from hf_likeability.reading.formats.html import NON_PROSE_TYPES, extract_html_paragraphs, parse_html
from hf_likeability.reading.manuscript import Manuscript, Paragraph, build_manuscript
from hf_likeability.reading.markup import Element, get_attribute

# A guide may point into a file that continues with the story, so only a short page is omitted.
_MAX_GUIDE_PAGE_WORDS = 400
# Non-linear items that hold more of the text than this are mislabelled chapters.
_MAX_NON_LINEAR_FRACTION = 0.25
_NOTES_NAME = re.compile(r"note|answer|gloss|appendix|copyright", re.IGNORECASE)


class _Page(NamedTuple):
    name: str
    is_linear: bool
    paragraphs: list[Paragraph]
    word_count: int
    images: list[str]


def read_document(data: bytes) -> Manuscript:
    """Read the spine of an EPUB file, in order.

    Args:
        data: The file's contents.

    Returns:
        The text, with its headings, title and author.
    """
    archive = Archive(data)
    rootfile = archive.read_xml("META-INF/container.xml").find(".//{*}rootfile[@full-path]")
    if rootfile is None:
        raise InputError("damaged: its container.xml names no package document")
    package = _Package(archive, rootfile.get("full-path"))
    pages = package.read_pages()
    # Many publishers set headings as styled paragraphs, which only the contents identify.
    labels = package.read_contents_labels()
    paragraphs = [
        paragraph._replace(is_heading=True) if _normalize(paragraph.text) in labels else paragraph
        for page in pages
        for paragraph in page.paragraphs
    ]
    manuscript = build_manuscript(paragraphs, package.get_title(), package.get_authors())
    _check_image_pages(pages)
    images = {
        repr(name): partial(archive.read_image, name) for page in pages for name in page.images
    }
    scans.check_images(images, manuscript.text)
    return manuscript


class _Package:
    """The package document: the manifest, the spine and the metadata."""

    def __init__(self, archive: Archive, name: str) -> None:
        self._archive = archive
        self._root = archive.read_xml(name)
        self._resolve = partial(resolve_reference, name)
        self._items = {item.get("id"): item for item in self._root.iterfind(".//{*}item")}
        self._read_stylesheet = cache(self._load_stylesheet)

    def get_title(self) -> str | None:
        return self._root.findtext(".//{*}title")

    def get_authors(self) -> str:
        """Omit creators whose MARC role is not "aut", such as illustrators and translators."""
        roles: dict[str, set[str]] = {}
        for meta in self._root.iterfind(".//{*}meta[@property='role']"):
            if meta.text:
                roles.setdefault(meta.get("refines", ""), set()).add(meta.text.strip())
        return ", ".join(
            creator.text or ""
            for creator in self._root.iterfind(".//{*}creator")
            if {"aut", "cre"}
            & roles.get(f"#{creator.get('id')}", {get_attribute(creator, "role") or "aut"})
        )

    def read_pages(self) -> list[_Page]:
        spine = self._get_spine()
        self._check_drm(set(spine))
        names = [
            name for name, (is_linear, _) in spine.items() if is_linear or name in self._archive
        ]
        check_unpacked_size(sum(self._archive.get_size(n) for n in names if not spine[n][1]))
        guide_names = {
            self._resolve(reference.get("href", ""))
            for reference in self._root.iterfind(".//{*}guide/{*}reference")
            if reference.get("type") in NON_PROSE_TYPES
        }
        pages = []
        for name in names:
            is_linear, is_image = spine[name]
            if is_image:
                pages.append(_Page(name, is_linear, [], 0, [name]))
                continue
            root = self._parse_page(name)
            page = self._extract_page(name, is_linear, root)
            is_guide_page = name in guide_names and page.word_count < _MAX_GUIDE_PAGE_WORDS
            if len(names) == 1 or not (is_guide_page or _is_mostly_links(root, page.word_count)):
                pages.append(page)
        pages = [page for page in pages if page.is_linear or not _NOTES_NAME.search(page.name)]
        non_linear_count = sum(page.word_count for page in pages if not page.is_linear)
        if non_linear_count > _MAX_NON_LINEAR_FRACTION * sum(page.word_count for page in pages):
            return pages
        return [page for page in pages if page.is_linear]

    def read_contents_labels(self) -> set[str]:
        labels = set()
        for item in self._items.values():
            name = self._resolve(item.get("href", ""))
            if (_is_navigation(item) or name.endswith(".ncx")) and name in self._archive:
                entries = self._parse_page(name).xpath("//navmap//navlabel | (//nav)[1]//a")
                labels |= {_normalize("".join(entry.itertext())) for entry in entries}
        # Some books list their page numbers as contents.
        return {label for label in labels if label and not re.fullmatch(r"(page )?\d+", label)}

    def _get_spine(self) -> dict[str, tuple[bool, bool]]:
        """Map each member, in reading order, to whether it is linear and whether it is an image."""
        spine: dict[str, tuple[bool, bool]] = {}
        for reference in self._root.iterfind(".//{*}spine/{*}itemref"):
            item = self._items.get(reference.get("idref"))
            if item is None:
                raise InputError(f"damaged: its part {reference.get('idref')!r} is missing")
            if "html" not in item.get("media-type", "html"):
                item = self._items.get(item.get("fallback", ""), item)
            name, media_type = self._resolve(item.get("href", "")), item.get("media-type", "html")
            is_image = media_type.startswith("image/") and "svg" not in media_type
            if not is_image and not re.search("html|xml|text", media_type):
                raise InputError(f"its part {name!r} is {media_type!r}, which cannot be read")
            if not _is_navigation(item):
                spine.setdefault(name, (reference.get("linear") != "no", is_image))
        return spine

    def _check_drm(self, names: set[str]) -> None:
        # Books without DRM list their obfuscated fonts here too, so only encrypted text counts.
        encryption = self._archive.read_optional_xml("META-INF/encryption.xml")
        for reference in encryption.iterfind(".//{*}CipherReference"):
            if resolve_reference("", reference.get("URI", "")) in names:
                raise InputError("protected by DRM; ask for a copy without it")

    def _parse_page(self, name: str) -> Element:
        data = self._archive.read_markup(name)
        if b"<body" in data and not re.search(rb"(?i)</(body|html)|<body[^>]*/>", data):
            raise InputError(f"damaged: its part {name!r} is truncated")
        try:
            return parse_html(decode_document(data))
        except InputError as error:
            raise InputError(f"its part {name!r} is {error}") from error

    def _extract_page(self, name: str, is_linear: bool, root: Element) -> _Page:
        links = root.xpath("//link[@rel='stylesheet' and not(@media='print')]/@href")
        stylesheets = [self._read_stylesheet(resolve_reference(name, link)) for link in links]
        paragraphs = extract_html_paragraphs(root, stylesheets)
        word_count = sum(len(paragraph.text.split()) for paragraph in paragraphs)
        sources = root.xpath("//img/@src | //image/@*[contains(name(), 'href')]")
        images = [resolve_reference(name, source) for source in sources]
        return _Page(name, is_linear, paragraphs, word_count, images)

    def _load_stylesheet(self, name: str) -> str:
        is_present = name in self._archive
        return self._archive.read_markup(name).decode("utf-8-sig", "replace") if is_present else ""


def _check_image_pages(pages: list[_Page]) -> None:
    """Reject a book in which too many pages, after the front matter, hold only images."""
    start = next((index for index, page in enumerate(pages) if page.word_count), 0)
    names = [repr(page.name) for page in pages[start:] if page.images and not page.word_count]
    page_count = len(names) + sum(page.word_count for page in pages) / scans.WORDS_PER_PAGE
    if len(names) > max(1, scans.MAX_IMAGE_PAGE_FRACTION * page_count):
        raise InputError(
            f"partly a scan: {scans.format_names(names)} hold only images; "
            f"run OCR {scans.ILLUSTRATION_ADVICE}"
        )


def _normalize(label: str) -> str:
    return " ".join(label.casefold().split()) if len(label) < 500 else ""


def _is_navigation(item: Element) -> bool:
    return "nav" in item.get("properties", "").split()


def _is_mostly_links(root: Element, word_count: int) -> bool:
    """Recognize a contents page that is not marked as one."""
    links = root.xpath("//a[@href and not(ancestor::nav)]")
    linked_word_count = sum(len("".join(link.itertext()).split()) for link in links)
    has_navigation = root.find(".//nav//a") is not None and word_count < 4
    return has_navigation or (len(links) > 2 and linked_word_count > 0.7 * word_count)
