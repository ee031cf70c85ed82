"""Behavioral tests of the packaged model."""

import re
from pathlib import Path

import pytest

from benchmarks.default_model import damage
from hf_likeability.models.errors import InputError
from hf_likeability.models.predictor_bag_of_words import BagOfWordsPredictor
from hf_likeability.packaged import DEFAULT_MODEL

ROOT = Path(__file__).parents[1]
STORY = (ROOT / "examples" / "the-ferry-bell.txt").read_text("utf-8")
MODERN_STORY = (Path(__file__).parent / "modern_story.txt").read_text("utf-8")
CHANGES = damage.DEVELOPMENT_DAMAGE | damage.UNSEEN_DAMAGE | damage.PADDING
# These need more than a few hundred words to show; the benchmark measures them on long texts.
SUBTLE_CHANGES = ("Sentences shuffled", "Homophones confused")


@pytest.fixture(scope="module")
def model():
    return BagOfWordsPredictor.from_directory(DEFAULT_MODEL)


@pytest.mark.parametrize(
    ("text", "full_words"),
    [(STORY, None), (STORY, 80_000), (MODERN_STORY, None)],
    ids=["book", "excerpt", "modern"],
)
@pytest.mark.parametrize("name", [name for name in CHANGES if name not in SUBTLE_CHANGES])
def test_damage_and_padding_lower_the_probability_or_are_rejected(model, name, text, full_words):
    prose = model.prepare(text).prose
    (original,) = model.predict(prose, full_words=full_words)
    try:
        (changed,) = model.predict(CHANGES[name](prose), full_words=full_words)
    except InputError:
        assert name in ("Words shuffled", *damage.PADDING)
        return
    assert changed["relative_to"] == original["relative_to"]
    assert changed["probability"] < original["probability"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (damage.shuffle_words(STORY), "word order"),
        (damage.create_gibberish(STORY), "gibberish"),
        (damage.create_template_text(), "far from every book"),
        ((ROOT / "LICENSE").read_text("utf-8"), "far from every book"),
    ],
    ids=["shuffled", "gibberish", "template", "license"],
)
def test_rejects_text_that_is_not_a_book(model, text, message):
    with pytest.raises(InputError, match=message):
        model.predict(text)


def test_accepts_a_narrative_with_a_frequent_technical_word(model):
    text = re.sub(r"\bthe [a-z]{5,}\b", "the server", MODERN_STORY)
    assert 0 < model.predict(text)[0]["probability"] < 1


def test_rejects_a_text_of_under_300_words(model):
    with pytest.raises(InputError, match="too short"):
        model.predict(" ".join(STORY.split()[:280]))


def test_padding_does_not_count_toward_the_length(model):
    original, padded = model.predict([STORY, damage.PADDING["Reworded copy appended"](STORY)])
    assert padded["words_assumed"] < 1.25 * original["words_assumed"]


def test_a_modern_story_is_ranked_among_stories_unless_it_is_an_excerpt(model):
    story, excerpt = model.predict([MODERN_STORY] * 2, full_words=[None, 80_000])
    assert (story["relative_to"], excerpt["relative_to"]) == ("modern short stories", "books")
    assert story["rating"] is None and 0 <= story["percentile"] <= 100
    assert 3 < excerpt["rating"] < 4.5


def test_range_is_wider_the_less_of_a_book_is_read(model):
    results = model.predict([STORY[: len(STORY) * 2 // 3], STORY], full_words=80_000)
    short, long = (upper - lower for lower, upper in (row["rating_range"] for row in results))
    assert short > long


@pytest.mark.parametrize(
    ("name", "genre"),
    [
        ("romance", "Love stories"),
        ("thriller", "Detective and mystery"),
        ("detective", "Detective and mystery"),
        ("fantasy", "Fantasy and folklore"),
        ("Sci-Fi", "Science fiction"),
        ("non-fiction", "Nonfiction"),
        ("fiction", "Fiction"),
        ("historical", "Historical fiction"),
        ("short_stories", "Short stories"),
    ],
)
def test_genre_names_and_aliases(model, name, genre):
    assert model.find_genre(name) == genre
