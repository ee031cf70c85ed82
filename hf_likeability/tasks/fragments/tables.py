"""Metrics of authorship and reading level as Markdown."""

from collections.abc import Mapping
from typing import Any

from hf_likeability.evaluation.tables import (
    format_difference,
    format_interval,
    format_markdown_table,
    format_metric_table,
    format_value,
)

METRIC_NAMES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "work_accuracy": "Accuracy, whole works",
    "calibration_error": "Calibration error",
    "resembles_none": "Said to resemble none",
    "mae": "MAE",
    "rmse": "RMSE",
    "work_mae": "MAE, whole works",
}
MIN_SOURCES_FOR_INTERVAL = 5
PROTOCOL_TITLES = {
    "cross-validation": "Cross-validation over the training works",
    "validation": "Validation",
    "test": "Test",
}


def format_fragment_evaluation(evaluation: Mapping[str, Any]) -> str:
    """Format a run's metrics.

    Args:
        evaluation: The contents of `evaluation.json`.

    Returns:
        Markdown, with one table per protocol.
    """
    paragraphs = []
    for name, protocol in evaluation["protocols"].items():
        has_intervals = protocol["sources"] >= MIN_SOURCES_FOR_INTERVAL
        format_cell = format_interval if has_intervals else format_value
        size = f"{protocol['fragments']} fragments of {protocol['works']} works"
        paragraphs.append(f"**{PROTOCOL_TITLES[name]}** ({size})")
        paragraphs.append(format_metric_table(protocol["rows"], METRIC_NAMES, format_cell))
        if differences := protocol.get("differences"):
            paragraphs.append("Paired differences from the first model:")
            paragraphs.append(format_metric_table(differences, METRIC_NAMES, format_difference))
    if not paragraphs:
        return "No held-out work was scored: there are too few works."
    paragraphs.append("Brackets are 95% bootstrap intervals over works, if there are enough works.")
    if evaluation.get("training", {}).get("split_by") == "fragments":
        paragraphs.append(
            "Fragments were split at random, which overestimates results on new works."
        )
    return "\n\n".join(paragraphs)


def format_sweep(sweep: Mapping[str, Any]) -> str:
    """Format the results of a fragment-length sweep.

    Args:
        sweep: The contents of `sweep.json`.

    Returns:
        A Markdown table, followed by the correlations with length.
    """
    rows = [
        [str(run["words"]), f"{run['fragments']:,}", f"{run['mae']:.3f}", f"{run['seconds']:.0f}"]
        for run in sweep["runs"]
    ]
    mae, longer, seconds = (
        "n/a" if value is None else f"{value:.2f}" for value in sweep["correlations"].values()
    )
    return (
        format_markdown_table(["Words", "Training fragments", "MAE", "Seconds of training"], rows)
        + f"\n\nPearson's correlation with the length: {mae} for MAE ({longer} above 100 words), "
        f"and {seconds} for time."
    )
