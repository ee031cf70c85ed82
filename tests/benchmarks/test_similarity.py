import json
import re
from collections import Counter

import numpy as np
import pytest
import topic_books
from sklearn.metrics import f1_score
from sklearn.svm import SVC

from benchmarks.similarity import baselines, metrics
from benchmarks.similarity import space as steps
from benchmarks.similarity.data import compute_cached
from benchmarks.similarity.fitting import count_text, extract_features
from benchmarks.similarity.lexicon import fit_lexicon
from benchmarks.similarity.tables import RESULTS_PATH
from hf_likeability.similarity.counting import normalize_rows
from hf_likeability.similarity.packaged import get_packaged_path, load_index
from hf_likeability.similarity.space import AUTHORSHIP, GENRE, Space
from hf_likeability.similarity.tagging import Token

TOPICS = ["sea", "city"] * 10
TEXTS = [topic_books.make_text(seed, topic, "gloom") for seed, topic in enumerate(TOPICS)]


@pytest.fixture(scope="module")
def space():
    tags = {"london": ("PROPN", "GPE"), "dark": ("ADJ", "TIME"), "was": ("VERB", "")}
    tags["pale"] = ("PROPN", "PERSON")
    tokens = Counter({Token(word, word, *tag, False): 5 for word, tag in tags.items()})
    return Space(fit_lexicon(map(count_text, TEXTS), tokens, {}), {})


def test_retrieval_skips_the_query_and_queries_without_a_match():
    labels = np.array([0, 0, 0, *range(1, 13)])
    is_same = labels[:, None] == labels
    expected = {"accuracy": 1, "precision": 0.2, "ndcg": 1, "best_precision": 0.2}
    assert metrics.evaluate_retrieval(is_same * 1.0, labels) == pytest.approx(expected)
    assert metrics.evaluate_retrieval(~is_same * 1.0, labels)["ndcg"] == 0
    grouped = metrics.evaluate_retrieval(is_same * 1.0, labels, groups=np.arange(15) > 0)
    assert grouped["precision"] == pytest.approx(0.1)


def test_agreement_uses_the_survey_pair_order():
    cosines = metrics.compute_cosines(np.array([[1, 0], [0, 1], [1, 0.1]]))
    judgments = [(aspect, [0, 1, 2], 1) for aspect in metrics.ASPECTS] + [("time", [0, 1, 2], 2)]
    scores = metrics.evaluate_agreement(dict.fromkeys(metrics.ASPECTS, cosines), judgments)
    assert (scores["plot"], scores["time"], scores["mean"]) == (1, 0.5, 0.875)


def test_classification_matches_the_default_svm():
    vectors = normalize_rows(np.random.default_rng(0).normal(size=(120, 40)))
    labels, train, held_out = vectors[:, :3].argmax(1), np.arange(80), np.arange(80, 120)
    predictions = SVC().fit(vectors[train], labels[train]).predict(vectors[held_out])
    score = metrics.evaluate_classification(vectors @ vectors.T, labels, [(train, held_out)])
    assert score == pytest.approx(f1_score(labels[held_out], predictions, average="weighted"))


def test_delta_standardizes_the_most_frequent_words(monkeypatch):
    monkeypatch.setattr(baselines, "DELTA_WORDS", 1)
    frequencies = baselines.compute_word_frequencies(["the the the cat", "the dog", "the ox"])
    assert baselines.compute_delta_vectors(frequencies)[:, 0] == pytest.approx(
        np.array([2, -1, -1]) / 2**0.5
    )


def test_lexicon_keeps_place_names_and_drops_person_names(space):
    assert space.lexicon.words[space.lexicon.weights[0] > 0].tolist() == ["london"]
    assert "pale" not in space.lexicon.words


def test_held_out_genre_vector_ignores_its_own_label(space):
    labels = np.array(["city", *TOPICS[1:]])
    features = extract_features(space, TEXTS)
    space, held_out = steps.fit_classifier(space, GENRE, features, labels, np.arange(20))
    assert np.unique(labels)[held_out.argmax(1)].tolist() == TOPICS
    query = extract_features(space, [topic_books.make_text(99, "sea")])
    assert space.embed(query)[GENRE].argmax() == 1


def test_authorship_axes_suppress_variation_within_an_author(space):
    # Each author writes on both topics, and one of them never uses five function words.
    authors = np.arange(20) // 10
    texts = [
        re.sub(" (with|for|had|but|not) ", " the ", t) if a else t
        for t, a in zip(TEXTS, authors, strict=True)
    ]
    features = extract_features(space, texts)
    rows = space.transform(AUTHORSHIP, features)
    projected = steps.fit_authorship(space, features, authors).project(AUTHORSHIP, features)
    before, after = (
        metrics.evaluate_retrieval(metrics.compute_cosines(vectors), authors)["precision"]
        for vectors in (rows - rows.mean(0), projected)
    )
    assert after > before + 0.1


def test_cached_step_runs_once(tmp_path):
    assert compute_cached(tmp_path / "step.gz", lambda: np.arange(2))[0] == [0, 1]
    assert compute_cached(tmp_path / "step.gz", pytest.fail)[0] == [0, 1]


def test_saved_results_describe_the_packaged_index():
    rows = json.loads(RESULTS_PATH.read_bytes())["benchmark"]["rows"]
    entries = load_index(get_packaged_path("benchmark"))
    cosines = metrics.compute_cosines(np.array([entry.embedding.combined for entry in entries]))
    scores = metrics.evaluate_retrieval(cosines, np.array([entry.genre for entry in entries]))
    assert scores == pytest.approx(rows["Fast, whole books"]["genre"]["all"], abs=2e-3)
