"""Runs the default authorship model in NumPy, since importing torch takes most of a cold start."""

import json
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from hf_likeability.models.features_fragment_ngrams import (
    compute_ngram_logits,
    extract_ngram_features,
)
from hf_likeability.models.preparation import check_format_version, validate_book
from hf_likeability.models.preparation_fragment import clean_text_in_any_script
from hf_likeability.models.processing_fragments import split_fragments
from hf_likeability.models.results_fragment import build_fragment_result

SUPPORTED_CONFIG = {"model_type": "likeability-ngrams", "task": "authorship", "dtype": "float32"}


class NgramsPredictor:
    """Gives the results of `NgramsForSequenceClassification.predict` for authorship.

    Args:
        config: The contents of `config.json`.
        weights: The contents of `model.safetensors`.

    Raises:
        KeyError: If a weight is missing.
    """

    def __init__(self, config: dict[str, Any], weights: dict[str, np.ndarray]) -> None:
        check_format_version(config["format_version"])
        self.config = SimpleNamespace(**{"word_classifier_weight": 0.0} | config)
        self.is_calibrated = config.get("calibration_fingerprints") != []
        self.keys, self.means, self.scales = weights["keys"], weights["means"], weights["scales"]
        self._layers = {"output": (weights["output.weight"], weights["output.bias"])}
        if self.config.word_classifier_weight:
            self.word_means, self.word_scales = weights["word_means"], weights["word_scales"]
            self._layers["word_output"] = weights["word_output.weight"], np.zeros(1)

    def apply_layer(self, name: str, inputs: np.ndarray) -> np.ndarray:
        """Apply a linear layer.

        Args:
            name: "output" or "word_output".
            inputs: Of shape `(..., in_features)`.

        Returns:
            Logits of shape `(..., authors)`.
        """
        weight, bias = self._layers[name]
        return inputs @ weight.T + bias

    def predict(self, text: str) -> list[dict[str, Any]]:
        """Attribute one text.

        Args:
            text: The uncleaned manuscript.

        Returns:
            A list with one result of `build_fragment_result`.

        Raises:
            InputError: If `text` is invalid.
        """
        config = self.config
        book = clean_text_in_any_script(text, config)
        validate_book(book, config)
        fragments = split_fragments(book.prose, config.fragment_words, config.max_fragments)
        features = extract_ngram_features(fragments, self.keys)
        (logits,), _ = compute_ngram_logits(
            self, features["frequencies"][None], features["word_counts"][None]
        )
        return [build_fragment_result(config, book, features, logits, self.is_calibrated)]


def load_authorship_model(name: str) -> Any:
    """Load an authorship model, without torch if possible.

    Args:
        name: A directory or Hub id.

    Returns:
        An `NgramsPredictor` for a local float32 n-gram model, else the result of `load_model`.
    """
    # Any other model, and any invalid directory, is left to `load_model` and its error messages.
    with suppress(OSError, ValueError, KeyError, SafetensorError):
        config = json.loads(Path(name, "config.json").read_bytes())
        if isinstance(config, dict) and SUPPORTED_CONFIG.items() <= config.items():
            return NgramsPredictor(config, load_file(Path(name, "model.safetensors")))

    from hf_likeability.loading import load_model

    return load_model(name, "authorship")
