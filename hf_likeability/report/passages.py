"""Quotable passages: whole sentences from the body, with the manuscript's own typography."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from hf_likeability.models.paragraphs import compute_capitalized_fraction
from hf_likeability.models.sentences import CLOSERS, SENTENCE_ENDS, sentence_spans
from hf_likeability.reading.manuscript import extract_letters
from hf_likeability.reading.numbering import parse_numbering
from hf_likeability.report.sections import Section

_MIN_WORDS, _MAX_WORDS = 40, 250
# A passage ends at the first paragraph end, or else sentence end, after this many words.
_WORDS_AT_PARAGRAPH_END, _WORDS_AT_SENTENCE_END = 60, 90
_MAX_HEADING_LENGTH = 120  # characters
_CAPITALIZED_THRESHOLD = 0.7
_CONTACT = re.compile(r"\w@\w|https?://|www\.|\d{3}[-. ]\d{3,4}\b")
_SIGN_OFF = re.compile(
    r"^(?:yours|sincerely|(?:\w+ ){0,2}(?:regards|wishes))\b.{0,60}$", re.I | re.M
)
_MAX_COVER_LETTER_LENGTH = 4000  # characters
# Neither a sentence nor a line of verse, such as "a story" or "Word count 5,000".
_LABEL = re.compile(r"(?:[a-z]|.*\d)(?:.*\w)?")
_SPEECH = re.compile(r"[\"'—]|[A-Z][A-Z .']{1,30}[.:] .*[a-z]")
_WORD = re.compile(r"[^\W_]+")
_CLOSING_PUNCTUATION = r"(?:[^\w\s]|_| (?=[.?!]))*"
_OPENING_PUNCTUATION = "\"'“‘`([—_*"
_BLANK_LINES = re.compile(r"\n\s*\n")


def find_passages(prose: str, section: Section, headings: Sequence[str] = ()) -> list[str]:
    """Split a section's body into passages of 40 to 250 words.

    Args:
        prose: The cleaned prose of the whole book.
        section: The section to split.
        headings: Titles and headings, which are excluded.

    Returns:
        The passages that end a sentence and close their quotes, or, if too few do, the others too.
    """
    text = _trim_partial_sentences(prose, section)
    if not section.start and (sign_off := _SIGN_OFF.search(text[:_MAX_COVER_LETTER_LENGTH])):
        text = text[sign_off.end() :].lstrip()
    paragraphs = text.split("\n\n")
    counts = Counter(paragraphs)
    titles = {extract_letters(title) for title in (*headings, *section.titles)}
    groups = groupby(paragraphs, lambda text: _is_body(text, counts[text], titles))
    passages = [
        passage
        for is_body, group in groups
        if is_body
        for passage in _split_passages("\n\n".join(group))
        if _MIN_WORDS <= len(passage.split()) <= _MAX_WORDS
        and not passage.lstrip(_OPENING_PUNCTUATION)[:1].islower()
    ]
    terminated = [passage for passage in passages if _ends_sentence(passage)] or passages
    balanced = [passage for passage in terminated if _has_balanced_quotes(passage)]
    return balanced if len(balanced) > 1 else terminated


def restore_typography(passage: str, source: str) -> list[str]:
    """Restore the original punctuation and verse lines of a passage.

    Args:
        passage: An excerpt of the cleaned prose.
        source: The uncleaned text that contains it.

    Returns:
        The passage's paragraphs.
    """
    pattern = r"[\W_]+".join(_WORD.findall(passage))
    # There is no match only if cleaning removed a note or expanded a ligature.
    if match := re.search(pattern + _CLOSING_PUNCTUATION, source):
        prefix = source[max(match.start() - len(_OPENING_PUNCTUATION), 0) : match.start()]
        passage = prefix[len(prefix.rstrip(_OPENING_PUNCTUATION)) :] + match[0]
    text = "\n".join(passage.replace("_", "").splitlines())
    paragraphs = [
        [" ".join(line.split()) for line in paragraph.split("\n")]
        for paragraph in _BLANK_LINES.split(text)
    ]
    # Lines of verse start with capitals, and those of wrapped prose rarely do.
    capitals = [
        line.lstrip(_OPENING_PUNCTUATION)[:1].isupper()
        for lines in paragraphs
        for line in lines[1:]
    ]
    is_verse = len(capitals) > 1 and sum(capitals) > _CAPITALIZED_THRESHOLD * len(capitals)
    return [("\n" if is_verse else " ").join(lines) for lines in paragraphs]


def _trim_partial_sentences(prose: str, section: Section) -> str:
    """A slice of a very long paragraph can start or end inside a sentence."""
    text = prose[section.start : section.end]
    spans = sentence_spans(text)
    if section.start and prose[section.start - 1] != "\n":
        spans = spans[1:]
    if prose[section.end : section.end + 1].strip("\n"):
        spans = spans[:-1]
    return text[spans[0][0] : spans[-1][1]].strip() if spans else ""


def _is_body(paragraph: str, occurrence_count: int, titles: set[str]) -> bool:
    if not paragraph or _CONTACT.search(paragraph):
        return False
    is_short = len(paragraph) <= _MAX_HEADING_LENGTH
    if is_short and (
        parse_numbering(paragraph)
        or _LABEL.fullmatch(paragraph)
        or extract_letters(paragraph) in titles
    ):
        return False
    is_speaker_label = is_short and occurrence_count > 2
    return (
        is_speaker_label
        or bool(_SPEECH.match(paragraph))
        or compute_capitalized_fraction(paragraph) < _CAPITALIZED_THRESHOLD
    )


def _split_passages(text: str) -> Iterator[str]:
    passage_start = word_count = 0
    for start, end in sentence_spans(text):
        sentence = text[start:end]
        word_count += len(sentence.split())
        limit = _WORDS_AT_PARAGRAPH_END if sentence.endswith("\n") else _WORDS_AT_SENTENCE_END
        # A speaker label, such as "NORA.", stays with the speech after it.
        can_end = _ends_sentence(sentence) and not sentence.isupper()
        if word_count >= (limit if can_end else 2 * _WORDS_AT_SENTENCE_END):
            yield text[passage_start:end].strip()
            passage_start, word_count = end, 0
    yield text[passage_start:].strip()


def _ends_sentence(text: str) -> bool:
    return text.rstrip().rstrip(CLOSERS).endswith(tuple(SENTENCE_ENDS))


def _has_balanced_quotes(passage: str) -> bool:
    is_opening = [bool(quote) for quote in re.findall(r'((?<![^\s(\[—])"(?=\S))|"', passage)]
    return not is_opening or (is_opening[0] and not is_opening[-1])
