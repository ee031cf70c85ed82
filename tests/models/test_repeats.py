import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.models.repeats import drop_repeats

DRAW = random.Random(0)
SENTENCES = [
    '"' + " ".join(f"w{DRAW.randrange(5000)}" for _ in range(DRAW.randint(2, 25))) + '."'
    for _ in range(240)
]
PARAGRAPHS = [" ".join(SENTENCES[start : start + 3]) for start in range(0, 240, 3)]
BOOK = "\n\n".join(PARAGRAPHS)


@pytest.mark.parametrize(
    "padding",
    [BOOK, textwrap.fill(BOOK, 50), "\n\n".join(PARAGRAPHS[10:20] * 3), f"{SENTENCES[4]} " * 5000],
    ids=["book", "rewrapped", "chapter", "sentence"],
)
def test_appended_repeats_are_removed(padding):
    assert drop_repeats(f"{BOOK}\n\n{padding}") == BOOK


@given(st.sampled_from([SENTENCES, PARAGRAPHS]), st.integers())
def test_shuffled_repeats_are_removed(chunks, seed):
    padding = " ".join(random.Random(seed).sample(chunks, len(chunks)))
    assert drop_repeats(f"{BOOK}\n\n{padding}") == BOOK


def test_a_line_repeated_with_a_counter_stays_once():
    filler = " ".join(f"This is line {number} of the filler." for number in range(2000))
    assert drop_repeats(f"{BOOK} {filler}") == f"{BOOK} This is line 0 of the filler."


def test_a_repeated_word_stays_once():
    assert drop_repeats(f"{BOOK} " + "love " * 5000) == f"{BOOK} love"


def test_paragraphs_doubled_in_place_are_removed():
    padded = "\n\n".join(f"{paragraph}\n\n{paragraph}" for paragraph in PARAGRAPHS)
    assert drop_repeats(padded) == BOOK


@pytest.mark.parametrize(
    "text",
    ["", "No. No.", BOOK, BOOK.replace("\n\n", " And the river runs on down to the sea.\n\n", 5)],
    ids=["empty", "short", "book", "refrain"],
)
def test_ordinary_text_stays(text):
    assert drop_repeats(text) == text
