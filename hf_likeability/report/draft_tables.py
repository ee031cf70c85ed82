"""A comparison of drafts as sentences and table rows, which the terminal and the page share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TextIO

from hf_likeability.inference.display import (
    STORY_DEFINITION,
    format_percent,
    is_story,
    sanitize_text,
)
from hf_likeability.report.metrics import METRICS

METRIC_HEADINGS = ("", "Draft 1", "Draft 2", "Change", "Noise", "Exceeds noise")
CHAPTER_HEADINGS = ("Draft 1", "Draft 2", "Change", "Words")
CAVEAT = (
    "Noise is the 95% margin of a change, from how it varies across tenths of the text. A "
    "change that exceeds it is a real change in the model’s estimate, which readers may not share."
)


def format_headline(comparison: dict[str, Any]) -> str:
    """State whether the probability changed by more than the noise.

    Args:
        comparison: The result of `compare_drafts`.

    Returns:
        One sentence.
    """
    metric = comparison["metrics"].get("probability")
    if not any(chapter["changes"] for chapter in comparison["chapters"]):
        return "The body of the text is unchanged."
    if metric is None:
        return "Only one draft is scored as a short story, so their chances are not comparable."
    if not metric["exceeds_noise"]:
        return "The change in its chance of being liked is within the noise."
    direction = "rose" if metric["change"] > 0 else "fell"
    return f"Its chance of being liked {direction} by more than the noise."


def format_notes(comparison: dict[str, Any]) -> list[str]:
    """Describe the length's effect, a change of genre, and each draft's warnings.

    Args:
        comparison: The result of `compare_drafts`.

    Returns:
        The notes that apply.
    """
    before, after = comparison["drafts"]
    notes = []
    if points := round(100 * comparison["length_effect"]):
        notes.append(
            f"The change in length alone {'adds' if points > 0 else 'subtracts'} {abs(points)} "
            f"percentage point{'s' * (abs(points) > 1)}."
        )
    if is_story(before) and is_story(after):
        notes.append(f"This is a short story. {STORY_DEFINITION}")
    if before["genre"] and after["genre"] and before["genre"] != after["genre"]:
        notes.append(f"The predicted genre changed from {before['genre']} to {after['genre']}.")
    if not any(row["titles_before"] and row["titles_after"] for row in comparison["chapters"]):
        notes.append("The files share no text, so they may not be drafts of one book.")
    for number, draft in enumerate(comparison["drafts"], 1):
        notes += [f"Draft {number}: {warning}." for warning in draft["warnings"]]
    return notes


def format_metric_rows(comparison: dict[str, Any]) -> list[list[str]]:
    """Format each metric's change, and the word counts.

    Args:
        comparison: The result of `compare_drafts`.

    Returns:
        Rows of cells under `METRIC_HEADINGS`.
    """
    rows = []
    for name, metric in comparison["metrics"].items():
        label, number_format, _ = METRICS[name]
        format_value = format_percent if name == "probability" else number_format
        # One more decimal place shows which of two close values is larger.
        precise = replace(number_format, decimals=number_format.decimals + 1, suffix="")
        rows.append(
            [
                label,
                format_value(metric["before"]),
                format_value(metric["after"]),
                replace(precise, signed=True)(metric["change"]),
                f"±{precise(metric['noise'])}",
                "yes" if metric["exceeds_noise"] else "no",
            ]
        )
    before, after = (draft["words"] for draft in comparison["drafts"])
    change = f"{after - before:+,}".replace("-", "−") if after != before else "0"
    return [*rows, ["Words", f"{before:,}", f"{after:,}", change, "", ""]]


def format_chapter_summary(comparison: dict[str, Any]) -> str:
    """Count the chapters by type of change.

    Args:
        comparison: The result of `compare_drafts`.

    Returns:
        A sentence such as "Chapters: 1 added, 30 unchanged."
    """
    chapters = comparison["chapters"]
    counts = Counter(change for row in chapters for change in row["changes"] or ["unchanged"])
    order = ("added", "removed", "moved", "split", "merged", "revised", "unchanged")
    summary = ", ".join(f"{counts[change]} {change}" for change in order if counts[change])
    return f"{'Chapters' if comparison['has_chapters'] else 'Passages'}: {summary}."


def format_chapter_row(chapter: dict[str, Any]) -> list[str]:
    """Format one chapter's changes.

    Args:
        chapter: An entry of a comparison's `chapters`.

    Returns:
        The cells under `CHAPTER_HEADINGS`.
    """
    counts = {"+": chapter["words_added"], "−": chapter["words_removed"]}
    return [
        " + ".join(chapter["titles_before"]),
        " + ".join(chapter["titles_after"]),
        ", ".join(chapter["changes"]) or "unchanged",
        " ".join(f"{sign}{count:,}" for sign, count in counts.items() if count),
    ]


def print_comparison(comparison: dict[str, Any], file: TextIO) -> None:
    """Print a comparison, without its unchanged chapters.

    Args:
        comparison: The result of `compare_drafts`.
        file: The output stream.
    """
    from hf_likeability.inference.terminal import create_console, create_table

    console = create_console(file)

    def print_table(headings: Sequence[str], rows: list[list[str]], text_columns: int) -> None:
        table = create_table(ranked=False)
        for index, heading in enumerate(headings):
            justify = "left" if index < text_columns else "right"
            table.add_column(heading, justify=justify, overflow="fold")  # type: ignore[arg-type]
        for row in rows:
            table.add_row(*map(sanitize_text, row))
        console.print("", table, sep="\n")

    for number, draft in enumerate(comparison["drafts"], 1):
        console.print(f"Draft {number}: {sanitize_text(draft['path'])}", soft_wrap=True)
    console.print(f"\n{format_headline(comparison)}", style="bold")
    for note in format_notes(comparison):
        console.print(sanitize_text(note))
    print_table(METRIC_HEADINGS, format_metric_rows(comparison), 1)
    console.print(f"\n{CAVEAT}")
    console.print(f"\n{format_chapter_summary(comparison)}", style="bold")
    if rows := [format_chapter_row(row) for row in comparison["chapters"] if row["changes"]]:
        print_table(CHAPTER_HEADINGS, rows, 3)
