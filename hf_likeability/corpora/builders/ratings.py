"""Joining a table of readers' ratings to Project Gutenberg's catalog."""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hf_likeability.corpora.builders.catalog import CatalogEntry, get_main_title, normalize_title
from hf_likeability.corpora.normalization import split_folded_words
from hf_likeability.corpora.user_data.cells import parse_name, parse_text, read_numbers
from hf_likeability.corpora.user_data.columns import ALIASES, Columns
from hf_likeability.corpora.user_data.records import Problems, Record, format_locations
from hf_likeability.corpora.user_data.tables import read_table
from hf_likeability.models.errors import InputError

logger = logging.getLogger(__name__)

# The benchmark's minimum. The mean of fewer ratings is mostly noise.
MIN_RATINGS = 10

_ALIASES = {
    **ALIASES,
    "rating": (r"(?:book)?(?:average|avg|mean)rating|bookrating",),
    "gutenberg_id": (r"(?:pg|gutenberg|e?text|ebook)(?:id|no|number)",),
}
_PARENTHESES = re.compile(r"\([^)]*\)|\[[^\]]*\]")
_VOLUME = re.compile(r"\b(?:vol|volume|part|book|chapters?)\b\.? +(?:\d|[ivx]+\b)", re.IGNORECASE)


class Rating(NamedTuple):
    """A book's mean rating, and how many readers gave one, if that is known."""

    mean: float
    rating_count: int | None


def join_ratings(
    table: Path,
    catalog: Sequence[CatalogEntry],
    columns: Mapping[str, str] | None = None,
    min_ratings: int = MIN_RATINGS,
) -> dict[CatalogEntry, Rating]:
    """Match each row of a table to a catalog entry, by `gutenberg_id` or by `title` and `author`.

    Args:
        table: Has a `rating` from 1 to 5, and optionally `num_ratings`.
        catalog: The entries, sorted by id. Of several editions, a title matches the first.
        columns: Maps standard column names to the table's.
        min_ratings: Rows with a lower `num_ratings` are skipped, like those without a rating.

    Returns:
        Each matched entry's rating, from its row with the most ratings, sorted by id.

    Raises:
        InputError: If the table lacks a column, or a matched row is invalid.
    """
    names = ["gutenberg_id", "title", "author", "num_ratings"]
    expected = Columns(names, columns, required=["rating"], aliases=_ALIASES)
    entries_by_id = {str(entry.id): entry for entry in catalog}
    entries_by_title = defaultdict(list)
    for entry in catalog:
        entries_by_title[get_main_title(entry.title)].append(entry)
    # Only matched rows are stored, since a dump can have millions.
    matches: list[tuple[CatalogEntry, Record]] = []
    malformed = []
    for record in read_table(table, expected):
        cells = record.cells
        if record.error_message:
            malformed.append(record.location)
        elif book_id := parse_name(cells.get("gutenberg_id")):
            matches += [(entries_by_id[book_id], record)] if book_id in entries_by_id else []
        elif title := parse_text(cells.get("title")):
            candidates = entries_by_title.get(get_main_title(title), [])
            if match := _match_title(title, parse_text(cells.get("author")) or "", candidates):
                matches.append((match, record))
    if malformed:
        logger.warning(
            "Skipping %d malformed rows: %s.", len(malformed), format_locations(malformed[:10])
        )
    if not matches:
        raise InputError("no row matches the catalog by gutenberg_id, or by title and author")
    return _select_ratings(matches, min_ratings)


def _match_title(title: str, author: str, entries: Sequence[CatalogEntry]) -> CatalogEntry | None:
    """Prefer the same full title. Two different subtitles, or one volume, are another book."""
    entries = [entry for entry in entries if _is_same_author(entry.author or "", author)]
    if not entries:
        return None
    full_title, main_title = normalize_title(_PARENTHESES.sub("", title)), get_main_title(title)
    titles = {entry: normalize_title(_PARENTHESES.sub("", entry.title)) for entry in entries}
    matches = [
        entry
        for entry in entries
        if (titles[entry] == full_title or main_title in (titles[entry], full_title))
        and not _VOLUME.search(entry.title)
    ]
    return min(matches, key=lambda entry: titles[entry] != full_title, default=None)


def _is_same_author(catalog_author: str, author: str) -> bool:
    """Compare the surname and an initial: "Wells, H. G. (Herbert George)" is "H.G. Wells"."""
    surname, _, given_names = catalog_author.split(";")[0].partition(",")
    surname_words, words = set(split_folded_words(surname)), set(split_folded_words(author))
    initials = {word[0] for word in split_folded_words(given_names)}
    other_initials = {word[0] for word in words - surname_words}
    has_initial = not initials or not other_initials or not initials.isdisjoint(other_initials)
    return bool(surname_words) and surname_words <= words and has_initial


def _select_ratings(
    matches: Sequence[tuple[CatalogEntry, Record]], min_ratings: int
) -> dict[CatalogEntry, Rating]:
    problems = Problems()
    records = [record for _, record in matches]
    means = read_numbers(records, "rating", problems)
    counts = read_numbers(records, "num_ratings", problems, counts=True)
    candidates = defaultdict(list)
    for (entry, record), mean, count in zip(matches, means, counts, strict=True):
        if mean and not 1 <= mean <= 5:
            problems.add("rating is not from 1 to 5 stars", record.location)
        elif mean and (count is None or count >= min_ratings):  # Goodreads gives unrated books 0.
            candidates[entry].append(Rating(mean, None if count is None else int(count)))
    problems.check()
    return {
        entry: max(candidates[entry], key=lambda rating: rating.rating_count or 0)
        for entry in sorted(candidates, key=lambda entry: entry.id)
    }
