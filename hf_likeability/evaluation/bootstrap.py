"""The cluster bootstrap and its confidence intervals."""

from collections.abc import Mapping

import numpy as np

BOOTSTRAP_SAMPLES = 1000

Estimate = dict[str, float]  # "value", and the 95% interval from "low" to "high"


def draw_bootstrap_weights(clusters: np.ndarray) -> np.ndarray:
    """Resample whole clusters of correlated examples, such as each author's books.

    Args:
        clusters: The cluster id of each example.

    Returns:
        Weights of shape `(1 + BOOTSTRAP_SAMPLES, examples)`. Row 0 is the original sample.
    """
    _, cluster_indices = np.unique(clusters, return_inverse=True)
    cluster_count = cluster_indices.max() + 1
    counts = np.random.default_rng(0).multinomial(
        cluster_count, np.full(cluster_count, 1 / cluster_count), size=BOOTSTRAP_SAMPLES
    )
    return np.vstack([np.ones(len(clusters)), counts[:, cluster_indices]])


def compute_interval(samples: np.ndarray) -> Estimate | None:
    """Summarize a metric.

    Args:
        samples: The metric's value for each row of `draw_bootstrap_weights`.

    Returns:
        The value with its 95% percentile interval, or None if the metric is undefined.
    """
    if np.isnan(samples[0]):
        return None
    low, high = np.nanpercentile(samples, [2.5, 97.5])
    estimate = {"value": samples[0], "low": low, "high": high}
    return {name: round(float(value), 4) for name, value in estimate.items()}


def compute_intervals(
    samples: Mapping[str, Mapping[str, np.ndarray]], *, reference: str | None = None
) -> dict[str, dict[str, Estimate | None]]:
    """Summarize a table of metrics that were computed with the same bootstrap weights.

    Args:
        samples: Each metric's samples, by row and metric name.
        reference: A row to subtract from every other, for paired differences.

    Returns:
        The result of `compute_interval`, by row and metric name.
    """
    return {
        row: {
            metric: compute_interval(values - samples[reference][metric] if reference else values)
            for metric, values in metrics.items()
            if not reference or metric in samples[reference]
        }
        for row, metrics in samples.items()
        if row != reference
    }
