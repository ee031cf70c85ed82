import numpy as np
import pytest
import tiny
from datasets import Dataset

from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.models.errors import InputError
from hf_likeability.models.tokens_bag_of_words import encode_prose, to_buckets
from hf_likeability.tasks.likeability.bag_of_words.training import (
    create_bag_of_words_estimators,
    fit_bag_of_words,
)
from hf_likeability.tasks.likeability.evaluation import GIVEN_GENRE_ROW
from hf_likeability.training.preprocessing import iterate_books, prepare_books


def create_books(book_count=24, **changes):
    """Each change is a column's value, or a function from the row's index and itself to one."""
    rows = [row | {"num_ratings": 50} for row in tiny.books(book_count, 0, 0)]
    for index, row in enumerate(rows):
        row |= {name: new(index, row) if callable(new) else new for name, new in changes.items()}
    return prepare_books(Dataset.from_list(rows), "cautious")


def predict_liked_and_disliked(model, change=str):
    return model.predict([change(tiny.story(100, liked=liked)) for liked in (True, False)])


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"rating": None},
        {"rating": lambda index, row: row["rating"] if index % 3 else None},
        {"genre": None},
        {"genre": lambda index, row: row["genre"] if index % 3 else None},
        {"genre": lambda index, row: f"Genre {index}"},
        {"author": None},
        {"author": "One Author"},
        {"num_ratings": None},
        {"num_ratings": lambda index, row: [None, 0, 10**6][index % 3]},
    ],
)
def test_fits_twelve_short_books_with_any_optional_column_missing(changes):
    model = fit_bag_of_words(create_books(12, **changes))
    liked, other = predict_liked_and_disliked(model)
    assert liked["liked"] and not other["liked"]
    assert (liked["percentile"] is not None) == (changes == {"genre": None})
    assert (liked["rating"] is None) == (changes == {"rating": None})
    assert (liked["genre"] is None) == (changes == {"genre": None})
    assert sum(genre["books"] for genre in model.config.reliability.values()) in (8, 12)


def test_fits_in_another_script():
    def to_cyrillic(text):
        return text.lower().translate({ord("a") + n: ord("а") + n for n in range(26)})

    model = fit_bag_of_words(
        create_books(text=lambda _, row: to_cyrillic(row["text"])), language=None
    )
    assert [result["liked"] for result in predict_liked_and_disliked(model, to_cyrillic)] == [
        True,
        False,
    ]


def test_probabilities_stay_near_one_half_for_uninformative_text():
    model = fit_bag_of_words(create_books(60, text=lambda index, _: tiny.story(index), genre=None))
    results = model.predict([tiny.story(seed) for seed in range(100, 110)])
    assert all(0.3 < result["probability"] < 0.7 for result in results)
    assert model.config.reliability[""]["auc"] < 0.7


def test_a_book_with_few_ratings_has_less_weight():
    def predict_outlier_rating(num_ratings):
        books = create_books(
            rating=lambda index, row: row["rating"] if index else 1.0,
            num_ratings=lambda index, _: 1000 if index else num_ratings,
        )
        return fit_bag_of_words(books).predict(tiny.story(0, words=320))[0]["rating"]

    assert predict_outlier_rating(1) > predict_outlier_rating(1000) + 0.3


def test_the_range_is_wider_at_lengths_where_ratings_vary_more():
    generator = np.random.default_rng(0)
    books = create_books(
        48,
        text=lambda index, _: tiny.story(index, words=3000 if index % 4 < 2 else 300),
        rating=lambda index, row: (
            3.5
            + (2 * row["label"] - 1) * abs(generator.normal()) * (0.05 if index % 4 < 2 else 0.5)
        ),
    )
    results = fit_bag_of_words(books).predict([tiny.story(100, words=n) for n in (300, 3000)])
    short, long = (np.ptp(result["rating_range"]) for result in results)
    assert short > 2 * long


def test_a_name_in_one_book_leaves_no_trace(tmp_path):
    books = create_books(12, text=lambda n, row: row["text"] + ("" if n else " Zorblax left."))
    model = fit_bag_of_words(books)
    model.save_pretrained(tmp_path)
    name, common_word = to_buckets(encode_prose("Zorblax inspector"), model.config.bucket_bits)
    assert name not in model.buckets.numpy()
    assert common_word in model.buckets.numpy()
    assert not any(b"inspector" in file.read_bytes() for file in tmp_path.iterdir())


def test_estimators_predict_what_the_model_trained_on_the_fold_would():
    books, train, held_out = create_books(), np.arange(16), np.arange(16, 24)
    model = fit_bag_of_words(books.select(train))
    expected = [model.predict_book(book) for book in iterate_books(books.select(held_out))]
    estimators = create_bag_of_words_estimators(books)
    actual = estimators[MODEL_ROW](train, held_out)
    assert actual.probability == pytest.approx([row["probability"] for row in expected], abs=1e-2)
    assert actual.liked.tolist() == [row["liked"] for row in expected]
    assert list(estimators) == [MODEL_ROW, GIVEN_GENRE_ROW]


def test_estimators_use_no_label_of_held_out_books():
    train, held_out = np.arange(16), np.arange(16, 24)
    falsified = create_books(
        label=lambda index, row: row["label"] if index < 16 else 1 - row["label"],
        rating=lambda index, row: row["rating"] if index < 16 else 1.0,
        genre=lambda index, row: row["genre"] if index < 16 else "Other",
    )
    true, false = (
        create_bag_of_words_estimators(b)[MODEL_ROW](train, held_out)
        for b in (create_books(), falsified)
    )
    assert true.probability.tolist() == false.probability.tolist()


def test_norms_come_from_liked_books_of_each_genre():
    def split_sentences(_, row):
        return row["text"] if row["label"] else row["text"].replace(" the ", ". The ")

    config = fit_bag_of_words(create_books(52, text=split_sentences)).config
    assert set(config.norms) == set(config.reliability) == {"Mystery", "Poetry"}
    assert config.norms["Poetry"]["sentence_length"] == pytest.approx([10] * 5, abs=0.4)
    assert config.reliability["Poetry"]["auc"] > 0.9


def test_rejects_a_corpus_with_one_label_or_no_shared_word():
    with pytest.raises(InputError, match="both liked books and others"):
        fit_bag_of_words(create_books(6, label=1))
    with pytest.raises(InputError, match="no word in common"):
        fit_bag_of_words(create_books(6, text=lambda index, _: f"word{index}"))


def test_each_source_has_an_offset_and_the_first_sets_the_scale():
    def predict_ratings(offset):
        books = create_books(
            48,
            source=lambda index, _: "first" if index < 24 else "second",
            rating=lambda index, row: row["rating"] + offset * (index >= 24),
        )
        return [result["rating"] for result in predict_liked_and_disliked(fit_bag_of_words(books))]

    assert predict_ratings(0.5) == pytest.approx(predict_ratings(0.0), abs=0.08)


def test_full_words_is_the_length_of_a_training_book():
    books = create_books(
        text=lambda index, _: tiny.story(index),
        full_words=lambda _, row: 90_000 if row["label"] else 2000,
    )
    long, short = fit_bag_of_words(books).predict([tiny.story(100)] * 2, full_words=[90_000, 2000])
    assert long["liked"] and not short["liked"]


def test_adaptation_adds_a_correction_to_the_base_model():
    base_model = fit_bag_of_words(create_books())
    books = create_books(12, rating=lambda _, row: row["rating"] + 0.5 * (row["genre"] == "Poetry"))
    model = fit_bag_of_words(books, base_model)
    poetry, mystery = model.predict([tiny.story(100, genre=g) for g in ("Poetry", "Mystery")])
    assert poetry["rating"] > mystery["rating"] + 0.2
    assert [result["liked"] for result in predict_liked_and_disliked(model)] == [True, False]
    assert model.landmarks.equal(base_model.landmarks)
    assert (
        np.corrcoef(
            model.expert_weights.detach().ravel(), base_model.expert_weights.detach().ravel()
        )[0, 1]
        > 0.999
    )


def test_adaptation_follows_labels_that_contradict_the_base_model():
    books = create_books(label=lambda _, row: 1 - row["label"], rating=None)
    model = fit_bag_of_words(books, fit_bag_of_words(create_books()))
    assert [result["liked"] for result in predict_liked_and_disliked(model)] == [False, True]
