"""Summaries with their genres, from any source, in splits that share no text."""

import logging
from collections.abc import Sequence
from typing import Any

from datasets import Dataset, Features, List, Value

from hf_likeability.corpora import SPLITS
from hf_likeability.corpora.duplicates import group_duplicates
from hf_likeability.corpora.leaks import separate_duplicates
from hf_likeability.corpora.splits import SplitItem, assign_splits
from hf_likeability.corpora.user_data.cells import (
    parse_genre_names,
    parse_name,
    parse_text,
    unify_spellings,
)
from hf_likeability.corpora.user_data.collection import make_ids_unique, read_splits
from hf_likeability.corpora.user_data.records import Problems, Record
from hf_likeability.corpora.user_data.sources import RecordSource
from hf_likeability.corpora.user_data.texts import TextReader, get_fingerprints

logger = logging.getLogger(__name__)

FEATURES = Features(
    {
        "id": Value("string"),
        "title": Value("string"),
        "author": Value("string"),
        "genre": List(Value("string")),
        "text": Value("string"),
    }
)
SPLIT_FRACTIONS = dict(zip(SPLITS, (0.8, 0.1, 0.1), strict=True))


def split_summaries(source: RecordSource, seed: int) -> dict[str, Dataset]:
    """Read summaries and split them, keeping authors and near-duplicates together.

    Args:
        source: The records. If their splits separate duplicates, the latest split keeps its row.
        seed: Draws the splits that `source` does not provide.

    Returns:
        The splits, with the columns of `FEATURES`.
    """
    problems = Problems()
    reader = TextReader(source, problems)
    records = reader.records
    provided_splits = read_splits(records, problems)
    texts = reader.load_texts()
    columns: dict[str, list[Any]] = {
        "id": make_ids_unique(parse_text(r.cells.get("id")) or str(r.location) for r in records),
        "title": [parse_text(record.cells.get("title")) for record in records],
        "author": [parse_name(record.cells.get("author")) for record in records],
        "genre": _read_genres(records),
        "text": [" ".join(text.split()) for text in texts["text"][:]],
    }
    fingerprints = get_fingerprints(texts)
    rows = zip(columns["genre"], columns["author"], fingerprints, provided_splits, strict=True)
    items = [
        SplitItem(bool(genres), min(genres, default=None), author, fingerprint, split)
        for genres, author, fingerprint, split in rows
    ]
    splits: Sequence[str | None] = assign_splits(items, seed, fractions=SPLIT_FRACTIONS)
    if any(provided_splits):
        splits = separate_duplicates(group_duplicates(fingerprints), splits, splits)
    if dropped_count := splits.count(None):
        logger.warning("Dropping %d duplicates of validation or test summaries.", dropped_count)
    summaries = Dataset.from_dict(columns, features=FEATURES)
    return {
        name: summaries.select([i for i, s in enumerate(splits) if s == name]) for name in SPLITS
    }


def _read_genres(records: Sequence[Record]) -> list[list[str]]:
    genre_lists = [parse_genre_names(record.cells.get("genre")) for record in records]
    spellings = iter(unify_spellings(name for names in genre_lists for name in names))
    return [list(dict.fromkeys(next(spellings) for _ in names)) for names in genre_lists]
