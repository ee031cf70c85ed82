"""Parsing and formatting numbered headings such as "Chapter Four", "IV" and "4. Title"."""

import re
from typing import NamedTuple


def _enumerate_words(words: str, start: int = 1, step: int = 1) -> dict[str, int]:
    return {word: start + step * index for index, word in enumerate(words.split())}


_NUMBER_WORDS = {
    **_enumerate_words("one two three four five six seven eight nine ten eleven twelve thirteen"),
    **_enumerate_words("fourteen fifteen sixteen seventeen eighteen nineteen", 14),
    **_enumerate_words("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10),
    **_enumerate_words("first second third fourth fifth sixth seventh eighth ninth tenth"),
    **_enumerate_words("eleventh twelfth thirteenth fourteenth fifteenth sixteenth", 11),
    **_enumerate_words("seventeenth eighteenth nineteenth", 17),
    **_enumerate_words("twentieth thirtieth fortieth fiftieth", 20, 10),
    "last": 999,
}
_ROMAN_DIGITS = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_NUMBER_WORD = rf"(?:{'|'.join(_NUMBER_WORDS)})\b"
NUMBER_PATTERN = rf"\d{{1,3}}\b|[ivxlc]{{1,9}}\b|{_NUMBER_WORD}(?:[- ]{_NUMBER_WORD})?"
_NUMBERED_HEADING = re.compile(
    r"(?:(?P<division>chapter|chap\.|part|book|volume|stave|canto|letter|act|adventure|episode"
    rf"|section) (?:the )?)?(?P<number>{NUMBER_PATTERN})(?P<suffix>.*)",
    re.IGNORECASE,
)
_UNNUMBERED_HEADING = re.compile(
    r"(?P<division>prologue|epilogue|interlude)\b(?P<suffix>.*)", re.IGNORECASE
)
_SEPARATORS = ".:)-–—"


class Numbering(NamedTuple):
    """The parts of a numbered heading."""

    kind: str  # "chapter", "part" and so on; empty for a bare number
    number: int
    has_title: bool


def parse_numbering(line: str) -> Numbering | None:
    """Parse a line as a numbered heading.

    Args:
        line: One short paragraph.

    Returns:
        The heading's parts, or `None` if the line is not a numbered heading.
    """
    line = line.strip("_*#[]-–— ")
    match = _NUMBERED_HEADING.fullmatch(line) or _UNNUMBERED_HEADING.fullmatch(line)
    if match is None or line[0].islower():
        return None
    suffix = match["suffix"].strip()
    title = suffix.lstrip(_SEPARATORS + " _")
    # "Chapter 4 was dull." and "I Am Legend" only begin like numbered headings.
    if title[:1].islower() or (
        title and suffix[0] not in _SEPARATORS and not _allows_space_separator(match)
    ):
        return None
    number = parse_number(match.groupdict().get("number", "0").lower())
    return Numbering((match["division"] or "").lower(), number, bool(title))


def parse_number(number: str) -> int:
    """Convert a number to its value.

    Args:
        number: A lowercase match of `NUMBER_PATTERN`: digits, a Roman numeral or English words.

    Returns:
        The value.
    """
    if number.isdigit():
        return int(number)
    if set(number) <= _ROMAN_DIGITS.keys():
        digits = [_ROMAN_DIGITS[letter] for letter in number]
        return sum(-a if a < b else a for a, b in zip(digits, [*digits[1:], 0], strict=True))
    return sum(_NUMBER_WORDS.get(word, 0) for word in re.split("[- ]", number))


def format_number(number: int, number_format: str) -> str:
    """Format an automatic number.

    Args:
        number: The value.
        number_format: How the format writes 1: "1", "I", "i", "A", "a", "One" or "First".

    Returns:
        The formatted number, or its digits if it is beyond the format's range.
    """
    if number_format in ("I", "i") and 0 < number < 100:
        tens = _ROMAN_UNITS[number // 10].translate(str.maketrans("IVX", "XLC"))
        numeral = tens + _ROMAN_UNITS[number % 10]
        return numeral if number_format == "I" else numeral.lower()
    if number_format in ("A", "a") and 0 < number <= 26:
        return chr(ord(number_format) + number - 1)
    if number_format in ("One", "First") and 0 < number < 100:
        values = [number] if number <= 20 or number % 10 == 0 else [number // 10 * 10, number % 10]
        # `_NUMBER_WORDS` lists each cardinal before its ordinal.
        words = [[word for word in _NUMBER_WORDS if _NUMBER_WORDS[word] == v] for v in values]
        last_word = words[-1][-1 if number_format == "First" else 0]
        return "-".join([*(forms[0] for forms in words[:-1]), last_word]).capitalize()
    return str(number)


def _allows_space_separator(match: re.Match[str]) -> bool:
    return match["suffix"].startswith(" ") and bool(
        match["division"] or match["number"].isdigit() or match["suffix"].isupper()
    )
