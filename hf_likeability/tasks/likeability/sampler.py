"""The thesis's sequential book sampler."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from torch.utils.data import Sampler


class SequentialBookSampler(Sampler[int]):
    """Samples in rounds of one example per book, so that no book repeats before all have appeared.

    The order depends only on the seed and the epoch, so it is the same on every rank.

    Args:
        example_counts: Each book's number of examples, which are consecutive in the dataset.
        max_uses: How often an example may be sampled. An exhausted book is skipped.
        seed: The random seed.
    """

    def __init__(self, example_counts: Any, *, max_uses: int = 1, seed: int = 0) -> None:
        self.counts = np.asarray(example_counts)
        self.sample_counts = np.minimum(self.counts * max_uses, self.counts.max())
        self.seed = seed
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        """Select the order of the next iteration.

        Args:
            epoch: The epoch's index, from 0.
        """
        self.epoch = epoch

    def __len__(self) -> int:
        return int(self.sample_counts.sum())

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self.seed, self.epoch])
        starts = self.counts.cumsum() - self.counts
        orders = [random.permutation(count) for count in self.counts]
        for round_index in range(self.counts.max()):
            for book in random.permutation(np.flatnonzero(self.sample_counts > round_index)):
                yield int(starts[book] + orders[book][round_index % self.counts[book]])
