"""Finds the checkpoints in an output directory."""

import json
import shutil
from pathlib import Path

from transformers.trainer import TRAINER_STATE_NAME

from hf_likeability.training.context import STAGES_DIRECTORY

TRIALS_FILE = f"{STAGES_DIRECTORY}/trials.json"


def list_stage_directories(output_directory: Path) -> list[Path]:
    """List the directories that can hold checkpoints.

    Args:
        output_directory: The value of `--output_dir`.

    Returns:
        `output_directory`, for the main training, and then each auxiliary stage's directory.
    """
    stages = sorted((output_directory / STAGES_DIRECTORY).glob("*"))
    return [output_directory, *filter(Path.is_dir, stages)]


def get_step(checkpoint: Path) -> int:
    """Parse a checkpoint's name.

    Args:
        checkpoint: A `checkpoint-*` directory.

    Returns:
        The global step at which it was saved.
    """
    return int(checkpoint.name.removeprefix("checkpoint-"))


def list_checkpoints(directory: Path) -> list[Path]:
    """List one stage's checkpoints, including incomplete ones.

    Args:
        directory: An entry of `list_stage_directories`.

    Returns:
        The `checkpoint-*` directories, by ascending step.
    """
    paths = directory.glob("checkpoint-*")
    return sorted((path for path in paths if path.name.partition("-")[2].isdigit()), key=get_step)


def list_complete_checkpoints(directory: Path) -> list[Path]:
    """List the checkpoints of one stage that can be resumed from.

    Args:
        directory: An entry of `list_stage_directories`.

    Returns:
        The complete `checkpoint-*` directories, by ascending step.
    """
    return list(filter(is_complete, list_checkpoints(directory)))


def is_complete(checkpoint: Path) -> bool:
    """Check that a checkpoint was fully written.

    Args:
        checkpoint: A `checkpoint-*` directory, which may not exist.

    Returns:
        Whether the trainer's state, which is written last, is present and valid JSON.
    """
    try:
        json.loads((checkpoint / TRAINER_STATE_NAME).read_bytes())
    except (OSError, ValueError):
        return False
    return True


def get_best_checkpoint(checkpoint: Path) -> Path | None:
    """Read which checkpoint had the best validation metric up to a given one.

    Args:
        checkpoint: A complete checkpoint.

    Returns:
        The best one as a sibling of `checkpoint`, since the run may have moved; None if none is
        recorded.
    """
    best = json.loads((checkpoint / TRAINER_STATE_NAME).read_bytes())["best_model_checkpoint"]
    return checkpoint.with_name(Path(best).name) if best else None


def has_progress(output_directory: Path) -> bool:
    """Check whether a run can be resumed.

    Args:
        output_directory: The value of `--output_dir`.

    Returns:
        Whether it holds a finished trial, or a complete checkpoint of any stage.
    """
    return (output_directory / TRIALS_FILE).exists() or any(
        map(list_complete_checkpoints, list_stage_directories(output_directory))
    )


def remove_checkpoints(output_directory: Path) -> None:
    """Remove the checkpoints of all stages and the trials, but no other file.

    Args:
        output_directory: The value of `--output_dir`.
    """
    (output_directory / TRIALS_FILE).unlink(missing_ok=True)
    stage_directories = list_stage_directories(output_directory)
    for directory in stage_directories:
        for checkpoint in list_checkpoints(directory):
            shutil.rmtree(checkpoint)
    for directory in [*stage_directories[1:], output_directory / STAGES_DIRECTORY]:
        if directory.is_dir() and not any(directory.iterdir()):
            directory.rmdir()
