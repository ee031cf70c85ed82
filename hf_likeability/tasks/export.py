"""Prepares a saved model of any task for the Hub."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from huggingface_hub.constants import REPOCARD_NAME

from hf_likeability.evaluation.record import EVALUATION_FILE, FORMAT_VERSION, Record
from hf_likeability.loading import load_model
from hf_likeability.models.errors import InputError
from hf_likeability.publishing.models import push_model_directory
from hf_likeability.publishing.repository import Repository
from hf_likeability.tasks.registry import TASKS, build_card, get_head_name, read_evaluation
from hf_likeability.training.run_record import compute_weights_digest


@dataclass(frozen=True)
class ModelExport:
    """A model that is ready to upload.

    Args:
        model: An object whose `save_pretrained` writes the whole model.
        evaluation: The contents of `evaluation.json`, from which the card is built.
    """

    model: Any
    evaluation: Record

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        """Load a saved model. It may have been trained outside `train.py`.

        Args:
            directory: The model's directory.

        Returns:
            The export, without any results that were measured on other weights.

        Raises:
            InputError: If there is no model, or its calibration is stale.
        """
        evaluation = _read_current_evaluation(directory)
        if evaluation:
            model = TASKS[evaluation["task"]].load_model(directory.resolve())
        else:
            model = load_model(directory, task=None)
            evaluation = {
                "format_version": FORMAT_VERSION,
                "task": model.config.task,
                "model_type": model.config.model_type,
                "dataset": None,
                "dataset_config": None,
                "protocols": {},
            }
        is_from_training = evaluation.keys() >= {"training", "weights_sha256"}
        if not (is_from_training or getattr(model, "is_calibrated", True)):
            raise InputError(
                f"the weights in {directory} have changed since their calibration: call "
                "model.calibrate(texts, labels) on held-out texts, and save the model again"
            )
        if "training" not in evaluation:
            training = {"head": get_head_name(model), "encoder": None, "is_external": True}
            evaluation = {**evaluation, "training": training}
        _remove_local_paths(model.config)
        return cls(model, evaluation)

    def push(self, repository: Repository, *, keep_checkpoints: bool = False) -> None:
        """Upload a fresh save of the model, so that no other file of its directory is included.

        Args:
            repository: The destination.
            keep_checkpoints: Whether the repository's checkpoints remain.
        """
        with TemporaryDirectory() as name:
            directory = Path(name)
            self.model.save_pretrained(directory)
            evaluation = {**self.evaluation, "weights_sha256": compute_weights_digest(directory)}
            (directory / EVALUATION_FILE).write_text(json.dumps(evaluation, indent=1) + "\n")
            card = build_card(directory, repo_id=repository.id, revision=repository.branch)
            card.save(directory / REPOCARD_NAME)
            push_model_directory(directory, repository, keep_checkpoints=keep_checkpoints)


def _read_current_evaluation(directory: Path) -> Record | None:
    if not (directory / EVALUATION_FILE).is_file():
        return None
    evaluation = read_evaluation(directory)
    if evaluation.get("weights_sha256") in (None, compute_weights_digest(directory)):
        return evaluation
    print(
        f"The weights have changed since {EVALUATION_FILE} was written, so the card omits it.",
        file=sys.stderr,
    )
    return None


def _remove_local_paths(config: Any) -> None:
    masking = getattr(config, "masking", None)
    if masking and Path(masking).is_dir():
        config.masking = Path(masking).resolve().name
        print(
            f"The model masks characters with the directory {masking}, which is not uploaded. Its "
            f"users need it as {config.masking}, installed or in their working directory.",
            file=sys.stderr,
        )
