"""The uninterpreted rows of a user's dataset, and the errors found in them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from hf_likeability.models.errors import InputError


class Location(NamedTuple):
    """Where the user finds a record: ("row", 5), ("train row", 5) or ("liked/emma.txt", 0)."""

    name: str
    number: int = 0

    def __str__(self) -> str:
        return f"{self.name} {self.number}" if self.number else self.name


@dataclass(frozen=True)
class Record:
    """One row of a table, or one file of a directory.

    Args:
        location: The row or file, for error messages.
        cells: The values by standard column name. `file` is `path`, resolved.
        error_message: Why the row cannot be used, if it cannot.
        other_cells: The remaining values by heading, if `Columns.keep_other_columns` is set.
    """

    location: Location
    cells: dict[str, Any]
    error_message: str | None = None
    other_cells: dict[str, Any] = field(default_factory=dict)


class Problems:
    """Collects all validation errors of a dataset, so that the user can fix them in one pass."""

    def __init__(self) -> None:
        self._locations: defaultdict[str, set[Location]] = defaultdict(set)

    def add(self, message: str, *locations: Location) -> None:
        """Record a validation error. Errors with the same message are reported on one line.

        Args:
            message: The error, without a location.
            *locations: The affected rows or files; none for an error of the whole dataset.
        """
        self._locations[message].update(locations)

    def check(self) -> None:
        """Raise one `InputError` with a line for each message, if there is any."""
        errors = sorted((sorted(rows), message) for message, rows in self._locations.items())
        lines = [f"{format_locations(rows)}: {text}" if rows else text for rows, text in errors]
        if lines:
            heading = [f"{len(lines)} problems"] if len(lines) > 1 else []
            raise InputError("\n  ".join(heading + lines))


@contextmanager
def prefix_errors(dataset: str) -> Iterator[None]:
    """Prefix the message of any `InputError` in the block.

    Args:
        dataset: The name or path to prefix.
    """
    try:
        yield
    except InputError as error:
        raise InputError(f"{dataset}: {error}") from error


def format_locations(locations: Iterable[Location]) -> str:
    """Format locations, with consecutive rows as ranges.

    Args:
        locations: Rows or files, in ascending order.

    Returns:
        Text such as "row 2, row 5-9".
    """
    runs = groupby(enumerate(locations), lambda item: (item[1].name, item[1].number - item[0]))
    spans = ([location for _, location in run] for _, run in runs)
    return ", ".join(f"{s[0]}-{s[-1].number}" if len(s) > 1 else str(s[0]) for s in spans)


def quote_value(value: object) -> str:
    """Quote a cell for an error message.

    Args:
        value: A cell of any type.

    Returns:
        The `repr` of its text, which is first truncated to 60 characters.
    """
    text = str(value)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
