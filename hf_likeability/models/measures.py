"""The style measures that a report compares with other books."""

import re

import numpy as np

from .readability import apply_formulas, count_sentences, get_reading_grade
from .tokens import Words, split_words

# Short enough that a passage and a novel are measured alike.
_VOCABULARY_WINDOW = 100

# Speech ends with its paragraph at the latest: longer speech reopens its quotes.
_DOUBLE_QUOTED = re.compile(r'"(?<![\w.!?]")[^"\n]*+"?')
_ELISIONS = "tis|twas|twere|twill|twould|em|til|till|cause|bout|neath|tween|ere|un|im|n"
# A closing quote follows punctuation, or comes before it and does not end "goin'" or "boys'".
_CLOSING = r"(?:(?<=[.,;:!?—\"])'(?!\w)|(?<!in)(?<!s)'(?=[.,;:!?]))"
_SINGLE_QUOTED = re.compile(
    rf"'(?<![\w.,!?]')(?=[^\W\d]|['\".])(?!(?i:{_ELISIONS})\b)"
    rf"(?:[^'\n]++|(?!{_CLOSING})')*+(?P<closed>'|(?=\n ?'))?"
)
# A paragraph that opens with a dash, or with a speaker's name in capitals as in a play.
_UNQUOTED_SPEECH = re.compile(r"^(?:—|(?!CHAPTER|ACT|SCENE)[A-Z][A-Z .']{1,30}?[.:] )(.+)", re.M)
# The fraction of paragraphs from which a convention for speech counts as the book's own.
_MIN_SPEECH_FRACTION = 0.2


def measure(prose: str) -> dict[str, float]:
    """Compute the style measures of a text.

    Args:
        prose: The result of `extract_prose`.

    Returns:
        `reading_grade`, `sentence_length`, `dialogue_share` and `vocabulary`; 0 without words.
    """
    words = split_words(prose)
    sentence_count = count_sentences(words)
    return {
        "reading_grade": get_reading_grade(apply_formulas(words, sentence_count)),
        "sentence_length": len(words) / max(sentence_count, 1),
        "dialogue_share": _compute_dialogue_fraction(words),
        "vocabulary": _compute_type_token_ratio(words),
    }


def _compute_dialogue_fraction(words: Words) -> float:
    """The fraction of words in quotes or, in a book with few quotes, in unquoted speech."""
    # One line per paragraph, with all offsets unchanged.
    text = words.text.replace("\n\n", " \r").replace("\n", " ").replace("\r", "\n")
    spans = [match.span() for match in _DOUBLE_QUOTED.finditer(text)]
    spans += [match.span() for match in _SINGLE_QUOTED.finditer(text) if match.lastgroup]
    if len(spans) < _MIN_SPEECH_FRACTION * text.count("\n"):
        unquoted = [match.span(1) for match in _UNQUOTED_SPEECH.finditer(text)]
        spans += unquoted * (len(unquoted) >= _MIN_SPEECH_FRACTION * text.count("\n"))
    is_quoted = np.zeros(len(words), dtype=bool)
    for first, last in np.searchsorted(words.starts, spans).tolist():
        is_quoted[first:last] = True
    return int(is_quoted.sum()) / max(len(words), 1)


def _compute_type_token_ratio(words: Words) -> float:
    """The mean fraction of distinct words in consecutive windows."""
    if not len(words):
        return 0.0
    size = min(len(words), _VOCABULARY_WINDOW)
    windows = np.sort(words.hashes[: len(words) // size * size].reshape(-1, size))
    return 1 - int((windows[:, 1:] == windows[:, :-1]).sum()) / windows.size
