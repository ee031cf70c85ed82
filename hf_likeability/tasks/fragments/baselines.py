"""The baselines of authorship and reading level."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from hf_likeability.models.configuration_fragment import FragmentConfig
from hf_likeability.models.processing_fragments import count_words
from hf_likeability.models.readability import readability
from hf_likeability.models.sentences import sentence_spans
from hf_likeability.models.tokens import split_words
from hf_likeability.tasks.fragments.data import Fold, Fragments
from hf_likeability.tasks.fragments.scoring import Scores, concatenate_scores

DELTA, SVM = "Burrows's Delta", "frequent-word SVM"
DELTA_WORDS = 500
SVM_WORDS = 2000


def score_baselines(
    config: FragmentConfig, pool: Fragments, folds: Sequence[Fold]
) -> dict[str, Scores]:
    """Fit each baseline of a task on each fold.

    Args:
        config: Provides the task, and the order of the authors.
        pool: All fragments.
        folds: Indices into `pool`.

    Returns:
        Each baseline's scores for the held-out fragments, fold after fold. A work's scores are
        the mean of its fragments'.
    """
    baselines: dict[str, Callable[[Fold], np.ndarray]]
    if config.is_regression:
        name, extract = (
            ("Flesch-Kincaid, rescaled", _compute_flesch_kincaid)
            if pool.is_english()
            else ("word and sentence length", _compute_mean_lengths)
        )
        features = np.array(list(map(extract, pool.text)))
        baselines = {
            "mean level": partial(_predict_linear, np.zeros((len(pool), 1)), pool),
            name: partial(_predict_linear, features, pool),
        }
    else:
        counts = _count_word_matrix(pool.text)
        baselines = {
            "most frequent": partial(_predict_most_frequent, config.authors, pool),
            DELTA: partial(_predict_delta, config.authors, counts, pool),
            SVM: partial(_predict_svm, config.authors, counts, pool),
        }

    def score_fold(predict: Callable[[Fold], np.ndarray], fold: Fold) -> Scores:
        rows = predict(fold)
        works = [rows[indices].mean(0) for indices in pool[fold[1]].group_by_work()]
        return Scores(rows, np.array(works))

    return {
        name: concatenate_scores([score_fold(predict, fold) for fold in folds])
        for name, predict in baselines.items()
    }


def _count_word_matrix(texts: np.ndarray) -> csr_array:
    hashes = [split_words(text).hashes for text in texts]
    _, columns = np.unique(np.concatenate(hashes), return_inverse=True)
    rows = np.repeat(np.arange(len(texts)), list(map(len, hashes)))
    shape = len(texts), columns.max(initial=0) + 1
    return csr_array((np.ones(len(rows), dtype=np.float32), (rows, columns)), shape=shape)


def _get_top_frequencies(
    counts: csr_array, pool: Fragments, fold: Fold, word_count: int
) -> list[np.ndarray]:
    """Return both sides' relative frequencies of the training side's most frequent words."""
    columns = np.argsort(-counts[fold[0]].sum(0), kind="stable")[:word_count]
    return [counts[rows][:, columns].toarray() / pool.words[rows, None] for rows in fold]


def _predict_delta(
    authors: list[str], counts: csr_array, pool: Fragments, fold: Fold
) -> np.ndarray:
    """The negative mean absolute z-score difference from each author's mean (Burrows 2002)."""
    train, held_out = _get_top_frequencies(counts, pool, fold, DELTA_WORDS)
    std, targets = train.std(0).clip(1e-12), pool.target[fold[0]]
    scores = np.full((len(held_out), len(authors)), -np.inf)
    for author in np.unique(targets):
        centroid = train[targets == author].mean(0)
        scores[:, authors.index(author)] = -(np.abs(held_out - centroid) / std).mean(1)
    return scores


def _predict_svm(authors: list[str], counts: csr_array, pool: Fragments, fold: Fold) -> np.ndarray:
    """A linear SVM on the z-scored word frequencies of whole training works."""
    train, held_out = _get_top_frequencies(counts, pool, fold, SVM_WORDS)
    groups = pool[fold[0]].group_by_source()
    targets = pool.target[fold[0]][[indices[0] for indices in groups]]
    if len(set(targets)) < 2:
        return _predict_most_frequent(authors, pool, fold)
    svm = make_pipeline(StandardScaler(), LinearSVC(random_state=0))
    svm.fit([train[indices].mean(0) for indices in groups], targets)
    margins = svm.decision_function(held_out)
    scores = np.full((len(held_out), len(authors)), -np.inf)
    columns = list(map(authors.index, svm.classes_))
    scores[:, columns] = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
    return scores


def _predict_most_frequent(authors: list[str], pool: Fragments, fold: Fold) -> np.ndarray:
    train, held_out = fold
    counts = [np.count_nonzero(pool.target[train] == author) for author in authors]
    return np.tile(np.array(counts, dtype=float), (len(held_out), 1))


def _predict_linear(features: np.ndarray, pool: Fragments, fold: Fold) -> np.ndarray:
    train, held_out = fold
    regression = LinearRegression().fit(features[train], pool.target[train])
    return regression.predict(features[held_out])[:, None]


def _compute_flesch_kincaid(text: str) -> list[float]:
    return [readability(text)["flesch_kincaid"]]


def _compute_mean_lengths(text: str) -> list[float]:
    word_count = count_words(text)
    return [len(text) / word_count, word_count / len(sentence_spans(text))]
