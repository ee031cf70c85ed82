import numpy as np
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.models import features_clauses, features_ngrams
from hf_likeability.models.book import Book
from hf_likeability.models.errors import InputError
from hf_likeability.models.features_base import MAX_Z_SCORE, Feature
from hf_likeability.models.features_doc2vec import Doc2Vec
from hf_likeability.models.features_registry import FEATURES, get_feature_requirements
from hf_likeability.models.import_utils import require_module


def make_book(prose, **options):
    words = max(len(prose.split()), 1)
    return Book(prose=prose, words=words, unrepeated_words=words, **options)


def compute_rows(feature, texts):
    return torch.tensor(np.array([feature.compute(make_book(text)) for text in texts])).float()


@given(st.text("ab É'’.?\n-1", max_size=30))
def test_any_text_gives_a_row_of_finite_numbers(prose):
    for name in set(FEATURES) - {"clauses", "doc2vec"}:
        feature = FEATURES[name]()
        row = feature.compute(make_book(prose))
        assert row.shape == (feature.dimension,)
        assert np.isfinite(row).all()


def test_scaling_ignores_a_constant_column_and_bounds_an_outlier():
    feature = Feature(2)
    feature.fit(torch.tensor([[1.0, 7.0], [3.0, 7.0]]))
    assert feature(torch.tensor([[3.0, 8.0], [99.0, 7.0]])).tolist() == [[1, 0], [MAX_Z_SCORE, 0]]


def test_ngrams_ignore_case_and_line_breaks():
    first, second = compute_rows(FEATURES["char-5grams"](), ["The old\n\nhouse", "the old house"])
    assert torch.equal(first, second)
    assert first.count_nonzero() == len("the old house") - 4


def test_a_word_in_every_book_weighs_least():
    feature = FEATURES["words"]()
    feature.fit(compute_rows(feature, ["the river", "the door", "the door"]))
    the, door, river = feature.idf[compute_rows(feature, ["the", "door", "river"]).argmax(1)]
    assert 1 == the < door < river


def test_typed_trigrams_distinguish_positions_in_a_word():
    typed = features_ngrams.hash_typed_trigrams
    assert len({typed("the")[0], typed("then")[0], typed("bathe")[2], typed("other")[1]}) == 4
    assert typed("a other")[3] == typed("mothers")[2]
    middles = features_ngrams.hash_midword_trigrams("the other one, then")
    assert middles.tolist() == features_ngrams.hash_character_ngrams("the", 3).tolist()


def test_skip_bigrams_reach_over_two_words_in_order():
    skip = features_ngrams.hash_skip_bigrams
    pairs = set(skip("a b c d e"))
    matches = [pair for pair in ("a b", "a d", "a e", "b a") if pairs & set(skip(pair))]
    assert (len(pairs), matches) == (9, ["a b", "a d"])


def test_density_extrapolates_an_excerpt_to_the_whole_book():
    density, prose = FEATURES["density"](), tiny.story(words=400)
    part, whole = (np.expm1(density.compute(make_book(prose, full_words=n))) for n in (None, 1600))
    assert part[0] == pytest.approx(400)
    assert whole / part == pytest.approx([4, 4, 4, 2, 1, 1, 1])


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("She opened the door and smiled.", {"S": 1}),
        ("She left because the house was cold.", {"S": 2, "SBAR": 1}),
        ("The man who wrote the letter is dead.", {"S": 2, "SBAR": 1}),
        ("Did you open the door?", {"SQ": 1}),
        ("Where did you find the letter?", {"SBARQ": 1, "SQ": 1}),
        ('"The road is long," said the stranger.', {"S": 1, "SINV": 1}),
    ],
)
def test_clause_types(sentence, expected):
    pytest.importorskip(features_clauses.PIPELINE)
    assert features_clauses.count_clauses([sentence]) == expected


def test_clauses_are_sampled_from_start_to_end_and_bounded():
    prose = " ".join(f"Sentence number {number} is here." for number in range(5000))
    sample = features_clauses.sample_sentences(make_book(prose))
    assert len(" ".join(sample).split()) == features_clauses.SAMPLE_WORDS
    assert int(sample[-1].split()[2]) > 4900
    assert len(features_clauses.sample_sentences(make_book("on and " * 9000))[0]) <= 1000


def test_doc2vec_is_repeatable_from_its_tensors_and_distinguishes_books():
    random = np.random.default_rng(0)
    texts = [
        " ".join(f"{prefix}{n}" for n in random.integers(200, size=400)) for prefix in "ab" * 8
    ]
    trained, restored = Doc2Vec(epochs=15), Doc2Vec(epochs=15)
    trained.train_embeddings(map(make_book, texts[4:]))
    restored.load_state_dict(trained.state_dict())
    rows = compute_rows(trained, texts[:4])
    assert torch.equal(rows, compute_rows(restored, texts[3::-1]).flip(0))
    assert torch.cdist(rows, rows).fill_diagonal_(torch.inf).argmin(1).tolist() == [2, 3, 0, 1]


def test_a_missing_dependency_is_named_by_the_card_and_the_error():
    (requirement,) = get_feature_requirements(["bert", "doc2vec", "sentiment"])
    assert "pip install vaderSentiment" in requirement
    with pytest.raises(InputError, match="pip install missing_module"):
        require_module("missing_module.part")
