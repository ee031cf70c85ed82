from dataclasses import replace

import numpy as np
import pytest
from datasets import Dataset

from hf_likeability.evaluation import protocols
from hf_likeability.evaluation.outcomes import BookMetadata, Predictions
from hf_likeability.models.errors import InputError
from hf_likeability.tasks.likeability import tables
from hf_likeability.tasks.likeability.baselines import create_baselines
from hf_likeability.tasks.likeability.comparison import compare_estimators


@pytest.fixture(scope="module")
def metadata():
    """Long books are liked more, with noise."""
    random = np.random.default_rng(0)
    size = random.normal(size=200)
    rating = 3.5 + 0.2 * size + random.normal(0, 0.2, 200)
    return BookMetadata(
        label=(rating >= 3.5).astype(int),
        rating=rating,
        genre=random.choice(["Drama", "<b>|x"], 200),
        author=random.integers(0, 80, 200),
        words=np.exp(10 + size).astype(int),
    )


def cross_validate(metadata, probability):
    def estimator(train, held_out):
        return Predictions(probability[held_out], probability[held_out] >= 0.5)

    folds = protocols.make_cross_validation_folds(metadata, by_author=True, repeats=2, seed=0)
    return {"protocols": {"authors": compare_estimators(metadata, {"model": estimator}, folds)}}


@pytest.mark.parametrize("by_author", [False, True])
def test_each_repeat_holds_out_every_book_once(metadata, by_author):
    repeats = protocols.make_cross_validation_folds(
        metadata, by_author=by_author, repeats=2, seed=0
    )
    for folds in repeats:
        assert sorted(np.concatenate([held_out for _, held_out in folds])) == list(range(200))
        shared = [set(metadata.author[a]) & set(metadata.author[b]) for a, b in folds]
        assert any(shared) != by_author
    assert set(repeats[0][0][1]) != set(repeats[1][0][1])


def test_too_few_books_cannot_be_cross_validated(metadata):
    with pytest.raises(InputError, match="cross-validation needs"):
        protocols.make_cross_validation_folds(
            metadata[np.arange(6)], by_author=False, repeats=1, seed=0
        )


def test_lib2vec_draws_a_hundred_splits_of_seventy_and_thirty():
    sizes = [tuple(map(len, fold)) for (fold,) in protocols.make_lib2vec_splits(200, seed=0)]
    assert sizes == [(140, 60)] * 100


def test_baselines_never_see_held_out_targets(metadata):
    train, held_out = np.arange(150), np.arange(150, 200)
    hidden = np.arange(200) >= 150
    changed = replace(
        metadata,
        label=np.where(hidden, 1 - metadata.label, metadata.label),
        rating=np.where(hidden, np.nan, metadata.rating),
    )
    for name, estimator in create_baselines(metadata).items():
        original, other = (
            estimator(train, held_out),
            create_baselines(changed)[name](train, held_out),
        )
        assert np.array_equal(original.probability, other.probability)
        assert np.array_equal(original.liked, other.liked)


def test_every_table_has_the_baselines_and_a_conclusion(metadata):
    evaluation = cross_validate(metadata, 0.1 + 0.8 * metadata.label)
    rows = evaluation["protocols"]["authors"]["rows"]
    assert list(rows) == ["most frequent", "genre alone", "genre + length", "model"]
    assert rows["genre alone"]["auc_within_genres"]["value"] == 0.5
    length = rows["genre + length"]["auc"]
    assert 0.7 < length["low"] < length["value"] < length["high"] < 0.95
    assert "The model beats genre + length" in tables.format_evaluation(evaluation)

    noise = cross_validate(metadata, np.random.default_rng(1).random(200))
    assert "does worse than genre + length" in tables.format_evaluation(noise)


def test_a_genres_name_stays_text(metadata):
    table = tables.format_evaluation(cross_validate(metadata, metadata.label * 1.0))
    assert "<b>" not in table
    assert "&#60;b&#62;&#124;x" in table


def test_few_books_give_no_conclusion(metadata):
    few = metadata[np.arange(56)]
    perfect = Predictions(few.label[50:] * 1.0, few.label[50:] == 1)
    result = compare_estimators(
        few, {"model": lambda *_: perfect}, protocols.make_single_split(50, 6)
    )
    assert "too few held-out books" in tables.format_evaluation({"protocols": {"test": result}})


def test_books_that_any_author_links_are_held_out_together():
    names = ["Brontë, Emily", "Emily Bronte", "Conrad", "Conrad; Ford", "Anonymous", "Anonymous"]
    books = {"label": 1, "rating": 3.0, "genre": "", "unrepeated_words": 1}
    metadata = BookMetadata.from_dataset(
        Dataset.from_list([books | {"author": name} for name in names])
    )
    assert metadata.author.tolist() == [0, 0, 1, 1, 2, 3]


def evaluate_split(metadata, probability, train_count=100):
    predictions = Predictions(probability[train_count:], probability[train_count:] >= 0.5)
    folds = protocols.make_single_split(train_count, len(metadata) - train_count)
    return compare_estimators(metadata, {"model": lambda *_: predictions}, folds)


def test_authors_shared_with_training_get_a_result_for_unseen_authors(metadata):
    is_seen = np.isin(metadata.author, metadata.author[:100])
    result = evaluate_split(metadata, np.where(is_seen, metadata.label, 1 - metadata.label) * 1.0)
    assert result["rows"]["model"]["auc"]["value"] > 0.6
    assert result["unseen_authors"]["books"] == (~is_seen).sum()
    assert result["unseen_authors"]["rows"]["model"]["auc"]["value"] == 0
    assert "does worse than" in tables.format_evaluation({"protocols": {"test": result}})
    disjoint = replace(metadata, author=np.arange(200))
    assert "unseen_authors" not in evaluate_split(disjoint, metadata.label * 1.0)


def test_stories_have_their_own_metrics_and_do_not_affect_those_of_books(metadata):
    is_story = np.arange(200) % 2 == 1
    mixed = replace(
        metadata,
        source=np.where(is_story, "writingprompts", "user"),
        rating=np.where(is_story, metadata.label * 0.5 + 0.25, metadata.rating),
    )
    result = evaluate_split(mixed, np.where(is_story, 1 - mixed.label, mixed.label) * 1.0)
    assert result["books"] == 50
    assert result["rows"] == result["by_source"]["user"]["rows"]
    assert result["rows"]["model"]["weighted_f1"]["value"] == 1
    assert result["by_source"]["writingprompts"]["rows"]["model"]["auc"]["value"] == 0
    books_alone = evaluate_split(mixed[~is_story], mixed.label[~is_story] * 1.0, train_count=50)
    for metric in ("auc", "calibration_error"):
        baselines = [summary["rows"]["genre + length"][metric] for summary in (result, books_alone)]
        assert baselines[0]["value"] == baselines[1]["value"]


def test_telling_the_sources_apart_earns_no_auc(metadata):
    is_popular = metadata.rating + np.random.default_rng(1).normal(0, 0.3, 200) > 3.5
    mixed = replace(metadata, source=np.where(is_popular, "popular", "other"))
    rows = evaluate_split(mixed, 0.2 + 0.6 * is_popular)["rows"]
    assert rows["model"]["auc"]["value"] == rows["most frequent"]["auc"]["value"] == 0.5
    assert rows["most frequent"]["weighted_f1"]["value"] > 0.6


def test_the_length_of_an_excerpt_is_that_of_its_book():
    book = {"label": 1, "rating": 3.0, "genre": "", "author": "A", "unrepeated_words": 500}
    books = Dataset.from_list([book | {"full_words": 90_000}, book | {"full_words": None}])
    assert BookMetadata.from_dataset(books).words.tolist() == [90_000, 500]
