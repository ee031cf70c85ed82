"""Markdown tables of metrics."""

import re
from collections.abc import Callable, Mapping, Sequence

from hf_likeability.evaluation.bootstrap import Estimate


def format_value(estimate: Estimate | None) -> str:
    """Format an estimate without its interval.

    Args:
        estimate: The output of `compute_interval`.

    Returns:
        Text such as "0.801", or "n/a" for None.
    """
    return f"{estimate['value']:.3f}" if estimate else "n/a"


def format_interval(estimate: Estimate | None) -> str:
    """Format an estimate with its interval.

    Args:
        estimate: The output of `compute_interval`.

    Returns:
        Text such as "0.801 (0.75 to 0.85)", or "n/a" for None.
    """
    if estimate is None:
        return "n/a"
    return f"{estimate['value']:.3f} ({estimate['low']:.2f} to {estimate['high']:.2f})"


def format_difference(estimate: Estimate | None) -> str:
    """Format a paired difference with its sign and interval.

    Args:
        estimate: The output of `compute_interval`.

    Returns:
        Text such as "+0.020 (-0.010 to +0.050)", or "n/a" for None.
    """
    return "{value:+.3f} ({low:+.3f} to {high:+.3f})".format(**estimate) if estimate else "n/a"


def format_metric_table(
    rows: Mapping[str, Mapping[str, Estimate | None]],
    metric_titles: Mapping[str, str],
    format_cell: Callable[[Estimate | None], str] = format_interval,
) -> str:
    """Format one row per model or baseline, and one column per metric.

    Args:
        rows: The estimates, by row and metric name.
        metric_titles: The column titles, by metric name. A metric that no row has is omitted.
        format_cell: Formats one estimate.

    Returns:
        A Markdown table.
    """
    names = [name for name in metric_titles if any(name in row for row in rows.values())]
    return format_markdown_table(
        ["", *(metric_titles[name] for name in names)],
        [
            [escape_markdown(title), *(format_cell(row.get(name)) for name in names)]
            for title, row in rows.items()
        ],
    )


def format_markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Format cells as a Markdown table with aligned columns.

    Args:
        header: The column titles.
        rows: One cell per column in each row. Cells are not escaped.

    Returns:
        The table, without a final newline.
    """
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def escape_markdown(text: str) -> str:
    """Escape text so that Markdown renders it literally.

    Args:
        text: A user's text, such as a genre.

    Returns:
        One line, with markup characters replaced by HTML character references.
    """
    return re.sub(r"[<>&|\\`*\[\]]", lambda match: f"&#{ord(match[0])};", " ".join(text.split()))
