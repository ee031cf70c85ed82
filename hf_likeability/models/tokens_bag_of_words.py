"""The bag-of-words model's token ids: a word's hash and its surface form, in one integer."""

from functools import cache

import numpy as np

from .tokens import Words, split_words, to_code_points

HASH_BITS = 22
# The low bits of an id: four flags, then the token's length in characters.
CAPITALIZED, UPPERCASE, PUNCTUATION, PARAGRAPH_START = 16, 32, 64, 128
MAX_TOKEN_LENGTH = 15
_FORM_BITS = 8
# Characters above General Punctuation count as lowercase letters.
_FORM_TABLE_SIZE = 0x2072


def split_tokens(prose: str) -> Words:
    """Split prose into words and punctuation marks. Single and double quotes are one token.

    Args:
        prose: Cleaned text.

    Returns:
        The tokens.
    """
    return split_words(prose.replace('"', "'"), punctuation=True)


def encode_tokens(tokens: Words) -> np.ndarray:
    """Convert tokens to the model's `input_ids`.

    Args:
        tokens: The output of `split_tokens`.

    Returns:
        One int32 id a token.
    """
    codes, starts, ends = to_code_points(tokens.text), tokens.starts, tokens.ends
    table = _build_form_table()
    forms = table.take(codes.take(starts), mode="clip")
    lengths = np.minimum(ends - starts, MAX_TOKEN_LENGTH).astype(np.uint8)
    ends_in_capital = table.take(codes.take(ends - 1), mode="clip") == CAPITALIZED
    forms |= lengths | (ends_in_capital & (lengths > 1)) * np.uint8(UPPERCASE)
    forms |= (codes.take(starts - 1, mode="clip") == ord("\n")) * np.uint8(PARAGRAPH_START)
    return (tokens.hashes >> np.uint64(64 - HASH_BITS)).astype(np.int32) << _FORM_BITS | forms


def encode_prose(prose: str) -> np.ndarray:
    """Convert prose to the model's `input_ids`.

    Args:
        prose: Cleaned text.

    Returns:
        One int32 id a token.
    """
    return encode_tokens(split_tokens(prose))


def to_buckets(token_ids: np.ndarray, bits: int) -> np.ndarray:
    """Reduce token ids to hash buckets, ignoring case.

    Args:
        token_ids: Ids from `encode_tokens`.
        bits: The base-2 logarithm of the number of buckets; at most `HASH_BITS`.

    Returns:
        One bucket a token.
    """
    return token_ids >> (_FORM_BITS + HASH_BITS - bits)


def has_flag(token_ids: np.ndarray, flag: int) -> np.ndarray:
    """Test one of the surface-form flags.

    Args:
        token_ids: Ids from `encode_tokens`.
        flag: One flag, or several joined by `|`.

    Returns:
        For each token, whether any of the flags is set.
    """
    return token_ids & flag != 0


@cache
def encode_marker_tokens() -> dict[str, int]:
    """Return the ids of the tokens that measures look for, by their text."""
    tokens = [".", "!", "?", "i", "I"]
    return dict(zip(tokens, encode_prose(" ".join(tokens)).tolist(), strict=True))


@cache
def _build_form_table() -> np.ndarray:
    characters = map(chr, range(_FORM_TABLE_SIZE - 1))
    forms = [CAPITALIZED if c.isupper() else 0 if c.isalnum() else PUNCTUATION for c in characters]
    return np.array([*forms, 0], dtype=np.uint8)
