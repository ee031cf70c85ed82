"""HTML and XHTML. The EPUB and Markdown readers build on this one."""

import binascii
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from html import escape

from lxml import etree

from hf_likeability.models.errors import InputError
from hf_likeability.reading.decoding import decode_document
from hf_likeability.reading.formats.css import compute_styles
from hf_likeability.reading.limits import MAX_TEXT_BYTES, check_size
from hf_likeability.reading.manuscript import Manuscript, Paragraph, build_manuscript
from hf_likeability.reading.markup import Element, Role, extract_paragraphs
from hf_likeability.reading.scans import check_images


def _parse_names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_BLOCK_TAGS = _parse_names(
    "address article aside blockquote caption center dd details div dl dt fieldset figure footer"
    " header hr legend li main ol p section summary table td text th tr ul"
)
_SKIPPED_TAGS = _parse_names(
    "audio button defs del desc figcaption iframe metadata nav noscript rp rt s script select"
    " strike style template title video xml"
)
_ROLES: dict[str, Role | str] = {
    **dict.fromkeys(_BLOCK_TAGS, Role.PARAGRAPH),
    **dict.fromkeys(_parse_names("h1 h2 h3 h4 h5 h6 hgroup"), Role.HEADING),
    **dict.fromkeys(_parse_names("listing plaintext pre textarea xmp"), Role.PREFORMATTED),
    **dict.fromkeys(_SKIPPED_TAGS, Role.SKIP),
    "br": "\n",
}
# Values of `epub:type`, of `role` after "doc-", and of an EPUB 2 guide's `type`.
NON_PROSE_TYPES = _parse_names(
    "acknowledgements acknowledgments annoref annotation backlink bibliography colophon comment"
    " copyright-page cover deletion endnote endnotes footnote footnotes halftitlepage imprint index"
    " landmarks loi lot navigation noteref page-list pagebreak pagefooter pageheader pagelist"
    " pullquote rearnote rearnotes title-page titlepage toc"
)
# The equivalent classes of Project Gutenberg, Wikisource, pandoc, Word and LibreOffice.
_NON_PROSE_CLASSES = _parse_names(
    "comment comment-start deletion fnanchor footnote footnote-ref footnotes line-number linenum"
    " linenumber lineno lnum msocomanchor msocommentreference msocommenttext msocomtxt msodel"
    " msoendnotereference msoendnotetext msofootnotereference msofootnotetext msotoc1 msotoc2"
    " msotoc3 noteref page-number pageno pagenum pagenumber pull-quote pullquote sdendnote"
    " sdendnoteanc sdfootnote sdfootnoteanc toc x-ebookmaker-pageno"
)
_NOTE_MARKER = re.compile(r"[\[(]?(\d{1,4}|[*†‡]+)[\])]?")
# An HTML parser takes XHTML's <title/> or <script/> as open until the end of the file.
_SELF_CLOSING_TAG = re.compile(r"<(?!br\b)([a-z][\w:]*+)([^<>]*)/>", re.IGNORECASE)
# Browsers continue after these end tags; libxml2 may stop.
_DOCUMENT_END = re.compile(r"</(body|html)\s*>", re.IGNORECASE)
_CDATA = re.compile(r"<!--.*?-->|<(script|style)\b.*?</\1|<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
_INTERNAL_SUBSET = re.compile(r"<!DOCTYPE[^>\[]*\[(.*?)\]\s*>", re.DOTALL)
_ENTITY = re.compile(r"<!ENTITY\s+(\w+)\s+([\"'])(.*?)\2", re.DOTALL)
_RAW_TEXT_DELIMITERS = {"<!--": "-->", "<script": "</script", "<style": "</style"}
_MIN_LOST_CHARACTERS = 200


def read_document(data: bytes) -> Manuscript:
    """Read the visible text of an HTML file.

    Args:
        data: The file's contents.

    Returns:
        The text, with its headings, title and author.
    """
    root = parse_html(decode_document(data))
    for source in root.xpath("//iframe/@src | //frame/@src | //object/@data"):
        if re.fullmatch(r"[^:]+\.(x?html?|txt|pdf)", source, re.IGNORECASE):
            raise InputError(f"incomplete: part of its text is in another file, {source!r}")
    authors = root.xpath("//meta[@name='author' or @name='dc.creator']/@content")
    return build_from_html(root, root.findtext(".//head/title"), ", ".join(authors))


def build_from_html(root: Element, title: str | None, author: str | None) -> Manuscript:
    """Build the manuscript of a standalone page, after checking its embedded images.

    Args:
        root: The result of `parse_html`.
        title: The title in the file's metadata.
        author: The author in the file's metadata.

    Returns:
        The manuscript.
    """
    manuscript = build_manuscript(extract_html_paragraphs(root), title, author)
    sources = root.xpath("//img/@src[starts-with(., 'data:')]")
    images = {f"image {n}": partial(_decode_data_url, url) for n, url in enumerate(sources, 1)}
    check_images(images, manuscript.text)
    return manuscript


def parse_html(markup: str) -> Element:
    """Parse HTML or XHTML as leniently as a browser does.

    Args:
        markup: The page's source.

    Returns:
        The root element.

    Raises:
        InputError: If part of the page would be lost.
    """
    markup = _expand_cdata(_expand_entities(markup))
    markup = _DOCUMENT_END.sub("", _SELF_CLOSING_TAG.sub(r"<\1\2></\1>", markup))
    for opening, closing in _RAW_TEXT_DELIMITERS.items():
        start = markup.find(opening, max(markup.rfind(closing), 0))
        is_closed = start < 0 or re.search(f"(?i){closing}|</style|</script", markup[start:])
        if not is_closed and len(markup) - start > _MIN_LOST_CHARACTERS:
            raise InputError(f"damaged: an unclosed {opening!r} hides the rest of its text")
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True, huge_tree=True
    )
    root = etree.fromstring(markup.encode(), parser) if markup.strip() else None
    if parser.error_log.filter_from_fatals():
        raise InputError("damaged: its HTML cannot be read to the end")
    return etree.Element("html") if root is None else root


def extract_html_paragraphs(root: Element, stylesheets: Sequence[str] = ()) -> list[Paragraph]:
    """Collect a page's visible prose.

    Args:
        root: The result of `parse_html`.
        stylesheets: The sources of the style sheets that the page links to.

    Returns:
        The paragraphs in document order.
    """
    embedded = [
        re.sub(r"<!\[CDATA\[|\]\]>", "", style.text or "")
        for style in root.xpath("//style[not(@media='print')]")
    ]
    hidden, labels = compute_styles(root, [*stylesheets, *embedded])
    # If a script reveals most of the page, as a paginated reader does, the page is read whole.
    if hidden and root.find(".//script") is not None:
        hidden_length = sum(len(element.xpath("string()")) for element in hidden)
        if 2 * hidden_length > len(root.xpath("string(//body)")):
            hidden.clear()
    # Google Docs exports each comment in a <div> that links back to its anchor.
    hidden.update(root.xpath("//div[p[1]/a[starts-with(@href, '#cmnt_ref')]]"))
    hidden.update(root.xpath("//a[starts-with(@id, 'cmnt_ref')] | //dialog[not(@open)]"))
    return extract_paragraphs(
        root,
        lambda element: Role.SKIP if element in hidden else _get_role(element),
        lambda element: labels.get(element, ""),
    )


def _expand_cdata(markup: str) -> str:
    if "<![CDATA[" not in markup:
        return markup
    return _CDATA.sub(lambda match: match[0] if match[2] is None else escape(match[2]), markup)


def _expand_entities(markup: str) -> str:
    """Expand the literal entities of an internal DTD subset, in one pass and without nesting."""
    subset = _INTERNAL_SUBSET.search(markup)
    if subset is None:
        return markup
    values = {f"&{name};": value for name, _, value in _ENTITY.findall(subset[1])}
    markup = markup[subset.end() :]
    size = sum(len(values.get(reference, "")) for reference in re.findall(r"&\w+;", markup))
    check_size(size, MAX_TEXT_BYTES, "a book's text")
    return re.sub(r"&\w+;", lambda match: values.get(match[0], match[0]), markup)


def _decode_data_url(url: str) -> bytes:
    with suppress(ValueError):
        return binascii.a2b_base64(url.partition(",")[2])
    return b""


def _get_role(element: Element) -> Role | str:
    tag = element.tag
    if element.attrib:
        if _is_marked_non_prose(element):
            return Role.SKIP
        if element.get("role") == "heading":
            return Role.HEADING
        if tag == "img" and re.fullmatch('["“‘]?[A-Z]', element.get("alt", "")):
            return element.get("alt")  # a drop cap
    if tag in ("a", "sup") and _is_note_marker(element):
        return Role.SKIP
    return _ROLES.get(tag, Role.INLINE)


def _is_marked_non_prose(element: Element) -> bool:
    types = f"{element.get('epub:type', '')} {element.get('role', '').replace('doc-', '')}"
    return (
        not NON_PROSE_TYPES.isdisjoint(types.split())
        or not _NON_PROSE_CLASSES.isdisjoint(element.get("class", "").lower().split())
        or (element.tag == "div" and element.get("title") in ("header", "footer"))
        or element.get("hidden") not in (None, "until-found")
    )


def _is_note_marker(element: Element) -> bool:
    if len(element) > 1 or not _NOTE_MARKER.fullmatch(text := "".join(element.itertext()).strip()):
        return False
    # A linked number that is neither superscript nor bracketed may be a chapter's number.
    is_superscript = element.tag == "sup" or element.find("sup") is not None
    return is_superscript or (not text.isdigit() and "#" in element.get("href", ""))
