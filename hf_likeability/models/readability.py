"""The seven readability formulas of Guarro (2022), Appendix A, with its misprints corrected."""

import math

import numpy as np

from .sentences import CLOSERS, SENTENCE_ENDS, sentence_spans
from .tokens import Words, split_words

FORMULAS = ("gunning_fog", "flesch_reading_ease", "flesch_kincaid", "rix", "lix", "ari", "smog")

_LONG_WORD_LETTERS = 7
_COMPLEX_WORD_SYLLABLES = 3
# Verse can run for pages without end punctuation, which would count as one sentence.
_MAX_SENTENCE_WORDS = 150
_TYPICAL_SENTENCE_WORDS = 20


def readability(prose: str) -> dict[str, float]:
    """Apply the readability formulas.

    Args:
        prose: An English text.

    Returns:
        A score for each of `FORMULAS`; all 0 for a text without words.
    """
    words = split_words(prose)
    return apply_formulas(words, count_sentences(words))


def compute_reading_grade(prose: str) -> float:
    """Compute a text's US school grade.

    Args:
        prose: Cleaned English text.

    Returns:
        The Flesch-Kincaid grade, never below 0.
    """
    words = split_words(prose)
    return get_reading_grade(apply_formulas(words, count_sentences(words)))


def get_reading_grade(scores: dict[str, float]) -> float:
    """Select the reading grade among the formulas.

    Args:
        scores: The result of `apply_formulas`.

    Returns:
        The Flesch-Kincaid grade, never below 0.
    """
    return max(scores["flesch_kincaid"], 0.0)


def apply_formulas(words: Words, sentence_count: int) -> dict[str, float]:
    """Compute `readability` for a text that is already split.

    Args:
        words: The result of `split_words`.
        sentence_count: The result of `count_sentences`.

    Returns:
        A score for each of `FORMULAS`.
    """
    if not len(words):
        return dict.fromkeys(FORMULAS, 0.0)
    letters = words.ends - words.starts
    syllables = count_syllables(words)
    long_word_count = int((letters >= _LONG_WORD_LETTERS).sum())
    complex_word_count = int((syllables >= _COMPLEX_WORD_SYLLABLES).sum())
    sentence_length = len(words) / sentence_count
    mean_syllables = float(syllables.mean())
    return {
        "gunning_fog": 0.4 * (sentence_length + 100 * complex_word_count / len(words)),
        "flesch_reading_ease": 206.835 - 1.015 * sentence_length - 84.6 * mean_syllables,
        "flesch_kincaid": 0.39 * sentence_length + 11.8 * mean_syllables - 15.59,
        "rix": long_word_count / sentence_count,
        "lix": sentence_length + 100 * long_word_count / len(words),
        "ari": 4.71 * float(letters.mean()) + 0.5 * sentence_length - 21.43,
        "smog": 1.043 * math.sqrt(30 * complex_word_count / sentence_count) + 3.1291,
    }


def count_sentences(words: Words) -> int:
    """Count sentences. An unterminated or overlong span counts as one per 20 words.

    Args:
        words: The result of `split_words`.

    Returns:
        The count, without sentences that contain no word.
    """
    spans = sentence_spans(words.text)
    lengths = np.diff(np.searchsorted(words.starts, [0, *(end for _, end in spans)]))
    count = int(np.count_nonzero(lengths))
    for index in np.flatnonzero(lengths > _TYPICAL_SENTENCE_WORDS).tolist():
        start, end = spans[index]
        is_terminated = words.text[start:end].rstrip().rstrip(CLOSERS)[-1] in SENTENCE_ENDS + ":—"
        if not is_terminated or lengths[index] > _MAX_SENTENCE_WORDS:
            count += round(int(lengths[index]) / _TYPICAL_SENTENCE_WORDS) - 1
    return count


def count_syllables(words: Words) -> np.ndarray:
    """Estimate syllables as vowel groups, less a silent ending.

    Args:
        words: The result of `split_words` for an English text.

    Returns:
        One count per word, of at least 1.
    """
    # Four spaces of padding keep the look-behind indices of the first word in range.
    letters = ("    " + words.text).encode("ascii", "replace").lower()
    codes = np.frombuffer(letters, dtype=np.uint8)
    is_vowel = np.frombuffer(letters.translate(_build_membership_table("aeiouy")), dtype=bool)
    groups = np.add.reduceat(is_vowel[4:] & ~is_vowel[3:-1], words.starts, dtype=np.int32)
    last = words.ends + 3
    ending = codes[last]
    # Where the e of a final -e, -es or -ed would be.
    e = last - _is_among(ending, "sd")
    before = codes[e - 1]
    is_silent = (codes[e] == ord("e")) & ~is_vowel[e - 1]
    is_pronounced = (
        ((before == ord("l")) & ~_is_among(codes[e - 2], "aeiouylrw"))  # table, but not pale
        | ((ending == ord("d")) & _is_among(before, "td"))  # wanted
        | ((ending == ord("s")) & _is_among(before, "scgxzh"))  # horses
    )
    return np.maximum(groups - (is_silent & ~is_pronounced), 1)


def _build_membership_table(letters: str) -> bytes:
    return bytes(chr(code) in letters for code in range(256))


def _is_among(codes: np.ndarray, letters: str) -> np.ndarray:
    return np.frombuffer(codes.tobytes().translate(_build_membership_table(letters)), dtype=bool)
