"""Removing leaks between the splits of different sources."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence

from hf_likeability.corpora import SPLITS


def separate_authors(
    author_keys: Sequence[Collection[str]], sources: Sequence[Hashable], splits: Sequence[str]
) -> list[str | None]:
    """Exclude the authors that one source holds out from the other sources' earlier splits.

    Test rows never change. A training row by another source's validation author moves to
    validation, and a row by another source's test author is dropped. An author whom that source
    itself has in several splits may stay in those splits.

    Args:
        author_keys: Each row's result of `get_author_keys`.
        sources: Each row's source.
        splits: Each row's split.

    Returns:
        Each row's new split, or None if the row is dropped.
    """
    rows_by_author = defaultdict(list)
    for row, keys in enumerate(author_keys):
        for key in keys:
            rows_by_author[key].append(row)
    shared = [rows for rows in rows_by_author.values() if len({sources[row] for row in rows}) > 1]
    result: list[str | None] = list(splits)
    previous = None
    while result != previous:  # Moving a row also moves its co-authors to validation.
        previous = list(result)
        for rows in shared:
            splits_by_source = defaultdict(set)
            for row in rows:
                splits_by_source[sources[row]].add(result[row])
            present = set().union(*splits_by_source.values())
            last = next((split for split in reversed(SPLITS) if split in present), None)
            allowed = set.intersection(*(s for s in splits_by_source.values() if last in s))
            for row in rows:
                if result[row] and result[row] not in allowed:
                    result[row] = "validation" if "validation" in allowed - {result[row]} else None
    return result


def separate_duplicates(
    groups: Sequence[int],
    sources: Sequence[Hashable],
    splits: Sequence[str | None],
    priorities: Sequence[int] | None = None,
) -> list[str | None]:
    """Drop the rows that have a near-duplicate in another split of another source.

    Args:
        groups: Each row's result of `group_duplicates`.
        sources: Each row's source.
        splits: Each row's split, or None if it is already dropped.
        priorities: The row with the highest priority stays; among equals, that of the latest split.

    Returns:
        Each row's split, or None if the row is dropped.
    """
    ranks = {
        row: (priorities[row] if priorities else 0, SPLITS.index(split))
        for row, split in enumerate(splits)
        if split
    }
    winners = {groups[row]: row for row in sorted(ranks, key=ranks.__getitem__)}
    result = list(splits)
    for row in ranks:
        winner = winners[groups[row]]
        if sources[row] != sources[winner] and splits[row] != splits[winner]:
            result[row] = None
    return result
