"""Word-level alignment of two drafts, and the passages that it delimits."""

from itertools import pairwise

import numpy as np

from hf_likeability.models.tokens import hash_ngrams, split_words
from hf_likeability.reading import Chapter

_ANCHOR_WORDS = 5
_MIN_RUN_ANCHORS = 20
_MAX_SPLITS_PER_RUN = 20
_TITLE_WORDS = 5
# In characters. A shorter insertion or deletion is a revision within a passage.
_MIN_PASSAGE_LENGTH = 600
_MIN_SPLIT_INTERVAL = 3000
_MAX_SNAP_DISTANCE = 150
_MEAN_ANCHOR_LENGTH = 27


def find_anchors(before: str, after: str) -> tuple[np.ndarray, np.ndarray]:
    """Find the word 5-grams that occur exactly once in each of two texts.

    Args:
        before: The earlier draft's prose.
        after: The later draft's prose.

    Returns:
        Their character offsets in `before` and in `after`, in corresponding order.
    """
    hashes, offsets = [], []
    for words in map(split_words, (before, after)):
        ngrams = hash_ngrams(words.hashes, _ANCHOR_WORDS)
        order = np.argsort(ngrams)
        ngrams = ngrams[order]
        differs = np.concatenate([[True], ngrams[1:] != ngrams[:-1], [True]])
        is_unique = (differs[1:] & differs[:-1])[: len(ngrams)]
        hashes.append(ngrams[is_unique])
        offsets.append(words.starts[order[is_unique]])
    _, before_indices, after_indices = np.intersect1d(
        hashes[0], hashes[1], assume_unique=True, return_indices=True
    )
    return offsets[0][before_indices], offsets[1][after_indices]


def split_at_edits(before: str, after: str) -> tuple[list[Chapter], list[Chapter]]:
    """Split two drafts without chapters wherever text was added, removed or moved.

    Equal slices would not do, because one insertion shifts all that follow.

    Args:
        before: The first draft's cleaned prose.
        after: The second draft's.

    Returns:
        Each draft's passages, titled by their position and first words.
    """
    anchors = np.column_stack(find_anchors(before, after))
    runs = _split_runs(anchors[np.argsort(anchors[:, 0])])
    # A short run is a coincidence, and its neighbors may be one run.
    long_runs = [run for run in runs if len(run) >= _MIN_RUN_ANCHORS]
    interval = max(len(before) // _MAX_SPLITS_PER_RUN, _MIN_SPLIT_INTERVAL)
    cuts = []
    for run in _split_runs(np.concatenate(long_runs)) if long_runs else []:
        targets = np.arange(run[0, 0] + interval, run[-1, 0] - interval // 2, interval)
        cuts += [run[0], *run[np.searchsorted(run[:, 0], targets)], run[-1] + _MEAN_ANCHOR_LENGTH]
    return _split_text(before, [a for a, _ in cuts]), _split_text(after, [b for _, b in cuts])


def _split_runs(anchors: np.ndarray) -> list[np.ndarray]:
    """Split rows of offset pairs wherever the shift between the drafts jumps."""
    jumps = np.abs(np.diff(anchors[:, 1] - anchors[:, 0])) > _MIN_PASSAGE_LENGTH
    return np.split(anchors, np.flatnonzero(jumps) + 1)


def _split_text(text: str, offsets: list[int]) -> list[Chapter]:
    cuts = [0]
    for cut in sorted(_snap_to_boundary(text, offset) for offset in offsets):
        if min(cut - cuts[-1], len(text) - cut) > _MIN_PASSAGE_LENGTH / 2:
            cuts.append(cut)
    passages = []
    for start, end in pairwise([*cuts, len(text)]):
        first_words = " ".join(text[start:end].split(maxsplit=_TITLE_WORDS)[:_TITLE_WORDS])
        passages.append(
            Chapter(f"{start / len(text):.0%}: {first_words}…", text[start:end].strip())
        )
    return passages


def _snap_to_boundary(text: str, offset: int) -> int:
    """Return the nearest paragraph boundary, or else sentence boundary, or else space."""
    low, high = max(offset - _MAX_SNAP_DISTANCE, 0), offset + _MAX_SNAP_DISTANCE
    for delimiter in ("\n", ". ", " "):
        matches = (text.rfind(delimiter, low, offset), text.find(delimiter, offset, high))
        if cuts := [match + len(delimiter) for match in matches if match >= 0]:
            return min(cuts, key=lambda cut: abs(cut - offset))
    return offset
