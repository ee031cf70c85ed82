"""Parsing cells: names, locale-dependent numbers and missing values."""

import ast
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from hf_likeability.corpora.user_data.records import Problems, Record, quote_value

_MISSING_VALUES = {"n/a", "#n/a", "na", "nan", "null", "none", "-", "–", "—", "?", "\\n"}
_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))
# By decimal separator.
_NUMBER_PATTERNS = {
    decimal: re.compile(
        rf"[-+]?(?=\D?\d)(\d*|[1-9]\d?\d?([{group}]\d\d\d?)*[{group}]\d{{3}})([{decimal}]\d*)?"
        r"([eE][-+]?\d{1,2})?"
    )
    for decimal, group in ((".", ", '’"), (",", ". '’"))
}


def is_blank(cell: Any) -> bool:
    """Check whether a cell is empty.

    Args:
        cell: A value of any type.

    Returns:
        Whether it is None, NaN or only whitespace.
    """
    if isinstance(cell, str):
        return not cell or cell.isspace()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def parse_text(cell: Any) -> str | None:
    """Convert a cell to text as a spreadsheet displays it (1984, not 1984.0).

    Args:
        cell: A value of any type. The items of a list are joined by "; ".

    Returns:
        One line without invisible characters, or None if the cell is blank.
    """
    if is_blank(cell):
        return None
    if isinstance(cell, list):
        return "; ".join(filter(None, map(parse_text, cell))) or None
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return " ".join(str(cell).translate(_INVISIBLE_CHARACTERS).split()) or None


def parse_name(cell: Any) -> str | None:
    """Convert a cell to text, treating placeholders such as "N/A" as missing.

    Args:
        cell: A value of any type.

    Returns:
        The result of `parse_text`, or None for a placeholder.
    """
    text = parse_text(cell)
    return None if text is None or text.casefold() in _MISSING_VALUES else text


def normalize_name(name: str) -> str:
    """Normalize a class name. Signs are significant: A+ is not A.

    Args:
        name: A label, a genre or a title.

    Returns:
        A key that spellings share if they differ only in case, word separators or number format.
    """
    name = unicodedata.normalize("NFKC", name).casefold().replace("’", "'")
    name = re.sub(r"^'|(?<=\d)[.,]0+$|(?<=\w)\.$", "", name)
    return " ".join(re.sub(r"_|(?<=\w)-(?=\w)", " ", name).split())


def unify_spellings(cells: Iterable[Any], preferred: Iterable[str] = ()) -> list[Any]:
    """Parse a column of class names, and give each class one spelling.

    Args:
        cells: The column's values.
        preferred: Spellings to use instead of a class's most frequent one.

    Returns:
        Each cell's name, or None if it is missing.
    """
    names = [parse_name(cell) for cell in cells]
    spellings: dict[str, str] = {}
    for name in (*preferred, *(name for name, _ in Counter(filter(None, names)).most_common())):
        spellings.setdefault(normalize_name(name), name)
    return [name and spellings[normalize_name(name)] for name in names]


def parse_genre_names(cell: Any) -> list[str]:
    """Parse a cell that can hold several genres.

    Args:
        cell: A list or a dict, the literal of either, or a string such as "Fantasy, Horror".

    Returns:
        The genres, in order, without placeholders.
    """
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            cell = ast.literal_eval(cell.strip())
    if isinstance(cell, dict):
        cell = list(cell.values())
    parts = filter(parse_name, cell if isinstance(cell, list) else [cell])
    names = (name for part in parts for name in re.split(r"[,;|\n]", str(part)))
    return list(filter(None, map(parse_name, names)))


def read_numbers(
    records: Sequence[Record], column: str, problems: Problems, *, counts: bool = False
) -> list[float | None]:
    """Parse a column of numbers, inferring the decimal separator from the whole column.

    Args:
        records: The rows.
        column: The standard column name.
        problems: Receives each invalid or ambiguous cell.
        counts: Whether to accept only non-negative integers.

    Returns:
        Each row's number, or None if it is missing or invalid.
    """
    cells = [record.cells.get(column) for record in records]
    candidates = [parse_number(cell, counts=counts) for cell in cells]
    separators = {separator for parsed in candidates if len(parsed) == 1 for separator in parsed}
    # No cell decides it, but 3.875 among small numbers has no thousands separator.
    if not separators and all(abs(parsed["."]) <= 10 for parsed in candidates if parsed):
        separators = {"."}
    numbers: list[float | None] = []
    for record, cell, parsed in zip(records, cells, candidates, strict=True):
        values = set(parsed.values())
        if len(values) > 1 and len(separators) == 1:
            values = {parsed[separator] for separator in separators}
        if len(values) > 1 and counts:
            values = {max(values)}  # 80,000 words are not 80.000.
        if len(values) > 1:
            alternatives = " or ".join(f"{value:g}" for value in sorted(values))
            message = f"could be {alternatives}; save the column without thousands separators"
            problems.add(f"{column} {quote_value(cell)} {message}", record.location)
        elif not values and parse_name(cell):
            expected = "a whole number" if counts else "a plain number"
            problems.add(f"{column} {quote_value(cell)} is not {expected}", record.location)
        numbers.append(values.pop() if len(values) == 1 else None)
    return numbers


def parse_number(cell: Any, *, counts: bool) -> dict[str, float]:
    """Parse a number whose decimal separator is unknown.

    Args:
        cell: A number or its text.
        counts: Whether to accept only non-negative integers.

    Returns:
        Its value under each decimal separator for which it is valid.
    """
    values = {}
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        values = dict.fromkeys(_NUMBER_PATTERNS, float(cell))
    elif text := parse_name(cell):
        text = text.replace("−", "-").removeprefix("'")
        for separator, pattern in _NUMBER_PATTERNS.items():
            if pattern.fullmatch(text):
                digits = re.sub(rf"[^-+\deE{separator}]", "", text)
                values[separator] = float(digits.replace(",", "."))
    return {
        separator: value
        for separator, value in values.items()
        if math.isfinite(value) and (not counts or (0 <= value < 2**53 and value.is_integer()))
    }
