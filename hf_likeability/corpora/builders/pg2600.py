"""pg-2600: unlabeled books in the benchmark's genres, for pretraining."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from datasets import ClassLabel, Features, Value

from hf_likeability.corpora.authors import get_person_keys
from hf_likeability.corpora.builders import goodreads
from hf_likeability.corpora.builders.catalog import (
    CatalogEntry,
    fetch_catalog,
    get_benchmark_entries,
    get_main_title,
)
from hf_likeability.corpora.builders.dataset_directory import (
    DEFAULT_CONFIG,
    check_output,
    write_dataset,
)
from hf_likeability.corpora.builders.gutenberg_books import fetch_books, format_skipped_books
from hf_likeability.corpora.builders.mirror import Mirror
from hf_likeability.corpora.storage import Row
from hf_likeability.reading import decode

NAME = "pg-2600"
MAX_BOOKS_PER_AUTHOR = 2
# The counts of the thesis's table 6.2, and each genre's subject headings. A book takes the first
# genre that matches, and earlier genres choose among an author's books first.
GENRES = {
    "Science fiction": (326, r"^science fiction"),
    "Detective and mystery": (181, r"^detective and mystery stories|^mystery fiction"),
    "Historical fiction": (108, r"^historical fiction"),
    "Love stories": (74, r"^love stories|^romance fiction"),
    "Short stories": (203, r"^short stories"),
    "Drama": (52, r"\bdrama( --|$)|\bplays$|^tragedies|^comedies"),
    "Poetry": (410, r"\bpoetry( --|,|$)"),
    "Fiction": (1254, r"\bfiction( --|$)"),
}
FEATURES = Features(
    {
        "id": Value("string"),
        "title": Value("string"),
        "author": Value("string"),
        "genre": ClassLabel(names=sorted(GENRES)),
        "text": Value("string"),
    }
)
_NOT_LITERATURE = re.compile(
    r"criticism|periodicals|bibliography|technique|authorship|dictionaries|indexes|in literature",
    re.IGNORECASE,
)


def build_dataset(output_directory: Path, mirror: Mirror, catalog: str | None = None) -> None:
    """Select, download and write the books.

    Args:
        output_directory: Receives the Parquet file and the card.
        mirror: The source of the texts.
        catalog: The path or URL of pg_catalog.csv; by default, the mirror's.
    """
    check_output(output_directory, NAME)
    entries = fetch_catalog(mirror, catalog)
    benchmark, _ = goodreads.load_joined()
    genres = select_books(entries, benchmark.remove_columns("text"))
    files, skip_reasons = fetch_books(list(genres), mirror, benchmark)
    rows = (
        {
            "id": str(entry.id),
            "title": entry.title,
            "author": entry.author,
            "genre": genres[entry],
            "text": decode(path.read_bytes()),
        }
        for entry, path in files.items()
    )
    card_fields = get_card_fields(genres, skip_reasons)
    write_dataset(output_directory, NAME, {DEFAULT_CONFIG: {"train": rows}}, FEATURES, card_fields)


def select_books(
    catalog: Sequence[CatalogEntry], benchmark: Iterable[Row]
) -> dict[CatalogEntry, str]:
    """Fill each genre's count, lowest ids first, so that new releases change nothing.

    Args:
        catalog: The candidates, sorted by id.
        benchmark: Its titles are excluded, and so are its authors, since a translation or a
            collection can contain a benchmark book under any title.

    Returns:
        The genre of each selected book, sorted by id.
    """
    excluded = get_benchmark_entries(catalog, benchmark)
    excluded_titles = {get_main_title(book.title) for book in excluded}
    book_counts = Counter(
        {key: MAX_BOOKS_PER_AUTHOR for book in excluded for key in get_person_keys(book.author)}
    )
    genres = {entry: _classify_genre(entry.subjects) for entry in catalog}
    works: set[tuple[str, str]] = set()
    selected: dict[CatalogEntry, str] = {}
    for genre, (count, _) in GENRES.items():
        target_count = len(selected) + count
        for entry in (entry for entry in genres if genres[entry] == genre):
            authors, title = get_person_keys(entry.author), get_main_title(entry.title)
            if not authors or title in excluded_titles or (authors[0], title) in works:
                continue
            if all(book_counts[author] < MAX_BOOKS_PER_AUTHOR for author in authors):
                book_counts.update(authors)
                works.add((authors[0], title))
                selected[entry] = genre
            if len(selected) == target_count:
                break
    return {entry: selected[entry] for entry in catalog if entry in selected}


def get_card_fields(
    genres: Mapping[CatalogEntry, str], skip_reasons: Mapping[CatalogEntry, str]
) -> dict[str, str]:
    """Count the books for the dataset card.

    Args:
        genres: The result of `select_books`.
        skip_reasons: Why each omitted book was skipped.

    Returns:
        The template's values, by placeholder.
    """
    counts = Counter(genre for entry, genre in genres.items() if entry not in skip_reasons)
    return {
        "books": f"{counts.total():,}",
        "genres": "\n".join(f"| {g} | {GENRES[g][0]} | {counts[g]} |" for g in sorted(GENRES)),
        "skipped": format_skipped_books(skip_reasons),
    }


def _classify_genre(subjects: str) -> str | None:
    if _NOT_LITERATURE.search(subjects):
        return None
    headings = subjects.lower().replace("; ", "\n")
    matches = (name for name, (_, pattern) in GENRES.items() if re.search(pattern, headings, re.M))
    return next(matches, None)
