"""A user's works with the author or the reading level of each, split without leaks."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from datasets import Dataset, Features, Value, concatenate_datasets

from hf_likeability.corpora import SPLITS
from hf_likeability.corpora.normalization import split_folded_words
from hf_likeability.corpora.splits import SplitItem, assign_splits, group_related_items
from hf_likeability.corpora.user_data.cells import (
    normalize_name,
    parse_name,
    read_numbers,
    unify_spellings,
)
from hf_likeability.corpora.user_data.collection import (
    check_conflicts,
    get_record_id,
    make_ids_unique,
    read_splits,
)
from hf_likeability.corpora.user_data.columns import Columns
from hf_likeability.corpora.user_data.directories import get_chapter_work
from hf_likeability.corpora.user_data.records import Problems, Record, quote_value
from hf_likeability.corpora.user_data.sources import open_source
from hf_likeability.corpora.user_data.texts import TextReader, get_fingerprints
from hf_likeability.models.errors import InputError

TARGET_TYPES = {"author": "string", "level": "float64"}
LEVEL_STRATA = 4


def read_works(
    dataset: str,
    target: str,
    *,
    config: str | None = None,
    columns: Mapping[str, str] | None = None,
    seed: int = 0,
) -> dict[str, Dataset]:
    """Load works for authorship attribution or reading levels.

    Args:
        dataset: A table, a directory or a Hub id.
        target: "author" or "level".
        config: The dataset's config.
        columns: Maps standard column names to the user's.
        seed: Draws the splits that the dataset does not provide.

    Returns:
        The splits, with the columns `id`, `target`, `source` and `text`. Rows that share a source
        or a title, or are near-duplicates, get the same integer in `source`, and the same split.
    """
    problems = Problems()
    expected = Columns(["id", "title", "source", "work", "split", target], columns)
    reader = TextReader(open_source(dataset, config, expected, target), problems)
    records = reader.records
    values = _read_targets(records, target, problems)
    provided_splits = read_splits(records, problems)
    texts = reader.load_texts()
    if len(set(values)) < 2:
        raise InputError(f"every work has the same {target}; training needs two or more")
    fingerprints = get_fingerprints(texts)
    if target == "author":  # Readers may give one text different levels.
        check_conflicts(records, fingerprints, values, "authors", 1.0)
    rows = zip(records, _get_strata(values, target), fingerprints, provided_splits, strict=True)
    items = [
        SplitItem(stratum, None, None, fingerprint, split, _get_work_key(record, target, stratum))
        for record, stratum, fingerprint, split in rows
    ]
    metadata = Dataset.from_dict(
        {
            "id": make_ids_unique(map(get_record_id, records)),
            target: values,
            "source": group_related_items(items),
        },
        features=Features(
            {"id": Value("string"), target: Value(TARGET_TYPES[target]), "source": Value("int64")}
        ),
    )
    works = concatenate_datasets([metadata, texts.select_columns("text")], axis=1)
    splits = np.array(assign_splits(items, seed))
    return {split: works.select(np.flatnonzero(splits == split)) for split in SPLITS}


def _read_targets(records: Sequence[Record], target: str, problems: Problems) -> list[Any]:
    missing = [record.location for record in records if not parse_name(record.cells.get(target))]
    if len(missing) == len(records):
        problems.add(f"no column {target} with values; rename one, or map it: {target}=HEADING")
    elif missing:
        problems.add(f"no {target}", *missing)
    if target == "level":
        return read_numbers(records, target, problems)
    authors = unify_spellings(record.cells.get(target) for record in records)
    spellings: dict[tuple[str, ...], str] = {}
    for author in filter(None, dict.fromkeys(authors)):
        first = spellings.setdefault(tuple(sorted(split_folded_words(author))), author)
        if first != author:
            problems.add(
                f"{quote_value(first)} and {quote_value(author)} may be one author: "
                "spell them alike, or add a word that tells them apart"
            )
    return authors


def _get_strata(values: list[Any], target: str) -> Sequence[Hashable]:
    if target == "author":
        return values
    edges = np.quantile(values, np.arange(1, LEVEL_STRATA) / LEVEL_STRATA)
    return np.searchsorted(edges, values).tolist()


def _get_work_key(record: Record, target: str, stratum: Hashable) -> str | None:
    """One article keeps its title at every level, whereas two authors' "Poems" are two works."""
    cells = record.cells
    name = next(filter(None, (parse_name(cells.get(c)) for c in ("source", "work", "title"))), None)
    if not name and (file := cells.get("file")):
        name = get_chapter_work(f"{file.parent.name}/{file.name}") or file.stem
    owner = stratum if target == "author" else ""
    return f"{owner}/{normalize_name(name)}" if name else None
