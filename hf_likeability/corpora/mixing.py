"""Combining several datasets without a leak between splits."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from datasets import Dataset, concatenate_datasets

from hf_likeability.corpora import PUBLIC_DATASETS, SPLITS
from hf_likeability.corpora.authors import get_author_keys
from hf_likeability.corpora.duplicates import group_duplicates
from hf_likeability.corpora.leaks import separate_authors, separate_duplicates
from hf_likeability.corpora.splits import assign_splits
from hf_likeability.corpora.user_data.collection import BookCollection, make_ids_unique
from hf_likeability.corpora.user_data.labels import is_star_scale

logger = logging.getLogger(__name__)


def combine_collections(collections: Sequence[BookCollection], seed: int) -> dict[str, Dataset]:
    """Concatenate collections, so that no author or text leaks between their splits.

    Args:
        collections: The datasets. Their ids, and ratings that are not stars, are changed in place.
        seed: Draws the splits that a collection does not provide.

    Returns:
        The rows of each split.
    """
    # Complete splits come first, so that the rows without a split can follow them.
    collections = sorted(collections, key=lambda c: {item.split for item in c.items} != set(SPLITS))
    items = [item for collection in collections for item in collection.items]
    source_ids = [index for index, c in enumerate(collections) for _ in c.items]
    sources = [source for c in collections for source in c.metadata["source"]]
    groups = group_duplicates([item.fingerprint for item in items])
    author_keys = [get_author_keys(item.author) for item in items]

    initial_splits: list[str] = []
    for collection in collections:
        anchors = _find_anchors(initial_splits, len(collection.items), groups, author_keys)
        initial_splits += assign_splits(collection.items, seed, anchors)
    priorities = [int(source not in PUBLIC_DATASETS) for source in sources]
    splits = separate_duplicates(groups, source_ids, initial_splits, priorities)
    rows = [row for row, split in enumerate(splits) if split]
    separated = separate_authors(
        [author_keys[row] for row in rows],
        [source_ids[row] for row in rows],
        [initial_splits[row] for row in rows],
    )
    for row, split in zip(rows, separated, strict=True):
        splits[row] = split
    _log_changes(sources, initial_splits, splits)
    _log_seen_authors(author_keys, source_ids, splits)

    used_ids: list[str] = []
    remaining_splits = iter(splits)
    parts = []
    for collection in collections:
        collection.metadata["id"] = make_ids_unique(collection.metadata["id"], used_ids)
        used_ids += collection.metadata["id"]
        _drop_incompatible_ratings(collection)
        parts.append(collection.select_splits([*islice(remaining_splits, len(collection.items))]))
    return {split: concatenate_datasets([part[split] for part in parts]) for split in SPLITS}


def _find_anchors(
    splits: Sequence[str], row_count: int, groups: Sequence[int], author_keys: Sequence[list[str]]
) -> dict[int, str]:
    """Return the split of related earlier rows for the `row_count` rows that follow `splits`."""
    rows = sorted(range(len(splits)), key=lambda row: SPLITS.index(splits[row]))
    # Later entries win: a duplicate goes to its latest split, and an author to their earliest.
    group_splits = {groups[row]: splits[row] for row in rows}
    author_splits = {key: splits[row] for row in reversed(rows) for key in author_keys[row]}
    anchors = {}
    for index, row in enumerate(range(len(splits), len(splits) + row_count)):
        related = [group_splits.get(groups[row]), *map(author_splits.get, author_keys[row])]
        if split := next(filter(None, related), None):
            anchors[index] = split
    return anchors


def _drop_incompatible_ratings(collection: BookCollection) -> None:
    ratings, source = collection.metadata["rating"], collection.metadata["source"][0]
    has_ratings = any(rating is not None for rating in ratings)
    if has_ratings and source not in PUBLIC_DATASETS and not is_star_scale(ratings):
        logger.warning("The ratings of %r are not five-star ratings; using its labels.", source)
        collection.metadata["rating"] = [None] * len(ratings)


def _log_changes(
    sources: Sequence[str], old_splits: Sequence[str], new_splits: Sequence[str | None]
) -> None:
    changes = Counter(zip(sources, old_splits, new_splits, strict=True))
    descriptions = [
        f"{count} {old} rows of {source} are {f'moved to {new}' if new else 'dropped'}"
        for (source, old, new), count in sorted(changes.items(), key=str)
        if old != new
    ]
    if descriptions:
        message = "To keep authors and texts in one split across the datasets, %s."
        logger.warning(message, "; ".join(descriptions))


def _log_seen_authors(
    author_keys: Sequence[list[str]], source_ids: Sequence[int], splits: Sequence[str | None]
) -> None:
    rows = list(zip(author_keys, source_ids, splits, strict=True))
    test_sources = {key: source for keys, source, split in rows if split == "test" for key in keys}
    row_count = sum(
        split == "train" and any(test_sources.get(key, source) != source for key in keys)
        for keys, source, split in rows
    )
    if row_count:
        logger.warning(
            "%d training rows are by authors whom another dataset has in both its train and test "
            "splits. Compare models by the metrics for unseen authors.",
            row_count,
        )
