"""Alignment of two drafts' chapters by content."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import LCSseq

from hf_likeability.models.tokens import hash_ngrams, split_words
from hf_likeability.reading import Chapter, split_chapters
from hf_likeability.reading.manuscript import extract_letters
from hf_likeability.reading.numbering import parse_numbering
from hf_likeability.report.anchors import split_at_edits
from hf_likeability.report.sections import is_slice

_SHINGLE_WORDS = 3
# A shingle in more chapters than this is a stock phrase, and links none of them.
_MAX_SHINGLE_CHAPTERS = 2
# Fractions of the shorter chapter's shingles. Other chapters of a book share up to 0.07.
_MIN_MATCH_OVERLAP = 0.1
_MIN_SPLIT_OVERLAP = 0.4
_MAX_HEADING_PARAGRAPHS = 4
_MAX_HEADING_LENGTH = 120  # characters

# The indices of the chapters that hold the same content, in the first draft and in the second.
type _Match = tuple[list[int], list[int]]


def split_drafts(
    proses: Sequence[str], headings: Sequence[Sequence[str]] = ((), ())
) -> tuple[list[Chapter], list[Chapter], bool]:
    """Split two drafts into the units to align.

    Args:
        proses: The cleaned prose of each draft.
        headings: The headings that each draft's file marks.

    Returns:
        The units of each draft, and whether they are chapters. Chapters lose their headings, so
        that renumbering is not a revision. If either draft has none, the units are passages.
    """
    before, after = map(split_chapters, proses, headings)
    if is_slice(before[0].title) or is_slice(after[0].title):
        return *split_at_edits(*proses), False
    return list(map(_strip_heading, before)), list(map(_strip_heading, after)), True


def align_chapters(before: Sequence[Chapter], after: Sequence[Chapter]) -> list[dict[str, Any]]:
    """Match the chapters of two drafts by content, whatever their titles.

    Args:
        before: The first draft's chapters.
        after: The second draft's.

    Returns:
        One entry for each chapter, in the second draft's order, with a removed chapter after its
        predecessor. docs/compare.md lists the keys.
    """
    bodies = [[chapter.text for chapter in chapters] for chapters in (before, after)]
    matches = _match_chapters(bodies[0], bodies[1])
    paired = [old[0] for old, new in matches if old and new]
    moved = {
        paired[edit.src_pos]
        for edit in LCSseq.editops(paired, sorted(paired))
        if edit.tag == "delete"
    }

    entries = []
    for old, new in matches:
        old_words = [word for index in old for word in bodies[0][index].split()]
        new_words = [word for index in new for word in bodies[1][index].split()]
        common_count = LCSseq.similarity(old_words, new_words)
        changes = {
            "added": not old,
            "removed": not new,
            "moved": old and old[0] in moved,
            "split": len(new) > 1,
            "merged": len(old) > 1,
            "revised": old and new and old_words != new_words,
        }
        entries.append(
            {
                "changes": [name for name, applies in changes.items() if applies],
                "titles_before": [before[index].title for index in old],
                "titles_after": [after[index].title for index in new],
                "words_before": len(old_words),
                "words_after": len(new_words),
                "words_added": len(new_words) - common_count,
                "words_removed": len(old_words) - common_count,
            }
        )
    return entries


def _strip_heading(chapter: Chapter) -> Chapter:
    title = extract_letters(chapter.title)
    *leading, rest = chapter.text.split("\n\n", _MAX_HEADING_PARAGRAPHS)

    def is_heading(text: str) -> bool:
        return len(text) <= _MAX_HEADING_LENGTH and bool(
            parse_numbering(text) or extract_letters(text) in title
        )

    body = "\n\n".join([*(text for text in leading if not is_heading(text)), rest])
    return Chapter(chapter.title, body)


def _match_chapters(before: Sequence[str], after: Sequence[str]) -> list[_Match]:
    shared, old_sizes, new_sizes = _count_shared_shingles(before, after)
    by_old: dict[int, _Match] = {}
    by_new: dict[int, _Match] = {}
    # Identical chapters match first, in order, even if they have no distinctive shingle.
    unmatched = defaultdict(list)
    for old, text in enumerate(before):
        unmatched[text].append(old)
    for new, text in enumerate(after):
        if unmatched[text]:
            old = unmatched[text].pop(0)
            by_old[old] = by_new[new] = ([old], [new])
    for (old, new), count in shared.most_common():
        if old not in by_old and new not in by_new:
            if count >= _MIN_MATCH_OVERLAP * min(old_sizes[old], new_sizes[new]):
                by_old[old] = by_new[new] = ([old], [new])
        elif new not in by_new:
            # With a larger count the parts overlap, so the chapter was copied rather than split.
            max_count = old_sizes[old] - sum(shared[old, part] for part in by_old[old][1])
            if _MIN_SPLIT_OVERLAP * new_sizes[new] <= count <= max_count:
                by_new[new] = by_old[old]
                by_new[new][1].append(new)
        elif old not in by_old:
            max_count = new_sizes[new] - sum(shared[part, new] for part in by_new[new][0])
            if _MIN_SPLIT_OVERLAP * old_sizes[old] <= count <= max_count:
                by_old[old] = by_new[new]
                by_old[old][0].append(old)

    # Each match is keyed by its position in the second draft.
    matches: dict[tuple[int, int], _Match] = {}
    for new in range(len(after)):
        old_indices, new_indices = by_new.get(new, ([], [new]))
        matches[min(new_indices), -1] = (sorted(old_indices), sorted(new_indices))
    position = -1
    for old in range(len(before)):
        if old in by_old:
            position = min(by_old[old][1])
        else:
            matches[position, old] = ([old], [])
    return [matches[key] for key in sorted(matches)]


def _hash_shingles(text: str) -> np.ndarray:
    """Return the distinct hashes. Sorting is several times faster than `np.unique`."""
    hashes = np.sort(hash_ngrams(split_words(text).hashes, _SHINGLE_WORDS))
    return np.append(hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]])


def _count_shared_shingles(
    before: Sequence[str], after: Sequence[str]
) -> tuple[Counter[tuple[int, int]], list[int], list[int]]:
    """Return the shingles that each pair of chapters shares, and each chapter's shingle count."""
    hashes, indices, sizes = [], [], []
    shingles_by_text = {text: _hash_shingles(text) for text in {*before, *after}}
    for texts in (before, after):
        shingles = [shingles_by_text[text] for text in texts]
        values = np.concatenate(shingles)
        order = np.argsort(values)
        sizes.append(list(map(len, shingles)))
        values = values[order]
        counts = np.searchsorted(values, values, "right") - np.searchsorted(values, values)
        is_rare = counts <= _MAX_SHINGLE_CHAPTERS
        hashes.append(values[is_rare])
        indices.append(np.repeat(np.arange(len(texts)), sizes[-1])[order][is_rare])
    first, last = (np.searchsorted(hashes[1], hashes[0], side) for side in ("left", "right"))
    shared: Counter[tuple[int, int]] = Counter()
    for step in range(_MAX_SHINGLE_CHAPTERS):
        has_match = first + step < last
        pairs = indices[0][has_match] * len(after) + indices[1][first[has_match] + step]
        for pair, count in zip(*np.unique(pairs, return_counts=True), strict=True):
            shared[divmod(int(pair), len(after))] += int(count)
    return shared, sizes[0], sizes[1]
