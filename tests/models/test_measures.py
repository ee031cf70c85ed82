import math
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.models.measures import measure
from hf_likeability.models.readability import count_syllables, readability
from hf_likeability.models.tokens import split_words

PASSAGE = '"We could walk to the bridge," said Mara. It had rained since the morning. ' * 10


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Come here," she said.', 1 / 2),
        ("'Don't go,' she said.", 1 / 2),
        ("'Come here', she said.", 1 / 2),
        ("'Twas the boys' dog, and it wasn't goin' home with 'em.", 0),
        ('"One two.\n\n"Three four."\n\nHe sat down again.', 1 / 2),
        ("'One two.\n\n'Three four.'\n\nHe sat down again.", 1 / 2),
        ('A 6" nail lay there.', 0),
    ],
)
def test_dialogue_share(text, expected):
    assert measure(text)["dialogue_share"] == pytest.approx(expected)


def test_verse_without_end_punctuation_gets_plausible_scores():
    measures = measure("the river runs below the hill\nAnd all the fields are lying still\n" * 50)
    assert measures["sentence_length"] < 25
    assert measures["reading_grade"] < 12


def test_length_and_wrapping_change_nothing():
    assert measure(textwrap.fill(PASSAGE * 30, 40)) == pytest.approx(measure(PASSAGE))


def test_no_words_give_zeros():
    assert set(measure("").values()) == set(readability("...").values()) == {0}


@given(st.text("ab '\".\n)é"))
def test_measures_are_in_range(text):
    measures = measure(text)
    assert all(math.isfinite(value) and value >= 0 for value in measures.values())
    assert max(measures["dialogue_share"], measures["vocabulary"]) <= 1


def test_syllables():
    words = split_words("the pale table walked wanted horses makes beautiful")
    assert count_syllables(words).tolist() == [1, 1, 2, 1, 2, 2, 1, 3]


def test_formulas_against_a_worked_example():
    # 2 sentences, 6 words, 8 syllables, 22 letters; one word is both long and complex.
    assert readability("The cat sat. An elephant lay.") == pytest.approx(
        {
            "gunning_fog": 7.87,
            "flesch_reading_ease": 90.99,
            "flesch_kincaid": 1.31,
            "rix": 0.5,
            "lix": 19.67,
            "ari": -2.66,
            "smog": 7.17,
        },
        abs=0.01,
    )


@pytest.mark.parametrize("prefix", ["—", "HAMLET. ", "MRS. GRAY: "])
def test_speech_without_quotes_is_dialogue(prefix):
    text = "\n\n".join(
        [f"{prefix}Where is the boat gone now?", "It rained on the harbour wall."] * 5
    )
    assert 0.4 < measure(text)["dialogue_share"] < 0.6
