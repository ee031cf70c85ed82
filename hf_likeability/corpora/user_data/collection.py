"""A user's labeled books, validated and converted to the standard columns."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from datasets import Dataset, Features, concatenate_datasets

from hf_likeability.corpora import PUBLIC_DATASETS, SPLITS
from hf_likeability.corpora.duplicates import compute_jaccard_index, find_duplicate_pairs
from hf_likeability.corpora.splits import SPLIT_NAMES, SplitItem
from hf_likeability.corpora.storage import BOOK_FEATURES
from hf_likeability.corpora.user_data.cells import (
    parse_name,
    parse_text,
    read_numbers,
    unify_spellings,
)
from hf_likeability.corpora.user_data.columns import Columns
from hf_likeability.corpora.user_data.grouping import (
    AUTHOR_COLUMNS,
    get_title_key,
    read_authors,
    read_work_names,
)
from hf_likeability.corpora.user_data.labels import read_labels
from hf_likeability.corpora.user_data.records import Location, Problems, Record, quote_value
from hf_likeability.corpora.user_data.sources import open_source
from hf_likeability.corpora.user_data.texts import TextReader, get_fingerprints

METADATA_FEATURES = Features(
    {name: BOOK_FEATURES[name] for name in BOOK_FEATURES if name != "text"}
)
# Below this, two texts are different drafts, which may have different labels.
SAME_TEXT_JACCARD_INDEX = 0.9


@dataclass
class BookCollection:
    """A dataset's books in their original order.

    Args:
        metadata: Every column but `text`, in memory.
        texts: Has the column `text`, on disk.
        locations: Each book's row or file.
        items: Each book's attributes for splitting.
    """

    metadata: dict[str, list[Any]]
    texts: Dataset
    locations: list[Location]
    items: list[SplitItem]

    @classmethod
    def from_dataset(cls, books: Dataset, splits: Sequence[str]) -> Self:
        """Wrap a dataset that needs no validation.

        Args:
            books: Has the columns of `BOOK_FEATURES`.
            splits: Each book's split.

        Returns:
            The collection, whose locations are the books' ids.
        """
        metadata = books.remove_columns("text")[:]
        columns = [metadata[name] for name in ("label", "genre", "author")]
        items = list(map(SplitItem, *columns, get_fingerprints(books), splits))
        return cls(metadata, books, [Location(name) for name in metadata["id"]], items)

    def select_splits(self, splits: Sequence[str | None]) -> dict[str, Dataset]:
        """Divide the books into datasets.

        Args:
            splits: Each book's split, or None to drop it.

        Returns:
            A dataset with `BOOK_FEATURES` for each of `SPLITS`, which may be empty.
        """
        metadata = Dataset.from_dict(self.metadata, features=METADATA_FEATURES)
        books = concatenate_datasets([metadata, self.texts.select_columns("text")], axis=1)
        books = books.select_columns(list(BOOK_FEATURES))
        return {split: books.select(np.flatnonzero(np.array(splits) == split)) for split in SPLITS}


def read_collection(
    dataset: str,
    *,
    source: str,
    config: str | None,
    columns: Mapping[str, str] | None,
    liked: str | None,
    liked_from: float | None,
    genres: Iterable[str] = (),
) -> BookCollection:
    """Read and validate a dataset of labeled books.

    Args:
        dataset: A table, a directory or a Hub id.
        source: The `source` of the rows that do not name a public dataset as theirs.
        config: The config of a dataset that has a card.
        columns: Maps standard column names to the user's.
        liked: The label of a liked book, or several, comma-separated.
        liked_from: The minimum rating of a liked book.
        genres: Spellings to prefer to the user's.

    Returns:
        The books, with only the splits that the dataset provides.

    Raises:
        InputError: Naming every invalid row.
    """
    problems = Problems()
    expected = Columns([*METADATA_FEATURES, *AUTHOR_COLUMNS, "work", "split"], columns)
    reader = TextReader(open_source(dataset, config, expected, "label"), problems)
    records = reader.records
    ratings = read_numbers(records, "rating", problems)
    rating_counts = read_numbers(records, "num_ratings", problems, counts=True)
    word_counts = read_numbers(records, "full_words", problems, counts=True)
    labels = read_labels(records, ratings, problems, liked=liked, liked_from=liked_from)
    splits = read_splits(records, problems)
    texts = reader.load_texts()
    fingerprints = get_fingerprints(texts)
    sources = [r.cells["source"] if _is_public(r) else source for r in records]
    if sources[0] not in PUBLIC_DATASETS:
        check_conflicts(records, fingerprints, labels, "labels", SAME_TEXT_JACCARD_INDEX)
    authors, split_authors = read_authors(records, texts["author"][:])
    works = (
        [None] * len(records) if expected.mapping.get("work") == "" else read_work_names(records)
    )
    work_sizes = Counter(filter(None, works))
    metadata: dict[str, list[Any]] = {
        "id": make_ids_unique(map(get_record_id, records)),
        "title": list(map(_get_title, records, texts["title"][:])),
        # Folds and bootstraps group by author, and must keep a work's chapters together too.
        "author": [
            author or (f"Author of {work}" if work and work_sizes[work] > 1 else None)
            for author, work in zip(authors, works, strict=True)
        ],
        "genre": unify_spellings((record.cells.get("genre") for record in records), genres),
        "label": labels,
        "rating": ratings,
        "num_ratings": [None if count is None else int(count) for count in rating_counts],
        "full_words": [int(count) if count else None for count in word_counts],
        "source": sources,
    }
    title_keys = map(get_title_key, records, split_authors, labels)
    groups = [work or title_key for work, title_key in zip(works, title_keys, strict=True)]
    items = map(SplitItem, labels, metadata["genre"], split_authors, fingerprints, splits, groups)
    return BookCollection(metadata, texts, [record.location for record in records], list(items))


def check_conflicts(
    records: Sequence[Record],
    fingerprints: Sequence[np.ndarray],
    targets: Sequence[Any],
    target_name: str,
    min_jaccard_index: float,
) -> None:
    """Check that rows with the same text have the same target.

    Args:
        records: The rows.
        fingerprints: Each row's fingerprint.
        targets: Each row's target.
        target_name: The targets' name in the error message.
        min_jaccard_index: The overlap from which two texts are the same.

    Raises:
        InputError: If they do not. The message names the rows.
    """
    problems = Problems()
    for first, second in find_duplicate_pairs(fingerprints):
        if targets[first] != targets[second] and (
            compute_jaccard_index(fingerprints[first], fingerprints[second]) >= min_jaccard_index
        ):
            message = f"the same text as {records[first].location}, with conflicting {target_name}"
            problems.add(f"{message}; correct or delete one", records[second].location)
    problems.check()


def read_splits(records: Sequence[Record], problems: Problems) -> list[str | None]:
    """Parse the column `split`.

    Args:
        records: The rows.
        problems: Receives each name that is not in `SPLIT_NAMES`.

    Returns:
        Each row's split, or None if it is missing or invalid.
    """
    names = [(parse_name(record.cells.get("split")) or "").lower() for record in records]
    for record, name in zip(records, names, strict=True):
        if name and name not in SPLIT_NAMES:
            message = f"split {quote_value(name)} is not train, validation or test"
            problems.add(message, record.location)
    return [SPLIT_NAMES.get(name) for name in names]


def make_ids_unique(ids: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Add a suffix to each repeated id: "emma", "emma#2".

    Args:
        ids: Each row's id.
        reserved: Ids that are already in use.

    Returns:
        The distinct ids, in the same order.
    """
    counts = Counter(reserved)
    unique_ids = []
    for name in ids:
        while counts[name]:
            counts[name] += 1
            name = f"{name}#{counts[name]}"
        counts[name] += 1
        unique_ids.append(name)
    return unique_ids


def get_record_id(record: Record) -> str:
    """Identify a record. The result may not be unique.

    Args:
        record: A row or a file.

    Returns:
        Its `id`, or else its `path`, or else its location.
    """
    cells = record.cells
    return parse_text(cells.get("id")) or parse_name(cells.get("path")) or str(record.location)


def _is_public(record: Record) -> bool:
    return record.cells.get("source") in PUBLIC_DATASETS


def _get_title(record: Record, embedded_title: str | None) -> str:
    file = record.cells.get("file")
    title = parse_text(record.cells.get("title")) or embedded_title
    return title or (file.stem if file else get_record_id(record))
