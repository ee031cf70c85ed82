import pytest

from hf_likeability.inference.options import parse_word_count
from hf_likeability.models.errors import InputError


@pytest.mark.parametrize(
    "text", ["90000", "90,000", "90.000", "90 000", "90’000", "90000.0", "90000,00", "9E+04"]
)
def test_thousands_separators_are_accepted(text):
    assert parse_word_count(text) == 90_000


@pytest.mark.parametrize("text", ["", "0", "-5", "90.5", "90,5", "inf", "90k", "1" * 10])
def test_other_values_are_rejected(text):
    with pytest.raises(InputError, match="number of words"):
        parse_word_count(text)
