"""The pipelines "book-<task>", such as "book-likeability", and "text-classification"."""

from collections.abc import Iterator, Sized
from typing import Any

from torch.utils.data import Dataset
from transformers import AutoModel, Pipeline, TextClassificationPipeline
from transformers.pipelines import PIPELINE_REGISTRY

from .preparation import is_single_text

TASKS = ("likeability", "authorship", "complexity")
TEXT_CLASSIFICATION = "text-classification"


class BookPipeline(Pipeline):
    """Returns the results of `model.predict`, and takes its keyword arguments."""

    model: Any
    # The model carries its own processor.
    _load_tokenizer: Any = False
    _load_processor: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False

    def __call__(  # type: ignore[override]
        self, inputs: Any, *, batch_size: int | None = None, num_workers: Any = None, **options: Any
    ) -> Any:
        """Score texts.

        Args:
            inputs: A text, or a list, `datasets` column, torch `Dataset` or generator of texts.
                A text is a string, or a dictionary of `text`, `genre` and `full_words`.
            batch_size: Books per batch; by default chosen for the device.
            num_workers: Ignored: preprocessing runs in threads beside an accelerator.
            **options: `genre` and `full_words`, each one value for all texts or one value per text.

        Returns:
            One result for a text, an iterator for a generator or a `Dataset`, else a list.
        """
        text_options, _, output_options = self._sanitize_parameters(**options)
        is_lazy = isinstance(inputs, Dataset) or not isinstance(inputs, Sized)
        if isinstance(inputs, Dataset):
            inputs = (text for text in inputs)  # type: ignore[attr-defined]
        results = self._forward(
            self.preprocess(inputs),
            batch_size=self._batch_size if batch_size is None else batch_size,
            **self._preprocess_params | text_options,
        )
        output_options = self._postprocess_params | output_options
        outputs = (self.postprocess(result, **output_options) for result in results)
        if is_single_text(inputs):
            return next(outputs)
        return outputs if is_lazy else list(outputs)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        return {name: options[name] for name in ("genre", "full_words") if name in options}, {}, {}

    def preprocess(self, input_: Any, **_: Any) -> Any:
        # The model interleaves preprocessing with its batches.
        return input_

    def _forward(self, input_tensors: Any, **options: Any) -> Iterator[dict[str, Any]]:  # type: ignore[override]
        return self.model.iterate_results(input_tensors, **options)

    def postprocess(self, model_outputs: Any, **_: Any) -> Any:
        return model_outputs


class BookClassificationPipeline(BookPipeline):
    """Returns calibrated `label` and `score` pairs for whole books, in transformers' format."""

    def __call__(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        outputs = super().__call__(inputs, **options)
        return [outputs] if isinstance(inputs, str) and "top_k" not in options else outputs

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        text_options, *_ = super()._sanitize_parameters(**options)
        return text_options, {}, {"top_k": options["top_k"]} if "top_k" in options else {}

    def postprocess(self, model_outputs: Any, **options: Any) -> Any:
        scores = self.model.get_label_scores(model_outputs)
        ranked = [
            {"label": label, "score": scores[label]}
            for label in sorted(scores, key=scores.get, reverse=True)
        ]
        return ranked[: options["top_k"]] if "top_k" in options else ranked[0]


class _TextClassificationDispatcher(TextClassificationPipeline):
    """Builds `BookClassificationPipeline` for a book model, and the stock pipeline otherwise."""

    _load_tokenizer: Any = None  # optional, since some book models have no tokenizer

    def __new__(cls, model: Any, **options: Any) -> Any:
        if hasattr(model, "iterate_results"):
            return BookClassificationPipeline(model=model, **options)
        if options.get("tokenizer") is None:
            raise ValueError("cannot load the model's tokenizer: pass `tokenizer` to `pipeline`")
        return TextClassificationPipeline(model=model, **options)


def get_pipeline_name(task: str) -> str:
    """Name a task's pipeline.

    Args:
        task: One of `TASKS`.

    Returns:
        The first argument of `transformers.pipeline`.
    """
    return f"book-{task}"


def register_pipelines() -> None:
    """Let `transformers.pipeline` take a book model without `custom_pipelines` in its config."""
    tasks = PIPELINE_REGISTRY.supported_tasks
    tasks[TEXT_CLASSIFICATION]["impl"] = _TextClassificationDispatcher
    for task in TASKS:
        tasks[get_pipeline_name(task)] = {"impl": BookPipeline, "pt": (AutoModel,), "type": "text"}
