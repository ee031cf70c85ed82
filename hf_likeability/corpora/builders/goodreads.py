"""The Goodreads-Maharjan benchmark, read from its authors' archive."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import yaml
from datasets import ClassLabel, Dataset, DatasetDict, Features, concatenate_datasets
from python_calamine import CalamineWorkbook

from hf_likeability.corpora import BENCHMARK, LABELS, SPLITS
from hf_likeability.corpora.authors import format_catalog_authors
from hf_likeability.corpora.builders.dataset_directory import (
    DEFAULT_CONFIG,
    check_output,
    write_dataset,
)
from hf_likeability.corpora.builders.downloads import fetch_source, fetch_upstream
from hf_likeability.corpora.builders.goodreads_archive import (
    BOOKS_FILE,
    CUT_DIRECTORY,
    DETAILS_FILE,
    RATINGS_FILE,
    WHOLE_DIRECTORY,
    extract_benchmark,
)
from hf_likeability.corpora.normalization import split_folded_words
from hf_likeability.corpora.storage import BOOK_FEATURES, Row, get_cached_directory, write_arrow
from hf_likeability.models.errors import InputError

UPSTREAM = (
    "https://github.com/sjmaharjan/emotion_flow/archive/"
    "6f37b2a635005fca9b1473a4e94901b9f375aca0.tar.gz"
)
ARCHIVE = "goodreads_maharjan.tar.xz"
CUT_CONFIG = "first-1000-sentences"
CONFIGS = {DEFAULT_CONFIG: WHOLE_DIRECTORY, CUT_CONFIG: CUT_DIRECTORY}
GENRES = {
    "Detective_and_mystery_stories": "Detective and mystery",
    "Drama": "Drama",
    "Fiction": "Fiction",
    "Historical_fiction": "Historical fiction",
    "Love_stories": "Love stories",
    "Poetry": "Poetry",
    "Science_fiction": "Science fiction",
    "Short_stories": "Short stories",
}
FEATURES = Features(
    {
        **BOOK_FEATURES,
        "genre": ClassLabel(names=list(GENRES.values())),
        "label": ClassLabel(names=list(LABELS)),
    }
)
_SPLIT_NAMES = dict(zip(("Train", "Val", "Test"), SPLITS, strict=True))


def build_dataset(output_directory: Path, source: str | Path | None = None) -> None:
    """Write both configs as Parquet, with their card.

    Args:
        output_directory: Receives the files.
        source: The archive, its directory or its URL. By default, the copy in HF_LIKEABILITY_DATA,
            or a download.
    """
    check_output(output_directory, BENCHMARK)
    with _open_archive(source) as directory:
        books = _read_metadata(directory)
        rows = {
            config: {split: _read_rows(directory, books, config, split) for split in SPLITS}
            for config in CONFIGS
        }
        counts = pd.crosstab(books.genre, books.label, margins=True, margins_name="All")
        card_fields = {
            "books": len(books),
            "genres": "\n".join(f"| {' | '.join(map(str, row))} |" for row in counts.itertuples()),
            "upstream": UPSTREAM,
            **{split: (books.split == split).sum() for split in SPLITS},
        }
        write_dataset(output_directory, BENCHMARK, rows, FEATURES, card_fields)


def load_benchmark(config: str | None = None) -> DatasetDict:
    """Load the benchmark from the cache, which is built on first use.

    Args:
        config: A key of `CONFIGS`; by default, the whole texts.

    Returns:
        The splits train, validation and test, with `BOOK_FEATURES`.

    Raises:
        InputError: If `config` is unknown, or the archive is unavailable.
    """
    config = config or DEFAULT_CONFIG
    if config not in CONFIGS:
        raise InputError(f"{BENCHMARK} has no config {config!r}; it has {', '.join(CONFIGS)}")
    directory = get_cached_directory(BENCHMARK, _populate_cache) / config
    return DatasetDict({s: Dataset.from_file(str(directory / f"{s}.arrow")) for s in SPLITS})


def load_joined(config: str | None = None) -> tuple[Dataset, list[str]]:
    """Load the benchmark's splits as one dataset.

    Args:
        config: A key of `CONFIGS`; by default, the whole texts.

    Returns:
        All the books, and each book's split.
    """
    parts = load_benchmark(config)
    splits = [split for split, books in parts.items() for _ in range(len(books))]
    return concatenate_datasets(list(parts.values())), splits


def _populate_cache(cache_directory: Path) -> None:
    with _open_archive(None) as directory:
        books = _read_metadata(directory)
        for config in CONFIGS:
            (cache_directory / config).mkdir()
            for split in SPLITS:
                rows = _read_rows(directory, books, config, split)
                write_arrow(cache_directory / config / f"{split}.arrow", rows, BOOK_FEATURES)


@contextmanager
def _open_archive(source: str | Path | None) -> Iterator[Path]:
    """Yield a temporary copy of upstream's `data` directory, with its books in UTF-8."""
    path = fetch_source(source) if source else fetch_upstream(UPSTREAM, ARCHIVE)
    with tempfile.TemporaryDirectory() as temporary_directory:
        extract_benchmark(path, Path(temporary_directory))
        yield Path(temporary_directory)


def _read_metadata(directory: Path) -> pd.DataFrame:
    """Return one row per book. The directories would list 19 books under two genres."""
    books = pd.read_csv(directory / BOOKS_FILE, sep="\t")
    with CalamineWorkbook.from_path(directory / DETAILS_FILE) as workbook:
        headings, *rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    details = pd.DataFrame(rows, columns=headings)
    books = books.join(details.drop_duplicates("FILENAME").set_index("FILENAME"), on="Books")
    rated = yaml.safe_load((directory / RATINGS_FILE).read_bytes()).values()
    ratings = {name: rating for split in rated for book in split for name, rating in book.items()}
    creators = books["pg.CREATORS"].fillna("")
    outcome = books.Actual.map({0: "failure", 1: "success"})
    return pd.DataFrame(
        {
            "id": books.Books.str.partition("_")[0],
            "title": map(_remove_byline, books["pg.FANCY TITLE"], creators),
            "author": pd.Series(map(format_catalog_authors, creators), dtype=object),
            "genre": books.Genre.map(GENRES),
            "label": books.Actual,
            "rating": books.Books.map(ratings),
            "num_ratings": books.RATINGS_2016,
            "split": books.Split.map(_SPLIT_NAMES),
            "file": books.Genre + "/" + outcome + "/" + books.Books,
        }
    )


def _remove_byline(heading: str, creators: str) -> str:
    """Return the title in Gutenberg's heading. Goodreads' title may be that of an omnibus."""
    title, _, byline = heading.rpartition(" by ")
    is_byline = title and set(split_folded_words(byline)) & set(split_folded_words(creators))
    return re.sub(r"\s+", " ", title if is_byline else heading).strip()


def _read_rows(directory: Path, books: pd.DataFrame, config: str, split: str) -> Iterator[Row]:
    for book in books[books.split == split].to_dict("records"):
        name = f"{CONFIGS[config]}/{book['file']}"
        if not (directory / name).is_file():
            raise InputError(f"this copy of the benchmark lacks {name}")
        book |= {"text": (directory / name).read_bytes().decode(), "source": BENCHMARK}
        yield {column: book.get(column) for column in BOOK_FEATURES}
