"""Compares the fast scoring paths with fp32 over every segment, on the validation books."""

from typing import Any

import numpy as np

from hf_likeability.corpora import load_books
from hf_likeability.evaluation.outcomes import Predictions
from hf_likeability.loading import load_model
from hf_likeability.models.modeling_precision import get_fastest_precision
from hf_likeability.tasks.likeability.embeddings import predict_cached
from hf_likeability.training.preprocessing import prepare_books


def measure_agreement(model_directory: str) -> dict[str, Any]:
    """Return the largest difference in probability, and the effect of early stopping."""
    model = load_model(model_directory)
    books = prepare_books(load_books()["validation"], model.config.trimming)
    precision = get_fastest_precision(model.device, model.config.precision)

    def predict(precision: str, *, stop_early: bool) -> tuple[Predictions, int]:
        model.config.update({"precision": precision, "stop_early": stop_early})
        results = predict_cached(model, books)
        return Predictions.from_results(results), sum(result["words_read"] for result in results)

    fast, word_count = predict(precision, stop_early=False)
    stopped, stopped_word_count = predict(precision, stop_early=True)
    reference, _ = predict("fp32", stop_early=False)
    return {
        "books": len(books),
        "precision": precision,
        "max_difference": np.abs(fast.probability - reference.probability).max(),
        "label_agreement": (stopped.liked == reference.liked).mean(),
        "fraction_read": stopped_word_count / word_count,
    }
