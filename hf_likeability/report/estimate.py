"""The statements that accompany an estimate: its headline, reliability and training data."""

import json
from pathlib import Path
from typing import Any

from hf_likeability.corpora import BENCHMARK
from hf_likeability.inference.display import is_story
from hf_likeability.inference.scorer import Model
from hf_likeability.packaged import DEFAULT_MODEL

_EVEN = 0.5
# Distances from an even probability.
_WEAK_MARGIN, _STRONG_MARGIN = 0.1, 0.25


def format_headline(result: dict[str, Any]) -> str:
    """Summarize a book's probability.

    Args:
        result: The model's prediction.

    Returns:
        One sentence that never contradicts `liked`.
    """
    margin, is_liked = abs(result["probability"] - _EVEN), result["liked"]
    if margin < _WEAK_MARGIN or is_liked != (result["probability"] > _EVEN):
        return "It could go either way with readers."
    if margin < _STRONG_MARGIN:
        return f"It has a {'better' if is_liked else 'worse'} than even chance with readers."
    outcome = "prefer it to most short stories" if is_story(result) else "like it"
    return f"Readers are {'likely' if is_liked else 'unlikely'} to {outcome}."


def describe_reliability(model: Model, result: dict[str, Any]) -> str:
    """State how well a model ranks similar books.

    Args:
        model: Any likeability model.
        result: Its prediction, which provides `genre` and `relative_to`.

    Returns:
        The model's own statement, or a reference to its card.
    """
    describe: Any = getattr(model, "describe_reliability", None)
    if describe is None:
        return "This model records no accuracy by genre. Its card reports its evaluation."
    return describe(result["genre"], result["relative_to"])


def is_trained_on_goodreads(model: Model) -> bool:
    """Test which dataset a model was trained on.

    Args:
        model: Any likeability model.

    Returns:
        Whether it is the packaged model, or its evaluation names the benchmark.
    """
    if not model.name_or_path:
        return False
    directory = Path(model.name_or_path)
    if directory.resolve() == DEFAULT_MODEL.resolve():
        return True
    evaluation = directory / "evaluation.json"
    return evaluation.is_file() and json.loads(evaluation.read_bytes()).get("dataset") == BENCHMARK
