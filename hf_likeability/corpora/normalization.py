"""Text normalization for comparing names, titles and texts."""

import re
import unicodedata

from hf_likeability.models.tokens import split_words

_ACCENTS_AND_APOSTROPHES = re.compile("[\u0300-\u036f'’\xad]")


def remove_accents(text: str) -> str:
    """Remove accents, apostrophes and soft hyphens.

    Args:
        text: Any Unicode text.

    Returns:
        The remaining characters, in the normalization form NFKD.
    """
    return _ACCENTS_AND_APOSTROPHES.sub("", unicodedata.normalize("NFKD", text))


def split_folded_words(text: str) -> list[str]:
    """Tokenize text for comparison.

    Args:
        text: A name, a title or a heading.

    Returns:
        Its words, case-folded and without accents or punctuation.
    """
    # A regular expression's \w would drop Indic vowel signs.
    words = split_words(remove_accents(text.casefold()))
    return [words.text[start:end] for start, end in zip(words.starts, words.ends, strict=True)]
