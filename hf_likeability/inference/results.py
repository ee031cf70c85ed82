"""Results: records with their paths, table values, and links between copies and excerpts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hf_likeability.corpora.duplicates import find_connected_components, find_duplicate_pairs
from hf_likeability.inference.scorer import Record
from hf_likeability.inference.submissions import Submission

Result = dict[str, Any]

# Of two overlapping texts, the shorter is an excerpt below this fraction of the longer's words.
MAX_EXCERPT_FRACTION = 2 / 3


def build_results(
    submissions: Iterable[Submission], records: Mapping[Submission, Record]
) -> list[Result]:
    """Combine records with their paths and metadata, and link duplicates.

    Args:
        submissions: The books, in output order.
        records: The scores or errors so far.

    Returns:
        One result per submission that has a record.
    """
    return link_duplicates(
        [
            {"path": str(submission.path), **records[submission], **submission.metadata}
            for submission in submissions
            if submission in records
        ]
    )


def link_duplicates(records: Sequence[Record]) -> list[Result]:
    """Replace each record's `fingerprint` with `copy_of` and `excerpt_of`.

    Args:
        records: Records with a `path`. They are not modified.

    Returns:
        The results. An excerpt has the path of the longest text that contains it under both keys.
        A copy or revision has the path of its first version under `copy_of`.
    """
    results = [dict(record) for record in records]
    books = [result for result in results if "error" not in result]
    order = sorted(range(len(books)), key=lambda index: -books[index]["words"])
    copy_pairs: list[tuple[int, int]] = []
    containers: dict[int, int] = {}
    for ranks in sorted(find_duplicate_pairs([books[index].pop("fingerprint") for index in order])):
        longer, shorter = (order[rank] for rank in ranks)
        if books[shorter]["words"] < MAX_EXCERPT_FRACTION * books[longer]["words"]:
            containers.setdefault(shorter, longer)
        else:
            copy_pairs.append((longer, shorter))
    originals = find_connected_components(len(books), copy_pairs)
    for index, book in enumerate(books):
        original = originals[containers.get(index, index)]
        book["copy_of"] = None if original == index else books[original]["path"]
        book["excerpt_of"] = book["copy_of"] if index in containers else None
    return results
