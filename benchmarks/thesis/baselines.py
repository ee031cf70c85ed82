"""The classical baselines of Guarro (2022), table 7.1.

Each is fitted on the splits that precede `split`, and predicts `split`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from datasets import Dataset
from scipy.special import expit
from sklearn.decomposition import KernelPCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hf_likeability.evaluation.outcomes import Predictions
from hf_likeability.models.features_doc2vec import DIMENSION, Doc2Vec
from hf_likeability.tasks.likeability.second_stage.features import (
    compute_feature_rows,
    train_doc2vec,
)

Splits = Mapping[str, Dataset]


def predict_stratified(splits: Splits, split: str, *, seed: int) -> Predictions:
    """Draw random labels with the training books' class frequencies.

    Args:
        splits: The preprocessed books.
        split: The split to predict.
        seed: Seeds the draw.

    Returns:
        The drawn labels, which are also the scores.
    """
    liked_fraction = np.mean(_get_training_column(splits, split, "label"))
    labels = np.random.default_rng(seed).random(len(splits[split])) < liked_fraction
    return Predictions(labels.astype(float), labels)


def predict_bag_of_words(splits: Splits, split: str, *, tf_idf: bool) -> Predictions:
    """Fit L2-regularized logistic regression on word counts.

    Args:
        splits: The preprocessed books.
        split: The split to predict.
        tf_idf: Whether to weight the counts by TF-IDF.

    Returns:
        The sigmoid of each book's margin, and its predicted label.
    """
    alphas = np.logspace(1, -4, 6) if tf_idf else np.logspace(6, 0, 7)
    model = make_pipeline(
        TfidfVectorizer() if tf_idf else CountVectorizer(dtype=np.float64),
        # A rotation to one column a book, which gives the same fit much faster.
        KernelPCA(),
        _create_grid_search(LogisticRegression(solver="newton-cholesky"), alpha=alphas),
    )
    model.fit(*(_get_training_column(splits, split, name) for name in ("prose", "label")))
    return _predict(model, splits[split]["prose"])


def predict_doc2vec_svm(splits: Splits, split: str, *, words: int, epochs: int) -> Predictions:
    """Fit an RBF SVM on the heads' `Doc2Vec` feature.

    Args:
        splits: The preprocessed books.
        split: The split to predict.
        words: The maximum number of words to sample from each book.
        epochs: The number of Doc2Vec's passes, in training and in inference.

    Returns:
        The sigmoid of each book's margin, and its predicted label.
    """
    feature = Doc2Vec(words=words, epochs=epochs)
    train_doc2vec(feature, splits["train"])
    *training_vectors, vectors = (
        compute_feature_rows(feature, splits[name]).numpy()
        for name in (*_get_training_splits(split), split)
    )
    grid = {"C": np.logspace(-1, 2, 7), "gamma": np.logspace(-1, 0.5, 4) / DIMENSION}
    model = make_pipeline(StandardScaler(), _create_grid_search(SVC(), **grid))
    model.fit(np.vstack(training_vectors), _get_training_column(splits, split, "label"))
    return _predict(model, vectors)


def _get_training_splits(split: str) -> list[str]:
    return ["train", "validation"] if split == "test" else ["train"]


def _get_training_column(splits: Splits, split: str, column: str) -> list[Any]:
    return [value for name in _get_training_splits(split) for value in splits[name][column]]


def _create_grid_search(estimator: Any, **grid: np.ndarray) -> GridSearchCV:
    return GridSearchCV(estimator, grid, scoring="f1_weighted", cv=5)


def _predict(model: Any, inputs: Any) -> Predictions:
    margins = model.decision_function(inputs)
    return Predictions(expit(margins), margins > 0)
