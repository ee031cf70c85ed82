"""Batching of tokenized summaries, with minimal padding."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Sampler

IGNORE_INDEX = -100


def collate_examples(examples: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
    """Right-pad a batch. Causal attention needs neither a mask nor a padding token for that.

    Args:
        examples: The token ids of each example.

    Returns:
        `input_ids` and `labels`.
    """
    rows = list(map(torch.tensor, examples))
    labels = pad_sequence(rows, batch_first=True, padding_value=IGNORE_INDEX)
    return {"input_ids": labels.clamp(min=0), "labels": labels}


class LengthBucketSampler(Sampler[int]):
    """Yields batches of similar length, in an order that depends only on the seed and epoch.

    Args:
        lengths: The token count of each example.
        batch_size: The number of examples per batch.
        seed: The random seed.
    """

    def __init__(self, lengths: Sequence[int], batch_size: int, seed: int) -> None:
        self.lengths, self.batch_size, self.seed = np.asarray(lengths), batch_size, seed
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        rng = np.random.default_rng([self.seed, self.epoch])
        remainder, indices = np.split(rng.permutation(len(self)), [len(self) % self.batch_size])
        batches = indices[self.lengths[indices].argsort(kind="stable")].reshape(-1, self.batch_size)
        yield from [*rng.permutation(batches).ravel().tolist(), *remainder.tolist()]
