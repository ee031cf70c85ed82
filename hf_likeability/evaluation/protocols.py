"""Protocols: the ways to divide books into training and held-out rows."""

import warnings

import numpy as np
from sklearn.model_selection import ShuffleSplit, StratifiedGroupKFold

from hf_likeability.evaluation.outcomes import BookMetadata
from hf_likeability.models.errors import InputError

REFITTING_PROTOCOLS = ("random", "authors", "lib2vec")
PROTOCOLS = ("validation", "test", *REFITTING_PROTOCOLS)
FOLDS = 5
REPEATS = 5
LIB2VEC_SPLITS = 100
# Lower seeds were used to select the packaged model.
FIRST_SEED = 100

Fold = tuple[np.ndarray, np.ndarray]  # the training and the held-out row indices
Repeat = list[Fold]  # folds whose held-out rows are disjoint


def make_single_split(train_count: int, held_out_count: int) -> list[Repeat]:
    """Express a fixed split as a protocol.

    Args:
        train_count: The number of leading rows to train on.
        held_out_count: The number of following rows to hold out.

    Returns:
        One repeat of one fold.
    """
    return [[(np.arange(train_count), np.arange(train_count, train_count + held_out_count))]]


def make_cross_validation_folds(
    metadata: BookMetadata, *, by_author: bool, repeats: int, seed: int
) -> list[Repeat]:
    """Draw repeated `FOLDS`-fold cross-validation, stratified by genre and label.

    Args:
        metadata: The books.
        by_author: Whether to keep each author's books in one fold.
        repeats: The number of repeats.
        seed: The seed of the first repeat; each further repeat adds 1.

    Returns:
        The folds of each repeat.

    Raises:
        InputError: If there are too few authors, or too few books of a label.
    """
    groups = metadata.author if by_author else np.arange(len(metadata))
    strata = np.char.add(metadata.genre, metadata.label.astype(str))
    if len(np.unique(groups)) < FOLDS or np.bincount(metadata.label, minlength=2).min() < FOLDS:
        raise InputError(
            f"cross-validation needs {FOLDS} authors or more, and {FOLDS} books of each label"
        )
    if np.unique(strata, return_counts=True)[1].max() < FOLDS:
        strata = metadata.label
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return [
            list(
                StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed + repeat).split(
                    strata, strata, groups
                )
            )
            for repeat in range(repeats)
        ]


def make_lib2vec_splits(book_count: int, *, seed: int) -> list[Repeat]:
    """Draw random 70/30 splits, as the lib2vec paper's code does.

    Args:
        book_count: The number of rows to split.
        seed: The random seed.

    Returns:
        `LIB2VEC_SPLITS` repeats of one fold each.
    """
    splitter = ShuffleSplit(LIB2VEC_SPLITS, test_size=0.3, random_state=seed)
    return [[fold] for fold in splitter.split(np.arange(book_count))]
