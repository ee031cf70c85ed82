"""PDFs that have a text layer."""

import re
import threading
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from hf_likeability.models.errors import InputError
from hf_likeability.reading import scans
from hf_likeability.reading.formats.pdf.layout import build_paragraphs
from hf_likeability.reading.formats.pdf.lines import Line, extract_lines
from hf_likeability.reading.formats.pdf.objects import PageObjects, render_grayscale
from hf_likeability.reading.limits import MAX_PDF_PAGES, MAX_TEXT_BYTES, check_size
from hf_likeability.reading.manuscript import Manuscript, build_manuscript, extract_letters

_PDFIUM_LOCK = threading.Lock()  # PDFium crashes if two threads call it, even on different files
# A scanned page may have a stamp, a running head or a page number as real text.
_MAX_STAMP_LENGTH = 200
# What a font without a Unicode map yields: control, private-use and replacement characters.
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_MAX_UNMAPPED_FRACTION = 0.1
_MAX_HEADING_LENGTH = 120


def read_document(data: bytes) -> Manuscript:
    """Read the visible body text of a PDF file.

    Args:
        data: The file's contents.

    Returns:
        The text, with its headings, title and author.
    """
    try:
        with _PDFIUM_LOCK, closing(pypdfium2.PdfDocument(data)) as document:
            pages = _read_pages(document, has_layers=b"/OCProperties" in data)
            title, author = (document.get_metadata_value(key) for key in ("Title", "Author"))
            bookmarks = {extract_letters(item.get_title()) for item in document.get_toc()} - {""}
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        code = getattr(error, "err_code", None)
        if code == raw.FPDF_ERR_PASSWORD:
            raise InputError("protected by a password; save a copy without one") from error
        if code == raw.FPDF_ERR_SECURITY:
            raise InputError("protected by DRM; ask for a copy without it") from error
        raise InputError("damaged or incomplete: it is not a valid PDF") from error
    paragraphs = [
        paragraph._replace(is_heading=True)
        if len(paragraph.text) <= _MAX_HEADING_LENGTH
        and extract_letters(paragraph.text) in bookmarks
        else paragraph
        for paragraph in build_paragraphs(pages)
    ]
    return build_manuscript(paragraphs, title, author)


def _read_pages(document: pypdfium2.PdfDocument, *, has_layers: bool) -> list[list[Line]]:
    if len(document) > MAX_PDF_PAGES:
        raise InputError(f"too large: the limit for a PDF is {MAX_PDF_PAGES:,} pages")
    pages, character_count = [], 0
    image_pages, unreadable_pages = [], []
    for number, page in enumerate(document, 1):
        with closing(page):
            objects = PageObjects(page)
            objects.deactivate_hidden_text(has_layers=has_layers)
            with closing(page.get_textpage()) as text_page:
                character_count += text_page.count_chars()
                check_size(character_count, MAX_TEXT_BYTES, "a book's text")
                lines = extract_lines(text_page, has_large_text=objects.has_large_text())
            text = "".join([line.text for line in lines])
            is_sparse = len(text) < _MAX_STAMP_LENGTH
            if _is_unmapped(text):
                unreadable_pages.append(number)
                lines = []
            elif is_sparse and objects.has_large_graphics():
                if scans.count_text_lines(render_grayscale(page, scans.ANALYSIS_HEIGHT)):
                    unreadable_pages.append(number)
                elif number > 1 and len(text) < _MAX_STAMP_LENGTH / 4:  # not the cover
                    image_pages.append(number)
            elif objects.has_scanned_region():
                unreadable_pages.append(number)
            pages.append(lines)
    _check_unreadable_pages(pages, unreadable_pages, image_pages)
    return pages


def _starts_in_lowercase(page: list[Line]) -> bool:
    return bool(page) and page[0].text[0].islower()


def _is_unmapped(text: str) -> bool:
    return not text.isprintable() and (
        len(_UNMAPPED.findall(text)) > _MAX_UNMAPPED_FRACTION * len(text) > 5
    )


def _check_unreadable_pages(
    pages: list[list[Line]], unreadable_pages: list[int], image_pages: list[int]
) -> None:
    blank_pages = [n for n, page in enumerate(pages, 1) if not page and n not in image_pages]
    # A blank page between two halves of a sentence has lost its content.
    resumed_pages = {n for n, page in enumerate(pages, 1) if _starts_in_lowercase(page)}
    lost_pages = set()
    for number in reversed(blank_pages):
        if number > 1 and (number + 1 in resumed_pages or number + 1 in lost_pages):
            lost_pages.add(number)
    if 2 * len(blank_pages) > len(pages):
        lost_pages.update(blank_pages)
    unreadable_pages = list(lost_pages.union(unreadable_pages))
    numbers = sorted(unreadable_pages + image_pages)
    has_scans = len(unreadable_pages) > scans.MAX_UNREADABLE_FRACTION * len(pages)
    has_many_images = len(numbers) > max(1, scans.MAX_IMAGE_PAGE_FRACTION * len(pages))
    if not any(pages):
        numbers = list(range(1, len(pages) + 1))
    elif not has_scans and not has_many_images:
        return
    names = scans.format_names(list(map(str, numbers)) or ["none"])
    advice = f" {scans.ILLUSTRATION_ADVICE}" if any(pages) and not has_scans else ""
    raise InputError(
        f"a scan, or partly one: no text on {len(numbers)} of its {len(pages)} pages"
        f" ({names}) can be read; run OCR on it{advice}"
    )
