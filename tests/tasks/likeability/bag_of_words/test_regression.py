import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.tasks.likeability.bag_of_words import sharding
from hf_likeability.tasks.likeability.bag_of_words.regression import fit_gaussian_process


@given(st.integers(0, 10**6))
def test_held_out_predictions_equal_refitting_without_the_group(seed):
    generator = np.random.default_rng(seed)
    inputs, noise = generator.normal(size=(30, 4)) / 2, generator.uniform(0.5, 1.5, 30)
    targets, groups = inputs[:, 0] + generator.normal(size=30) / 3, np.arange(30) % 6
    kernel, test, train = inputs @ inputs.T, groups == 0, groups != 0
    full_fit = fit_gaussian_process(kernel, targets, noise, groups, [0.5])
    fit = fit_gaussian_process(
        kernel[train][:, train], targets[train], noise[train], groups[train], [0.5]
    )
    expected = fit.intercept + kernel[test][:, train] @ fit.duals
    assert full_fit.held_out[test] == pytest.approx(expected, abs=0.002)


def test_fits_a_noiseless_target_and_shrinks_a_random_one():
    generator = np.random.default_rng(0)
    inputs = generator.normal(size=(120, 20)) / np.sqrt(20)
    kernel, noise, groups = inputs @ inputs.T, np.ones(120), np.arange(120)
    targets = inputs[:, 0] / inputs[:, 0].std()
    assert (
        np.abs(fit_gaussian_process(kernel, targets, noise, groups).held_out - targets).max() < 0.1
    )
    assert (
        fit_gaussian_process(kernel, generator.normal(size=120), noise, groups).held_out.std()
        < 0.25
    )


def test_shards_approximate_the_exact_fit_without_building_its_kernel(monkeypatch):
    generator = np.random.default_rng(0)
    words = generator.normal(size=(600, 10)).astype(np.float32) / 3
    gates = generator.uniform(size=(600, 2)).astype(np.float32)
    targets = (3 + 2 * words[:, 0] * gates[:, 1] + generator.normal(size=600) / 5)[:, None]
    row_counts = []

    def build_design(rows):
        row_counts.append(len(rows))
        return sharding.Design(words=words[rows], gates=gates[rows], covariates=gates[rows])

    arguments = build_design, targets, np.ones(600), np.arange(600) // 3
    exact = sharding.fit_sharded(*arguments)
    monkeypatch.setattr(sharding, "MAX_SHARD_ROWS", 150)
    sharded = sharding.fit_sharded(*arguments)
    assert max(row_counts[1:]) == 150
    assert sharded.word_weights == pytest.approx(exact.word_weights, abs=0.15)
    assert sharded.held_out == pytest.approx(exact.held_out, abs=0.12)
