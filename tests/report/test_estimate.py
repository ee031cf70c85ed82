import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.report.estimate import format_headline


@given(st.floats(0, 1), st.booleans())
def test_headline_never_contradicts_the_label_or_the_probability(probability, is_liked):
    words = set(format_headline({"probability": probability, "liked": is_liked}).split())
    if {"likely", "better"} & words:
        assert is_liked and probability > 0.5
    if {"unlikely", "worse"} & words:
        assert not is_liked and probability < 0.5


@pytest.mark.parametrize(
    ("probability", "expected"),
    [(0.1, "unlikely"), (0.3, "worse"), (0.55, "either"), (0.7, "better"), (0.9, "likely")],
)
def test_headline_follows_the_probability(probability, expected):
    result = {"probability": probability, "liked": probability > 0.5}
    assert expected in format_headline(result).split()
