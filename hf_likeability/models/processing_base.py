"""The base of every processor: raw texts in, the padded inputs of `forward` out."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from transformers import AutoTokenizer, BatchFeature, SequenceFeatureExtractor
from transformers.utils import CONFIG_NAME, PROCESSOR_NAME, cached_file

from .book import Book
from .configuration_base import LikeabilityConfig, TextConfig
from .errors import name_text_in_errors
from .preparation import (
    clean_text,
    is_single_text,
    iterate_text_inputs,
    prepare_book,
    validate_book,
)
from .remote_code import HUB_OPTIONS, get_class_reference, save_source_files

UNKNOWN_GENRE = -100

# One book's inputs to `forward`: NumPy arrays or scalars, without a batch axis.
BookFeatures = dict[str, Any]


class TextProcessor(SequenceFeatureExtractor):
    """Cleans, validates, featurizes and pads texts. A subclass implements `extract_features`.

    It is a `SequenceFeatureExtractor` so that `Trainer` collates with `pad` by default.

    Args:
        config: The model's configuration.
        tokenizer: The encoder's tokenizer, if the model has an encoder.
    """

    config_class: ClassVar[Any] = TextConfig

    def __init__(self, config: Any, tokenizer: Any = None) -> None:
        self.config = config
        self.tokenizer = tokenizer

    def __call__(
        self,
        text: Any,
        *,
        return_tensors: str | None = None,
        padding: bool | str = False,
        truncation: bool | str = False,
        **options: Any,
    ) -> BatchFeature:
        """Convert texts to the inputs of `forward`.

        Args:
            text: A text or an iterable of texts.
            return_tensors: "pt" or "np" for a padded batch. None gives one unpadded entry per text,
                as `Dataset.map` expects.
            padding: Whether to pad even though `return_tensors` is None.
            truncation: Ignored: the config sets how much of a book is read.
            **options: Those of `prepare`, each one value for all texts or one value per text.

        Returns:
            The features, by name.

        Raises:
            InputError: If a text is invalid. The message names its index.
        """
        features = []
        for index, content, text_options in iterate_text_inputs(text, options):
            with name_text_in_errors(index):
                features.append(self.extract_features(self.prepare(content, **text_options)))
        if return_tensors or padding:
            return self.pad(features, return_tensors=return_tensors)
        if is_single_text(text):
            return BatchFeature(features[0])
        names = features[0] if features else ()
        return BatchFeature({name: [row[name] for row in features] for name in names})

    def clean(self, text: str) -> Book:
        """Clean a text without validating it.

        Args:
            text: The raw text.

        Returns:
            The book.
        """
        return clean_text(text, self.config)

    def prepare(self, text: str) -> Book:
        """Clean and validate a text.

        Args:
            text: The raw text.

        Returns:
            The book.

        Raises:
            InputError: If the model cannot score it.
        """
        book = self.clean(text)
        validate_book(book, self.config)
        return book

    def extract_features(self, book: Book) -> BookFeatures:
        """Compute one book's inputs to `forward`.

        Args:
            book: A prepared book.

        Returns:
            Arrays or scalars by name. Every book has the same names and numbers of axes.
        """
        raise NotImplementedError

    def get_padding_value(self, name: str) -> float:
        """Choose what a feature is padded with.

        Args:
            name: The feature's name.

        Returns:
            The padding token's id for `input_ids`, else 0.
        """
        return (self.tokenizer.pad_token_id or 0) if name == "input_ids" and self.tokenizer else 0

    def pad(  # type: ignore[override]
        self, features: Sequence[Mapping[str, Any]], return_tensors: str | None = "pt", **_: Any
    ) -> BatchFeature:
        """Stack books' features, padding the end of every axis. It is a data collator too.

        Args:
            features: One mapping per book. Other numeric columns, such as labels, are stacked too.
            return_tensors: "pt", or "np" or None for NumPy arrays.

        Returns:
            The batch, with the books on the first axis.
        """
        batch = {}
        for name in features[0] if features else ():
            arrays = [np.asarray(row[name]) for row in features]
            dtype = np.result_type(*{array.dtype for array in arrays if array.size} or arrays)
            if dtype.kind not in "biuf":
                continue
            shape = [max(sizes) for sizes in zip(*(array.shape for array in arrays), strict=True)]
            dtype = np.dtype(np.float32) if dtype.kind == "f" else dtype  # MPS has no float64
            padded = np.full((len(arrays), *shape), self.get_padding_value(name), dtype)
            for index, array in enumerate(arrays):
                region: tuple[Any, ...] = (index, *map(slice, array.shape))
                padded[region] = array
            batch["labels" if name == "label" else name] = padded
        return BatchFeature(batch, tensor_type=return_tensors)

    @classmethod
    def from_pretrained(cls, name_or_path: Any, **kwargs: Any) -> Self:  # type: ignore[override]
        """Load the processor of a saved model, or one saved alone.

        Args:
            name_or_path: A directory or a Hub id.
            **kwargs: Hub options, such as `revision` and `token`.

        Returns:
            The processor.
        """
        hub_options = {name: kwargs[name] for name in HUB_OPTIONS if name in kwargs}
        path = cached_file(
            name_or_path, CONFIG_NAME, _raise_exceptions_for_missing_entries=False, **hub_options
        ) or cached_file(name_or_path, PROCESSOR_NAME, **hub_options)
        content = json.loads(Path(str(path)).read_bytes())
        config = cls.config_class.from_dict(content.get("model_config", content))
        return cls(config, load_tokenizer(name_or_path, config, kwargs))

    def save_pretrained(self, save_directory: Any, **_: Any) -> None:  # type: ignore[override]
        """Save the processor alone, as beside an adapter. A saved model already includes it.

        Args:
            save_directory: The output directory.
        """
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        if self.tokenizer is not None:
            self.tokenizer.save_pretrained(save_directory)
        save_source_files(type(self), save_directory)
        # Beside a model, its config is the only copy.
        if not Path(save_directory, CONFIG_NAME).exists():
            self.to_json_file(Path(save_directory, PROCESSOR_NAME))

    def to_dict(self) -> dict[str, Any]:
        return {
            "processor_class": type(self).__name__,
            "auto_map": {"AutoProcessor": get_class_reference(type(self))},
            "model_config": self.config.to_dict(),
        }


class LikeabilityProcessor(TextProcessor):
    """The base of the processors that accept `genre` and `full_words`."""

    config_class: ClassVar[Any] = LikeabilityConfig

    def prepare(
        self, text: str, *, genre: str | None = None, full_words: int | None = None
    ) -> Book:
        return prepare_book(text, self.config, genre=genre, full_words=full_words)

    def get_genre_id(self, book: Book) -> int:
        """Look up the genre that the user provided.

        Args:
            book: A prepared book.

        Returns:
            An index into `config.genres`, or `UNKNOWN_GENRE`.
        """
        return self.config.genres.index(book.genre) if book.genre else UNKNOWN_GENRE


def load_tokenizer(name_or_path: Any, config: Any, options: Mapping[str, Any]) -> Any:
    """Load the tokenizer of a saved model's encoder.

    Args:
        name_or_path: A directory or a Hub id.
        config: The model's configuration.
        options: The keyword arguments of `from_pretrained`.

    Returns:
        The tokenizer, or None if `config` has no `encoder_config`.
    """
    if not hasattr(config, "encoder_config"):
        return None
    hub_options = {name: options[name] for name in HUB_OPTIONS if name in options}
    return AutoTokenizer.from_pretrained(
        name_or_path, config=config.encoder_config, trust_remote_code=False, **hub_options
    )
