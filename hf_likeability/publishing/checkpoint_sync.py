"""Mirrors a run's checkpoints on the Hub, from which any machine can resume the run."""

import json
import re
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from transformers import TrainerCallback
from transformers.trainer import TRAINER_STATE_NAME

from hf_likeability.models.errors import InputError
from hf_likeability.publishing.repository import Repository, list_files
from hf_likeability.training.checkpoints import (
    get_best_checkpoint,
    get_step,
    is_complete,
    list_complete_checkpoints,
    list_stage_directories,
)
from hf_likeability.training.context import STAGES_DIRECTORY, TrainingContext
from hf_likeability.training.output_directory import create_temporary_directory, read_identity
from hf_likeability.training.run_identity import IDENTITY_FILE, Identity, find_differences

# Only the files that resuming reads. `training_args.bin`, for one, holds local paths.
CHECKPOINT_FILE = re.compile(
    rf"({STAGES_DIRECTORY}/[\w-]+/)?checkpoint-\d+/(model[\w-]*\.safetensors(\.index\.json)?"
    r"|(optimizer|scheduler|scaler)\.pt|rng_state(_\d+)?\.pth|trainer_state\.json)"
)


def download_identity(repository: Repository) -> Identity | None:
    """Download the identity of an unfinished run.

    Args:
        repository: The run's model repository.

    Returns:
        The identity, or None if there is no unfinished run.
    """
    if IDENTITY_FILE not in repository.list_files():
        return None
    with TemporaryDirectory() as name:
        return read_identity(repository.download(IDENTITY_FILE, Path(name)).parent)


class CheckpointMirror(TrainerCallback):
    """Uploads checkpoints in the background, and frees the storage of those that they replace.

    The repository has the layout of the output directory.

    Args:
        context: The run.
        repository: Its repository.
    """

    def __init__(self, context: TrainingContext, repository: Repository) -> None:
        self.context, self.repository = context, repository
        self.output_directory = context.output_directory
        self.keeps_all = context.arguments.hub_strategy == "all_checkpoints"
        self._pushed: set[Path] = set()  # this run's checkpoints, relative to the output directory
        self._blob_ids: set[str] = set()  # the large files of all that this run has pushed
        self._protected_blob_ids: set[str] | None = None  # those that the history had before
        self._executor = ThreadPoolExecutor(max_workers=1)
        self._upload: Future[None] | None = None

    def restore(self, identity: Identity) -> None:
        """Download this run's checkpoints, where they are newer than the local ones.

        Args:
            identity: The identity of this run.

        Raises:
            InputError: If the repository holds another unfinished run, without `--overwrite`.
        """
        settings, arguments = self.context.settings, self.context.arguments
        remote_identity = download_identity(self.repository)
        if remote_identity is None:
            return
        if differences := find_differences(remote_identity, identity, settings):
            if settings.overwrite or arguments.resume_from_checkpoint:
                return
            raise InputError(
                f"{self.repository.id} holds an unfinished run with other "
                f"{', '.join(differences)}: repeat that run's command to resume it, or choose "
                "another --hub_model_id, or --overwrite"
            )
        files = list(map(Path, filter(CHECKPOINT_FILE.fullmatch, self.repository.list_files())))
        self._pushed = {file.parent for file in files}
        self._record_blobs()
        newest_by_stage = {path.parent: path for path in sorted(self._pushed, key=get_step)}
        for stage, checkpoint in newest_by_stage.items():
            local_checkpoints = list_complete_checkpoints(self.output_directory / stage)
            if not local_checkpoints or get_step(local_checkpoints[-1]) < get_step(checkpoint):
                print(f"Resuming from {checkpoint} of {self.repository.id}", file=sys.stderr)
                self._download_checkpoint(checkpoint, files)

    def on_save(self, *_: Any, **__: Any) -> None:
        arguments = self.context.arguments
        if arguments.process_index > 0 or arguments.hub_strategy == "end":
            return
        may_skip = not (self.keeps_all or arguments.hub_always_push)
        if may_skip and self._upload and not self._upload.done():
            return
        self.wait_for_upload()
        checkpoints = self._list_resume_checkpoints() | (self._pushed if self.keeps_all else set())
        # Training may delete a checkpoint during its upload, so a copy is uploaded.
        with ExitStack() as stack:
            staging = stack.enter_context(create_temporary_directory(self.output_directory))
            shutil.copyfile(self.output_directory / IDENTITY_FILE, staging / IDENTITY_FILE)
            for checkpoint in checkpoints - self._pushed:
                self._copy_checkpoint(checkpoint, staging)
            self._upload = self._executor.submit(self._push, staging, checkpoints, stack.pop_all())

    def wait_for_upload(self) -> None:
        """Block until the upload in progress, if any, has ended."""
        if self._upload:
            self._upload.result()

    def free_storage(self) -> None:
        """Permanently delete this run's replaced checkpoints, which count against the quota."""
        if self._protected_blob_ids is not None:
            with _warn_on_failure("Replaced checkpoints still use storage"):
                self.repository.delete_blobs(self._blob_ids - self._protected_blob_ids)

    def _record_blobs(self) -> None:
        blob_ids = self.repository.get_blob_ids()
        self._blob_ids |= {blob_ids[name] for name in blob_ids if Path(name).parent in self._pushed}
        if self._protected_blob_ids is None:
            self._protected_blob_ids = self.repository.list_stored_blob_ids() - self._blob_ids

    def _list_resume_checkpoints(self) -> set[Path]:
        newest = [
            checkpoint
            for directory in list_stage_directories(self.output_directory)
            for checkpoint in list_complete_checkpoints(directory)[-1:]
        ]
        best = [path for path in map(get_best_checkpoint, newest) if path and is_complete(path)]
        return {path.relative_to(self.output_directory) for path in newest + best}

    def _copy_checkpoint(self, checkpoint: Path, staging: Path) -> None:
        source, target = self.output_directory / checkpoint, staging / checkpoint
        target.mkdir(parents=True)
        for path in source.iterdir():
            if CHECKPOINT_FILE.fullmatch((checkpoint / path.name).as_posix()):
                shutil.copyfile(path, target / path.name)
        state = json.loads((source / TRAINER_STATE_NAME).read_bytes())
        best = get_best_checkpoint(source)
        state["best_model_checkpoint"] = best and best.name
        (target / TRAINER_STATE_NAME).write_text(json.dumps(state, indent=1))

    def _push(self, staging: Path, checkpoints: set[Path], cleanup: ExitStack) -> None:
        with cleanup, _warn_on_failure("Training continues"):
            if self._protected_blob_ids is None:
                with _warn_on_failure("Replaced checkpoints will still use storage"):
                    self._record_blobs()
            stale_files = [
                name
                for name in filter(CHECKPOINT_FILE.fullmatch, self.repository.list_files())
                if Path(name).parent not in checkpoints & self._pushed
            ]
            self.repository.commit("Save a checkpoint", list_files(staging), remove=stale_files)
            self._pushed = checkpoints
            if self._protected_blob_ids is not None:
                self._record_blobs()
                self.free_storage()

    def _download_checkpoint(self, checkpoint: Path, files: list[Path]) -> None:
        with create_temporary_directory(self.output_directory) as staging:
            for file in files:
                if file.parent == checkpoint:
                    self.repository.download(file.as_posix(), staging)
            if best := get_best_checkpoint(staging / checkpoint):
                best = best.relative_to(staging)
                is_missing = not is_complete(self.output_directory / best)
                if is_missing and best in self._pushed - {checkpoint}:
                    self._download_checkpoint(best, files)
            target = self.output_directory / checkpoint
            shutil.rmtree(target, ignore_errors=True)
            target.parent.mkdir(parents=True, exist_ok=True)
            (staging / checkpoint).rename(target)


@contextmanager
def _warn_on_failure(consequence: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        print(f"warning: {error}. {consequence}.", file=sys.stderr)
