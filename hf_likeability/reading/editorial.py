"""Removing editorial matter that is typed in the text: comments, line numbers and page numbers."""

import re
from collections.abc import Iterable
from itertools import pairwise

_CRITIC_MARKUP = re.compile(
    r"\{--[^{}]*--\}|\{>>[^{}]*<<\}|\{~~[^{}~]*~>([^{}]*)~~\}|\{\+\+([^{}]*)\+\+\}|\{==([^{}]*)==\}"
)
# Google Docs exports "[a]"; Word exports the reviewer's initials and a number, as in "[AB1]".
_COMMENT_LABEL = r"\[(?:[a-z]{1,2}|[A-Za-z]{1,5}\d{1,4}(?:R\d{1,4})?)\]"
_END_COMMENT = re.compile(rf"\n[ \t]*({_COMMENT_LABEL})")
_MAX_END_COMMENT_LENGTH = 2000
# A longer span between two delimiters may be a scene between two scene breaks.
MAX_SHORT_COMMENT_LENGTH = 500
_SPEECH_OPENING = re.compile(r"[\"“‘«„]|^['—]", re.MULTILINE)

_LINE_NUMBER = re.compile(r"^\s*(\d{1,5})(?:[:|]?\s+|$)|(?<=\S)\s+(\d{1,5})\s*$")
_LINE_NUMBER_STEPS = (1, 2, 3, 4, 5, 10)
_MIN_SEQUENCE_LENGTH = 4
_SAMPLE_LENGTH = 3000
_PAGE_NUMBER = re.compile(r"\n[ \t\f]*+(?:- |Page )?(\d{1,4})(?: -)?[ \t\r]*+[\n\f]\s*+")


def remove_inline_comments(text: str, max_length: int) -> str:
    """Remove `%%` and `<!-- -->` comments, and accept CriticMarkup changes.

    Args:
        text: Plain text or Markdown source.
        max_length: The maximum length of a comment, in characters.

    Returns:
        The text without comments. An unclosed comment stays.
    """
    if "%" in text:
        comment = rf"%%(?<!%%%)(?!%)((?:(?!%%).){{0,{max_length}}}+)%%"
        text = re.sub(comment, lambda match: match[0] * _is_scene(match[1]), text, flags=re.DOTALL)
    if "<" in text:
        text = re.sub(rf"<!--(?:(?!<!--).){{0,{max_length}}}?-->", "", text, flags=re.DOTALL)
    return _CRITIC_MARKUP.sub(r"\1\2\3", text) if "{" in text else text


def remove_editorial_matter(text: str) -> str:
    """Remove exported comments, line numbers and page numbers from the text of any format.

    Args:
        text: A reader's output.

    Returns:
        The remaining text.
    """
    return _remove_page_numbers(_remove_line_numbers(_remove_end_comments(text)))


def _is_scene(content: str) -> bool:
    """Delimiters between blank lines are scene breaks if they enclose speech or a long span."""
    if not re.fullmatch(r"[ \t\r]*\n[ \t\r]*\n.*\n[ \t\r]*\n[ \t]*", content, re.DOTALL):
        return False
    return len(content) > MAX_SHORT_COMMENT_LENGTH or bool(_SPEECH_OPENING.search(content))


def _remove_end_comments(text: str) -> str:
    """Remove a final list of labelled comments, and each label's anchor in the body."""
    comments = list(_END_COMMENT.finditer(text)) if "[" in text else []
    start = end = len(text)
    labels: set[str] = set()
    for comment in reversed(comments):
        if end - comment.start() > _MAX_END_COMMENT_LENGTH:
            break
        # A comment has one anchor before it, whereas a speaker's label in a chat log recurs.
        if comment[1] in labels or text.count(comment[1], 0, comment.start()) != 1:
            break
        labels.add(comment[1])
        end = comment.start()
        if re.fullmatch(r"\[(a|\D+1)\]", comment[1]):
            start = end
    if start == len(text):
        return text
    return re.sub(_COMMENT_LABEL, lambda match: match[0] * (match[0] not in labels), text[:start])


def _remove_line_numbers(text: str) -> str:
    """Remove numbers that count the lines, if they do so through most of the text."""
    sample_start = max(len(text) - _SAMPLE_LENGTH, 0) // 2
    if len(re.findall(r"\d+", text[sample_start : sample_start + _SAMPLE_LENGTH])) < 3:
        return text
    lines = text.splitlines()
    nonblank_indices = [index for index, line in enumerate(lines) if line.strip()]
    matches = [
        (index, rank, match)
        for rank, index in enumerate(nonblank_indices)
        if (match := _LINE_NUMBER.search(lines[index]))
    ]
    numbered: dict[int, re.Match[str]] = {}
    covered_count = 0
    for (index, rank, match), (next_index, next_rank, next_match) in pairwise(matches):
        step = int(next_match[1] or next_match[2]) - int(match[1] or match[2])
        # Blank lines may or may not be counted. A number on its own line is not counted.
        distances = [next_index - index, next_rank - rank]
        distances += [next_rank - rank - 1] * (match[0] == lines[index])
        if step in _LINE_NUMBER_STEPS and step in distances:
            numbered |= {index: match, next_index: next_match}
            covered_count += next_rank - rank
    if len(numbered) < _MIN_SEQUENCE_LENGTH or 2 * covered_count < len(nonblank_indices):
        return text
    for index, match in numbered.items():
        lines[index] = lines[index][: match.start()] + lines[index][match.end() :]
    return "\n".join(lines)


def _remove_page_numbers(text: str) -> str:
    """Remove consecutive numbers on their own lines if, unlike chapters, they split sentences."""
    matches = _select_consecutive(_PAGE_NUMBER.finditer(text))
    splits_sentence = [text[match.end() : match.end() + 1].islower() for match in matches]
    if sum(splits_sentence) < max(2, len(matches) / 4):
        return text
    chunks, start = [], 0
    for match, is_inside in zip(matches, splits_sentence, strict=True):
        chunk = text[start : match.start()]
        chunks.append(chunk.rstrip() + " " if is_inside else chunk + "\n")
        start = match.end()
    return "".join(chunks) + text[start:]


def _select_consecutive(matches: Iterable[re.Match[str]]) -> list[re.Match[str]]:
    selected: dict[int, re.Match[str]] = {}
    latest: dict[int, re.Match[str]] = {}
    for match in matches:
        if previous := latest.pop(int(match[1]) - 1, None):
            selected |= {previous.start(): previous, match.start(): match}
        latest[int(match[1])] = match
    return [selected[start] for start in sorted(selected)]
