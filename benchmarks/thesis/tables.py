"""The table of docs/results/thesis.md."""

import math
from typing import Any

from benchmarks import docs
from hf_likeability.evaluation.tables import format_interval, format_markdown_table, format_value

RESULTS_PATH = docs.RESULTS / "thesis.json"
HEADER = ["Model", "Thesis", "Weighted F1 (95% interval)", "AUC", "Seeds", "Time", "Shortened"]


def format_results(results: dict[str, Any]) -> str:
    """Return the `results` of `benchmarks.thesis.run` as a Markdown table with its notes."""
    steps = results["steps"]
    rows = [_format_row(row, step) for step in steps.values() for row in step["rows"]]
    changes = dict.fromkeys(change for step in steps.values() for change in step["shortened"])
    notes = [
        f"Scores are on the {results['books']['held_out']} {results['books']['split']} books.",
        "Bold marks a score of the thesis that lies outside our interval.",
        "Times are CPU time for all seeds, unless marked as wall-clock time.",
    ]
    if "embedding" in steps:
        duration = _format_time(steps["embedding"])
        notes.append(f"Embedding the books, once for all heads, took {duration}.")
    paragraphs = [format_markdown_table(HEADER, rows), "\n".join(notes)]
    if results["missing"]:
        paragraphs.append(f"**Unfinished.** Not yet run: {', '.join(results['missing'])}.")
    if changes:
        paragraphs += ["**This run was shortened:**", "\n".join(f"- {line}" for line in changes)]
    return "\n\n".join(paragraphs)


SECTIONS: docs.Sections = {"thesis": (RESULTS_PATH, format_results)}


def _format_row(row: dict[str, Any], step: dict[str, Any]) -> list[str]:
    f1, thesis_f1 = row["weighted_f1"], ""
    if row["thesis"] is not None:
        is_inside = f1["low"] <= row["thesis"] <= f1["high"]
        thesis_f1 = f"{row['thesis']:.3f}" if is_inside else f"**{row['thesis']:.3f}**"
    metrics = [format_interval(f1), format_value(row["auc"]), str(len(row["by_seed"]))]
    return [
        row["title"],
        thesis_f1,
        *metrics,
        _format_time(step),
        "yes" if step["shortened"] else "",
    ]


def _format_time(step: dict[str, Any]) -> str:
    seconds = step.get("cpu_seconds", step["clock_seconds"])
    duration = f"{math.ceil(seconds)} s" if seconds < 120 else f"{seconds / 60:.0f} min"
    return duration if "cpu_seconds" in step else f"{duration} (wall)"
