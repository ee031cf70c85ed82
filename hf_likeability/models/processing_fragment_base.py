"""The base processors of the authorship and reading-level models."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from transformers.modeling_utils import load_state_dict
from transformers.utils import PROCESSOR_NAME, SAFE_WEIGHTS_NAME, cached_file

from .book import Book
from .configuration_fragment import FragmentConfig
from .errors import InputError
from .preparation_fragment import clean_text_in_any_script, matches_training_script
from .processing_base import BookFeatures, TextProcessor
from .processing_fragments import count_fragment_words, split_fragments
from .remote_code import HUB_OPTIONS


class FragmentProcessor(TextProcessor):
    """Splits a text into fragments. A subclass implements `extract_fragment_features`.

    Args:
        config: The model's configuration.
        tokenizer: The encoder's tokenizer, if the model has an encoder.
        vocabulary: The arrays named in `vocabulary_names`.
    """

    config_class: ClassVar[Any] = FragmentConfig
    # The model's buffers that hold its hashed vocabulary.
    vocabulary_names: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self, config: Any, tokenizer: Any = None, vocabulary: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(config, tokenizer)
        self.vocabulary = {name: np.asarray(values) for name, values in (vocabulary or {}).items()}

    def clean(self, text: str) -> Book:
        return clean_text_in_any_script(text, self.config)

    def prepare(self, text: str) -> Book:
        book = super().prepare(text)
        if self.config.is_regression and not matches_training_script(book.prose, self.config):
            raise InputError("the text is not in the language of the model's training texts")
        return book

    def split_book(self, book: Book) -> list[str]:
        """Split a book according to `fragment_words` and `max_fragments`.

        Args:
            book: The result of `prepare`.

        Returns:
            The fragments that the model reads.
        """
        return split_fragments(book.prose, self.config.fragment_words, self.config.max_fragments)

    def extract_features(self, book: Book) -> BookFeatures:
        return self.extract_fragment_features(self.split_book(book))

    def extract_fragment_features(self, fragments: Sequence[str]) -> BookFeatures:
        """Compute the inputs to `forward` for one text.

        Args:
            fragments: The text's fragments.

        Returns:
            Arrays by name, including each fragment's `word_counts` and the total `words_read`.
        """
        return count_fragment_words(fragments)

    @classmethod
    def from_pretrained(cls, name_or_path: Any, **kwargs: Any) -> Self:  # type: ignore[override]
        processor = super().from_pretrained(name_or_path, **kwargs)
        if not cls.vocabulary_names:
            return processor
        hub_options = {name: kwargs[name] for name in HUB_OPTIONS if name in kwargs}
        if weights_file := cached_file(
            name_or_path,
            SAFE_WEIGHTS_NAME,
            _raise_exceptions_for_missing_entries=False,
            **hub_options,
        ):
            vocabulary = cls.get_vocabulary(load_state_dict(weights_file))
        else:  # saved without a model, as beside an adapter
            path = Path(str(cached_file(name_or_path, PROCESSOR_NAME, **hub_options)))
            vocabulary = json.loads(path.read_bytes())["vocabulary"]
        return cls(processor.config, processor.tokenizer, vocabulary)

    @classmethod
    def get_vocabulary(cls, tensors: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """Extract the vocabulary that a model stores.

        Args:
            tensors: The model's buffers or state dict, on any device.

        Returns:
            The arrays named in `vocabulary_names`.
        """
        buffers = {name: tensors[name].cpu() for name in cls.vocabulary_names}
        return {
            name: (buffer.float() if buffer.is_floating_point() else buffer).numpy()
            for name, buffer in buffers.items()
        }

    def to_dict(self) -> dict[str, Any]:
        vocabulary = {name: values.tolist() for name, values in self.vocabulary.items()}
        return super().to_dict() | {"vocabulary": vocabulary}


class NetworkProcessor(FragmentProcessor):
    """Splits fragments into segments of tokens. A subclass implements `segment_fragment`."""

    def segment_fragment(self, fragment: str) -> tuple[Sequence[Sequence[int]], float]:
        """Tokenize a fragment.

        Args:
            fragment: The text.

        Returns:
            The token ids of each segment, and the fraction of `fragment` that they cover.
        """
        raise NotImplementedError

    def extract_fragment_features(self, fragments: Sequence[str]) -> BookFeatures:
        features = super().extract_fragment_features(fragments)
        rows, fractions = [], []
        for segments, fraction in map(self.segment_fragment, fragments):
            fractions.append(fraction)
            token_count = sum(map(len, segments))
            # Fragments have equal weight; within one, segments are weighted by their length.
            rows += [
                {
                    "input_ids": np.array(segment, dtype=np.int64),
                    "attention_mask": np.ones(len(segment), dtype=np.int64),
                    "segment_weights": len(segment) / token_count,
                }
                for segment in segments
            ]
        if self.config.max_segments:
            features["words_read"] = round(np.dot(features["word_counts"], fractions))
        return features | dict(self.pad(rows, return_tensors="np"))
