"""Formatting of results that the terminal, the CSV file and the app share."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import PurePath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hf_likeability.inference.results import Result

STORY_DEFINITION = (
    "Its chance is that of ranking in the upper half of modern short stories on one prompt, by "
    "readers’ votes on r/WritingPrompts, and is not comparable with a book’s."
)
# Control characters, bidirectional overrides, and the surrogates of undecodable file names.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def sanitize_text(text: str) -> str:
    """Make a text safe to print.

    Args:
        text: Any untrusted string, such as a file name.

    Returns:
        A copy with a space or U+FFFD for each unprintable character.
    """
    return _UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def rank_results(results: Iterable["Result"]) -> list["Result"]:
    """Sort results by descending probability.

    Short stories follow the books, because their probabilities are on another scale.

    Args:
        results: Scored and failed books, in any order.

    Returns:
        The results without an error.
    """
    books = [result for result in results if "error" not in result]
    return sorted(books, key=lambda book: (is_story(book), -book["probability"]))


def shorten_paths(results: Sequence["Result"]) -> dict[str, str]:
    """Remove the directories that all paths share.

    Args:
        results: Each with a `path`.

    Returns:
        The sanitized display name of each path.
    """
    paths = {result["path"]: PurePath(result["path"]) for result in results}
    levels = zip(*(path.parent.parts for path in paths.values()), strict=False)
    common_depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return {
        name: sanitize_text(str(PurePath(*path.parts[common_depth:])))
        for name, path in paths.items()
    }


def format_percent(probability: float) -> str:
    """Format a probability as a whole percentage.

    Args:
        probability: From 0 to 1.

    Returns:
        "1%" to "99%", clipped so that it never implies certainty.
    """
    return f"{min(max(probability, 0.01), 0.99):.0%}"


def format_cells(book: "Result") -> dict[str, str]:
    """Format one row of a ranking.

    Args:
        book: A result without an error.

    Returns:
        The cells by column heading, omitting values that are None.
    """
    cells = {"Chance": format_percent(book["probability"]) + "*" * is_story(book)}
    if book["rating"] is not None:
        cells["Rating"] = f"{book['rating']:.2f}"
    cells["Words"] = f"{book['words']:,}"
    if book["genre"] is not None:
        cells["Genre"] = sanitize_text(book["genre"])
    return cells


def format_duplicate(book: "Result", names: dict[str, str]) -> str:
    """Describe what a book duplicates.

    Args:
        book: A result without an error.
        names: Display names, by path.

    Returns:
        "excerpt of NAME", "copy of NAME" or an empty string.
    """
    if not book["copy_of"]:
        return ""
    return f"{'excerpt' if book['excerpt_of'] else 'copy'} of {names[book['copy_of']]}"


def format_legend(*books: "Result") -> str:
    """Explain the cells that `format_cells` gives.

    Args:
        *books: The results that are shown.

    Returns:
        The sentences that apply to them.
    """
    sentences = []
    if not all(map(is_story, books)):
        sentences.append("Chance: how likely readers are to like the book.")
    if any(book["rating"] is not None for book in books):
        sentences.append("Rating: their expected mean.")
    if any(map(is_story, books)):
        order = "" if all(map(is_story, books)) else ", ranked separately after the books"
        sentences.append(f"* A short story{order}. {STORY_DEFINITION}")
        sentences.append("If it is an excerpt, provide the whole book’s length.")
    return " ".join(sentences)


def is_story(book: "Result") -> bool:
    """Test which scale a probability is on.

    Args:
        book: A result.

    Returns:
        Whether it is relative to modern short stories rather than to books.
    """
    return book.get("relative_to", "books") != "books"
