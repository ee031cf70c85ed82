"""Fetching the books of catalog entries, without those that the benchmark contains."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from datasets import Dataset
from tqdm.auto import tqdm

from hf_likeability.corpora.builders.catalog import CatalogEntry
from hf_likeability.corpora.builders.mirror import Mirror
from hf_likeability.corpora.duplicates import compute_fingerprint, group_duplicates
from hf_likeability.corpora.user_data.texts import get_fingerprints
from hf_likeability.models.errors import InputError
from hf_likeability.models.prose import extract_prose
from hf_likeability.reading import decode


def fetch_books(
    entries: Sequence[CatalogEntry], mirror: Mirror, benchmark: Dataset
) -> tuple[dict[CatalogEntry, Path], dict[CatalogEntry, str]]:
    """Download books, and report each skipped one on standard error.

    Args:
        entries: The books to download.
        mirror: Their source.
        benchmark: Near-duplicates of these books are skipped.

    Returns:
        The file of each usable book, and the reason for skipping each other one.
    """
    files, skip_reasons, fingerprints = {}, {}, []

    def skip_book(entry: CatalogEntry, reason: str) -> None:
        skip_reasons[entry] = reason
        tqdm.write(f"Skipped book {entry.id}: {reason}", file=sys.stderr)

    for entry in tqdm(entries, desc="Fetching", unit="book"):
        path = mirror.fetch_book(entry.id)
        if path is None:
            skip_book(entry, "missing from the mirror")
        elif fingerprint := _fingerprint_file(path):
            files[entry] = path
            fingerprints.append(np.array(fingerprint))
        else:
            skip_book(entry, "no readable text")
    # An anthology can reprint a benchmark story under its editor's name.
    groups = group_duplicates([*get_fingerprints(benchmark), *fingerprints])[len(benchmark) :]
    for entry, group in zip(list(files), groups, strict=True):
        if group < len(benchmark):
            del files[entry]
            skip_book(entry, "shares its text with a benchmark book")
    if not files:
        raise InputError(f"{mirror.root} has none of the {len(entries)} books that were selected")
    print(f"Kept {len(files)} of the {len(entries)} books selected.", file=sys.stderr)
    return files, skip_reasons


def format_skipped_books(skip_reasons: Mapping[CatalogEntry, str]) -> str:
    """Format a dataset card's section on the skipped books.

    Args:
        skip_reasons: Why each book was skipped.

    Returns:
        Markdown that lists the ids by reason, or "" if there are none.
    """
    lines = [
        f"- {reason.capitalize()}: "
        + ", ".join(map(str, sorted(e.id for e in skip_reasons if skip_reasons[e] == reason)))
        for reason in sorted(set(skip_reasons.values()))
    ]
    return "\n".join(["\n## Selected but skipped\n", *lines, ""]) if lines else ""


def _fingerprint_file(path: Path) -> list[int]:
    try:
        return compute_fingerprint(extract_prose(decode(path.read_bytes())))
    except InputError:
        return []
