"""`likeability complexity`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from hf_likeability.cli.each_file import Result, parse_arguments, process_manuscripts
from hf_likeability.inference.display import sanitize_text
from hf_likeability.tasks.fragments.reading_level import compute_grade_levels, predict_levels

CSV_COLUMNS = ("level", "scale", "words", "words_read")
TITLE_WIDTH = 36
BAR_WIDTH = 20


def run(argv: Sequence[str]) -> int:
    """Print each manuscript's reading level.

    Args:
        argv: The arguments after the command's name.

    Returns:
        The exit status: 1 if any book failed.
    """
    model_help = "a model of --task complexity (default: the Flesch-Kincaid grade)"
    arguments = parse_arguments("complexity", argv, model_help)
    if not arguments.model:
        return process_manuscripts(arguments, compute_grade_levels, CSV_COLUMNS, _print_levels)

    from hf_likeability.loading import load_model  # imports torch

    predict = partial(predict_levels, load_model(arguments.model, "complexity"))
    return process_manuscripts(arguments, predict, CSV_COLUMNS, _print_levels)


def _print_levels(result: Result, console: Any) -> None:
    from rich.table import Table

    console.print(f"Level {result['level']:.1f} ({result['scale']})")
    chapters = result["chapters"]
    if len(chapters) < 2:
        return
    levels = [chapter["level"] for chapter in chapters]
    min_level, level_range = min(levels), max(levels) - min(levels) or 1
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    table.add_column(max_width=TITLE_WIDTH, no_wrap=True)
    table.add_column(justify="right")
    for chapter in chapters:
        bar = "#" * (1 + round((BAR_WIDTH - 1) * (chapter["level"] - min_level) / level_range))
        table.add_row(sanitize_text(chapter["title"]), f"{chapter['level']:.1f}", bar)
    console.print(table)
    console.print("The bars run from this book's lowest level to its highest.")
