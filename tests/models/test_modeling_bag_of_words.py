import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.models.frequencies import to_feature_vectors
from hf_likeability.models.modeling_bag_of_words import BagOfWordsForSequenceClassification
from hf_likeability.models.predictor_bag_of_words import BagOfWordsPredictor
from hf_likeability.models.tokens_bag_of_words import encode_prose, to_buckets
from hf_likeability.tasks.likeability.bag_of_words.training import fit_bag_of_words
from hf_likeability.training.preprocessing import prepare_books

STORY = tiny.story(100, words=500)
FORMAT_1_MODEL = Path(__file__).parents[1] / "saved_models" / "format-1" / "counted"


@pytest.fixture(scope="module")
def model():
    rows = [row | {"num_ratings": None} for row in tiny.books()]
    for row in rows:
        row["rating"] += 0.4 * (row["genre"] == "Poetry")
    return fit_bag_of_words(prepare_books(Dataset.from_list(rows), "cautious"))


@pytest.fixture
def saved_model(model, tmp_path):
    model.save_pretrained(tmp_path)
    return BagOfWordsForSequenceClassification.from_pretrained(tmp_path)


def test_result_fields_are_consistent(model):
    liked, other = model.predict([STORY, tiny.story(101, liked=False, genre="Poetry")])
    assert (liked["genre"], other["genre"]) == ("Mystery", "Poetry")
    assert liked["probability"] > liked["typical_probability"]
    assert liked["prose_effect"] > 0 > other["prose_effect"]
    assert liked["percentile"] > 50 > other["percentile"]
    for result in (liked, other):
        low, high = result["rating_range"]
        assert low < result["rating"] < high
        assert result["rating"] == pytest.approx(result["typical_rating"] + result["prose_effect"])
        assert result["relative_to"] == "books"


def test_provided_genre_matters_only_if_it_differs_from_the_prediction(model):
    predicted, same, other = model.predict([STORY] * 3, genre=[None, "mystery", "verse"])
    assert same["rating"] == pytest.approx(predicted["rating"], abs=0.01)
    assert other["genre"] == "Poetry"
    assert other["rating"] > predicted["rating"] + 0.05


def test_full_words_is_clipped_to_the_longest_training_book(model):
    excerpt = tiny.story(100, words=330)
    whole, long, longer = model.predict([excerpt] * 3, full_words=[None, 1000, 10**7])
    assert not whole["warnings"] and "excerpt" in long["warnings"][0]
    assert longer["words_assumed"] == 10**7
    assert whole["rating"] != long["rating"] == longer["rating"]


def test_repeated_text_changes_nothing(model):
    once, thrice = model.predict([STORY, "\n\n".join([STORY] * 3)])
    assert thrice["probability"] == pytest.approx(once["probability"], abs=0.002)


@given(st.integers(20, 120))
def test_layout_and_typography_change_nothing(model, width):
    plain = STORY + ' "It isn\'t -- not _that_," he said.'
    typeset = textwrap.fill(STORY + " “It isn’t—not that,” he said.", width)
    first, second = model.predict([plain, typeset])
    assert first["probability"] == second["probability"]


def test_passage_scores_follow_their_words_and_average_to_the_prose_effect(model):
    sizes = {(True, 1): 400, (False, 2): 3000, (True, 3): 3000}
    passages = [tiny.story(seed, words=n, liked=liked) for (liked, seed), n in sizes.items()]
    book = model.prepare("\n\n".join(passages))
    effects = model.score_passages(book, passages)
    assert min(effects[0], effects[2]) > effects[1] + 0.2
    mean = np.average(effects, weights=list(sizes.values()))
    assert mean == pytest.approx(model.estimate(book).prose_effect, abs=0.03)
    assert model.score_passages(book, []) == []
    assert np.isfinite(model.score_passages(book, ["", "Zorblax"])).all()


def test_explanation_adds_up_to_the_rating_and_names_the_books_own_words(model):
    book = model.prepare(STORY, genre="poetry")
    explanation = model.explain(book)
    terms = [explanation.baseline, *explanation.words.values(), *explanation.measures.values()]
    assert sum(terms) == pytest.approx(model.estimate(book).rating, abs=1e-4)
    best_word = max(explanation.words, key=explanation.words.get)
    assert best_word in STORY.lower()
    assert best_word not in tiny.story(100, words=500, liked=False).lower()


def test_word_rates_are_per_genre(model):
    (mystery, unknown), _ = model.get_word_rates(["Inspector", "zorblax-like"], "Mystery")
    texts = [row["text"].lower() for row in tiny.books() if row["genre"] == "Mystery"]
    expected = np.mean([text.count("inspector") / len(text.split()) for text in texts])
    assert mystery == pytest.approx(expected, rel=0.05)
    assert np.isnan(unknown)
    assert model.get_word_rates(["inspector"], "Poetry")[0][0] < mystery


@pytest.mark.parametrize(
    ("auc", "conclusion"),
    [
        (None, "has not been measured"),
        (0.55, "not measurably better than chance"),
        (0.7, "not measurably better than length"),
        (0.9, "is better than length"),
    ],
)
def test_reliability_statement_follows_the_config(saved_model, auc, conclusion):
    saved_model.config.reliability["Poetry"] = {
        "books": 100,
        "auc": auc,
        "genre_and_length_auc": 0.65,
    }
    assert conclusion in saved_model.describe_reliability("Poetry")


def test_saved_model_gives_the_same_results(model, saved_model):
    assert saved_model.predict(STORY) == model.predict(STORY)
    assert saved_model.config.norms == model.config.norms


def test_numpy_predictor_matches_forward_in_both_formats(saved_model):
    for directory in (saved_model.name_or_path, FORMAT_1_MODEL):
        torch_model = BagOfWordsForSequenceClassification.from_pretrained(directory)
        options = {"genre": "poetry", "full_words": 900}
        (expected,) = torch_model.predict(STORY, **options)
        (actual,) = BagOfWordsPredictor.from_directory(directory).predict(STORY, **options)
        assert actual.pop("rating_range") == pytest.approx(expected.pop("rating_range"), abs=1e-4)
        assert actual.pop("warnings") == expected.pop("warnings")
        assert actual == pytest.approx(expected, abs=1e-2)
        assert actual["probability"] == pytest.approx(expected["probability"], abs=1e-5)


def test_numpy_predictor_imports_neither_torch_nor_transformers():
    code = "import sys, hf_likeability.models.predictor_bag_of_words; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "transformers", "scipy"} & set(modules)


def test_changed_weights_never_report_the_old_ratings(saved_model, tmp_path):
    texts = [tiny.story(seed, liked=bool(seed % 2)) for seed in range(8)]
    labels = [seed % 2 for seed in range(8)]
    inputs = saved_model.processor(texts, return_tensors="pt")
    saved_model(**inputs, labels=torch.tensor(labels)).loss.backward()
    torch.optim.SGD(saved_model.parameters(), lr=0.1).step()
    saved_model.save_pretrained(tmp_path / "changed")
    for scorer in (saved_model, BagOfWordsPredictor.from_directory(tmp_path / "changed")):
        (result,) = scorer.predict(STORY)
        assert result["rating"] is result["percentile"] is None
        assert "uncalibrated" in result["warnings"][0]
    saved_model.calibrate(texts, labels)
    (result,) = saved_model.predict(STORY)
    assert result["rating"] is result["percentile"] is None
    assert result["liked"] and not result["warnings"]


def test_single_and_double_quotes_are_one_token():
    assert encode_prose("'It is,' he said.").tolist() == encode_prose('"It is," he said.').tolist()


def test_token_ids_never_change():
    token_ids = encode_prose("The end.\n\nOK")
    assert to_buckets(token_ids, 16)[:3].tolist() == [27631, 58283, 11078]
    assert (token_ids % 256).tolist() == [16 + 3, 3, 64 + 1, 128 + 32 + 16 + 2]


@given(st.lists(st.integers(0, 10**6), min_size=1))
def test_feature_vector_has_unit_norm_unless_all_counts_are_zero(counts):
    vector = to_feature_vectors(np.array(counts) / max(sum(counts), 1))
    assert np.linalg.norm(vector) == pytest.approx(1 if any(counts) else 0)
