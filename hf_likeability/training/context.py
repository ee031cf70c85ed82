"""The input and the result of a task's training function."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import TrainingArguments

from hf_likeability.models.language import is_english
from hf_likeability.models.preparation import MIN_WORDS
from hf_likeability.training.arguments import BookArguments, TaskArguments
from hf_likeability.training.preprocessing import iterate_books

STAGES_DIRECTORY = "stages"
LANGUAGE_SAMPLE_SIZE = 50


@dataclass(frozen=True, kw_only=True)
class TrainingContext[Settings: TaskArguments]:
    """The input of a task's training function.

    Args:
        settings: The task's arguments.
        arguments: The arguments of transformers' `Trainer`.
        splits: The dataset, as the task loaded it.
        callbacks: `TrainerCallback`s for pretraining and the main training.
        should_stop: In a trial, takes each validation AUC and returns whether to prune the trial.
    """

    settings: Settings
    arguments: TrainingArguments
    splits: dict[str, Dataset]
    callbacks: list[Any] = field(default_factory=list)
    should_stop: Callable[[float], bool] | None = None

    @property
    def output_directory(self) -> Path:
        """The value of `--output_dir`."""
        return Path(str(self.arguments.output_dir))

    @property
    def held_out(self) -> list[str]:
        """The splits to evaluate the trained model on."""
        return ["validation"] if self.settings.skip_test else ["validation", "test"]

    def get_config_fields(self) -> dict[str, Any]:
        """Return the fields of `LikeabilityConfig` that the training books determine."""
        assert isinstance(self.settings, BookArguments)
        train = self.splits["train"]
        sample = train.select(range(0, len(train), max(1, len(train) // LANGUAGE_SAMPLE_SIZE)))
        english_count = sum(is_english(book.prose) for book in iterate_books(sample))
        # A quantile, so that an outlier such as a placeholder row cannot disable the length check.
        short_length = sorted(train["unrepeated_words"])[len(train) // 5]
        return {
            "library_version": version("hf-likeability"),
            "genres": sorted(filter(None, set(train["genre"]))),
            "trimming": self.settings.trimming,
            "language": "en" if english_count >= 0.8 * len(sample) else None,
            "min_words": max(1, min(MIN_WORDS, short_length // 2)),
        }

    def get_stage_arguments(self, stage: str, **overrides: Any) -> TrainingArguments:
        """Derive an auxiliary stage's arguments from those of the main training.

        Args:
            stage: The name of the stage's subdirectory.
            **overrides: Further fields to replace.

        Returns:
            A copy with a separate checkpoint directory and no evaluation.
        """
        stage_fields: dict[str, Any] = {
            "output_dir": str(self.output_directory / STAGES_DIRECTORY / stage),
            "run_name": self.arguments.run_name and f"{self.arguments.run_name}-{stage}",
            "resume_from_checkpoint": None,
            "eval_strategy": "no",
            "eval_on_start": False,
            "load_best_model_at_end": False,
            "metric_for_best_model": None,
        }
        return replace(self.arguments, **stage_fields | overrides)


@dataclass(frozen=True, kw_only=True)
class TrainingResult:
    """The result of a task's or a head's training function.

    Args:
        model: An object whose `save_pretrained` writes the whole model.
        predict: Returns one result per preprocessed book, for a head that its task evaluates.
        fitted_on: The splits that the model was fitted on.
        protocols: The evaluation results, by protocol.
        predictions: The rows of `predictions.json`.
        statistics: Values for the run's record, such as its throughput.
    """

    model: Any
    predict: Callable[[Dataset], list[dict[str, Any]]] | None = None
    fitted_on: tuple[str, ...] = ("train",)
    protocols: dict[str, Any] = field(default_factory=dict)
    predictions: list[dict[str, Any]] = field(default_factory=list)
    statistics: dict[str, Any] = field(default_factory=dict)
