"""The data, the first stage and the arguments that every row of the thesis's table shares."""

import hashlib
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from datasets import Dataset, concatenate_datasets

from hf_likeability.argument_parser import argument
from hf_likeability.evaluation.outcomes import BookMetadata, Predictions
from hf_likeability.evaluation.protocols import make_single_split
from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.loading import load_model
from hf_likeability.models.errors import InputError
from hf_likeability.models.features_doc2vec import MAX_WORDS
from hf_likeability.models.modeling_segments import SegmentsForSequenceClassification
from hf_likeability.tasks.likeability.comparison import compare_estimators
from hf_likeability.tasks.likeability.embeddings import (
    SegmentEmbeddings,
    create_predictor,
    embed_books,
)
from hf_likeability.tasks.likeability.evaluation import predict_result_rows
from hf_likeability.tasks.likeability.second_stage.training import fit_head
from hf_likeability.tasks.parsing import parse_arguments
from hf_likeability.tasks.registry import read_evaluation
from hf_likeability.tasks.run import train
from hf_likeability.training.context import TrainingContext
from hf_likeability.training.output_directory import PREDICTIONS_FILE
from hf_likeability.training.preprocessing import prepare_splits

Metrics = dict[str, Any]


@dataclass
class BudgetArguments:
    """The arguments that trade time for accuracy. The defaults give the full run."""

    seeds: int = argument(5, "the number of fits of each head and of the Word2Vec RNN")
    doc2vec_words: int = argument(MAX_WORDS, "words of each book that Doc2Vec reads")
    doc2vec_epochs: int = argument(50, "Doc2Vec's epochs")
    word2vec_words: int = argument(50_000, "words of each book that Word2Vec trains on")
    word2vec_epochs: int = argument(5, "Word2Vec's epochs")
    rnn_epochs: int = argument(10, "epochs of the RNN over the word vectors")
    chunk_encoder: str = argument("google-bert/bert-base-uncased", "the one-chunk row's encoder")
    chunk_epochs: int = argument(3, "the one-chunk row's epochs")


class Study:
    """Loads each resource when a step first needs it.

    Args:
        first_stage_directory: The output of `--recipe thesis`, if there is one.
        budget: The number of seeds, words and epochs.
        root: The directory under which results, plots and cards are written.
        training_argv: Arguments for every training run.
    """

    def __init__(
        self,
        first_stage_directory: Path | None,
        budget: BudgetArguments,
        root: Path,
        training_argv: list[str],
    ) -> None:
        self._first_stage_directory = first_stage_directory
        self.budget, self.root, self.training_argv = budget, root, training_argv
        self.settings, arguments = parse_arguments(["--recipe", "thesis", *training_argv])
        self.split = "validation" if self.settings.skip_test else "test"
        self.seeds = range(arguments.seed, arguments.seed + budget.seeds)
        self._embeddings: dict[tuple[str, ...], list[SegmentEmbeddings]] = {}

    @cached_property
    def splits(self) -> dict[str, Dataset]:
        """The preprocessed books."""
        return prepare_splits(self.settings.load(), self.settings.trimming)

    @property
    def first_stage_directory(self) -> Path:
        """The directory of a finished first stage."""
        directory = self._first_stage_directory
        if directory is None or not (directory / "model.safetensors").is_file():
            raise InputError("--first_stage must name the directory of a finished first stage")
        return directory

    @cached_property
    def first_stage(self) -> SegmentsForSequenceClassification:
        """The first stage, which must have been evaluated on this study's books."""
        directory = self.first_stage_directory
        model = load_model(directory)
        is_segments_model = isinstance(model, SegmentsForSequenceClassification)
        if not is_segments_model or model.config.trimming != self.settings.trimming:
            raise InputError(f"{directory} is not a first stage of --recipe thesis")
        predictions = json.loads((directory / PREDICTIONS_FILE).read_bytes())
        scored_ids = [row["id"] for row in predictions if row["split"] == self.split]
        is_same_config = (
            read_evaluation(directory)["dataset_config"] == self.settings.dataset_config
        )
        if not is_same_config or scored_ids != list(self.splits[self.split]["id"]):
            raise InputError(f"{directory} was not scored on these {self.split} books")
        return model

    @cached_property
    def first_stage_digest(self) -> str:
        """A hash of the first stage's weights."""
        with (self.first_stage_directory / "model.safetensors").open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]

    def embed(self, books: Dataset) -> list[SegmentEmbeddings]:
        """Return the first stage's segment embeddings of `books`, cached in memory."""
        ids = tuple(books["id"])
        if ids not in self._embeddings:
            self._embeddings[ids] = embed_books(self.first_stage, books)
        return self._embeddings[ids]

    def create_context(self, command: str) -> TrainingContext:
        """Return the context of a training run with the arguments in `command`."""
        settings, arguments = parse_arguments([*command.split(), *self.training_argv])
        return TrainingContext(settings=settings, arguments=arguments, splits=self.splits)

    def predict_with_head(self, command: str, seed: int, split: str) -> dict[str, list[Any]]:
        """Fit a head and predict with it.

        Args:
            command: The training arguments that select the head.
            seed: Seeds the fit.
            split: The split to predict.

        Returns:
            The result of `predict_result_rows`.
        """
        context = self.create_context(command)
        uses_encoder = context.settings.head_reads_segments(context.settings.head)
        embed = self.embed if uses_encoder else lambda _: []
        embeddings = {name: embed(self.splits[name]) for name in ("train", "validation")}
        model = fit_head(context, self.first_stage if uses_encoder else None, embeddings, seed=seed)
        return predict_result_rows(model, self.splits[split], create_predictor(model, embed))

    def train_model(self, name: str, argv: Sequence[Any]) -> Path:
        """Train a model.

        Args:
            name: The name of its output directory.
            argv: The training arguments, which precede `training_argv`.

        Returns:
            The output directory.
        """
        directory = self.root / "runs" / "thesis-table" / name
        with redirect_stdout(sys.stderr):
            train(
                [
                    *map(str, argv),
                    *self.training_argv,
                    "--overwrite",
                    "--output_dir",
                    str(directory),
                ]
            )
        return directory

    def read_metrics(self, directory: Path) -> Metrics:
        """Return the recorded metrics of the model in `directory`."""
        metrics = read_evaluation(directory)["protocols"][self.split]["rows"][MODEL_ROW]
        return _summarize(metrics, [metrics])

    def compute_metrics(self, runs: Sequence[Predictions]) -> Metrics:
        """Return the mean metrics of `runs`, with bootstrap intervals over authors."""
        by_seed = [self._compare([run])[MODEL_ROW] for run in runs]
        return _summarize(self._compare(runs)[MODEL_ROW], by_seed)

    def compute_baseline_metrics(self, name: str) -> Metrics:
        """Return the metrics of the metadata baseline `name`."""
        metrics = compare_estimators(self._metadata, {}, self._folds)["rows"][name]
        return _summarize(metrics, [metrics])

    def _compare(self, runs: Sequence[Predictions]) -> dict[str, Metrics]:
        remaining_runs = iter(runs)
        estimators = {MODEL_ROW: lambda *_: next(remaining_runs)}
        return compare_estimators(self._metadata, estimators, self._folds * len(runs))["rows"]

    @cached_property
    def _metadata(self) -> BookMetadata:
        names = dict.fromkeys(["train", "validation", self.split])
        return BookMetadata.from_dataset(concatenate_datasets([self.splits[n] for n in names]))

    @property
    def _folds(self) -> list[Any]:
        held_out_count = len(self.splits[self.split])
        return make_single_split(len(self._metadata) - held_out_count, held_out_count)


def _summarize(mean: Metrics, by_seed: list[Metrics]) -> Metrics:
    scores = [metrics["weighted_f1"]["value"] for metrics in by_seed]
    return {"weighted_f1": mean["weighted_f1"], "auc": mean["auc"], "by_seed": scores}
