"""The base of every model: `predict`, `encode` and `calibrate`, as wrappers over `forward`."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from transformers import PreTrainedModel

from .batching import FeaturizedBook, iterate_outputs
from .book import Book
from .configuration_base import TextConfig
from .errors import InputError, name_text_in_errors
from .fingerprint import compute_fingerprint, compute_fingerprints, get_weights_version
from .modeling_outputs import BookOutput
from .pipeline_book import (
    TEXT_CLASSIFICATION,
    BookClassificationPipeline,
    BookPipeline,
    get_pipeline_name,
    register_pipelines,
)
from .preparation import TextInput, iterate_text_inputs
from .processing_base import TextProcessor, load_tokenizer
from .remote_code import get_class_reference, save_source_files


class TextPreTrainedModel(PreTrainedModel):
    """A model of whole texts.

    A subclass sets `processor_class` and implements `forward`, `build_result`, `fit_calibration`
    and `get_label_scores`. `forward` returns a `BookClassifierOutput`. `predict` passes it
    `scoring=True`, which permits faster, approximate arithmetic.
    """

    config: TextConfig
    config_class: Any
    processor_class: ClassVar[Any] = TextProcessor
    tokenizer: Any = None
    # The loss is a mean over books, so `Trainer` must scale it for gradient accumulation.
    accepts_loss_kwargs = False
    _fingerprint_cache: tuple[Any, str] = (None, "")

    @property
    def processor(self) -> Any:
        """The processor, which shares the model's config and tokenizer."""
        return self.processor_class(self.config, self.tokenizer)

    def prepare(self, text: str, **options: Any) -> Book:
        """Clean and validate a text.

        Args:
            text: The raw text.
            **options: For a likeability model, `genre` and `full_words`.

        Returns:
            The input of `predict_book`.

        Raises:
            InputError: If the model cannot score the text.
        """
        return self.processor.prepare(text, **options)

    def predict(self, texts: Any, **options: Any) -> list[dict[str, Any]]:
        """Score whole texts.

        Args:
            texts: A text or an iterable of texts.
            **options: `batch_size`, and the options of `prepare`, each of which is one value for
                all texts or one value per text.

        Returns:
            One result per text.

        Raises:
            InputError: If a text is invalid. The message names its index.
        """
        return list(self.iterate_results(texts, **options))

    def iterate_results(self, texts: Any, **options: Any) -> Iterator[dict[str, Any]]:
        """Score texts lazily.

        Args:
            texts: As for `predict`.
            **options: As for `predict`.

        Returns:
            An iterator of one result per text.
        """
        for output in self._iterate_text_outputs(texts, **options):
            with name_text_in_errors(output.index):
                result = self.build_result(output)
            yield result

    def predict_book(self, book: Book) -> dict[str, Any]:
        """Score one prepared book.

        Args:
            book: The output of `prepare`.

        Returns:
            Its result.
        """
        return self.predict_books([book])[0]

    def predict_books(
        self, books: Iterable[Book], batch_size: int | None = None
    ) -> list[dict[str, Any]]:
        """Score prepared books.

        Args:
            books: Outputs of `prepare`.
            batch_size: Books per batch; by default chosen for the device.

        Returns:
            One result per book.
        """
        outputs = self.iterate_outputs(books, batch_size, stop_early=True)
        return [self.build_result(output) for output in outputs]

    def iterate_outputs(
        self, books: Iterable[Book], batch_size: int | None = None, *, stop_early: bool = False
    ) -> Iterator[BookOutput]:
        """Run `forward` on prepared books.

        Args:
            books: Outputs of `prepare`.
            batch_size: Books per batch; by default chosen for the device.
            stop_early: Whether a model that is configured to stop early may skip segments.

        Returns:
            An iterator of one output per book.
        """
        extract = self.processor.extract_features
        return iterate_outputs(
            self, books, lambda book: (None, book, extract(book)), batch_size, stop_early=stop_early
        )

    def encode(self, texts: Any, **options: Any) -> np.ndarray:
        """Embed whole texts.

        Args:
            texts: As for `predict`.
            **options: As for `predict`.

        Returns:
            A float32 array with one row per text.
        """
        outputs = self._iterate_text_outputs(texts, stop_early=False, **options)
        rows = [output.outputs["embeddings"] for output in outputs]
        return np.stack(rows) if rows else np.empty((0, 0), dtype=np.float32)

    def calibrate(self, texts: Any, labels: Iterable[Any], **options: Any) -> None:
        """Fit a calibration for the current weights, and store it in the config.

        Args:
            texts: Texts that the model was not trained on.
            labels: One label per text.
            **options: As for `predict`.

        Raises:
            InputError: If a text or the labels are invalid.
        """
        labels = list(labels)
        outputs = list(self._iterate_text_outputs(texts, stop_early=False, **options))
        if len(outputs) != len(labels):
            raise InputError(f"got {len(outputs)} texts and {len(labels)} labels")
        self.fit_calibration(outputs, labels)
        self.mark_calibrated()

    @property
    def is_calibrated(self) -> bool:
        """Whether the stored calibration was fitted on the current weights."""
        if not self.config.calibration_fingerprints:
            return False
        version = get_weights_version(self)
        if version != self._fingerprint_cache[0]:
            self._fingerprint_cache = version, compute_fingerprint(self)
        return self._fingerprint_cache[1] in self.config.calibration_fingerprints

    def mark_calibrated(self) -> None:
        """Record that the stored calibration was fitted on the current weights."""
        self.config.calibration_fingerprints = compute_fingerprints(self)

    def build_result(self, output: BookOutput) -> dict[str, Any]:
        """Convert one book's output, applying the calibration only if `output.is_calibrated`.

        Args:
            output: The book, its features and its row of the outputs.

        Returns:
            A dictionary of JSON values.
        """
        raise NotImplementedError

    def fit_calibration(self, outputs: Sequence[BookOutput], labels: Sequence[Any]) -> None:
        """Replace the stored calibration.

        Args:
            outputs: The outputs for held-out books.
            labels: One label per book.
        """
        raise NotImplementedError

    def get_label_scores(self, result: dict[str, Any]) -> dict[str, float]:
        """Convert a result for the "text-classification" pipeline.

        Args:
            result: The output of `build_result`.

        Returns:
            A score for each name in `config.id2label`.
        """
        raise NotImplementedError

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = "AutoModel") -> None:
        # transformers calls this when it loads the class as remote code.
        register_pipelines()
        super().register_for_auto_class(auto_class)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Self:
        options: dict[str, Any] = kwargs | {"output_loading_info": True}
        loaded: Any = super().from_pretrained(pretrained_model_name_or_path, *args, **options)
        model, info = loaded
        if model.name_or_path:
            model.tokenizer = load_tokenizer(model.name_or_path, model.config, kwargs)
        # Format 1 has no fingerprints, and its calibration belongs to the weights beside it.
        is_changed = info["missing_keys"] or info["mismatched_keys"] or model._hf_peft_config_loaded
        if model.config.calibration_fingerprints is None and not is_changed:
            model.mark_calibrated()
        return loaded if kwargs.get("output_loading_info") else model

    def save_pretrained(
        self, save_directory: Any, is_main_process: bool = True, *args: Any, **kwargs: Any
    ) -> None:
        """Save the model with its tokenizer and code, so that it loads without the package.

        Args:
            save_directory: The output directory.
            is_main_process: Whether this process writes the files.
        """
        if not self.is_calibrated:
            self.config.calibration_fingerprints = []
        self.config.auto_map = {
            "AutoConfig": get_class_reference(type(self.config)),
            "AutoModel": get_class_reference(type(self)),
            "AutoModelForSequenceClassification": get_class_reference(type(self)),
            "AutoProcessor": get_class_reference(self.processor_class),
        }
        self.config.custom_pipelines = {
            name: {"impl": get_class_reference(pipeline_class), "pt": ["AutoModel"], "type": "text"}
            for name, pipeline_class in (
                (get_pipeline_name(self.config.task), BookPipeline),
                (TEXT_CLASSIFICATION, BookClassificationPipeline),
            )
        }
        if is_main_process:
            # First, so that `push_to_hub=True` uploads these files too.
            Path(save_directory).mkdir(parents=True, exist_ok=True)
            save_source_files(type(self), save_directory)
            if self.tokenizer is not None:
                self.tokenizer.save_pretrained(save_directory)
        super().save_pretrained(save_directory, is_main_process, *args, **kwargs)
        if is_main_process:
            # safetensors creates its files readable by their owner alone.
            for weights_file in Path(save_directory).glob("model*.safetensors"):
                shutil.copymode(weights_file.with_name("config.json"), weights_file)

    def _iterate_text_outputs(
        self, texts: Any, *, batch_size: int | None = None, stop_early: bool = True, **options: Any
    ) -> Iterator[BookOutput]:
        processor = self.processor

        def featurize(text_input: TextInput) -> FeaturizedBook:
            index, text, text_options = text_input
            with name_text_in_errors(index):
                book = self.prepare(text, **text_options)
                return index, book, processor.extract_features(book)

        inputs = iterate_text_inputs(texts, options)
        return iterate_outputs(self, inputs, featurize, batch_size, stop_early=stop_early)
