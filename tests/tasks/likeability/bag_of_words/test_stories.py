"""A fit with every optional part: fluency tables, length shifts, excerpt scales and stories."""

import re

import numpy as np
import pytest
import tiny
from datasets import Dataset
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.default_model import damage
from hf_likeability.corpora import WRITINGPROMPTS
from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.models.errors import InputError
from hf_likeability.models.features_bag_of_words import extract_text_features
from hf_likeability.models.predictor_bag_of_words import BagOfWordsPredictor
from hf_likeability.models.tokens_bag_of_words import encode_prose
from hf_likeability.tasks.likeability.bag_of_words import diagnostics, vocabulary
from hf_likeability.tasks.likeability.bag_of_words.training import (
    create_bag_of_words_estimators,
    fit_bag_of_words,
)
from hf_likeability.training.preprocessing import prepare_books


def create_story(seed, liked):
    """Unlike in books, the words of a disliked tiny story earn a high rank."""
    return re.sub(
        r"\b(?:house|river|letter|road|ship|town)\b", "phone", tiny.story(seed, liked=not liked)
    )


@pytest.fixture(scope="module")
def books():
    rows = [
        row
        | {
            "source": "user",
            "text": tiny.story(index, words=1500, liked=row["label"], genre=row["genre"]),
        }
        for index, row in enumerate(tiny.books(30, 0, 0))
    ]
    for index in range(60):
        label = index % 2
        story = {"text": create_story(1000 + index, label), "label": label, "genre": None}
        story |= {"rating": 0.25 + label / 2, "author": f"p{index // 6}", "source": WRITINGPROMPTS}
        rows.append(rows[0] | story)
    return prepare_books(
        Dataset.from_list([row | {"num_ratings": None} for row in rows]), "cautious"
    )


@pytest.fixture(scope="module")
def model(books):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vocabulary, "MIN_FLUENCY_TEXTS", 0)
        patch.setattr(vocabulary, "MIN_FLUENCY_TOKENS", 0)
        patch.setattr(diagnostics, "MIN_BOOKS_FOR_EXCERPT_SCALE", 10)
        return fit_bag_of_words(books)


def test_stories_and_books_have_separate_heads(model):
    texts = [create_story(5000, True), create_story(5001, False), tiny.story(5002)]
    liked, disliked, book = model.predict(texts, batch_size=3)
    assert liked["relative_to"] == disliked["relative_to"] == "modern short stories"
    assert liked["liked"] and not disliked["liked"] and liked["rating"] is None
    assert book["relative_to"] == "books" and book["liked"] and book["rating"] > 3.5
    assert model.config.story_reliability["auc"] > 0.9


def test_saved_model_has_the_same_results_and_explanations_in_numpy(model, tmp_path):
    model.save_pretrained(tmp_path)
    predictor = BagOfWordsPredictor.from_directory(tmp_path)
    for text in (create_story(5000, True), tiny.story(5002)):
        book = predictor.prepare(text)
        expected = model(**model.processor(text, return_tensors="pt"))
        assert predictor.estimate(book).probability == pytest.approx(
            expected.logits.softmax(1)[0, 1].item(), abs=1e-4
        )
        explanation = predictor.explain(book)
        terms = [explanation.baseline, *explanation.words.values(), *explanation.measures.values()]
        assert sum(terms) == pytest.approx(expected.scores.item(), abs=1e-4)


def test_misspelling_is_penalized_and_gibberish_is_rejected(model):
    text = tiny.story(5003)
    misspelled = damage.DEVELOPMENT_DAMAGE["15% of long words misspelled"](text)
    original, damaged = (model.explain(model.prepare(t)).measures for t in (text, misspelled))
    assert damaged["unknown words"] < original["unknown words"]
    with pytest.raises(InputError, match=r"gibberish|word order"):
        model.predict(damage.create_gibberish(text))


def test_an_excerpt_has_a_wider_range_than_a_whole_book_of_that_length(model):
    texts = [tiny.story(5004, words=words, liked=False) for words in (350, 1400)]
    excerpt, whole = (np.ptp(row["rating_range"]) for row in model.predict(texts, full_words=1500))
    assert excerpt > whole


@settings(max_examples=25)
@given(st.text())
def test_features_of_any_text_are_finite(model, text):
    features = extract_text_features(model.config, model.predictor.weights, encode_prose(text))
    assert np.isfinite(features.vector).all() and np.isfinite(features.measures).all()


def test_estimators_predict_books_and_stories(books):
    rows = np.arange(len(books))
    train, test = rows[rows % 6 > 1], rows[rows % 6 <= 1]
    predictions = create_bag_of_words_estimators(books)[MODEL_ROW](train, test)
    assert predictions.liked.tolist() == [bool(label) for label in books[test]["label"]]
