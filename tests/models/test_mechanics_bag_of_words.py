import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.models.mechanics_bag_of_words import count_punctuation_errors, remove_quotes
from hf_likeability.models.tokens_bag_of_words import encode_prose

PARAGRAPHS = st.lists(
    st.lists(st.sampled_from(["you", "said", "Ann", "?", ",", '"']), max_size=6).map(
        lambda tokens: " ".join([*tokens, "."])
    ),
    max_size=4,
)


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        ('"Don\'t you know?" she asked.', (0, 0)),
        ("Dont you know? she asked.", (1, 3)),
        ('"Do you know? she asked.\n\n"Yes," he said.', (0, 3)),
        ("", (0, 0)),
    ],
)
def test_counts_missing_apostrophes_and_unquoted_dialogue(prose, expected):
    assert count_punctuation_errors(encode_prose(prose)) == expected


@given(PARAGRAPHS)
def test_deleting_quotes_never_reduces_unquoted_dialogue(paragraphs):
    token_ids = encode_prose("\n\n".join(paragraphs))
    _, original_count = count_punctuation_errors(token_ids)
    _, damaged_count = count_punctuation_errors(remove_quotes(token_ids))
    assert damaged_count >= original_count


@given(PARAGRAPHS)
def test_remove_quotes_equals_encoding_the_text_without_them(paragraphs):
    unquoted = [paragraph.replace('" ', "") for paragraph in paragraphs]
    actual = remove_quotes(encode_prose("\n\n".join(paragraphs)))
    np.testing.assert_array_equal(actual, encode_prose("\n\n".join(unquoted)))
