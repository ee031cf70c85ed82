"""Sentence boundaries."""

import re
from itertools import pairwise

SENTENCE_ENDS = ".!?…।॥。！？"
CLOSERS = "\"'”’»)]"

_ABBREVIATIONS = frozenset(
    re.findall(
        r"\w+",
        "Mr Mrs Ms Messrs Mme Mlle Dr Prof St Ste Mt Rev Hon Capt Col Gen Lt Lieut Maj Sgt Gov "
        "Sen MM Fr Vol vol Chap Fig vs viz cf pp MR MRS DR ST",
    )
)
_MAX_ABBREVIATION_LENGTH = max(map(len, _ABBREVIATIONS))
_LAST_WORD = re.compile(r"[\w']*\Z")
_BOUNDARY = re.compile(
    rf"[{SENTENCE_ENDS}\n](?:"
    r"(?<=\n)[^\S\n]*+\n\s*+"  # a blank line
    rf"|(?<!\n)[{re.escape(CLOSERS)}]*+(?:\s++|(?<=[।॥。！？]))"
    r")"
)


def sentence_spans(prose: str) -> list[tuple[int, int]]:
    """Split a text into sentences.

    A sentence includes its closing quotes and trailing whitespace. A blank line always ends one.

    Args:
        prose: The text. A single line break counts as a space.

    Returns:
        The start and end offset of each sentence. The spans cover `prose` without overlap.
    """
    first = len(prose) - len(prose.lstrip())
    boundaries = [
        match.end()
        for match in _BOUNDARY.finditer(prose, first)
        if match.end() < len(prose) and _is_sentence_end(prose, match)
    ]
    return list(pairwise([0, *boundaries, len(prose)])) if prose else []


def _is_sentence_end(prose: str, match: re.Match[str]) -> bool:
    boundary = match[0]
    if boundary.count("\n") > 1:
        return True
    start, end = match.span()
    if prose[end].islower() or prose[end] in SENTENCE_ENDS:
        return False
    if boundary[0] != "." or not boundary[1].isspace():
        return True
    context = prose[max(start - _MAX_ABBREVIATION_LENGTH - 1, 0) : start]
    word = _LAST_WORD.findall(context)[0].lstrip("'")
    is_initial = len(word) == 1 and (word.isupper() or context[-2:-1] == ".") and word != "I"
    is_number = word == "No" and prose[end].isdigit()
    return not (word in _ABBREVIATIONS or is_initial or is_number)
