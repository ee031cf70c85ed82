"""Rendering a session as the table, the summary and the report panel."""

from base64 import b64encode
from html import escape
from pathlib import PurePosixPath
from typing import Any

from hf_likeability.app.routes import get_report_id
from hf_likeability.app.session import Row
from hf_likeability.inference.display import (
    format_cells,
    format_duplicate,
    format_legend,
    rank_results,
    sanitize_text,
)
from hf_likeability.inference.formats import to_csv
from hf_likeability.inference.results import Result, link_duplicates

PENDING_MESSAGE = "being scored"
COLUMN_TYPES = {
    "File": "str",
    "Chance": "number",
    "Rank": "number",
    "Rating": "number",
    "Words": "number",
    "Genre": "str",
    "Notes": "str",
}


def build_results(rows: list[Row]) -> list[Result]:
    """Build the results of a session, with duplicates linked.

    Args:
        rows: The uploaded files.

    Returns:
        One result per row. One that is not scored yet has `PENDING_MESSAGE` as its error.
    """
    return link_duplicates(
        [{"path": row.name, **(row.record or {"error": PENDING_MESSAGE})} for row in rows]
    )


def render_table(rows: dict[str, Row], results: list[Result]) -> dict[str, Any]:
    """Return the value of the `gr.Dataframe`: raw values to sort by, and formatted ones to show.

    Args:
        rows: The session's rows, by name.
        results: Their results.

    Returns:
        The scored books by rank, followed by the other files.
    """
    values: list[list[Any]] = []
    labels: list[list[str]] = []
    for rank, book in enumerate(rank_results(results), 1):
        name, cells, options = book["path"], format_cells(book), rows[book["path"]].options
        genre = cells.get("Genre", "")
        if genre and not options.genre:
            genre += " (guessed)"
        word_count = cells["Words"] + (f" of {options.full_words:,}" if options.full_words else "")
        notes = [
            " by ".join(filter(None, (book["title"], book["author"]))),
            format_duplicate(book, {name: name for name in rows}),
            *book["warnings"],
        ]
        note = sanitize_text("; ".join(filter(None, notes)))
        values.append(
            [name, 100 * book["probability"], rank, book["rating"], book["words"], genre, note]
        )
        labels.append(
            [name, cells["Chance"], str(rank), cells.get("Rating", ""), word_count, genre, note]
        )
    for result in results:
        if "error" in result:
            status = "Scoring…" if result["error"] == PENDING_MESSAGE else "Failed"
            note = "" if result["error"] == PENDING_MESSAGE else sanitize_text(result["error"])
            values.append([result["path"], None, None, None, None, "", f"{status} {note}".strip()])
            labels.append([result["path"], status, "", "", "", "", note])
    return {"headers": list(COLUMN_TYPES), "data": values, "metadata": {"display_value": labels}}


def render_summary(results: list[Result], version: int, rating_scale: str) -> str:
    """Return the counts, the legend and the CSV link.

    Args:
        results: The results that the table shows. The link embeds them, so it cannot be stale.
        version: The session's version, which `client.js` compares with the server's.
        rating_scale: The scale of the ratings, such as "from 1 to 5 stars".

    Returns:
        An HTML fragment.
    """
    if not results:
        return f'<div data-version="{version}"></div>'
    books = rank_results(results)
    pending_count = sum(result.get("error") == PENDING_MESSAGE for result in results)
    counts = f"{len(books)} ranked, {len(results) - len(books) - pending_count} failed"
    if pending_count:
        counts += f", {pending_count} being scored"
    url = f"data:text/csv;base64,{b64encode(to_csv(results)).decode()}"
    legend = format_legend(*books) if books else ""
    if any(book["rating"] is not None for book in books):
        legend += f" Ratings are {rating_scale}."
    return (
        f'<div class="bar" data-version="{version}"><h2>{counts}</h2>'
        f'<a download="ranking.csv" href="{url}">Download CSV</a></div>'
        f"<p>{escape(legend)} Click a row for its report, genre and length.</p>"
    )


def render_report_panel(rows: list[Row]) -> str:
    """Render the panel that embeds a report or comparison.

    Args:
        rows: The result of `Session.get_open_rows`.

    Returns:
        An HTML fragment, which is empty without rows.
    """
    if not rows:
        return ""
    row = rows[-1]
    if row.manuscript is None:
        return f"<p>Not scored: {escape(sanitize_text((row.record or {})['error']))}</p>"
    title = "Report" if len(rows) == 1 else "Comparison"
    url = f"likeability/reports/{get_report_id(rows)}"
    file_name = escape(f"{PurePosixPath(row.name).stem} {title.lower()}.html")
    return (
        f'<div class="bar"><h2>{title}</h2>'
        f'<a download="{file_name}" href="{url}">Download {title.lower()}</a></div>'
        f'<div class="frame">Loading…<iframe sandbox title="{title}" src="{url}"></iframe></div>'
    )
