import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import spearmanr
from sklearn.metrics import f1_score, roc_auc_score

from hf_likeability.evaluation import metrics
from hf_likeability.models.calibration import choose_threshold, fit_platt

# Label, score (with ties) and bootstrap weight.
books = st.lists(
    st.tuples(st.integers(0, 1), st.integers(0, 6), st.integers(1, 3)), min_size=2, max_size=25
).map(lambda rows: np.array(rows).T)


@given(books)
def test_weighted_metrics_agree_with_scikit_learn(columns):
    labels, scores, weights = columns
    assume(0 < labels.mean() < 1)
    liked = scores > 3
    assert metrics.compute_weighted_f1(labels, liked, weights[None]).item() == pytest.approx(
        f1_score(labels, liked, average="weighted", sample_weight=weights)
    )
    assert metrics.compute_auc(labels, scores, 0 * labels, weights[None]).item() == pytest.approx(
        roc_auc_score(labels, scores, sample_weight=weights)
    )


@given(books)
def test_rank_correlation_is_spearmans_over_the_rated_books(columns):
    _, scores, ratings = columns
    assume(len(set(scores)) > 1 and len(set(ratings)) > 1)
    correlation = metrics.compute_rank_correlation(
        np.append(ratings, np.nan), np.append(scores, 99), np.ones((1, len(scores) + 1))
    )
    assert correlation.item() == pytest.approx(spearmanr(ratings, scores).statistic, abs=1e-9)


def test_auc_within_groups_ignores_differences_between_groups():
    labels, groups = np.array([0, 0, 1, 0, 1, 1]), np.array([0, 0, 0, 1, 1, 1])
    weights = np.ones((1, 6))
    assert metrics.compute_auc(labels, groups, 0 * groups, weights) > 0.6
    assert metrics.compute_auc(labels, groups, groups, weights) == 0.5


def test_auc_is_undefined_for_one_label():
    assert np.isnan(metrics.compute_auc(np.ones(3), np.arange(3), np.zeros(3), np.ones((1, 3))))


def test_calibration_error_is_the_mean_gap_of_the_bins():
    labels, probabilities = np.array([1, 0, 1, 1]), np.array([0.25, 0.25, 1.0, 1.0])
    assert metrics.compute_calibration_error(labels, probabilities, np.ones((1, 4))) == 0.125


def test_platt_recovers_a_known_curve():
    random = np.random.default_rng(0)
    scores = random.normal(3, 0.2, 20_000)
    labels = (random.random(len(scores)) < expit(5 * scores - 14)).astype(int)
    assert fit_platt(scores, labels) == pytest.approx((5, -14), rel=0.05)


def test_platt_never_reverses_the_ranking():
    assert fit_platt(np.arange(6.0), np.array([1, 1, 1, 0, 0, 0]))[0] > 0


def test_the_threshold_falls_between_the_classes():
    assert choose_threshold(np.array([0.5, 0.6, 0.8, 0.9]), np.array([0, 0, 1, 1])) == 0.7
