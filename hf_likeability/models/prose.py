"""Text cleaning: from the raw text of a book to the prose that models receive."""

import re

from .errors import InputError
from .gutenberg import is_transcribed, strip_licenses, strip_notes, strip_tags
from .paragraphs import split_paragraphs
from .trimming import cusum, trim_front_matter
from .typography import (
    collapse_spaces,
    normalize_characters,
    normalize_punctuation,
    unwrap_paragraphs,
)

TRIMMINGS = ("cautious", "cusum", "none")

# Rules and scene breaks have neither a word nor a quote.
_CONTENT = re.compile(r"[^\W_]|[\"']")
# A remainder below both limits is rejected as boilerplate.
_MIN_REMAINDER_FRACTION = 0.02
_MIN_REMAINDER_LENGTH = 200


def extract_prose(text: str, trimming: str = "cautious") -> str:
    """Remove boilerplate and front matter, unwrap paragraphs and normalize typography.

    Args:
        text: The raw text of a book.
        trimming: How to trim front matter: one of `TRIMMINGS`.

    Returns:
        Paragraphs separated by blank lines, with single spaces between words.

    Raises:
        InputError: If `trimming` is unknown, or nearly all of `text` is boilerplate.
    """
    if trimming not in TRIMMINGS:
        raise InputError(f"unknown trimming {trimming!r}: choose from {', '.join(TRIMMINGS)}")
    paragraphs = strip_licenses(text)
    if trimming == "cusum":
        body = "".join(paragraphs)
        paragraphs = split_paragraphs(body[cusum(body).offset :])
    paragraphs = _normalize_paragraphs(paragraphs)
    if is_transcribed(text):
        paragraphs = strip_notes(paragraphs)
    _check_remainder(text, sum(map(len, paragraphs)))
    if trimming == "cautious":
        paragraphs = trim_front_matter(paragraphs)
    return "\n\n".join(paragraphs)


def _normalize_paragraphs(paragraphs: list[str]) -> list[str]:
    # Each step runs once over the whole text, with a form feed between paragraphs.
    text = unwrap_paragraphs(normalize_characters("\f".join(paragraphs)))
    if len(stripped := strip_tags(text)) < len(text):
        text = collapse_spaces(stripped)
    lines = normalize_punctuation(text).split("\n")
    return list(map(str.strip, filter(_CONTENT.search, lines)))


def _check_remainder(text: str, remainder_length: int) -> None:
    if (
        remainder_length < _MIN_REMAINDER_LENGTH
        and remainder_length < _MIN_REMAINDER_FRACTION * sum(map(str.isalpha, text))
    ):
        raise InputError("the text holds next to nothing but licences, credits and notes")
