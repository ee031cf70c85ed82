"""Runs estimators and the baselines through a protocol, and computes metrics with intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from hf_likeability.evaluation import metrics
from hf_likeability.evaluation.bootstrap import Estimate, compute_intervals, draw_bootstrap_weights
from hf_likeability.evaluation.outcomes import BookMetadata, Estimator
from hf_likeability.evaluation.protocols import Repeat
from hf_likeability.tasks.likeability.baselines import GENRE_AND_LENGTH, create_baselines

# A bootstrap over fewer books gives narrow, meaningless intervals.
MIN_BOOKS_PER_LABEL = 5
GENRE_PREFIX = "auc:"

Samples = dict[str, np.ndarray]  # each metric's value in each bootstrap sample


@dataclass(frozen=True)
class _RepeatPredictions:
    """Arrays with one entry per held-out book of one repeat."""

    rows: np.ndarray
    fold: np.ndarray
    probability: np.ndarray
    liked: np.ndarray


def compare_estimators(
    metadata: BookMetadata,
    estimators: Mapping[str, Estimator],
    repeats: list[Repeat],
    *,
    paired_names: Sequence[str] = (),
) -> dict[str, Any]:
    """Evaluate estimators beside the baselines, which are omitted if there is no training row.

    Args:
        metadata: All the books that `repeats` refers to.
        estimators: The estimators, by row name.
        repeats: The protocol's folds.
        paired_names: Estimators to compare with each other; the first is the reference.

    Returns:
        A protocol of `evaluation.json`: each metric's mean over the repeats (`rows`), and paired
        differences from genre + length (`gains`) and among `paired_names` (`differences`). Stories
        count in these only if there are no books. `by_source` repeats them for each of several
        sources, and `unseen_authors` for a single split whose authors overlap with training.
    """
    has_train_rows = len(repeats[0][0][0]) > 0
    baselines = create_baselines(metadata) if has_train_rows else {}
    predictions = {
        name: [
            _predict_repeat(estimator, repeat)
            for repeat in tqdm(repeats, desc=name, leave=False, delay=1, disable=None)
        ]
        for name, estimator in {**baselines, **estimators}.items()
    }
    weights = draw_bootstrap_weights(metadata.author)

    def summarize(is_selected: np.ndarray) -> dict[str, Any]:
        books = metadata[is_selected]
        genres = [genre for genre in np.unique(books.genre).tolist() if genre]
        samples = {
            name: _average_repeats(
                [_compute_metrics(metadata, run, weights, is_selected, genres) for run in runs]
            )
            for name, runs in predictions.items()
        }
        summary = {
            "books": len(books),
            "books_by_genre": {genre: int((books.genre == genre).sum()) for genre in genres},
            "repeats": len(repeats),
            "rows": compute_intervals(samples),
            "gains": _compare(books, samples, [GENRE_AND_LENGTH, *estimators]) if baselines else {},
        }
        if paired_names:
            summary["reference"] = paired_names[0]
            summary["differences"] = _compare(books, samples, paired_names)
        return summary

    is_held_out = np.zeros(len(metadata), dtype=bool)
    is_held_out[np.concatenate([rows for repeat in repeats for _, rows in repeat])] = True
    is_book = is_held_out & ~metadata.is_story
    is_reported = is_book if is_book.any() else is_held_out
    result = summarize(is_reported)
    if len(sources := np.unique(metadata.source[is_held_out]).tolist()) > 1:
        result["by_source"] = {
            source: summarize(is_held_out & (metadata.source == source)) for source in sources
        }
    if len(repeats) == len(repeats[0]) == 1:
        is_unseen = is_reported & ~np.isin(metadata.author, metadata.author[repeats[0][0][0]])
        if is_unseen.sum() < is_reported.sum():
            result["unseen_authors"] = summarize(is_unseen) if is_unseen.any() else {"books": 0}
    return result


def _predict_repeat(estimator: Estimator, repeat: Repeat) -> _RepeatPredictions:
    folds = [estimator(train, held_out) for train, held_out in repeat]
    return _RepeatPredictions(
        rows=np.concatenate([held_out for _, held_out in repeat]),
        fold=np.repeat(np.arange(len(repeat)), [len(held_out) for _, held_out in repeat]),
        probability=np.concatenate([fold.probability for fold in folds]),
        liked=np.concatenate([fold.liked for fold in folds]),
    )


def _compute_metrics(
    metadata: BookMetadata,
    predictions: _RepeatPredictions,
    weights: np.ndarray,
    is_selected: np.ndarray,
    genres: Sequence[str],
) -> Samples:
    mask = is_selected[predictions.rows]
    books, weights = metadata[predictions.rows[mask]], weights[:, predictions.rows[mask]]
    probability = predictions.probability[mask]
    # Books are ranked only against those of the same source that the same fitted model scored.
    groups = np.char.add(books.source, np.char.mod(":%d:", predictions.fold[mask]))
    samples = {
        "weighted_f1": metrics.compute_weighted_f1(books.label, predictions.liked[mask], weights),
        "auc": metrics.compute_auc(books.label, probability, groups, weights),
        "auc_within_genres": metrics.compute_auc(
            books.label, probability, np.char.add(groups, books.genre), weights
        ),
        "rank_correlation": _correlate_within_groups(books.rating, probability, groups, weights),
        "calibration_error": metrics.compute_calibration_error(books.label, probability, weights),
    }
    # Resampling adds noise, which can only raise this error, so the samples are centered on it.
    errors = samples["calibration_error"]
    errors[1:] = (errors[1:] - np.ma.median(np.ma.masked_invalid(errors[1:])) + errors[0]).clip(0)
    for genre in genres:
        is_genre = books.genre == genre
        samples[GENRE_PREFIX + genre] = metrics.compute_auc(
            books.label[is_genre], probability[is_genre], groups[is_genre], weights[:, is_genre]
        )
    return samples


def _correlate_within_groups(
    ratings: np.ndarray, scores: np.ndarray, groups: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the mean of the groups' correlations, weighted by their numbers of ratings."""
    masks = [(groups == group) & ~np.isnan(ratings) for group in np.unique(groups)]
    masks = [mask for mask in masks if mask.sum() > 1]
    if not masks:
        return np.full(len(weights), np.nan)
    correlations = [
        metrics.compute_rank_correlation(ratings[mask], scores[mask], weights[:, mask])
        for mask in masks
    ]
    return np.average(correlations, axis=0, weights=[mask.sum() for mask in masks])


def _average_repeats(repeats: Sequence[Samples]) -> Samples:
    return {
        metric: np.ma.masked_invalid([repeat[metric] for repeat in repeats]).mean(0).filled(np.nan)
        for metric in repeats[0]
    }


def _compare(
    books: BookMetadata, samples: Mapping[str, Samples], names: Sequence[str]
) -> dict[str, dict[str, Estimate | None]]:
    """Return each named row's paired differences from the first."""
    differences = compute_intervals({name: samples[name] for name in names}, reference=names[0])
    return {
        name: {metric: row[metric] if _has_enough_books(books, metric) else None for metric in row}
        for name, row in differences.items()
    }


def _has_enough_books(books: BookMetadata, metric: str) -> bool:
    genre = metric.removeprefix(GENRE_PREFIX)
    labels = books.label if genre == metric else books.label[books.genre == genre]
    return bool(np.bincount(labels, minlength=2).min() >= MIN_BOOKS_PER_LABEL)
