"""The CMU Book Summary Dataset, and loading any dataset of summaries."""

import logging
from collections import Counter
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from datasets import Dataset

from hf_likeability.corpora import SPLITS
from hf_likeability.corpora.builders.cmu_file import is_summaries_file, read_records
from hf_likeability.corpora.builders.dataset_directory import (
    DEFAULT_CONFIG,
    check_output,
    write_dataset,
)
from hf_likeability.corpora.builders.downloads import fetch_source, fetch_upstream
from hf_likeability.corpora.storage import get_cached_directory, write_arrow
from hf_likeability.corpora.summaries import FEATURES, SPLIT_FRACTIONS, split_summaries
from hf_likeability.corpora.user_data.columns import Columns
from hf_likeability.corpora.user_data.records import prefix_errors
from hf_likeability.corpora.user_data.sources import open_source
from hf_likeability.models.errors import InputError

logger = logging.getLogger(__name__)

NAME = "cmu-book-summaries"
UPSTREAM = "https://www.cs.cmu.edu/~dbamman/data/booksummaries.tar.gz"
LOCAL_COPY = "cmu_book_summaries"
SUBSET_ROWS = 5000
SUBSET_CONFIG = f"subset-{SUBSET_ROWS}"
CONFIGS = (DEFAULT_CONFIG, SUBSET_CONFIG)
CARD_GENRE_COUNT = 15


def build_dataset(output_directory: Path, source: str | Path | None = None) -> None:
    """Write both configs as Parquet, with their card.

    Args:
        output_directory: Receives the files.
        source: booksummaries.txt, or its archive, directory or URL. By default, the copy in
            HF_LIKEABILITY_DATA, or a download.
    """
    check_output(output_directory, NAME)
    path = fetch_source(source) if source else fetch_upstream(UPSTREAM, LOCAL_COPY)
    with prefix_errors(str(source or path)):
        splits = _read_file(path)
    genre_lists = [genres for split in splits.values() for genres in split["genre"][:]]
    counts = Counter(genre for genres in genre_lists for genre in genres)
    card_fields = {
        "summaries": f"{len(genre_lists):,}",
        "with_genres": f"{sum(map(bool, genre_lists)):,}",
        "genre_count": len(counts),
        "genres": "\n".join(f"| {g} | {n:,} |" for g, n in counts.most_common(CARD_GENRE_COUNT)),
        "upstream": UPSTREAM,
        **{name: f"{len(split):,}" for name, split in splits.items()},
    }
    rows = {config: _select_config(splits, config) for config in CONFIGS}
    write_dataset(output_directory, NAME, rows, FEATURES, card_fields)


def load_summaries(
    dataset: str = NAME,
    *,
    config: str | None = None,
    columns: Mapping[str, str] | None = None,
    seed: int = 0,
) -> dict[str, Dataset]:
    """Load the summaries that have a genre.

    Args:
        dataset: This dataset's name or file, a table with text and genre, a directory or a Hub id.
        config: The dataset's config.
        columns: Maps standard column names to the user's.
        seed: Draws the splits that the dataset does not provide.

    Returns:
        The splits train, validation and test, none of them empty.
    """
    path = Path(dataset).expanduser()
    with prefix_errors(dataset):
        if dataset != NAME and not is_summaries_file(path):
            source = open_source(dataset, config, Columns([*FEATURES, "split"], columns), "genre")
            return _require_genres(split_summaries(source, seed))
        if columns:
            raise InputError("has its own columns; omit --columns")
        if config not in (None, *CONFIGS):
            raise InputError(f"has no config {config!r}; it has {', '.join(CONFIGS)}")
        splits = _load_cached() if dataset == NAME else _read_file(path, seed)
        return _require_genres(_select_config(splits, config))


def sample_summaries(summaries: Dataset, count: int) -> Dataset:
    """Sample summaries by a hash of their text, so that row order has no effect.

    Args:
        summaries: Has the column `text`.
        count: The maximum sample size.

    Returns:
        The rows with the lowest hashes, in hash order.
    """
    keys = [sha256(text.encode()).digest() for text in summaries["text"][:]]
    rows = sorted(range(len(keys)), key=keys.__getitem__)[:count]
    return summaries.select(rows, keep_in_memory=True)


def _read_file(path: Path, seed: int = 0) -> dict[str, Dataset]:
    records = read_records(path)
    return split_summaries(lambda: iter(records), seed)


def _load_cached() -> dict[str, Dataset]:
    def populate(directory: Path) -> None:
        for name, split in _read_file(fetch_upstream(UPSTREAM, LOCAL_COPY)).items():
            write_arrow(directory / f"{name}.arrow", split, FEATURES)

    directory = get_cached_directory(NAME, populate)
    return {name: Dataset.from_file(str(directory / f"{name}.arrow")) for name in SPLITS}


def _select_config(splits: dict[str, Dataset], config: str | None) -> dict[str, Dataset]:
    """The subset keeps each summary's split, so a model of one config can be tested on both."""
    if config != SUBSET_CONFIG:
        return splits
    return {
        name: sample_summaries(_filter_labeled(split), round(SUBSET_ROWS * SPLIT_FRACTIONS[name]))
        for name, split in splits.items()
    }


def _filter_labeled(split: Dataset) -> Dataset:
    rows = [row for row, genres in enumerate(split["genre"][:]) if genres]
    return split.select(rows, keep_in_memory=True)


def _require_genres(splits: dict[str, Dataset]) -> dict[str, Dataset]:
    labeled = {name: _filter_labeled(split) for name, split in splits.items()}
    if not any(map(len, labeled.values())):
        raise InputError("no column genre with values; rename one, or map it: genre=HEADING")
    if empty := [name for name in SPLITS if not len(labeled[name])]:
        raise InputError(
            f"too few summaries: {empty[0]} would have none with a genre. Those that share an "
            "author or a text stay together. Add some, or choose the splits in a column split"
        )
    if dropped_count := sum(len(splits[name]) - len(labeled[name]) for name in SPLITS):
        logger.warning("Dropping %d summaries without a genre.", dropped_count)
    return labeled
