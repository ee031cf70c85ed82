import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.models.errors import InputError
from hf_likeability.tasks.summaries.prompt import (
    build_prompt,
    drop_incomplete_sentence,
    join_genre_words,
    resolve_genres,
)

GENRES = ["Fiction", "Science Fiction", "Fantasy", "Children's literature", "Romance novel"]


def test_the_prompt_is_the_papers():
    assert (
        build_prompt(GENRES[:2])
        == "Generate a book summary with genres Fiction, Science Fiction:\n"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She left. He stayed.", "She left. He stayed."),
        ("\nShe left.\n\nChapter two\n\nHe", "She left."),
        ("She left. She met Dr.", "She left."),
        ("She left. She read J. R.", "She left."),
        ('She said "Go!" and he cried "Why?" Then', 'She said "Go!" and he cried "Why?"'),
        ("It cost 3.5 million", ""),
        ("", ""),
    ],
)
def test_an_incomplete_sentence_is_dropped(text, expected):
    assert drop_incomplete_sentence(text) == expected


@given(st.text('aB .!"\n', max_size=30))
def test_the_result_is_a_prefix_that_ends_a_sentence(text):
    prefix = drop_incomplete_sentence(text)
    assert " ".join(text.split()).startswith(prefix)
    assert not prefix or prefix.rstrip('"')[-1] in ".!"


def test_genres_match_regardless_of_case_and_punctuation():
    requested = ["science-fiction", "CHILDREN’S literature", "science_fiction"]
    assert resolve_genres(requested, GENRES) == ["Science Fiction", "Children's literature"]


@pytest.mark.parametrize(
    ("requested", "nearest"),
    [("sci-fi", "Science Fiction"), ("Fantsy", "Fantasy"), ("romance", "Romance novel")],
)
def test_an_unknown_genre_gets_the_nearest_first(requested, nearest):
    with pytest.raises(
        InputError, match=f"unknown genre '{requested}'; the nearest are {nearest},"
    ):
        resolve_genres([requested], GENRES)


def test_words_that_spell_one_genre_are_joined():
    genres = ["Science", "Fiction", "Science Fiction", "Horror"]
    assert join_genre_words(["science", "fiction", "Horror"], genres) == [
        "science fiction",
        "Horror",
    ]
    assert join_genre_words(["Fiction", "Science"], genres) == ["Fiction", "Science"]
