"""Progress bars, messages and results on the standard streams."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from hf_likeability.exits import discard_stdout
from hf_likeability.inference.display import sanitize_text
from hf_likeability.outputs import replace_atomically


def track_progress[Item](
    items: Iterable[Item],
    total: int,
    *,
    enabled: bool = True,
    description: str = "Scoring",
) -> Iterable[Item]:
    """Show a progress bar on standard error while `items` is consumed.

    Args:
        items: One item per book.
        total: Their number. A single book gets no bar.
        enabled: Whether to show the bar.
        description: The text before the bar.

    Returns:
        The same items, in order.
    """
    if not enabled or total == 1:
        return items
    from tqdm import tqdm

    return tqdm(
        items,
        desc=description,
        total=total,
        unit="book",
        leave=False,
        miniters=1,
        mininterval=0.1 if sys.stderr.isatty() else 10,
        delay=0 if sys.stderr.isatty() else 10,
    )


def print_message(message: str) -> None:
    """Print one line to standard error, above any progress bar.

    Args:
        message: The text, in which unprintable characters are replaced.
    """
    from tqdm import tqdm

    # In a log file, `tqdm.write` would draw the bar again after every message.
    write = tqdm.write if sys.stderr.isatty() else print
    write(sanitize_text(message), file=sys.stderr)


def get_lenient_stdout() -> TextIO:
    """Return standard output, set to replace the characters that its encoding lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    return sys.stdout


@contextmanager
def open_output(output: Path | None) -> Iterator[TextIO]:
    """Open the destination of a finished result. Write bytes to its `buffer`.

    Args:
        output: A file to replace atomically, or None for standard output. A reader that closes
            standard output early, as `head` does, is not an error.
    """
    if output:
        with replace_atomically(output) as path, path.open("w", encoding="utf-8") as file:
            yield file
        return
    try:
        yield get_lenient_stdout()
        sys.stdout.flush()
    except BrokenPipeError:
        discard_stdout()
