"""Matching a table's headings to standard column names."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from hf_likeability.corpora.normalization import split_folded_words
from hf_likeability.corpora.user_data.records import Location, Record, quote_value
from hf_likeability.models.errors import InputError

CONTENT_COLUMNS = ("text", "path")
# The one column that several headings can match. Its cell is a list.
COAUTHORS = "coauthors"

_AUTHOR = r"(?:authors?|writers?|creators?|autor(?:en|in|es|a|e)?|auteurs?|verfasser)"
# Headings, without case, spaces or punctuation, that stand for a column that is absent. Without
# the authors and works, related rows would be split apart with no error.
ALIASES: Mapping[str, Sequence[str]] = {
    "author": (
        rf"(?:book|primary|main|lead|first|nameof(?:the)?)?{_AUTHOR}(?:(?:full)?names?|lf|1)?",
        r"(?:written)?by|byline|penname|pseudonym",
        rf"{_AUTHOR}(?:id|key|code|number|no)s?",
    ),
    COAUTHORS: (rf"(?:co|second|third|additional|other){_AUTHOR}(?:names?|\d)?|{_AUTHOR}\d?",),
    "first_name": (rf"{_AUTHOR}(?:first|given|fore)(?:names?)?|givennames?|forename",),
    "last_name": (rf"{_AUTHOR}(?:last|family|sur)(?:name)?|familyname|surname",),
    "work": (r"(?:novel|work|series)(?:id|name|title)?", r"book(?:id|name)?"),
    "title": (r"booktitle",),
    "genre": (r"genres",),
    "num_ratings": (r"(?:number(?:of)?|n)ratings|ratings?count",),
}


class Columns:
    """The columns that a task reads. Case, spaces and punctuation in headings are ignored.

    Args:
        names: The standard names of the optional columns.
        mapping: The user's heading for a standard name. An empty heading ignores that column.
        required: A table needs at least one of these columns.
        aliases: For a standard name, patterns of other headings, in order of preference.
        keep_other_columns: Whether to fill `Record.other_cells`.
    """

    def __init__(
        self,
        names: Sequence[str],
        mapping: Mapping[str, str] | None = None,
        *,
        required: Sequence[str] = CONTENT_COLUMNS,
        aliases: Mapping[str, Sequence[str]] = ALIASES,
        keep_other_columns: bool = False,
    ) -> None:
        self.required, self.keep_other_columns = required, keep_other_columns
        names_by_key = {_get_key(name): name for name in (*required, *names)}
        self.mapping: dict[str, str] = {}
        for name, heading in (mapping or {}).items():
            if _get_key(name) not in names_by_key:
                raise InputError(
                    f"cannot map {_get_key(name)!r}: write NAME=HEADING, such as label=Accepted, "
                    f"where NAME is one of {', '.join(names_by_key.values())}"
                )
            self.mapping[names_by_key[_get_key(name)]] = heading
        excluded = set(self.mapping)
        if any(self.mapping.get(name) for name in CONTENT_COLUMNS):
            excluded.update(CONTENT_COLUMNS)
        if "author" in self.mapping:
            excluded.update((COAUTHORS, "first_name", "last_name"))
        self._names_by_key = {
            **{key: name for key, name in names_by_key.items() if name not in excluded},
            **{_get_key(heading): name for name, heading in self.mapping.items() if heading},
        }
        self._aliases = [
            (name, re.compile(pattern))
            for name, patterns in aliases.items()
            if name in names_by_key.values() and name not in excluded
            for pattern in patterns
        ]

    def match(self, headings: Sequence[object]) -> list[str | None]:
        """Match headings to standard names, without validation.

        Args:
            headings: The header's cells.

        Returns:
            Each heading's standard name, or None if its column is not read.
        """
        keys = [_get_key(heading) for heading in headings]
        names = [self._names_by_key.get(key) for key in keys]
        for name, pattern in self._aliases:
            for index, key in enumerate(keys):
                is_missing = name == COAUTHORS or name not in names
                if is_missing and names[index] is None and pattern.fullmatch(key):
                    names[index] = name
        return names

    def score_header(self, headings: Sequence[object]) -> tuple[bool, int]:
        """Score a row as a candidate for the header.

        Args:
            headings: The row's cells.

        Returns:
            Whether they include a required column, and how many standard names they match.
        """
        names = set(self.match(headings)) - {None}
        return not names.isdisjoint(self.required), len(names)

    def match_header(self, headings: Sequence[object]) -> list[str | None]:
        """Match headings to standard names, and validate them.

        Args:
            headings: The header's cells.

        Returns:
            The result of `match`.

        Raises:
            InputError: If a required or mapped column is missing, or a column is repeated.
        """
        names = self.match(headings)
        listing = ", ".join(quote_value(h) for h in headings[:20] if h not in (None, "")) or "none"
        keys = {_get_key(heading) for heading in headings}
        for heading in self.mapping.values():
            if heading and _get_key(heading) not in keys:
                raise InputError(f"no column {heading!r}; the columns are {listing}")
        if set(names).isdisjoint(self.required):
            raise InputError(
                f"no column {' or '.join(self.required)}; the columns are {listing}. Rename one"
                + ("" if self.keep_other_columns else f", or map it: {self.required[-1]}=HEADING")
            )
        for name in names:
            if name not in (None, COAUTHORS) and names.count(name) > 1:
                raise InputError(f"two columns are called {name}; rename one")
        return names

    def create_record(
        self,
        location: Location,
        headings: Sequence[object],
        names: Sequence[str | None],
        values: Sequence[Any],
    ) -> Record:
        """Assign a row's values to their columns.

        Args:
            location: The row's location.
            headings: The header's cells.
            names: The result of `match_header` for them.
            values: The row's cells.

        Returns:
            The row's record.
        """
        record = Record(location, {})
        for index, (heading, name) in enumerate(zip(headings, names, strict=True)):
            value = values[index] if index < len(values) else None
            if name == COAUTHORS:
                record.cells.setdefault(name, []).append(value)
            elif name:
                record.cells[name] = value
            elif self.keep_other_columns and _get_key(heading):
                unique_heading = str(heading).strip()
                if unique_heading in record.other_cells:
                    unique_heading += f" (column {index + 1})"
                record.other_cells[unique_heading] = value
        return record


def parse_column_mapping(pairs: Sequence[str] | None) -> dict[str, str]:
    """Parse `--columns`.

    Args:
        pairs: Its values, each of the form NAME=HEADING.

    Returns:
        The headings, by name.

    Raises:
        InputError: If a value has another form.
    """
    parts = [pair.partition("=") for pair in pairs or ()]
    if not all(name and separator for name, separator, _ in parts):
        raise InputError("--columns takes pairs such as label=Accepted path=File")
    return {name: heading for name, _, heading in parts}


def _get_key(heading: object) -> str:
    text = "" if heading is None else str(heading)[:200]
    return "".join(split_folded_words(text)) or text.strip()
