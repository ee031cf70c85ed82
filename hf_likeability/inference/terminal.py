"""Results as text for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table

from hf_likeability.inference.display import (
    format_cells,
    format_duplicate,
    format_legend,
    format_percent,
    is_story,
    rank_results,
    sanitize_text,
    shorten_paths,
)
from hf_likeability.inference.results import Result

# The width that the other columns leave of 80 characters.
NAME_WIDTH = 28
_HEADINGS = ("Chance", "Rating", "Words", "Genre")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with status 1


def create_console(file: TextIO) -> Console:
    """Create a console that prints text verbatim, without interpreting markup.

    Args:
        file: The output stream.

    Returns:
        A console as wide as the terminal, or else 80 columns wide.
    """
    width = None if file.isatty() else 80
    return _Console(file=file, width=width, markup=False, emoji=False, highlight=False)


def create_table(*, ranked: bool = True) -> Table:
    """Create a table without borders.

    Args:
        ranked: Whether to add a first column for the rank.

    Returns:
        The table, without rows.
    """
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    if ranked:
        table.add_column("#", justify="right", no_wrap=True)
    return table


def print_results(results: Sequence[Result], file: TextIO) -> None:
    """Print a summary of one result, or a ranking of several, and then warnings and errors.

    Args:
        results: Scored and failed books.
        file: The output stream.
    """
    console = create_console(file)
    books, names = rank_results(results), shorten_paths(results)
    if books:
        is_single = len(results) == 1
        console.print(_build_summary(books[0]) if is_single else _build_ranking(books, names))
        console.print(f"\n{format_legend(*books)}")
    messages = {
        "Warnings": [(book, warning) for book in books for warning in book["warnings"]],
        "Not scored": [(result, result["error"]) for result in results if "error" in result],
    }
    for heading, entries in messages.items():
        if entries:
            console.print(f"\n{heading}", style="bold")
        for result, message in entries:
            console.print(f"  {names[result['path']]}: {sanitize_text(message)}", soft_wrap=True)


def _abbreviate_names(names: dict[str, str]) -> dict[str, str]:
    """Drop the directories of each name over `NAME_WIDTH`, if its file name is unique."""
    file_names = {path: PurePath(name).name for path, name in names.items()}
    counts = Counter(file_names.values())
    return {
        path: file_names[path] if len(name) > NAME_WIDTH and counts[file_names[path]] == 1 else name
        for path, name in names.items()
    }


def _build_ranking(books: Sequence[Result], names: dict[str, str]) -> Table:
    names = _abbreviate_names(names)
    rows = [format_cells(book) for book in books]
    headings = [name for name in _HEADINGS if any(name in cells for cells in rows)]
    table = create_table()
    table.add_column("Book", overflow="fold")
    for heading in headings:
        table.add_column(heading, justify="left" if heading == "Genre" else "right", no_wrap=True)
    for rank, (book, cells) in enumerate(zip(books, rows, strict=True), 1):
        if rank > 1 and is_story(book) != is_story(books[rank - 2]):
            table.add_row()
        name = names[book["path"]]
        if duplicate := format_duplicate(book, names):
            name += f"\n({duplicate})"
        if _is_length_assumed(book):
            cells["Words"] += f"\nof {book['words_assumed']:,}"
        table.add_row(str(rank), name, *(cells.get(heading, "") for heading in headings))
    return table


def _build_summary(book: Result) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, text in _format_summary_rows(book):
        table.add_row(label, sanitize_text(text))
    return table


def _format_summary_rows(book: Result) -> Iterator[tuple[str, str]]:
    yield "File", book["path"]
    yield from ((key.title(), book[key]) for key in ("title", "author") if book[key])
    cells = format_cells(book)
    if book["typical_probability"] is not None:
        typical = format_percent(book["typical_probability"])
        cells["Chance"] += f" ({typical} for a typical book of its genre and length)"
    if book["rating_range"]:
        low, high = book["rating_range"]
        cells["Rating"] += f" (80% range: {low:.1f} to {high:.1f})"
    if book["words_assumed"] not in (None, book["words"]):
        cells["Words"] += f" (scored as a book of {book['words_assumed']:,})"
    if book["percentile"] is not None:
        percentile = format_percent(book["percentile"] / 100)
        if is_story(book):
            cells["Chance"] += f" (above {percentile} of {book['relative_to']})"
        elif book["genre"]:
            cells["Genre"] += f" (above {percentile} of its training books)"
    yield from cells.items()


def _is_length_assumed(book: Result) -> bool:
    return (book["words_assumed"] or 0) > book["words"]
