"""Books' segments as training examples, read from Arrow on demand."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from datasets import Dataset, Features, List, Value
from transformers import TrainerCallback

from hf_likeability.models import processing_masking, processing_segments
from hf_likeability.models.processing_encoder import EncoderProcessor
from hf_likeability.models.processing_segments import Segmenter
from hf_likeability.training.preprocessing import map_books

Example = tuple[int, list[list[int]]]  # a book's index, and some of its segments

SEGMENT_COLUMNS = Features(
    input_ids=List(List(Value("int32"))), segments=Value("int32"), words_read=Value("int64")
)


def segment_books(processor: EncoderProcessor, prepared: Dataset) -> Dataset:
    """Split books into segments as a model does when it scores them. The result is cached.

    Args:
        processor: The model's processor.
        prepared: The output of `prepare_books`.

    Returns:
        One row per book, with `SEGMENT_COLUMNS`.
    """
    # The tokenizer's rules without its path, so that a saved model hits its training's cache.
    rules = getattr(processor.tokenizer, "backend_tokenizer", processor.tokenizer)
    return map_books(
        prepared,
        _segment_book,
        depends_on=[processing_segments, processing_masking],
        desc="Segmenting",
        recognizer=processor.config.masking,
        key=vars(processor.segmenter) | {"tokenizer": rules},
        input_columns="prose",
        remove_columns=prepared.column_names,
        features=SEGMENT_COLUMNS,
        fn_kwargs={"segmenter": processor.segmenter},
    )


def _segment_book(prose: str, segmenter: Segmenter) -> dict[str, Any]:
    segments = segmenter(prose)
    return {**vars(segments), "segments": len(segments.input_ids)}


class SegmentExamples(torch.utils.data.Dataset, TrainerCallback):
    """Groups of segments, book by book. As a callback it follows the Trainer's epoch.

    Args:
        processor: The model's processor.
        prepared: The output of `prepare_books`.
        group_size: The maximum segments per example, which the loss pools.
        distinct_epochs: For how many epochs a long book provides segments that are new.
    """

    def __init__(
        self,
        processor: EncoderProcessor,
        prepared: Dataset,
        *,
        group_size: int = 1,
        distinct_epochs: int = 1,
    ) -> None:
        config = copy.copy(processor.config)
        config.max_segments *= distinct_epochs
        segmented = segment_books(EncoderProcessor(config, processor.tokenizer), prepared)
        self.processor = processor
        self.input_ids = segmented.data.column("input_ids")
        self.pool_sizes = np.array(segmented["segments"])
        max_segments = processor.config.max_segments or self.pool_sizes.max()
        self.segment_counts = self.pool_sizes.clip(max=max_segments)
        self.example_counts = -(-self.segment_counts // group_size)
        self.book_indices = np.repeat(np.arange(len(prepared)), self.example_counts)
        self.first_examples = self.example_counts.cumsum() - self.example_counts
        self.epoch = 0

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.epoch = int((state.epoch or 0) + 1e-9)

    def __len__(self) -> int:
        return len(self.book_indices)

    def __getitem__(self, index: int) -> Example:
        book = int(self.book_indices[index])
        pool_size, count = self.pool_sizes[book], self.segment_counts[book]
        # Each epoch's segments, and each example's, are evenly spaced over the book.
        indices = (np.arange(count) * pool_size // count + self.epoch) % pool_size
        if pool_size == count:
            indices = np.arange(count)
        group = indices[index - self.first_examples[book] :: self.example_counts[book]]
        segments = self.input_ids[book]
        return book, [segments[int(segment)].as_py() for segment in group]

    def collate(
        self, examples: Sequence[Example], columns: dict[str, torch.Tensor]
    ) -> dict[str, torch.Tensor]:
        """Build the inputs of `forward`.

        Args:
            examples: Items of this dataset.
            columns: Further inputs, with one entry per book.

        Returns:
            The padded segments, and the examples' entries of `columns`.
        """
        books = [book for book, _ in examples]
        batch = self.processor.pad([self.processor.pad_segments(ids) for _, ids in examples])
        return {**batch, **{name: values[books] for name, values in columns.items()}}
