"""Splitting text into paragraphs, however it is wrapped, and recognizing titles."""

import re
from io import IncrementalNewlineDecoder
from itertools import pairwise
from operator import add

from .sentences import CLOSERS, SENTENCE_ENDS

_DOUBLED_RETURN = re.compile("\r\r\n")
_RARE_LINE_ENDS = "\x0b\x0c\x85\u2028\u2029"
_BLANK_LINES = re.compile(r"(\n[^\S\n]*+\n\s*+)")
_PARAGRAPH_ENDS = tuple(SENTENCE_ENDS + CLOSERS + ":—_*")
_SAMPLE_SIZE = 1000
# Blank lines that are further apart than this, on average, separate chapters or pages.
_MAX_MEAN_PARAGRAPH_LENGTH = 4000

_WORD = re.compile(r"[^\W\d_][\w'.-]*")
_MINOR_WORD = re.compile(
    r"(?:a|an|and|as|at|by|for|from|in|into|of|on|or|the|to|upon|with|de|del|du|la|le|van|von"
    r"|etc|c|th|st|nd|rd|author|copyright|edition|impression|printing|published|reprinted)\.?"
)


def split_paragraphs(text: str) -> list[str]:
    """Split a text into paragraphs.

    Args:
        text: Hard-wrapped or unwrapped text, with any line endings.

    Returns:
        The paragraphs, each with its line breaks and the blank lines after it.
    """
    if "\r" in text:
        text = IncrementalNewlineDecoder(None, True).decode(_DOUBLED_RETURN.sub("\n", text), True)
    for line_end in _RARE_LINE_ENDS:
        text = text.replace(line_end, "\n")
    lines = text.split("\n")
    if _has_one_paragraph_per_line(lines):
        return [line + "\n" for line in lines]
    parts = [*_BLANK_LINES.split(text), ""]
    blocks = list(map(add, parts[::2], parts[1::2]))
    block_count = len(blocks) - blocks.count("") - sum(map(str.isspace, blocks))
    if block_count > 1 and len(text) < block_count * _MAX_MEAN_PARAGRAPH_LENGTH:
        return blocks
    return _split_at_short_lines(lines)


def compute_capitalized_fraction(paragraph: str) -> float:
    """Measure capitalization, ignoring the words that title case leaves lowercase.

    Args:
        paragraph: A candidate heading.

    Returns:
        The fraction of words that start with a capital; 1 if there are no words.
    """
    words = [word for word in _WORD.findall(paragraph) if not _MINOR_WORD.fullmatch(word)]
    return sum(word[0].isupper() for word in words) / len(words) if words else 1.0


def is_title(paragraph: str) -> bool:
    """Test the capitalization of a paragraph.

    Args:
        paragraph: A candidate heading.

    Returns:
        Whether it is in title case or uppercase.
    """
    return compute_capitalized_fraction(paragraph) == 1


def _has_one_paragraph_per_line(lines: list[str]) -> bool:
    """Wrapped lines end in mid-sentence, whereas paragraphs end with punctuation."""
    terminated_length = total_length = 0
    # An odd step avoids aliasing with alternating text and blank lines.
    for index in range(0, len(lines) - 1, len(lines) // _SAMPLE_SIZE | 1):
        if lines[index + 1].strip():
            line = lines[index].strip()
            total_length += len(line)
            terminated_length += len(line) * line.endswith(_PARAGRAPH_ENDS)
    return terminated_length > 0.6 * total_length


def _split_at_short_lines(lines: list[str]) -> list[str]:
    """Without blank lines, a paragraph ends where the next word would have fitted its line."""
    width = sorted(map(len, lines))[len(lines) * 98 // 100]
    paragraphs = []
    start = 0
    for index, (line, following) in enumerate(pairwise([*lines, ""]), start=1):
        word = next(iter(following.split(maxsplit=1)), "")
        # Full lines vary in length, so an unterminated line must be shorter.
        unused_width = (width if line.rstrip().endswith(_PARAGRAPH_ENDS) else 0.8 * width) - len(
            line
        )
        if line.strip() and (not word or (len(word) < unused_width and not word[0].islower())):
            paragraphs.append("\n".join(lines[start:index]) + "\n")
            start = index
    return paragraphs
