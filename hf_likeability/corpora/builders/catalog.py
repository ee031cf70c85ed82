"""Project Gutenberg's catalog."""

import lzma
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hf_likeability.corpora.authors import format_catalog_authors
from hf_likeability.corpora.builders.downloads import discard_download, fetch_source, fetch_upstream
from hf_likeability.corpora.builders.mirror import Mirror
from hf_likeability.corpora.normalization import split_folded_words
from hf_likeability.corpora.storage import Row
from hf_likeability.models.errors import InputError

LOCAL_COPY = "gutenberg_catalog/pg_catalog.csv.xz"

_SUBTITLE = re.compile(r"[\r\n:;(\[—]|, or\b|[,.]? +(?:vol|volume|part|book)\b", re.IGNORECASE)
_COLUMNS = ["Text#", "Type", "Title", "Language", "Authors", "Subjects"]


@dataclass(frozen=True)
class CatalogEntry:
    """An English text, with its title on one line and its authors without dates."""

    id: int
    title: str
    author: str | None
    subjects: str = ""


def fetch_catalog(mirror: Mirror, source: str | None) -> list[CatalogEntry]:
    """Read the catalog, downloading it if necessary.

    Args:
        mirror: Provides the catalog if there is no `source` and HF_LIKEABILITY_DATA is not set.
        source: The path or URL of pg_catalog.csv.

    Returns:
        The result of `read_catalog`.
    """
    path = fetch_source(source) if source else fetch_upstream(mirror.catalog_url, LOCAL_COPY)
    try:
        return read_catalog(path)
    except InputError:
        discard_download(path)
        raise


def read_catalog(path: Path) -> list[CatalogEntry]:
    """Parse a local copy of the catalog.

    Args:
        path: pg_catalog.csv, which may be compressed.

    Returns:
        The English texts, sorted by id.

    Raises:
        InputError: If the file is corrupt, or lacks a column.
    """
    try:
        table = pd.read_csv(path, usecols=_COLUMNS, dtype=str, keep_default_na=False)[_COLUMNS]
        table = table[(table.Type == "Text") & (table.Language == "en")]
        table["Title"] = table.Title.str.replace(r"\s*([\r\n]+|: \$b)\s*", ": ", regex=True)
        entries = [
            CatalogEntry(int(number), title, format_catalog_authors(authors), subjects)
            for number, _, title, _, authors, subjects in table.itertuples(index=False)
        ]
    except (ValueError, EOFError, lzma.LZMAError) as error:
        raise InputError(f"{path}: not a complete copy of Gutenberg's pg_catalog.csv") from error
    return sorted(entries, key=lambda entry: entry.id)


def get_benchmark_entries(
    catalog: Sequence[CatalogEntry], benchmark: Iterable[Row]
) -> list[CatalogEntry]:
    """List the benchmark's books under both their spellings, to exclude them from a dataset.

    Args:
        catalog: The result of `read_catalog`.
        benchmark: Rows with `id`, `title` and `author`.

    Returns:
        An entry per row of `benchmark`, and then the entries of `catalog` with the same ids.
    """
    entries = [CatalogEntry(int(book["id"]), book["title"], book["author"]) for book in benchmark]
    ids = {entry.id for entry in entries}
    return entries + [entry for entry in catalog if entry.id in ids]


def normalize_title(title: str) -> str:
    """Normalize a title for comparison.

    Args:
        title: The title as a catalog or a user writes it.

    Returns:
        Its words without case, accents, punctuation or English articles.
    """
    return " ".join(word for word in split_folded_words(title) if word not in ("the", "a", "an"))


def get_main_title(title: str) -> str:
    """Normalize a title without its subtitle or volume number.

    Args:
        title: The title as a catalog or a user writes it.

    Returns:
        The result of `normalize_title` for its first part.
    """
    return normalize_title(_SUBTITLE.split(title, maxsplit=1)[0])
