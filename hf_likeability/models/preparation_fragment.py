"""Cleaning and validation for the fragment models. It imports neither torch nor transformers.

`config` is a `FragmentConfig`, or any object with its attributes.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from .book import Book
from .language import hash_character_bigrams
from .preparation import clean_text
from .processing_fragments import count_words


def clean_text_in_any_script(text: str, config: Any) -> Book:
    """As `clean_text`, but count words correctly in scripts without spaces too.

    Args:
        text: The uncleaned manuscript.
        config: Provides the cleaning options.

    Returns:
        The prose, with word counts by `count_words`.
    """
    book = clean_text(text, config)
    word_count = count_words(book.prose)
    repeated_count = book.words - book.unrepeated_words
    return replace(book, words=word_count + repeated_count, unrepeated_words=word_count)


def matches_training_script(prose: str, config: Any) -> bool:
    """Test whether a text is in the script of the training texts.

    Args:
        prose: The cleaned text.
        config: Provides `common_pairs` and `least_common_share`.

    Returns:
        Whether enough of the text's character bigrams are in `common_pairs`.
    """
    is_common = np.isin(hash_character_bigrams(prose), config.common_pairs)
    return bool(is_common.sum() >= config.least_common_share * max(len(is_common), 1))
