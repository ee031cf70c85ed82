"""Sublinear scaling of relative frequencies."""

import numpy as np

DEFAULT_SATURATION = 7000.0


def to_feature_vectors(rates: np.ndarray, saturation: float = DEFAULT_SATURATION) -> np.ndarray:
    """Compute `log(1 + saturation * rates)`, L2-normalized along the last axis.

    Args:
        rates: Relative frequencies.
        saturation: A rate counts linearly up to about `1 / saturation`, and logarithmically above.

    Returns:
        Unit vectors, or zeros where all rates are zero.
    """
    vectors = np.log1p(rates * saturation)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)
