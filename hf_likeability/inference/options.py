"""Parsing of option values, for the command line and the app."""

from hf_likeability.corpora.user_data.cells import parse_number
from hf_likeability.models.errors import InputError

_MAX_WORD_COUNT = 999_999_999


def parse_word_count(text: str) -> int:
    """Parse a positive number of words.

    Args:
        text: A number such as "90000", "90,000" or "90.000".

    Returns:
        The count.

    Raises:
        InputError: If `text` is not such a number.
    """
    word_count = max(parse_number(text, counts=True).values(), default=0)
    if not 0 < word_count <= _MAX_WORD_COUNT:
        raise InputError(f"the full length is a number of words such as 90000, not {text!r}")
    return int(word_count)
