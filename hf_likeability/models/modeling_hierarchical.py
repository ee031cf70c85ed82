"""The base of the models whose head takes all of a book's segment embeddings at once."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import nn

from .configuration_encoder import MultitaskConfig
from .modeling_backbone import SegmentEncoding
from .modeling_encoder import BookBatch, EncoderPreTrainedModel
from .modeling_multitask import HeadOutput

SEGMENTS = "segments"  # the input with one row per segment

# A head's inputs for one book, by name.
Inputs = dict[str, torch.Tensor]


class HierarchicalPreTrainedModel(EncoderPreTrainedModel):
    """A subclass sets `head_class`, which maps a sequence of `Inputs` to a `HeadOutput`."""

    head_class: ClassVar[type[nn.Module]]

    def __init__(self, config: MultitaskConfig) -> None:
        super().__init__(config)
        self.head: Any = self.head_class(config)
        self.post_init()

    def classify(self, batch: BookBatch) -> tuple[SegmentEncoding | None, HeadOutput]:
        encoding = self.get_encoding(batch)
        options = {"output_attentions": batch.output_attentions}
        return encoding, self.head(unpad_segments(encoding), **options)


def unpad_segments(encoding: SegmentEncoding) -> list[Inputs]:
    """Split a batch by book.

    Args:
        encoding: The padded segment embeddings.

    Returns:
        Each book's `SEGMENTS`.
    """
    rows = encoding.embeddings[encoding.mask].split(encoding.mask.sum(1).tolist())
    return [{SEGMENTS: segments} for segments in rows]


def pad_segments(books: Sequence[Inputs]) -> tuple[torch.Tensor, torch.Tensor]:
    """Pad books' segment embeddings at the end.

    Args:
        books: Each book's inputs.

    Returns:
        The embeddings, of shape `(books, segments, hidden_size)`, and each book's segment count.
    """
    segments = [book[SEGMENTS] for book in books]
    padded = nn.utils.rnn.pad_sequence(segments, batch_first=True)
    return padded, torch.tensor([len(rows) for rows in segments], device=padded.device)


def average_segments(books: Sequence[Inputs]) -> torch.Tensor:
    """Average each book's segment embeddings.

    Args:
        books: Each book's inputs.

    Returns:
        One row per book.
    """
    return torch.stack([book[SEGMENTS].mean(0) for book in books])
