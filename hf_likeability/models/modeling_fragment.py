"""The base of the models that predict an author or a reading level from a text's fragments."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import torch
from torch.nn import functional

from .batching import iterate_outputs
from .calibration_authorship import (
    compute_author_probabilities,
    fit_authorship_calibration,
    score_calibration_passages,
)
from .configuration_fragment import FragmentConfig
from .errors import InputError
from .modeling_base import TextPreTrainedModel
from .modeling_outputs import BookClassifierOutput, BookOutput
from .processing_fragment_base import FragmentProcessor
from .results_fragment import build_fragment_result, compute_levels


class FragmentPreTrainedModel(TextPreTrainedModel):
    """A classifier of authors, or a regressor of reading levels.

    A subclass implements `forward`, with a head named `output`, and is listed in
    `registry.FRAGMENT_HEADS`. `labels` are class ids, or levels on the user's scale.
    """

    config: FragmentConfig
    processor_class: ClassVar[Any] = FragmentProcessor
    # Passages per batch in `iterate_passage_outputs`; None chooses it for the device.
    passage_batch_size: ClassVar[int | None] = None

    def __init__(self, config: FragmentConfig) -> None:
        super().__init__(config)
        if not config.is_regression:
            # `from_pretrained(id2label=...)` replaces the authors.
            names: Any = config.id2label
            config.authors = [names[class_id] for class_id in range(config.num_labels)]
            config.label2id = {name: class_id for class_id, name in enumerate(config.authors)}

    @property
    def processor(self) -> Any:
        vocabulary = self.processor_class.get_vocabulary(dict(self.named_buffers(recurse=False)))
        return self.processor_class(self.config, self.tokenizer, vocabulary)

    def build_output(
        self, head_outputs: torch.Tensor, labels: torch.Tensor | None, **fields: Any
    ) -> BookClassifierOutput:
        """Complete the result of `forward`.

        Args:
            head_outputs: One row per text: the authors' logits, or the standardized level.
            labels: The targets, if any.
            **fields: The other fields of the output.

        Returns:
            The output, whose logits are on the scale of `labels` for a reading-level model.
        """
        logits: Any = head_outputs.float()
        if self.config.is_regression:
            logits = self.config.level_mean + self.config.level_spread * logits
        loss: Any = None if labels is None else self.compute_loss(logits, labels)
        return BookClassifierOutput(loss=loss, logits=logits, **fields)

    def compute_loss(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """Compute the training loss.

        Args:
            logits: As in the output of `forward`.
            labels: Class ids or levels, of shape `(texts,)`.

        Returns:
            The cross-entropy, or the mean squared error of standardized levels.
        """
        if not self.config.is_regression:
            return functional.cross_entropy(logits, labels)
        squared_error = functional.mse_loss(logits.flatten(), labels.flatten().to(logits.dtype))
        return squared_error / self.config.level_spread**2

    def encode_labels(self, labels: Iterable[Any]) -> np.ndarray:
        """Convert labels to the targets of `forward`.

        Args:
            labels: Authors' names or class ids; or levels.

        Returns:
            Class ids, or float32 levels.

        Raises:
            InputError: If an author is not a candidate, or a level is not a finite number.
        """
        values = [label.item() if hasattr(label, "item") else label for label in labels]
        if self.config.is_regression:
            if not all(isinstance(value, Real) and np.isfinite(float(value)) for value in values):
                raise InputError("labels must be finite numbers")
            return np.array(values, dtype=np.float32)
        class_ids: dict[Any, int] = {name: i for i, name in enumerate(self.config.authors)}
        class_ids |= {class_id: class_id for class_id in range(self.config.num_labels)}
        if unknown := sorted({str(value) for value in values if value not in class_ids}):
            raise InputError(f"the model is trained on no work by {', '.join(unknown)}")
        return np.array([class_ids[value] for value in values], dtype=np.int64)

    def iterate_passage_outputs(self, passages: Iterable[Sequence[str]]) -> Iterator[BookOutput]:
        """Run `forward` in batches, without cleaning or validation.

        Args:
            passages: Each a sequence of fragments of cleaned prose.

        Returns:
            An iterator with one output per passage, whose `book` is None.
        """
        extract = self.processor.extract_fragment_features
        no_book: Any = None
        return iterate_outputs(
            self,
            passages,
            lambda passage: (None, no_book, extract(passage)),
            self.passage_batch_size,
        )

    def score_passages(self, passages: Iterable[Sequence[str]]) -> np.ndarray:
        """Compute the uncalibrated logits of passages.

        Args:
            passages: Each a sequence of fragments of cleaned prose.

        Returns:
            An array of shape `(passages, num_labels)`.
        """
        rows = [output.outputs["logits"] for output in self.iterate_passage_outputs(passages)]
        return np.array(rows, dtype=np.float64).reshape(-1, self.config.num_labels)

    def score_groups(
        self, fragments: Any, groups: Sequence[np.ndarray], fragment_logits: np.ndarray
    ) -> np.ndarray:
        """Compute `score_passages` for groups of fragments that were already scored singly.

        Args:
            fragments: The fragments' texts.
            groups: The fragment indices of each passage.
            fragment_logits: One row per fragment.

        Returns:
            One row of logits per group.
        """
        return np.array([fragment_logits[indices].mean(0) for indices in groups])

    def compute_levels(self, logits: np.ndarray) -> np.ndarray:
        """Convert logits to reading levels.

        Args:
            logits: Of shape `(texts, 1)`.

        Returns:
            One level per text, calibrated unless the calibration is stale.
        """
        return compute_levels(self.config, logits, self.is_calibrated)

    def compute_probabilities(
        self, logits: np.ndarray, word_counts: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Convert logits to probabilities, calibrated unless the calibration is stale.

        Args:
            logits: Of shape `(texts, authors)`.
            word_counts: The number of words in each text's fragments.

        Returns:
            Each author's probability, and whether each text resembles any author.
        """
        return compute_author_probabilities(self.config, logits, word_counts, self.is_calibrated)

    def build_result(self, output: BookOutput) -> dict[str, Any]:
        return build_fragment_result(
            self.config,
            output.book,
            output.features,
            output.outputs["logits"],
            output.is_calibrated,
        )

    def fit_calibration(self, outputs: Sequence[BookOutput], labels: Sequence[Any]) -> None:
        targets = self.encode_labels(labels)
        if len(set(targets.tolist())) < 2:
            raise InputError("labels must contain at least two different values")
        if self.config.is_regression:
            levels = [float(output.outputs["logits"][0]) for output in outputs]
            design = np.column_stack([levels, np.ones(len(levels))])
            coefficients = np.linalg.lstsq(design, targets, rcond=None)[0].tolist()
            self.config.calibration_slope, self.config.calibration_intercept = coefficients
            return
        works = list(map(self.processor.split_book, (output.book for output in outputs)))
        logits = self.score_passages([fragment] for work in works for fragment in work)
        passages = score_calibration_passages(self, works, targets.tolist(), logits)
        fit_authorship_calibration(self.config, [passages], len(works))

    def get_label_scores(self, result: dict[str, Any]) -> dict[str, float]:
        if self.config.is_regression:
            names: Any = self.config.id2label
            return {names[0]: result["level"]}
        return {row["author"]: row["probability"] for row in result["candidates"]}
