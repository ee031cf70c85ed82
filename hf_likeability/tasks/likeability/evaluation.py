"""Evaluates likeability models by protocol. Tables and cards are generated from the results."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from datasets import Dataset, concatenate_datasets

from hf_likeability.evaluation import protocols
from hf_likeability.evaluation.outcomes import BookMetadata, Estimator, Predictions
from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.models.errors import InputError
from hf_likeability.models.modeling_likeability import LikeabilityPreTrainedModel
from hf_likeability.tasks.likeability.comparison import compare_estimators

GIVEN_GENRE_ROW = "model, given the genre"

# Takes preprocessed books, and returns estimators that refit a model's method on their rows.
Refitter = Callable[[Dataset], Mapping[str, Estimator]]


def predict_result_rows(
    model: LikeabilityPreTrainedModel,
    books: Dataset,
    predict: Callable[[Dataset], list[dict[str, Any]]],
) -> dict[str, list[dict[str, Any]]]:
    """Predict from the text alone and, if the model uses it, with each book's true genre.

    Args:
        model: The model.
        books: Preprocessed books.
        predict: Returns the model's result for each book.

    Returns:
        The results, by row name.
    """
    rows = {MODEL_ROW: predict(books)}
    genres = [genre if genre in model.config.genres else None for genre in books["genre"]]
    if model.uses_genre and any(genres):
        rows[GIVEN_GENRE_ROW] = predict(books.add_column("given_genre", genres))
    return rows


def evaluate_held_out(
    splits: Mapping[str, Dataset],
    split: str,
    results: Mapping[str, Sequence[Mapping[str, Any]]],
    *,
    paired_names: Sequence[str] = (),
) -> dict[str, Any]:
    """Evaluate predictions on one split, beside baselines fitted on the preceding splits.

    Args:
        splits: Preprocessed books, by split.
        split: "validation" or "test".
        results: One result per book of `split`, by row name.
        paired_names: Rows to compare with each other; the first is the reference.

    Returns:
        The result of `compare_estimators`.
    """
    names = ["train", *(["validation"] if split == "test" else []), split]
    metadata = BookMetadata.from_dataset(_concatenate_splits(splits, names))
    held_out_count = len(splits[split])
    estimators = {
        name: partial(_return_predictions, Predictions.from_results(rows))
        for name, rows in results.items()
    }
    folds = protocols.make_single_split(len(metadata) - held_out_count, held_out_count)
    return compare_estimators(metadata, estimators, folds, paired_names=paired_names)


def evaluate_refitted(
    splits: Mapping[str, Dataset], protocol: str, refitter: Refitter, *, repeats: int, seed: int
) -> dict[str, Any]:
    """Evaluate a method by refitting it in every fold.

    Args:
        splits: Preprocessed books, by split. Only "lib2vec" uses the test split.
        protocol: One of `REFITTING_PROTOCOLS`.
        refitter: Creates the method's estimators.
        repeats: The number of repeats of cross-validation.
        seed: The seed of the first repeat.

    Returns:
        The result of `compare_estimators`, with the seed.
    """
    names = ["train", "validation", *(["test"] if protocol == "lib2vec" else [])]
    books = _concatenate_splits(splits, names)
    metadata = BookMetadata.from_dataset(books)
    if protocol == "lib2vec":
        folds = protocols.make_lib2vec_splits(len(metadata), seed=seed)
    else:
        folds = protocols.make_cross_validation_folds(
            metadata, by_author=protocol == "authors", repeats=repeats, seed=seed
        )
    return {"seed": seed, **compare_estimators(metadata, refitter(books), folds)}


def _concatenate_splits(splits: Mapping[str, Dataset], names: Sequence[str]) -> Dataset:
    # An empty split lacks the columns that preprocessing adds.
    parts = [splits[name] for name in names if len(splits[name])]
    if not parts:
        raise InputError(f"the dataset has no books in the split {' or '.join(names)}")
    return concatenate_datasets(parts)


def _return_predictions(predictions: Predictions, *_: np.ndarray) -> Predictions:
    return predictions
