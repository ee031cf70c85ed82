"""Uploads a finished model."""

import sys
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from transformers import TrainingArguments

from hf_likeability.models.errors import InputError
from hf_likeability.publishing.checkpoint_sync import CHECKPOINT_FILE
from hf_likeability.publishing.repository import Repository, list_files
from hf_likeability.training.model_files import find_model_files
from hf_likeability.training.run_identity import IDENTITY_FILE


@dataclass(frozen=True)
class HubArguments:
    """The Hub fields of `TrainingArguments`.

    Args:
        push: The value of `--push_to_hub`.
        name: The value of `--hub_model_id`.
        public: Whether `--hub_private_repo` is false.
        branch: The value of `--hub_revision`.
        token: The value of `--hub_token`.
    """

    push: bool
    name: str | None
    public: bool
    branch: str | None
    token: str | None = field(repr=False)

    @classmethod
    def extract_from(cls, arguments: TrainingArguments) -> Self:
        """Read the values, and clear `push_to_hub` and `hub_token` in `arguments`.

        With those, `Trainer` would push the whole output directory publicly, and pickle the token.

        Args:
            arguments: The arguments of `Trainer`, which are modified in place.

        Returns:
            The values before they were cleared.
        """
        hub_arguments = cls(
            push=arguments.push_to_hub,
            name=arguments.hub_model_id,
            public=arguments.hub_private_repo is False,
            branch=arguments.hub_revision,
            token=arguments.hub_token,
        )
        arguments.push_to_hub, arguments.hub_token = False, None
        return hub_arguments

    def open_repository(self) -> Repository | None:
        """Return the repository to push to, or None without `--push_to_hub`."""
        if not self.push:
            return None
        if not self.name:
            raise InputError("--push_to_hub needs --hub_model_id, the repository to push to")
        return Repository(
            self.name,
            "model",
            public=self.public,
            public_option="`--hub_private_repo false`",
            token=self.token,
            branch=self.branch,
        )


def push_model_directory(
    directory: Path, repository: Repository, *, keep_checkpoints: bool = False
) -> None:
    """Replace the repository's model. The owner's other files, such as a license, remain.

    Args:
        directory: Holds the files to upload, and no others.
        repository: The destination.
        keep_checkpoints: Whether checkpoints remain beside the model.
    """
    names = repository.list_files()
    with TemporaryDirectory() as name:
        stale_files = find_model_files(names, partial(repository.download, directory=Path(name)))
    stale_files |= {IDENTITY_FILE}.intersection(names)
    if not keep_checkpoints:
        stale_files.update(filter(CHECKPOINT_FILE.fullmatch, names))
    repository.commit("Upload the model", list_files(directory), remove=sorted(stale_files))
    print(f"Pushed {repository}", file=sys.stderr)
