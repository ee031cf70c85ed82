import pytest

from hf_likeability.models.book import Book
from hf_likeability.models.errors import InputError
from hf_likeability.models.preparation import resolve_full_words

BOOK = Book(prose="", words=91_234, unrepeated_words=91_234)


@pytest.mark.parametrize(
    ("full_words", "expected"), [(None, None), (90_000, 91_234), (120_000, 120_000)]
)
def test_a_rounded_full_length_is_raised_to_the_texts_own(full_words, expected):
    assert resolve_full_words(full_words, BOOK) == expected


@pytest.mark.parametrize("full_words", [9_000, float("nan"), "many"])
def test_an_impossible_full_length_is_rejected(full_words):
    with pytest.raises(InputError, match="full"):
        resolve_full_words(full_words, BOOK)
