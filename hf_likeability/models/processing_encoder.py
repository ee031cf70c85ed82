"""The processor of the likeability models that encode a book's segments."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .book import Book
from .configuration_encoder import EncoderConfig
from .errors import InputError
from .processing_base import BookFeatures, LikeabilityProcessor
from .processing_masking import CharacterMasker
from .processing_segments import Segmenter


class EncoderProcessor(LikeabilityProcessor):
    """Returns `input_ids` and `attention_mask` of shape `(books, segments, tokens)`.

    It also returns `words_read`, `word_counts` and `genre_ids`, of shape `(books,)`.
    """

    config_class: ClassVar[Any] = EncoderConfig
    model_input_names: ClassVar[list[str]] = ["input_ids", "attention_mask"]

    @cached_property
    def segmenter(self) -> Segmenter:
        """The segmenter that the config describes."""
        if self.tokenizer is None:
            raise InputError("the model has no tokenizer: set model.tokenizer")
        return Segmenter(
            tokenizer=self.tokenizer,
            method=self.config.segmenter,
            length=self.config.segment_length,
            overlap=self.config.overlap,
            max_segments=self.config.max_segments,
            selection=self.config.selection,
            rewrite=CharacterMasker(self.config.masking) if self.config.masking else None,
        )

    def extract_features(self, book: Book) -> BookFeatures:
        segments = self.segmenter(book.prose)
        return {
            **self.pad_segments(segments.input_ids),
            "words_read": segments.words_read,
            **self.extract_metadata(book),
        }

    def extract_metadata(self, book: Book) -> BookFeatures:
        """Compute the inputs that do not depend on the segments.

        Args:
            book: A prepared book.

        Returns:
            `word_counts`, the whole book's length, and `genre_ids`, the genre provided.
        """
        return {"word_counts": book.length, "genre_ids": self.get_genre_id(book)}

    def pad_segments(self, segments: Any) -> BookFeatures:
        """Pad one book's segments to the longest.

        Args:
            segments: Token ids, one sequence per segment.

        Returns:
            `input_ids` and `attention_mask`, of shape `(segments, tokens)`.
        """
        lengths = np.array([len(segment) for segment in segments])
        mask = np.arange(lengths.max()) < lengths[:, None]
        input_ids = np.full(mask.shape, self.get_padding_value("input_ids"), dtype=np.int64)
        input_ids[mask] = np.concatenate(segments)
        return {"input_ids": input_ids, "attention_mask": mask.astype(np.int64)}
