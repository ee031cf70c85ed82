import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.models.sentiment import compute_sentiment, compute_word_valences
from hf_likeability.models.tokens import split_words


def get_last_valence(text):
    return compute_word_valences(split_words(text))[-1]


def test_shares_and_mean_count_every_word():
    assert compute_sentiment("A HAPPY day, a terrible night, a good door and") == pytest.approx(
        {"valence": (2.7 - 2.1 + 1.9) / 10, "positive_share": 0.2, "negative_share": 0.1}
    )


@pytest.mark.parametrize("text", ["not happy", "She wasn’t happy", "never at all happy"])
def test_negation_reverses(text):
    assert get_last_valence(text) == pytest.approx(-0.74 * 2.7)


@pytest.mark.parametrize("text", ["No, happy", "I did not. Happy", "not one of the happy"])
def test_negation_ends_at_punctuation_or_after_three_words(text):
    assert get_last_valence(text) == 2.7


@pytest.mark.parametrize("text", ["", "...", '"Well," cried Miss Lane, like a bell :)'])
def test_titles_tags_and_emoticons_are_neutral(text):
    assert set(compute_sentiment(text).values()) == {0}


@given(st.lists(st.sampled_from(["not", "good", "bad", ".", "\n"]) | st.text()).map(" ".join))
def test_any_text_stays_in_bounds(text):
    scores = compute_sentiment(text)
    assert (
        abs(scores["valence"]) <= 4 * (scores["positive_share"] + scores["negative_share"]) <= 4.001
    )
