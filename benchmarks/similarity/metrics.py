"""The lib2vec paper's metrics, over a matrix of similarities between books."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.metrics import f1_score
from sklearn.svm import SVC

from benchmarks.similarity.data import Judgment
from hf_likeability.similarity.counting import normalize_rows

NEIGHBOR_COUNT = 10
ASPECTS = ("location", "time", "plot", "atmosphere")
_FIRST_OF_PAIRS, _SECOND_OF_PAIRS = [0, 0, 1], [1, 2, 2]


def compute_cosines(vectors: np.ndarray) -> np.ndarray:
    """Return the cosine between every two rows of `vectors`."""
    directions = normalize_rows(vectors)
    return directions @ directions.T


def evaluate_retrieval(
    similarities: np.ndarray,
    labels: np.ndarray,
    *,
    queries: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> dict[str, float]:
    """Score the retrieval of books with the query's label. Queries with none are skipped.

    Args:
        similarities: A row for each query, and a column for each candidate.
        labels: Each book's label.
        queries: A mask of the books to look up; by default, all.
        groups: Restricts each query to the candidates with its value.

    Returns:
        Accuracy at 1, precision and NDCG at 10, and the highest possible precision.
    """
    is_candidate = ~np.eye(len(labels), dtype=bool)
    if groups is not None:
        is_candidate &= groups[:, None] == groups
    is_relevant = (labels[:, None] == labels) & is_candidate
    rows = is_relevant.any(1) if queries is None else is_relevant.any(1) & queries
    nearest = np.argsort(np.where(is_candidate, -similarities, np.inf), axis=1)[:, :NEIGHBOR_COUNT]
    hits = np.take_along_axis(is_relevant, nearest, 1)[rows]
    ideal_hits = np.arange(hits.shape[1]) < is_relevant[rows].sum(1, keepdims=True)
    discounts = 1 / np.log2(np.arange(hits.shape[1]) + 2)
    return {
        "accuracy": float(hits[:, 0].mean()),
        "precision": float(hits.mean()),
        "ndcg": float((hits @ discounts / (ideal_hits @ discounts)).mean()),
        "best_precision": float(ideal_hits.mean()),
    }


def evaluate_classification(
    similarities: np.ndarray, labels: np.ndarray, folds: Sequence[tuple[np.ndarray, np.ndarray]]
) -> float:
    """Score scikit-learn's default SVM on unit vectors.

    Args:
        similarities: The symmetric matrix of cosines between books.
        labels: Each book's class.
        folds: Pairs of training and held-out indices.

    Returns:
        The mean weighted F1 over `folds`.
    """
    scores = []
    for train, held_out in folds:
        variance = 1 - similarities[np.ix_(train, train)].mean()
        kernel = np.exp(-(2 - 2 * similarities[:, train]) / variance)
        classifier = SVC(kernel="precomputed").fit(kernel[train], labels[train])
        predictions = classifier.predict(kernel[held_out])
        scores.append(f1_score(labels[held_out], predictions, average="weighted"))
    return float(np.mean(scores))


def evaluate_agreement(
    similarities: Mapping[str, np.ndarray], judgments: Sequence[Judgment]
) -> dict[str, float]:
    """Score how often the most similar pair of a triplet is the readers' choice.

    Args:
        similarities: A matrix of cosines for each of `ASPECTS`.
        judgments: The survey's answers.

    Returns:
        The accuracy for each aspect, and their `mean`.
    """
    hits: dict[str, list[bool]] = {aspect: [] for aspect in ASPECTS}
    for aspect, triplet, chosen_pair in judgments:
        if aspect in hits:
            rows = np.array(triplet)
            pairs = similarities[aspect][rows[_FIRST_OF_PAIRS], rows[_SECOND_OF_PAIRS]]
            hits[aspect].append(pairs.argmax() == chosen_pair)
    accuracies = {aspect: float(np.mean(values)) for aspect, values in hits.items()}
    return accuracies | {"mean": float(np.mean(list(accuracies.values())))}
