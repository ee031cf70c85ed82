import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.evaluation.bootstrap import compute_interval, draw_bootstrap_weights


@given(st.lists(st.integers(0, 5), min_size=1, max_size=12).map(np.array))
def test_each_sample_draws_as_many_whole_clusters_as_there_are(clusters):
    weights = draw_bootstrap_weights(clusters)
    _, first_rows, cluster_indices = np.unique(clusters, return_index=True, return_inverse=True)
    assert (weights[0] == 1).all()
    assert (weights == weights[:, first_rows[cluster_indices]]).all()
    assert (weights[:, first_rows].sum(1) == len(first_rows)).all()


def test_the_interval_of_a_mean_matches_its_standard_error():
    values = np.random.default_rng(0).normal(size=400)
    weights = draw_bootstrap_weights(np.arange(400))
    estimate = compute_interval(weights @ values / 400)
    assert estimate["value"] == pytest.approx(values.mean(), abs=1e-4)
    assert estimate["high"] - estimate["low"] == pytest.approx(3.92 * values.std() / 20, rel=0.1)
