"""pg-rated: Project Gutenberg books outside the benchmark, with readers' ratings."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
from datasets import ClassLabel, Dataset, Features, Value

from hf_likeability.corpora import LABELS, PG_RATED, SPLITS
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
from hf_likeability.corpora.builders.downloads import DATA_VARIABLE, fetch_source, find_local_copy
from hf_likeability.corpora.builders.gutenberg_books import fetch_books, format_skipped_books
from hf_likeability.corpora.builders.hashed_splits import assign_hashed_splits
from hf_likeability.corpora.builders.json_lines import read_json_lines
from hf_likeability.corpora.builders.mirror import Mirror
from hf_likeability.corpora.builders.ratings import MIN_RATINGS, Rating, join_ratings
from hf_likeability.corpora.builders.subject_genres import GENRES, classify_genre
from hf_likeability.corpora.storage import BOOK_FEATURES, Row, write_arrow
from hf_likeability.corpora.user_data.labels import STAR_THRESHOLD
from hf_likeability.corpora.user_data.records import prefix_errors
from hf_likeability.models.errors import InputError
from hf_likeability.models.prose import extract_prose
from hf_likeability.reading import decode

LOCAL_COPY = "pg_rated"
BOOKS_FILE = "books.jsonl.xz"
FEATURES = Features(
    {
        **BOOK_FEATURES,
        "genre": ClassLabel(names=list(GENRES)),
        "label": ClassLabel(names=list(LABELS)),
        "subjects": Value("string"),
    }
)
_COPY_KEYS = ("id", "title", "author", "genre", "subjects", "rating", "num_ratings", "full_words")
GENRES_BY_KEY = {
    **{genre.lower().replace(" ", "_"): genre for genre in GENRES},
    "children": "Children's",
    "fantasy_folklore": "Fantasy and folklore",
    "general_fiction": "Fiction",
    "historical": "Historical fiction",
    "humour": "Humor",
    "love": "Love stories",
    "mystery": "Detective and mystery",
}


def build_dataset(output_directory: Path, source: str | Path | None = None) -> None:
    """Build the dataset from a local copy that holds the texts.

    Args:
        output_directory: Receives the Parquet files and the card.
        source: `books.jsonl.xz` or its directory; by default, the one in HF_LIKEABILITY_DATA.
    """
    check_output(output_directory, PG_RATED)
    path = fetch_source(source) if source else find_local_copy(LOCAL_COPY)
    if path is None:
        raise InputError(
            "no ratings to build from; run dataset_scripts/pg_rated.py --ratings TABLE and use its "
            f"output, or set {DATA_VARIABLE} to a directory that holds {LOCAL_COPY}/{BOOKS_FILE}"
        )
    _write_books(output_directory, _read_copy(path / BOOKS_FILE if path.is_dir() else path), {})


def build_from_ratings(
    output_directory: Path,
    table: str,
    mirror: Mirror,
    catalog: str | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    min_ratings: int = MIN_RATINGS,
) -> None:
    """Build the dataset from a table of ratings and the whole texts on a mirror.

    Args:
        output_directory: Receives the Parquet files and the card.
        table: The path or URL of the ratings; see `join_ratings`.
        mirror: The source of the texts.
        catalog: The path or URL of pg_catalog.csv; by default, the mirror's.
        columns: Maps standard column names to the table's.
        min_ratings: Books with fewer ratings are skipped.
    """
    check_output(output_directory, PG_RATED)
    path = fetch_source(table)
    entries = fetch_catalog(mirror, catalog)
    with prefix_errors(table):
        ratings = join_ratings(path, entries, columns, min_ratings)
    benchmark, _ = goodreads.load_joined()
    excluded = get_benchmark_entries(entries, benchmark.remove_columns("text"))
    excluded_works = {work for entry in excluded for work in _get_work_keys(entry)}
    skip_reasons = {}
    for entry in ratings:
        if not get_person_keys(entry.author):
            skip_reasons[entry] = "no named author to split by"
        elif not excluded_works.isdisjoint(_get_work_keys(entry)):
            skip_reasons[entry] = "an edition of a benchmark book"
    selected = [entry for entry in ratings if entry not in skip_reasons]
    if not selected:
        raise InputError(
            f"{table}: no book outside the benchmark has {min_ratings} or more ratings"
        )
    files, fetch_reasons = fetch_books(selected, mirror, benchmark)
    books = (_read_book(entry, ratings[entry], file) for entry, file in files.items())
    _write_books(output_directory, books, skip_reasons | fetch_reasons)


def _get_work_keys(entry: CatalogEntry) -> set[tuple[str, str]]:
    return {(key, get_main_title(entry.title)) for key in get_person_keys(entry.author)}


def _read_book(entry: CatalogEntry, rating: Rating, path: Path) -> Row:
    text = extract_prose(decode(path.read_bytes()))
    return {
        "id": str(entry.id),
        "title": entry.title,
        "author": entry.author,
        "genre": classify_genre(entry.subjects),
        "subjects": entry.subjects,
        "rating": rating.mean,
        "num_ratings": rating.rating_count,
        "full_words": len(text.split()),
        "text": text,
    }


def _read_copy(path: Path) -> Iterator[Row]:
    for book in read_json_lines(path, (*_COPY_KEYS, "text")):
        if book["genre"] not in GENRES_BY_KEY:
            raise InputError(f"{path}: book {book['id']} has the unknown genre {book['genre']!r}")
        yield book | {"id": str(book["id"]), "genre": GENRES_BY_KEY[book["genre"]]}


def _write_books(
    output_directory: Path, books: Iterable[Row], skip_reasons: Mapping[CatalogEntry, str]
) -> None:
    """Label `books`, split them by author, and write them with their card."""
    rows = (
        {**book, "label": int(book["rating"] >= STAR_THRESHOLD), "source": PG_RATED}
        for book in books
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        path = Path(temporary_directory) / "books.arrow"
        write_arrow(path, rows, FEATURES)
        dataset = Dataset.from_file(str(path))
        splits = np.array(assign_hashed_splits(dataset["author"][:]), dtype=object)
        parts = {split: dataset.select(np.flatnonzero(splits == split)) for split in SPLITS}
        counts = Counter(g for part in parts.values() for g in part["genre"][:] if g is not None)
        card_fields = {
            "books": f"{sum(map(len, parts.values())):,}",
            "genres": "\n".join(f"| {GENRES[g]} | {n:,} |" for g, n in counts.most_common()),
            "skipped": format_skipped_books(skip_reasons),
            **{split: f"{len(part):,}" for split, part in parts.items()},
        }
        write_dataset(output_directory, PG_RATED, {DEFAULT_CONFIG: parts}, FEATURES, card_fields)
