"""Removing Project Gutenberg boilerplate and transcribers' notes.

Each removal starts at a fixed phrase and has a maximum length, so a stray marker is harmless.
"""

import re

from .paragraphs import is_title, split_paragraphs

# Lengths are in characters.
_MAX_HEADER_LENGTH = 25_000
_MAX_LICENSE_GAP = 4000
_MAX_SIGN_OFF_LENGTH = 400
_MAX_NOTE_LENGTH = 3000
_MAX_END_NOTES_LENGTH = 10_000
# A credit that could be a line of the story is removed only before this paragraph index.
_MAX_CREDIT_INDEX = 3


def _compile_phrase(pattern: str) -> re.Pattern[str]:
    """Compile a case-insensitive pattern in which a space matches any whitespace or asterisks."""
    return re.compile(pattern.replace(" ", r"[\s*]++"), re.IGNORECASE)


_STARRED_MARKER = re.compile(
    r"\*\*\*\s?(?:START|END)\s+OF\s+TH(?:E|IS)\s+PROJECT\s+GUTENBERG[^*]{0,300}+\*\*\*"
)
_BOOK = r"(?:\be-?\s?(?:book|text)s?\b)"
_MARKER = _compile_phrase(
    r"[\s*\ufeff]*+(?:"
    rf"(?P<start>start of th(?:e|is) (?:copyrighted )?project gutenberg {_BOOK}"
    r"|end the small print!)"
    r"|(?P<license_end>end:\s*full license)"
    rf"|(?P<end>end of (?:th(?:e|is) )?(?:copyrighted )?project gutenberg(?:['’]s| {_BOOK})"
    r"|(?P<small_print>start the small print!)"
    r"|start:\s*full license|the full project gutenberg\S* license"
    r"|this file should be named \S+ or|updated editions will replace the previous one))"
)
_LICENSE_TERMS = _compile_phrase(
    rf"gutenberg|{_BOOK}|small print|donations|public domain|copyright laws|this header"
)
_HEADER_OPENING = _compile_phrase(
    rf"project gutenberg(?:['’]s| {_BOOK})|plain vanilla electronic texts|in this header"
    r"|copyright laws are changing|for the use of anyone anywhere|a project gutenberg"
)

_BRACKETED = rf"[^\[\]]{{0,{_MAX_NOTE_LENGTH}}}+"
_TAGS = (
    re.compile(
        r"\[ ?(?:(?i:illustration|frontispiece|(?:original )?transcriber|updater's note"
        rf"|(?:this )?{_BOOK}|project gutenberg (?:is a|editor)|portions of this header)"
        r"|(?:Picture|Decoration|Image|Blank Page)(?=[:\]]))"
        rf"(?:{_BRACKETED}(?:\[{_BRACKETED}\]{_BRACKETED}){{0,40}}+\]|(?<=Illustration):?)"
        r"|\[(?:(?i:pg|page|p)\.? ?[\divxlc]{1,8}|\d{1,4})\]"
    ),
    re.compile(rf"\{{(?:\d{{1,4}}[a-z]?|Transcriber[^{{}}]{{0,{_MAX_NOTE_LENGTH}}}+)\}}"),
    re.compile(r"<<THIS ELECTRONIC VERSION[^<>]{0,1000}+>>"),
)

_VERBS = r"(?:produced|prepared|transcribed|scanned|created|typed|digiti[sz]ed|proofread|proofed)"
_NOTE = _compile_phrase(
    r"\W{0,20}+"
    # Every alternative starts with one of these prefixes, so most paragraphs fail at once.
    r"(?=t(?:r|y|ex|his|he (?:fo|pr|e))|e[-bdtx]|or|on|no|co|cr|pr|im|in this|sc|di|fi|bo)(?:"
    r"(?P<heading>(?:original )?transcriber'?s?'? (?:note|change|comment|amendment|correction)"
    r"|(?:the following )?typographical errors (?:corrected|in the text)|typographical errors:"
    r"|e-?text notes|(?:notes|comments) on (?:the preparation of )?th(?:e|is) e-?text)"
    rf"|(?:this |the )?(?:project gutenberg )?e-?text (?:was |has been |is )?(?:\w+ly )?{_VERBS}"
    rf"|(?:this )?(?:project gutenberg )?e-?book (?:was )?{_VERBS} (?-i:by [A-Z]|from)"
    rf"|(?:the |this is the )?project gutenberg(?:'s)? {_BOOK}(?: of|,)"
    r"|this e-?book is for the use of anyone anywhere"
    r"|note: project gutenberg also has|(?:note: )?images of the original pages are available"
    r"|(?:in )?this e-?text\b|extensive research did not uncover any evidence"
    r"|transcribed (?:from|by) .{0,200}(?:@|edition by)"
    rf"|{_VERBS} (?:by|from|at) .{{0,300}}(?:distributed proofread|pgdp\.net|gutenberg volunteer)"
    r"|(?:editorial )?note:.{0,600}(?:\be-?text|project gutenberg edition)|credit for e-?text"
    r"|(?:online )?(?:distributed )?proofreading team at"
    rf"|(?P<credit>(?:(?:this )?(?:file|text|book) was )?{_VERBS}(?: and \w+)? by|credits:))"
)
_CREDIT_TERMS = _compile_phrase(
    rf"volunteer\b|proofread|\bscans\b|page images|\bhtml\b|\w@\w|https?:|internet archive|{_BOOK}"
)
_NOTE_TERMS = _compile_phrase(
    rf"\b(?:{_BOOK}|typographic|typos?\b|(?:mis)?spellings?\b|punctuation|hyphenat|italic|errata"
    r"|(?:page|pg?\.?) \d|(?:changed|corrected|amended) to|(?:printer|printing)\S* errors?"
    r"|(?:been|were) (?:corrected|retained|preserved)|footnotes|the original (?:text|book|edition)"
    r"|was (?:first )?published in|copyright|corrections|table of contents"
    r"|changes (?:have been )?made|ascii|accents|editions)"
)
_OPENING_CREDIT = _compile_phrase(
    rf"\W*+(?:{_VERBS}(?: and \w+)? by (?:(?-i:[A-Z])|.{{0,40}}volunteer)|transcribe[dr]|credits:)"
)
_TRANSCRIBED = _compile_phrase(
    r"\be-?text\b|pgdp\.net|distributed proofread|gutenberg(?:\.(?:org|net)|-tm|™| volunteer)"
    r"|(?:start|end) of (?:th(?:e|is) )?project gutenberg|\A\W*+(?:the )?project gutenberg"
    r"|any evidence that the u\.s\. copyright|(?:typographical|printer\S*) errors"
    r"|transcriber\S* note(?s:.){0,300}?(?:typos?\b|corrected|retained|hyphenat|italic)"
)


def is_transcribed(text: str) -> bool:
    """Detect a Project Gutenberg transcription.

    Args:
        text: A whole book.

    Returns:
        Whether it starts or ends with a transcriber's credit or note.
    """
    return bool(
        _OPENING_CREDIT.match(text)
        or _TRANSCRIBED.search(text, 0, _MAX_NOTE_LENGTH)
        or _TRANSCRIBED.search(text, max(0, len(text) - _MAX_END_NOTES_LENGTH))
    )


def strip_licenses(text: str) -> list[str]:
    """Split a text into paragraphs, without headers, end lines and licenses.

    Args:
        text: The raw text of a book.

    Returns:
        The remaining paragraphs, with their original whitespace.
    """
    # A marker may be wrapped, or touch the text around it.
    text = _STARRED_MARKER.sub(lambda marker: f"\n\n{' '.join(marker[0].split())}\n\n", text)
    paragraphs = split_paragraphs(text)
    body: list[str] = []
    # What follows an end line is buffered: it is license text only if more license terms follow.
    pending: list[str] | None = None
    pending_length = body_start = 0
    for paragraph in paragraphs:
        is_removable = len(paragraph) < _MAX_HEADER_LENGTH
        marker = _MARKER.match(paragraph) if is_removable else None
        if marker:
            if pending is None and (marker["start"] or marker["small_print"]):
                del body[_find_header_start(body, body_start) :]
            pending, pending_length, body_start = [] if marker["end"] else None, 0, len(body)
        elif pending is None:
            body.append(paragraph)
        elif is_removable and _LICENSE_TERMS.search(paragraph):
            pending, pending_length = [], 0
        else:
            pending.append(paragraph)
            pending_length += len(paragraph)
            if pending_length > _MAX_LICENSE_GAP:
                body += pending
                pending = None
    # With less before the end line than after it, the line was misplaced.
    is_misplaced = pending_length > sum(map(len, body)) + _MAX_SIGN_OFF_LENGTH
    return body + pending if pending and is_misplaced else body


def strip_tags(text: str) -> str:
    """Remove bracketed illustrations, page and footnote numbers, and transcribers' notes.

    Args:
        text: A transcribed book.

    Returns:
        The remaining text.
    """
    for tag in _TAGS:
        text = tag.sub("", text)
    return text


def strip_notes(paragraphs: list[str]) -> list[str]:
    """Remove credits and transcribers' notes.

    Args:
        paragraphs: A whole book's normalized paragraphs.

    Returns:
        The other paragraphs, in order.
    """
    body: list[str] = []
    body_length, remaining_length = 0, sum(map(len, paragraphs))
    in_note = False
    for index, paragraph in enumerate(paragraphs):
        remaining_length -= len(paragraph)
        note = _NOTE.match(paragraph) if len(paragraph) < _MAX_END_NOTES_LENGTH else None
        if note and note["heading"]:
            in_note = any(map(_NOTE_TERMS.search, paragraphs[index : index + 3]))
            if in_note and remaining_length < min(_MAX_END_NOTES_LENGTH, body_length / 4):
                break
            is_note = in_note
        elif note and note["credit"]:
            is_note = len(body) < _MAX_CREDIT_INDEX and _is_credit(paragraph[note.end() :])
        else:
            in_note = in_note and bool(_NOTE_TERMS.search(paragraph))
            is_note = (in_note or bool(note)) and len(paragraph) < _MAX_NOTE_LENGTH
        if not is_note:
            body.append(paragraph)
            body_length += len(paragraph)
    return body


def _is_credit(names: str) -> bool:
    return len(names) < _MAX_NOTE_LENGTH and (is_title(names) or bool(_CREDIT_TERMS.search(names)))


def _find_header_start(paragraphs: list[str], min_index: int) -> int:
    """Return the index at which the header that ends `paragraphs` starts."""
    start, length = len(paragraphs), 0
    for index in reversed(range(min_index, len(paragraphs))):
        length += len(paragraphs[index])
        if length > _MAX_HEADER_LENGTH:
            break
        if _HEADER_OPENING.search(paragraphs[index]):
            start = index
    return start
