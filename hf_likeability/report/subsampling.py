"""The sampling noise of a difference between two drafts, from paired subsamples.

Both drafts are cut into blocks, which are assigned in turn to `GROUP_COUNT` groups. A passage that
the drafts share is in the same group of both, so unchanged text contributes no noise. The
estimator is the delete-a-group jackknife, or for long drafts the method of random groups, which
scores each group alone and costs a ninth as much.
"""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from hf_likeability.models.sentences import sentence_spans
from hf_likeability.report.anchors import find_anchors

GROUP_COUNT = 10
# The 97.5th percentile of Student's t with GROUP_COUNT - 1 degrees of freedom.
_T_QUANTILE = 2.262
# In characters.
_MAX_BLOCK_LENGTH = 1500
_MAX_JACKKNIFE_LENGTH = 150_000

# Consecutive passages that cover a text, each with the index of its group.
type GroupedPassages = list[tuple[str, int]]


class PairedSubsamples:
    """`GROUP_COUNT` pairs of subsamples of two drafts.

    Args:
        before: The first draft's cleaned prose.
        after: The second draft's.

    Attributes:
        texts: For each draft, its subsamples. One is empty if its groups are.
    """

    def __init__(self, before: str, after: str) -> None:
        self._is_jackknife = min(len(before), len(after)) <= _MAX_JACKKNIFE_LENGTH
        self.texts = [
            [self._join_subsample(passages, group) for group in range(GROUP_COUNT)]
            for passages in group_passages(before, after)
        ]

    def compute_margin(self, differences: Sequence[float]) -> float:
        """Estimate the noise of a change between drafts.

        Args:
            differences: A metric's difference in each pair of subsamples.

        Returns:
            The half-width of a 95% interval.
        """
        scale = GROUP_COUNT - 1 if self._is_jackknife else 1 / (GROUP_COUNT - 1)
        return _T_QUANTILE * math.sqrt(scale * np.var(differences))

    def _join_subsample(self, passages: GroupedPassages, group: int) -> str:
        texts = (text for text, index in passages if (index == group) != self._is_jackknife)
        return "".join(texts).strip()


def group_passages(before: str, after: str) -> tuple[GroupedPassages, GroupedPassages]:
    """Split two drafts into passages, and assign aligned passages to the same group.

    Args:
        before: The earlier draft's prose.
        after: The later draft's prose.

    Returns:
        For each draft, its passages in order, each with its group index.
    """
    block_length = min(_MAX_BLOCK_LENGTH, min(len(before), len(after)) // GROUP_COUNT)
    passages = [_split_passages(text, block_length) for text in (before, after)]
    starts = [np.array([0, *accumulate(map(len, texts[:-1]))]) for texts in passages]
    # A passage of the second draft is located in the first through the next anchor inside it,
    # or else through the last anchor before it.
    before_offsets, after_offsets = (
        np.append(0, offsets) for offsets in find_anchors(before, after)
    )
    order = np.argsort(after_offsets, kind="stable")
    ends = np.append(starts[1][1:], len(after))
    anchors = np.searchsorted(after_offsets[order], starts[1])
    is_inside = np.append(after_offsets[order], len(after))[anchors] < ends
    shifts = (before_offsets - after_offsets)[order][np.where(is_inside, anchors, anchors - 1)]
    groups = [offsets // block_length % GROUP_COUNT for offsets in (starts[0], starts[1] + shifts)]
    return (
        list(zip(passages[0], groups[0].tolist(), strict=True)),
        list(zip(passages[1], groups[1].tolist(), strict=True)),
    )


def _split_passages(text: str, max_length: int) -> list[str]:
    """Split into paragraphs, and each one over `max_length` characters into sentences."""
    passages = []
    for paragraph in (f"{paragraph}\n\n" for paragraph in text.split("\n\n")):
        is_long = len(paragraph) > max_length
        spans = sentence_spans(paragraph) if is_long else [(0, len(paragraph))]
        passages += [paragraph[start:end] for start, end in spans]
    return passages
