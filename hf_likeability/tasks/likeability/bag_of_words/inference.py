"""Runs the model's arithmetic on features that are already extracted."""

from copy import copy
from typing import Any

import numpy as np

from hf_likeability.models.fluency_bag_of_words import Weights
from hf_likeability.models.predictor_bag_of_words import compute_numpy_outputs
from hf_likeability.tasks.likeability.bag_of_words.data import Corpus

_BATCH_SIZE = 1024


def predict_rows(
    config: Any,
    weights: Weights,
    corpus: Corpus,
    rows: np.ndarray,
    *,
    genre_ids: np.ndarray | None = None,
    are_excerpts: bool = False,
) -> dict[str, np.ndarray]:
    """Score rows as books.

    Args:
        config: The model's configuration.
        weights: The model's weights.
        corpus: The features.
        rows: Indices into `corpus.texts`, or into `corpus.excerpts` if `are_excerpts` is set.
        genre_ids: The genre provided for each row, or -1.
        are_excerpts: Whether to score excerpts, with their books' full lengths.

    Returns:
        `scores` and `log_odds`, with one value a row.
    """
    config = copy(config)
    config.has_stories = False
    table = corpus.excerpts if are_excerpts else corpus.texts
    log_lengths = np.log(corpus.metadata.words[corpus.excerpt_rows[rows] if are_excerpts else rows])
    genre_ids = np.full(len(rows), -1) if genre_ids is None else genre_ids
    outputs = {"scores": np.zeros(len(rows)), "log_odds": np.zeros(len(rows))}
    for start in range(0, len(rows), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        inputs = {
            "vectors": table.vectors[rows[batch]].astype(np.float32),
            "measures": table.measures[rows[batch]],
            "log_lengths": log_lengths[batch],
            "genre_ids": genre_ids[batch],
            "is_story": np.zeros(len(rows[batch]), dtype=bool),
        }
        batch_outputs = compute_numpy_outputs(config, weights, inputs)
        for name, values in outputs.items():
            values[batch] = batch_outputs[name]
    return outputs
