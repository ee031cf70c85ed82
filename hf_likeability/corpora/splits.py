"""Stratified train, validation and test splits that keep related rows together."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from hf_likeability.corpora import SPLITS
from hf_likeability.corpora.authors import get_author_keys, get_name_part_keys
from hf_likeability.corpora.duplicates import (
    MIN_FINGERPRINT_SIZE,
    Fingerprint,
    find_connected_components,
    find_duplicate_pairs,
)

SPLIT_FRACTIONS = dict(zip(SPLITS, (0.7, 0.15, 0.15), strict=True))
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "eval"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(frozen=True)
class SplitItem:
    """The attributes of a row that decide its split.

    Args:
        target: The class to stratify by.
        genre: Stratifies within a class.
        author: Rows that share an author stay together.
        fingerprint: Near-duplicates stay together.
        split: The split that the user provided.
        work: The parts and versions of one work stay together.
    """

    target: Hashable
    genre: str | None
    author: str | None
    fingerprint: Fingerprint
    split: str | None = None
    work: str | None = None


def assign_splits(
    items: Sequence[SplitItem],
    seed: int,
    anchors: Mapping[int, str] | None = None,
    fractions: Mapping[str, float] = SPLIT_FRACTIONS,
) -> list[str]:
    """Assign each item to a split, regardless of the items' order.

    Provided splits are preserved. Missing ones are drawn from the other items and from train.

    Args:
        items: The rows.
        seed: Seeds the draw.
        anchors: The requested split of some items, by index.
        fractions: The expected fraction of each split.

    Returns:
        Each item's split.
    """
    provided_splits = {item.split for item in items}
    open_splits = [split for split in SPLITS if split == "train" or split not in provided_splits]
    if None not in provided_splits and open_splits == ["train"]:
        return [str(item.split) for item in items]
    assignments: dict[int, str] = {}
    free_groups = []
    for group in _get_ordered_groups(items, seed):
        held_out = {items[i].split for i in group} - {None, "train"}
        requested = held_out or {(anchors or {}).get(i) for i in group} - {None}
        if not requested:
            free_groups.append(group)
            continue
        split = [split for split in SPLITS if split in requested][-1]
        for i in group:
            is_fixed = items[i].split and (held_out or split not in open_splits)
            assignments[i] = str(items[i].split) if is_fixed else split
    _stratify(items, free_groups, {split: fractions[split] for split in open_splits}, assignments)
    return [assignments[i] for i in range(len(items))]


def find_shared_author_pairs(authors: Iterable[str | None]) -> Iterator[tuple[int, int]]:
    """Link the rows that name the same person.

    Args:
        authors: Each row's credit, in any format, or None.

    Yields:
        Enough pairs of row indices to connect all such rows.
    """
    indices: defaultdict[str | None, list[int]] = defaultdict(list)
    for index, author in enumerate(authors):
        indices[author].append(index)
    first_indices: dict[str, int] = {}
    for author, rows in indices.items():
        for key in get_author_keys(author):
            first = first_indices.setdefault(key, rows[0])
            yield from ((first, row) for row in rows)
    for author, rows in indices.items():
        for key in get_name_part_keys(author):
            if key in first_indices:
                yield first_indices[key], rows[0]


def group_related_items(items: Sequence[SplitItem]) -> list[int]:
    """Cluster the rows that share an author or a work, or are near-duplicates.

    Args:
        items: The rows.

    Returns:
        For each row, the lowest index in its group.
    """
    first_indices: dict[str, int] = {}
    pairs = [
        *find_shared_author_pairs(item.author for item in items),
        *((first_indices.setdefault(item.work, i), i) for i, item in enumerate(items) if item.work),
        *find_duplicate_pairs([item.fingerprint for item in items]),
    ]
    return find_connected_components(len(items), pairs)


def _get_ordered_groups(items: Sequence[SplitItem], seed: int) -> list[list[int]]:
    """Return the groups of related items: largest first, and otherwise shuffled by content."""
    groups = defaultdict(list)
    for index, root in enumerate(group_related_items(items)):
        groups[root].append(index)
    # Changing these keys would change the splits of unfinished runs.
    prefixes = (np.asarray(item.fingerprint[:MIN_FINGERPRINT_SIZE]).tolist() for item in items)
    keys = [sha256(f"{seed} {prefix}".encode()).digest() for prefix in prefixes]
    return sorted(groups.values(), key=lambda group: (-len(group), min(keys[i] for i in group)))


def _stratify(
    items: Sequence[SplitItem],
    free_groups: list[list[int]],
    fractions: Mapping[str, float],
    assignments: dict[int, str],
) -> None:
    """Add `free_groups` to `assignments`, keeping each stratum close to `fractions`."""
    counts: dict[str, Counter[Hashable]] = {split: Counter() for split in SPLITS}

    def count_strata(group: Iterable[int]) -> Counter[Hashable]:
        # Each item counts toward the total, its class, and its genre within its class.
        return Counter((items[i].target, items[i].genre)[:n] for i in group for n in range(3))

    def assign_group(group: list[int], split: str) -> None:
        assignments.update(dict.fromkeys(group, split))
        counts[split].update(count_strata(group))

    def compute_cost(strata: Counter[Hashable], split: str) -> float:
        # The Sainte-Laguë apportionment rule, summed over the strata.
        return sum(n * (2 * counts[split][s] + n) for s, n in strata.items()) / fractions[split]

    for index, split in list(assignments.items()):
        assign_group([index], split)
    # Proportions alone would leave a small dataset's held-out splits without the rarer class.
    for split in fractions:
        for target in sorted({item.target for item in items}, key=str):
            candidates = free_groups if split == "train" else reversed(free_groups)
            matches = (g for g in candidates if any(items[i].target == target for i in g))
            if not counts[split][(target,)] and (group := next(matches, None)):
                free_groups.remove(group)
                assign_group(group, split)
    for group in free_groups:
        strata = count_strata(group)
        assign_group(group, min(fractions, key=lambda split: compute_cost(strata, split)))
