"""The output directory: one run owns it at a time, and a finished model is never lost."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout
from huggingface_hub.constants import REPOCARD_NAME
from transformers import TrainingArguments
from transformers.utils import CONFIG_NAME

from hf_likeability import models
from hf_likeability.evaluation.record import EVALUATION_FILE
from hf_likeability.models.errors import InputError
from hf_likeability.outputs import write_atomically
from hf_likeability.training.arguments import TaskArguments
from hf_likeability.training.checkpoints import has_progress, is_complete, remove_checkpoints
from hf_likeability.training.context import TrainingContext
from hf_likeability.training.distributed import (
    broadcast_from_main,
    gather_from_ranks,
    run_on_saving_ranks,
)
from hf_likeability.training.model_files import find_model_files
from hf_likeability.training.run_identity import IDENTITY_FILE, Identity, find_differences
from hf_likeability.training.text_digests import TEXT_DIGESTS_FILE

PREDICTIONS_FILE = "predictions.json"
LOCK_FILE = ".training.lock"
TEMPORARY_PREFIX = ".saving-"


@contextmanager
def acquire_output_directory(
    settings: TaskArguments, arguments: TrainingArguments
) -> Iterator[None]:
    """Lock and validate `--output_dir` for the duration of a run. Every rank must call this.

    It sets `arguments.save_on_each_node` if the machines do not share the directory.

    Args:
        settings: Provides `--overwrite`.
        arguments: Provides `--output_dir` and `--resume_from_checkpoint`.

    Raises:
        InputError: If another run holds the lock, or this one could not start or be saved.
    """
    directory = Path(str(arguments.output_dir))
    with ExitStack() as stack:

        def acquire() -> None:
            stack.enter_context(_lock_directory(directory))
            _check_contents(directory, arguments.resume_from_checkpoint, settings.overwrite)

        is_main = arguments.process_index == 0
        arguments.save_on_each_node = False
        run_on_saving_ranks(arguments, acquire)
        if not _is_shared(directory, is_main):
            arguments.save_on_each_node = True
            run_on_saving_ranks(arguments, lambda: None if is_main else acquire())
        yield


def read_identity(directory: Path) -> Identity | None:
    """Read the identity of an unfinished run.

    Args:
        directory: The run's output directory.

    Returns:
        The identity, or None if there is no unfinished run.

    Raises:
        InputError: If the identity file is malformed.
    """
    path = directory / IDENTITY_FILE
    if not path.exists():
        return None
    try:
        return dict(json.loads(path.read_bytes()))
    except (TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: delete it, and pass --overwrite") from error


def start_run(context: TrainingContext, identity: Identity) -> None:
    """Mark a run as unfinished, and leave no other run's checkpoints for it to resume from.

    Args:
        context: The run that is starting.
        identity: Its `compute_identity`.

    Raises:
        InputError: If there are such checkpoints, and `--overwrite` was not passed.
    """
    directory = context.output_directory
    stored = read_identity(directory)
    differences = find_differences(stored or {}, identity, context.settings)
    if differences and not context.arguments.resume_from_checkpoint:
        if has_progress(directory) and not context.settings.overwrite:
            contents = f"an unfinished run with other {', '.join(differences)}"
            raise InputError(
                f"{directory} holds {contents if stored else 'checkpoints'}: repeat that run's "
                "command to resume it, or choose another --output_dir, or --overwrite"
            )
        remove_checkpoints(directory)
    for abandoned_directory in directory.glob(f"{TEMPORARY_PREFIX}*"):
        shutil.rmtree(abandoned_directory)
    write_atomically(directory / IDENTITY_FILE, json.dumps(identity))


def finish_run(context: TrainingContext) -> None:
    """Remove the run's identity and, without `--keep_checkpoints`, its checkpoints.

    Args:
        context: A run whose model is saved.
    """
    (context.output_directory / IDENTITY_FILE).unlink(missing_ok=True)
    if not context.settings.keep_checkpoints:
        remove_checkpoints(context.output_directory)


@contextmanager
def create_temporary_directory(output_directory: Path) -> Iterator[Path]:
    """Create a directory on the output's file system, from which renames are atomic.

    Args:
        output_directory: The parent directory.

    Yields:
        The new directory, which is deleted on exit.
    """
    with TemporaryDirectory(dir=output_directory, prefix=TEMPORARY_PREFIX) as name:
        yield Path(name)


@contextmanager
def stage_model(output_directory: Path) -> Iterator[Path]:
    """Provide a directory to save a model in, whose files then replace any earlier model's.

    The config moves last, so a directory with a config always holds one complete model.

    Args:
        output_directory: The destination of the files.

    Yields:
        An empty directory. If the block raises, the earlier model is unchanged.
    """
    with create_temporary_directory(output_directory) as staging_directory:
        yield staging_directory
        if (output_directory / CONFIG_NAME).exists():
            names = [path.name for path in output_directory.iterdir()]
            for name in [CONFIG_NAME, *find_model_files(names, output_directory.joinpath)]:
                (output_directory / name).unlink()
        for path in sorted(staging_directory.iterdir(), key=lambda path: path.name == CONFIG_NAME):
            path.replace(output_directory / path.name)


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """The operating system releases the lock of a process that is killed."""
    lock = FileLock(directory / LOCK_FILE, blocking=False)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise InputError(
            f"another training is running in {directory}: choose another --output_dir"
        ) from error
    except OSError as error:
        raise InputError(f"cannot write to {directory}: {error.strerror}") from error
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot remove an open file.
            (directory / LOCK_FILE).unlink()
        lock.release()


def _check_contents(directory: Path, resume_checkpoint: str | None, overwrite: bool) -> None:
    patterns = [CONFIG_NAME]
    # An unfinished run's other files come from an interrupted final save.
    if not (directory / IDENTITY_FILE).exists():
        patterns += [REPOCARD_NAME, EVALUATION_FILE, PREDICTIONS_FILE, TEXT_DIGESTS_FILE]
        patterns += ["model*.safetensors", "tokenizer*.json"]
        patterns += [path.name for path in Path(models.__file__).parent.glob("*.py")]
        patterns += [] if resume_checkpoint else ["checkpoint-[0-9]*"]
    conflicts = [path.name for pattern in patterns for path in directory.glob(pattern)]
    if conflicts and not overwrite:
        contents = "a finished model" if CONFIG_NAME in conflicts else conflicts[0]
        raise InputError(
            f"{directory} already holds {contents}: choose another --output_dir, or --overwrite"
        )
    if resume_checkpoint and not is_complete(Path(resume_checkpoint)):
        raise InputError(f"{resume_checkpoint} is not a complete checkpoint")


def _is_shared(directory: Path, is_main: bool) -> bool:
    """Return whether every rank sees the same directory, as on one machine or a shared disk."""
    with ExitStack() as stack:
        probe = stack.enter_context(create_temporary_directory(directory)).name if is_main else ""
        return all(gather_from_ranks((directory / broadcast_from_main(probe)).exists()))
