"""Choosing a book's title and author from its text and its file's properties."""

import re
from dataclasses import replace

from hf_likeability.reading.manuscript import Manuscript

_HEADER_LENGTH = 20_000
_MAX_VALUE_LENGTH = 300
_PLACEHOLDER = re.compile(
    r"(untitled|unknown|document|word document|title|author|user|owner|admin|administrator"
    r"|anonymous|none|unspecified|python-docx|(microsoft )?(office|windows) user|un-named)[ \d]*"
    r"|microsoft word - .*|.*\.(docx?|odt|rtf|txt|md|html?|pdf|indd|dvi|tex)",
    re.IGNORECASE,
)
_GUTENBERG_NAME = r"(?:the )?project gutenberg(?:'s|’s| e-?(?:book|text)(?: of|,)?) +"
_GUTENBERG_AFFIX = re.compile(f"^{_GUTENBERG_NAME}| \\| project gutenberg$", re.IGNORECASE)
_GUTENBERG_BANNER = re.compile(rf"^[* ]*+({_GUTENBERG_NAME}[^*\r\n]+)", re.I | re.MULTILINE)
_TITLE_PAGE = re.compile(
    r"\s*+(\w[^\r\n]{0,80}[^\s.,:;])\s+^ *(?i:by) ((?:[A-Z][\w.'’-]* ?){2,5})\r?$", re.MULTILINE
)
_CONTRIBUTION = r"(?:illustrat(?:ed|ions)|translated|edited|pictures|introduction|foreword)"
_CONTRIBUTOR = re.compile(
    rf"(?:^|[,;(]? ?\b)(?:and |with (?:an? )?)?{_CONTRIBUTION},? by .*"
    r"|(?:^|[,;&] ?| and )(?:(?! and )[^,;&(\[])+[(\[](?:illus|transl)[\w.]*[)\]]",
    re.IGNORECASE,
)


def resolve_metadata(manuscript: Manuscript) -> Manuscript:
    """Prefer the text's own credits to the file's properties, which may name whoever saved it.

    Args:
        manuscript: A reader's result.

    Returns:
        The manuscript with its title and author, without placeholders and contributors.
    """
    title, author = _split_byline(manuscript.title)
    author = author or _clean_value(manuscript.author)
    header = manuscript.text[:_HEADER_LENGTH]
    if banner := "gutenberg" in header.lower() and _GUTENBERG_BANNER.search(header):
        banner_title, banner_author = _split_byline(re.sub(",? by ", ", by ", banner[1]))
        title = _get_header_field(header, "Title") or title or banner_title
        author = _get_header_field(header, "Author") or banner_author or author
    elif (page := _TITLE_PAGE.match(header)) and not re.search(f"(?i){_CONTRIBUTION}$", page[1]):
        title, author = title or _clean_value(page[1]), _clean_value(page[2])
    return replace(manuscript, title=title, author=_clean_value(_CONTRIBUTOR.sub("", author or "")))


def _clean_value(value: str | None) -> str | None:
    value = " ".join((value or "").split())[:_MAX_VALUE_LENGTH]
    value = "".join(filter(str.isprintable, value)).strip(" ,;&")
    return value if value and not _PLACEHOLDER.fullmatch(value) else None


def _split_byline(value: str | None) -> tuple[str | None, str | None]:
    title, _, author = _GUTENBERG_AFFIX.sub("", _clean_value(value) or "").partition(", by ")
    return _clean_value(title), _clean_value(author)


def _get_header_field(header: str, name: str) -> str | None:
    match = re.search(rf"^{name}: (.+)", header, re.MULTILINE)
    return _clean_value(match[1]) if match else None
