"""Counts errors of capitalization and punctuation, by rules for English."""

from functools import cache

import numpy as np

from .tokens_bag_of_words import (
    CAPITALIZED,
    PARAGRAPH_START,
    PUNCTUATION,
    UPPERCASE,
    encode_marker_tokens,
    encode_prose,
    has_flag,
    to_buckets,
)

_MISSING_APOSTROPHE, _DIALOGUE_CUE, _QUOTE = 1, 2, 3
_TOKENS_BY_CATEGORY = {
    _MISSING_APOSTROPHE: "aint arent couldnt didnt doesnt dont hadnt hasnt havent hes im isnt ive "
    "mustnt oclock oer shes shouldnt thats theres theyd theyll theyre theyve wasnt werent weve "
    "whats wouldnt youd youll youre youve",
    _DIALOGUE_CUE: "? ! oh yes you your answered asked cried exclaimed muttered replied said says "
    "shouted whispered yelled",
    _QUOTE: "'",
}
_CATEGORY_BITS = 20
# A longer paragraph counts as unquoted, so that deleting paragraph breaks cannot raise a score.
_MAX_PARAGRAPH_TOKENS = 800


def count_case_errors(token_ids: np.ndarray, is_function_word: np.ndarray) -> int:
    """Count lowercase sentence openings and "i", and function words with unexpected capitals.

    Args:
        token_ids: Ids from `encode_tokens`.
        is_function_word: One entry a token.

    Returns:
        The number of errors.
    """
    markers = encode_marker_tokens()
    is_capitalized, is_mark = has_flag(token_ids, CAPITALIZED), has_flag(token_ids, PUNCTUATION)
    after_period = (token_ids[1:-1] == markers["."]) & ~is_mark[:-2]
    errors = (
        after_period & ~(is_capitalized | is_mark)[2:],
        token_ids == markers["i"],
        is_function_word & has_flag(token_ids, UPPERCASE),
        (is_function_word & is_capitalized & (token_ids != markers["I"]))[1:] & ~is_mark[:-1],
    )
    return sum(map(np.count_nonzero, errors))


def count_punctuation_errors(token_ids: np.ndarray) -> tuple[int, int]:
    """Count the tokens that indicate missing punctuation.

    Args:
        token_ids: Ids from `encode_tokens`.

    Returns:
        The number of contractions without an apostrophe, and the number of dialogue cues in
        paragraphs whose quotes are absent or unbalanced.
    """
    categories = _categorize_tokens(token_ids)
    starts = np.flatnonzero(has_flag(token_ids, PARAGRAPH_START))
    quote_counts, cue_counts = (
        np.diff(positions.searchsorted(starts), prepend=0, append=len(positions))
        for positions in (np.flatnonzero(categories == value) for value in (_QUOTE, _DIALOGUE_CUE))
    )
    is_unquoted = (quote_counts == 0) | (quote_counts % 2 == 1)
    is_unquoted |= np.diff(starts, prepend=0, append=len(token_ids)) > _MAX_PARAGRAPH_TOKENS
    return int(np.count_nonzero(categories == _MISSING_APOSTROPHE)), int(
        cue_counts[is_unquoted].sum()
    )


def find_quotes(token_ids: np.ndarray) -> np.ndarray:
    """Return, for each token, whether it is a quotation mark.

    Args:
        token_ids: Ids from `encode_tokens`.

    Returns:
        A boolean mask.
    """
    return _categorize_tokens(token_ids) == _QUOTE


def remove_quotes(token_ids: np.ndarray) -> np.ndarray:
    """Return the ids that the text would have without its quotation marks.

    Args:
        token_ids: Ids from `encode_tokens`.

    Returns:
        A new array of ids.
    """
    is_retained = ~find_quotes(token_ids)
    paragraph_ids = np.cumsum(has_flag(token_ids, PARAGRAPH_START))[is_retained]
    retained_ids = token_ids[is_retained]
    retained_ids[np.diff(paragraph_ids, prepend=0) > 0] |= PARAGRAPH_START
    return retained_ids


def _categorize_tokens(token_ids: np.ndarray) -> np.ndarray:
    return _build_category_table().take(to_buckets(token_ids, _CATEGORY_BITS))


@cache
def _build_category_table() -> np.ndarray:
    table = np.zeros(1 << _CATEGORY_BITS, dtype=np.uint8)
    for category, tokens in _TOKENS_BY_CATEGORY.items():
        table[to_buckets(encode_prose(tokens), _CATEGORY_BITS)] = category
    return table
