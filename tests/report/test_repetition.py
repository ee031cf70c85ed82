from dataclasses import replace
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.models.prose import extract_prose
from hf_likeability.report.concordance import Concordance
from hf_likeability.report.repetition import WordRates, find_overused_words, find_repeated_phrases
from hf_likeability.report.sections import split_sections

STORY = extract_prose(
    (Path(__file__).parents[2] / "examples/the-ferry-bell.txt").read_text("utf-8")
)
BASE = Concordance(STORY, split_sections(STORY))


def index_with_additions(sentences):
    """Index a book with the sentences in chapter 2. The story's rates stand for the genre's."""
    prose = f"Chapter 1\n\n{STORY}\n\nChapter 2\n\n{' '.join(sentences)}\n\n{'And so. ' * 300}"
    concordance = Concordance(prose, split_sections(prose))
    base_rates = dict(zip(BASE.vocabulary, BASE.counts / BASE.word_count, strict=True))
    base_rates |= {"and": 0.2, "so": 0.2}
    means = np.array([base_rates.get(token, 1e-4) for token in concordance.vocabulary])
    return concordance, WordRates(means, means / 2, np.ones_like(means))


def test_overused_word_is_located_and_names_are_excluded():
    concordance, rates = index_with_additions(["Zebulon suddenly."] * 20)
    (word,) = find_overused_words(concordance, rates)
    assert (word.occurrences.term, word.occurrences.count) == ("suddenly", 20)
    assert word.occurrences.locations == [("Chapter 2", 20)]
    assert word.expected_count < 1


def test_word_that_varies_widely_in_the_genre_is_not_overused():
    concordance, rates = index_with_additions(["Zebulon suddenly."] * 20)
    assert not find_overused_words(concordance, replace(rates, stds=rates.stds + 0.01))


def test_repeated_phrase_is_listed_once_at_its_full_length():
    sentences = [
        f"Number {index} heaved a weary sigh, as Zebulon Quill Junior did." for index in range(4)
    ]
    phrases = [p.occurrences for p in find_repeated_phrases(*index_with_additions(sentences))]
    assert [(phrase.term, phrase.count) for phrase in phrases] == [("heaved a weary sigh", 4)]
    assert phrases[0].example.text in sentences


def test_stock_phrase_ranks_below_a_rare_one_unless_the_genre_avoids_it():
    concordance, rates = index_with_additions(
        ["Out of the, 1."] * 5 + ["2 purple goat cheese."] * 4
    )
    phrases = find_repeated_phrases(concordance, rates)
    assert phrases[0].occurrences.term == "purple goat cheese"
    ratios = np.where(np.isin(concordance.vocabulary, ["out", "of", "the"]), 1e-4, 1)
    phrases = find_repeated_phrases(concordance, replace(rates, genre_ratios=ratios))
    assert phrases[0].occurrences.term == "out of the"


@given(st.sampled_from(BASE.vocabulary))
def test_example_is_verbatim_and_contains_the_term(token):
    occurrences = BASE.find_word(token)
    assert occurrences.example.text.strip("…") in STORY
    assert occurrences.term.replace('"', "'") == token
    assert occurrences.count == sum(count for _, count in occurrences.locations) > 0
