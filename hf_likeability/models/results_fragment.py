"""Converts a fragment model's logits to results. It imports neither torch nor transformers.

`config` is a `FragmentConfig`, or any object with its attributes. Its calibration is applied only
if `is_calibrated`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .book import Book
from .calibration_authorship import compute_author_probabilities
from .preparation_fragment import matches_training_script
from .results import collect_warnings


def compute_levels(config: Any, logits: np.ndarray, is_calibrated: bool) -> np.ndarray:
    """Convert logits to reading levels.

    Args:
        config: Provides `calibration_slope` and `calibration_intercept`.
        logits: Of shape `(texts, 1)`.
        is_calibrated: Whether to apply the calibration.

    Returns:
        One level per text.
    """
    if not is_calibrated:
        return logits[:, 0]
    return config.calibration_slope * logits[:, 0] + config.calibration_intercept


def build_fragment_result(
    config: Any, book: Book, features: Mapping[str, Any], logits: np.ndarray, is_calibrated: bool
) -> dict[str, Any]:
    """Build the result that `predict` returns for one text.

    Args:
        config: The model's configuration.
        book: The scored text.
        features: Its `word_counts` and `words_read`.
        logits: Of shape `(num_labels,)`.
        is_calibrated: Whether to apply the calibration.

    Returns:
        A dictionary of JSON values.
    """
    rows = logits[None].astype(np.float64)
    result: dict[str, Any]
    if config.task == "complexity":
        result = {"level": float(compute_levels(config, rows, is_calibrated)[0])}
    else:
        (probabilities,), (resembles_any,) = compute_author_probabilities(
            config, rows, [features["word_counts"].sum()], is_calibrated
        )
        candidates = [
            {"author": config.authors[index], "probability": float(probabilities[index])}
            for index in np.argsort(-logits, kind="stable")
        ]
        is_attributed = bool(resembles_any) and matches_training_script(book.prose, config)
        result = {
            **(candidates[0] if is_attributed else {"author": None, "probability": None}),
            "resembles_none": not is_attributed,
            "candidates": candidates,
        }
    return result | {
        "words": book.words,
        "words_read": features["words_read"],
        "warnings": collect_warnings(book, is_calibrated=is_calibrated),
    }
