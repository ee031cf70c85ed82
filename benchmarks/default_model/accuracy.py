"""The packaged model's accuracy on held-out authors, prompts and sources."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from datasets import Dataset, concatenate_datasets

from benchmarks.default_model.data import load_prepared, load_stories
from hf_likeability.corpora import BENCHMARK, PG_RATED, WRITINGPROMPTS
from hf_likeability.evaluation import metrics
from hf_likeability.evaluation.bootstrap import compute_interval, draw_bootstrap_weights
from hf_likeability.evaluation.outcomes import BookMetadata
from hf_likeability.evaluation.protocols import FIRST_SEED, make_cross_validation_folds
from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.models.book import Book
from hf_likeability.models.errors import InputError
from hf_likeability.models.predictor_bag_of_words import BagOfWordsPredictor
from hf_likeability.models.rejection_bag_of_words import REJECTION_MESSAGES
from hf_likeability.models.results_bag_of_words import STORIES
from hf_likeability.packaged import DEFAULT_MODEL
from hf_likeability.tasks.likeability.bag_of_words.training import (
    create_bag_of_words_estimators,
    fit_bag_of_words,
)
from hf_likeability.tasks.likeability.baselines import GENRE_AND_LENGTH, create_baselines
from hf_likeability.training.preprocessing import iterate_books

EXCERPT_WORDS = (400, 2000, 8000)
MIN_GENRE_BOOKS = 5


def measure_held_out() -> dict[str, Any]:
    """Score the test splits and two sources that the model was not trained on."""
    model = BagOfWordsPredictor.from_directory(DEFAULT_MODEL)
    results: dict[str, Any] = {}
    for source in (BENCHMARK, PG_RATED):
        books = load_prepared(source, "test")
        results[source] = _measure_books(model, books)
    stories = load_prepared(WRITINGPROMPTS, "test").to_pandas()
    columns = {"prose": "text", "rating": "score", "author": "group"}
    results[WRITINGPROMPTS] = _measure_stories(model, stories.rename(columns=columns))
    for name in ("storyer_wp200", "scp_tales"):
        results[name] = _measure_stories(model, pd.DataFrame(load_stories(name)))
    return results


def measure_benchmark() -> dict[str, Any]:
    """Refit the method on the benchmark alone, and on the benchmark with `pg-rated`."""
    books = load_prepared(BENCHMARK, "train", "validation", "test")
    train_count = len(load_prepared(BENCHMARK, "train", "validation"))
    train, test = np.split(np.arange(len(books)), [train_count])
    # The test books' texts are kept from the vocabulary too.
    from_scratch = fit_bag_of_words(books.select(train)).predictor
    results = {"alone": _measure_books(from_scratch, books.select(test), has_excerpts=False)}

    pool = concatenate_datasets(
        [books.select(train), load_prepared(PG_RATED, "train", "validation")]
    )
    metadata = BookMetadata.from_dataset(pool)
    (folds,) = make_cross_validation_folds(metadata, by_author=True, repeats=1, seed=FIRST_SEED)
    estimators = {
        "with_pg_rated": create_bag_of_words_estimators(pool)[MODEL_ROW],
        "genre_and_length": create_baselines(metadata)[GENRE_AND_LENGTH],
    }
    weights = draw_bootstrap_weights(metadata.author[train])
    for name, estimator in estimators.items():
        scores, fold_ids = np.zeros(len(pool)), np.zeros(len(pool))
        for fold_id, (fit_rows, rows) in enumerate(folds):
            scores[rows], fold_ids[rows] = estimator(fit_rows, rows).probability, fold_id
        samples = metrics.compute_auc(
            metadata.label[train], scores[train], fold_ids[train], weights
        )
        results[name] = {"books": train_count, "auc": compute_interval(samples)}
    return results


def _measure_books(model: Any, books: Dataset, *, has_excerpts: bool = True) -> dict[str, Any]:
    metadata = BookMetadata.from_dataset(books)
    rows, rejected_count = [], 0
    excerpts: dict[Any, list[Any]] = {size: [] for size in (*EXCERPT_WORDS, "whole")}
    for book, rating in zip(iterate_books(books), metadata.rating, strict=True):
        rows.append(model.predict_book(book))
        rejected_count += _is_outlier(model, book)
        if has_excerpts and book.unrepeated_words >= 2 * max(EXCERPT_WORDS):
            for size in EXCERPT_WORDS:
                prose = " ".join(book.prose.split(" ", size)[:size])
                excerpt = Book(
                    prose=prose, words=size, unrepeated_words=size, full_words=book.length
                )
                excerpts[size].append(model.predict_book(excerpt) | {"true_rating": rating})
            excerpts["whole"].append(rows[-1] | {"true_rating": rating})
    frame = pd.DataFrame(rows).assign(true_rating=metadata.rating)
    probability, weights = frame.probability.to_numpy(), draw_bootstrap_weights(metadata.author)
    samples = {
        "spearman": metrics.compute_rank_correlation(metadata.rating, probability, weights),
        "spearman_within_genres": _correlate_within(
            metadata.genre, metadata.rating, probability, weights
        ),
        "auc": metrics.compute_auc(metadata.label, probability, np.zeros(len(frame)), weights),
        "weighted_f1": metrics.compute_weighted_f1(metadata.label, frame.liked.to_numpy(), weights),
    }
    return {
        "books": len(frame),
        "rejected": rejected_count,
        "scored_as_stories": int((frame.relative_to == STORIES).sum()),
        "mean_probability": probability.mean(),
        "liked_fraction": metadata.label.mean(),
        "ranges": _measure_ranges(frame),
        "excerpts": {
            str(size): _measure_ranges(pd.DataFrame(r)) for size, r in excerpts.items() if r
        },
    } | {name: compute_interval(values) for name, values in samples.items()}


def _measure_ranges(frame: pd.DataFrame) -> dict[str, float]:
    frame = frame[frame.rating.notna()]
    lower, upper = np.array(frame.rating_range.tolist()).T
    return {
        "books": len(frame),
        "coverage": frame.true_rating.between(lower, upper).mean(),
        "width": (upper - lower).mean(),
        "spearman": frame.rating.corr(frame.true_rating, "spearman"),
    }


def _correlate_within(groups: Any, targets: Any, scores: Any, weights: np.ndarray) -> np.ndarray:
    """The mean of each group's Spearman correlation, weighted by its size."""
    masks = [groups == group for group in np.unique(groups)]
    masks = [mask for mask in masks if mask.sum() >= MIN_GENRE_BOOKS]
    values = [metrics.compute_rank_correlation(targets[m], scores[m], weights[:, m]) for m in masks]
    sizes = [mask.sum() for mask in masks]
    return np.ma.filled(np.ma.average(np.ma.masked_invalid(values), 0, sizes), np.nan)


def _is_outlier(model: Any, book: Book) -> bool:
    try:
        model.prepare(book.prose)
    except InputError as error:
        return str(error) in REJECTION_MESSAGES
    return False


def _measure_stories(model: Any, stories: pd.DataFrame) -> dict[str, Any]:
    """Rejected stories are counted, and scored anyway so that every model ranks the same ones."""
    stories = stories.assign(group=stories.group.fillna("").astype(str))
    scores = stories.groupby("group").score
    stories["rank"] = (scores.rank() - 0.5) / scores.transform("size")
    rows = []
    for story in stories.itertuples():
        book = Book.from_text(story.text, trimming=model.config.trimming)
        if book.unrepeated_words >= model.config.min_words:
            # With the full length of a novel, the story is scored as a passage of a book is.
            as_passage = model.estimate(replace(book, full_words=80_000)).prose_effect
            row = {"rank": story.rank, "group": story.group, "passage_score": as_passage}
            rows.append(model.predict_book(book) | row | {"rejected": _is_outlier(model, book)})
    frame = pd.DataFrame(rows)
    groups = frame.group if frame.group.nunique() > 50 else frame.index
    weights = draw_bootstrap_weights(pd.factorize(groups)[0])
    return {
        "stories": len(frame),
        "rejected": int(frame.rejected.sum()),
        "scored_as_stories": int((frame.relative_to == STORIES).sum()),
    } | {
        name: compute_interval(
            metrics.compute_rank_correlation(
                frame["rank"].to_numpy(), frame[column].to_numpy(), weights
            )
        )
        for name, column in (
            ("spearman", "probability"),
            ("length_spearman", "words"),
            ("passage_spearman", "passage_score"),
        )
    }
