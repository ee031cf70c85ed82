"""Reading one manuscript file with the reader for its format."""

import re
import stat
import unicodedata
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from hf_likeability.models.errors import InputError
from hf_likeability.reading.drop_caps import join_drop_caps
from hf_likeability.reading.editorial import remove_editorial_matter
from hf_likeability.reading.limits import (
    MAX_FILE_BYTES,
    MAX_TEXT_BYTES,
    MAX_UNPACKED_BYTES,
    check_size,
)
from hf_likeability.reading.manuscript import Manuscript
from hf_likeability.reading.metadata import resolve_metadata

GENERATOR = "hf-likeability report"
_GENERATOR_TAG = f'"generator" content="{GENERATOR}'.encode()
_GENERATOR_SEARCH_BYTES = 300
# Each value is a module of `formats`, imported on first use.
_FORMATS = {
    ".txt": "plain",
    ".text": "plain",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".epub": "epub",
    ".docx": "docx",
    ".odt": "odt",
    ".rtf": "rtf",
    ".pdf": "pdf",
}
SUFFIXES = tuple(_FORMATS)
CONVERSION_ADVICE = {
    **dict.fromkeys(
        (".doc", ".docm", ".wpd", ".wps"), "open it in Word or LibreOffice and save it as .docx"
    ),
    **dict.fromkeys(
        (".mobi", ".azw", ".azw3", ".kfx", ".fb2"), "convert it to .epub, for example with Calibre"
    ),
    ".pages": "in Pages, choose File > Export To > Word",
    ".gdoc": "in Google Docs, choose File > Download > Microsoft Word",
    ".scriv": "in Scrivener, choose File > Compile and save it as .docx",
}
_SIZE_LIMITS = {"plain": MAX_TEXT_BYTES, "markdown": MAX_TEXT_BYTES, "html": MAX_UNPACKED_BYTES}
_SIGNATURES = {
    ".pdf": re.compile(rb"%PDF-"),
    ".rtf": re.compile(rb"\{\\rtf"),
    ".epub": re.compile(rb"PK\x03\x04.{26}mimetype.{0,60}application/epub", re.DOTALL),
    ".odt": re.compile(rb"PK\x03\x04.{26}mimetype.{0,80}opendocument\.text", re.DOTALL),
    ".html": re.compile(rb"\s*<(!doctype html|html)", re.IGNORECASE),
}
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# The curly quotes of UTF-8 and of Mac Roman, decoded as Windows-1252.
_MOJIBAKE = re.compile(r"â€|Ò(?=[A-Z][a-z ])|Õ(?=[st]\b)")
_MAX_MOJIBAKE_COUNT = 20
_MAX_REPLACEMENT_FRACTION = 0.03


def read_manuscript(path: str | Path) -> Manuscript:
    """Read one manuscript file.

    Args:
        path: A file whose suffix is in `SUFFIXES`.

    Returns:
        Its text, title, author and headings.

    Raises:
        InputError: If the file cannot be read. The message gives the cause but not the path.
    """
    path = Path(path)
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode) and path.suffix.lower() not in CONVERSION_ADVICE:
            next(path.iterdir(), None)  # raises the cause if the directory cannot be listed
            raise InputError("a directory; if it has one file a chapter, pass --as-one-book")
        check_file(path.name, status.st_size)
        if not stat.S_ISREG(status.st_mode):
            raise InputError("not a regular file")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {(error.strerror or str(error)).lower()}") from error
    return read_manuscript_bytes(path.name, data)


def read_manuscript_bytes(name: str, data: bytes) -> Manuscript:
    """Read a manuscript that is in memory, as `read_manuscript` reads a file.

    Args:
        name: The file's name, whose suffix selects the format.
        data: The file's contents.

    Returns:
        Its text, title, author and headings.
    """
    check_file(name, len(data))
    if not data:
        raise InputError("empty: it holds no text")
    suffix = Path(name).suffix.lower()
    _check_signature(data, suffix)
    manuscript = import_module(f"{__package__}.formats.{_FORMATS[suffix]}").read_document(data)
    _check_text(manuscript.text)
    text, *headings = (
        unicodedata.normalize("NFC", text.replace("\0", ""))
        for text in (manuscript.text, *manuscript.headings)
    )
    text = join_drop_caps(remove_editorial_matter(text))
    return resolve_metadata(replace(manuscript, text=text, headings=tuple(headings)))


def check_file(name: str, size: int) -> None:
    """Validate a file before it is read.

    Args:
        name: A file name, whose suffix determines the format.
        size: The file's length in bytes.

    Raises:
        InputError: If the format is unsupported, or `size` exceeds its limit.
    """
    suffix = Path(name).suffix.lower()
    if suffix in CONVERSION_ADVICE:
        raise InputError(f"{suffix} files cannot be read; {CONVERSION_ADVICE[suffix]}")
    if suffix not in _FORMATS:
        raise InputError(f"not a supported file type; use {', '.join(SUFFIXES)}")
    check_size(size, _SIZE_LIMITS.get(_FORMATS[suffix], MAX_FILE_BYTES), f"a {suffix} file")


def is_report(path: Path) -> bool:
    """Recognize this package's own output.

    Args:
        path: The file, which need not exist.

    Returns:
        Whether it is an HTML page with the package's generator tag.
    """
    with suppress(OSError):
        if _FORMATS.get(path.suffix.lower()) == "html" and path.is_file():
            with path.open("rb") as file:
                return _GENERATOR_TAG in file.read(_GENERATOR_SEARCH_BYTES)
    return False


def _check_signature(data: bytes, suffix: str) -> None:
    if _GENERATOR_TAG in data[:_GENERATOR_SEARCH_BYTES]:
        raise InputError("a likeability report, not a manuscript")
    if data.startswith(_OLE_SIGNATURE):
        # Word wraps an encrypted .docx in the container of its older format.
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise InputError("protected by a password; save a copy without one")
        raise InputError(f"misnamed: it is an old Word file; {CONVERSION_ADVICE['.doc']}")
    for actual_suffix, signature in _SIGNATURES.items():
        if signature.match(data) and _FORMATS[actual_suffix] != _FORMATS[suffix]:
            raise InputError(f"misnamed: it is a {actual_suffix} file; rename it")
    if data.startswith(b"PK\x03\x04") and suffix not in (".docx", ".epub", ".odt"):
        actual_suffix = ".docx" if b"word/document" in data else ".zip"
        raise InputError(f"misnamed: it is a {actual_suffix} file; rename it")


def _check_text(text: str) -> None:
    check_size(len(text), MAX_TEXT_BYTES, "a book's text")
    if not text or text.isspace():
        raise InputError("empty: it holds no text")
    if "\0" in text and text.count("\0") > len(text) / 1000:
        raise InputError("not text, or UTF-16 without a byte order mark; save it as UTF-8 text")
    if "\ufffd" in text and text.count("\ufffd") > _MAX_REPLACEMENT_FRACTION * len(text):
        raise InputError("garbled: many characters are invalid; save the original as UTF-8")
    matches = _MOJIBAKE.findall(text) if any(character in text for character in "€ÒÕ") else []
    # A short story has few quotes, so its threshold is lower.
    if len(matches) > min(_MAX_MOJIBAKE_COUNT, 2 + len(text) / 1000):
        raise InputError(f"garbled: its quotes read as {matches[0]}; save the original as UTF-8")
