"""A training run of any task, from the command line to the saved and pushed model."""

import json
import shlex
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import transformers
from huggingface_hub.constants import REPOCARD_NAME
from transformers import PreTrainedConfig, TrainingArguments

from hf_likeability.evaluation.record import EVALUATION_FILE
from hf_likeability.models.errors import InputError
from hf_likeability.publishing.checkpoint_sync import CheckpointMirror, download_identity
from hf_likeability.publishing.models import HubArguments
from hf_likeability.publishing.repository import Repository
from hf_likeability.tasks.base import create_evaluation
from hf_likeability.tasks.export import ModelExport
from hf_likeability.tasks.parsing import parse_arguments
from hf_likeability.tasks.registry import TASKS, build_card
from hf_likeability.training import run_identity
from hf_likeability.training.checkpoints import has_progress
from hf_likeability.training.context import TrainingContext, TrainingResult
from hf_likeability.training.distributed import (
    broadcast_from_main,
    main_process_first,
    run_on_saving_ranks,
)
from hf_likeability.training.output_directory import (
    PREDICTIONS_FILE,
    acquire_output_directory,
    finish_run,
    read_identity,
    stage_model,
    start_run,
)
from hf_likeability.training.run_identity import Identity, compute_identity, find_differences
from hf_likeability.training.run_record import compute_weights_digest, describe_run
from hf_likeability.training.text_digests import reject_trained_texts, write_text_digests
from hf_likeability.training.tracking import close_trackers, log_final_metrics
from hf_likeability.training.tuning import check_tuning


def train(argv: Sequence[str]) -> None:
    """Train, evaluate, save and optionally push a model. Every launched process calls this.

    Args:
        argv: The command line, without the program's name.

    Raises:
        InputError: If the arguments or the data are invalid, or training diverges.
    """
    start_time = time.monotonic()
    transformers.logging.set_verbosity_error()
    settings, arguments = parse_arguments(argv)
    hub_arguments = HubArguments.extract_from(arguments)
    is_main = arguments.process_index == 0
    with acquire_output_directory(settings, arguments), ExitStack() as stack:
        repository = run_on_saving_ranks(arguments, hub_arguments.open_repository)
        settings, arguments, format_version = _select_format(argv, settings, arguments, repository)
        # Trackers identify a run by its name, which each stage would otherwise draw anew.
        arguments.run_name = arguments.run_name or time.strftime(f"{settings.head}-%Y%m%d-%H%M%S")
        stack.callback(close_trackers, arguments)

        context = _load_context(settings, arguments)
        mirror = CheckpointMirror(context, repository) if repository else None
        run_on_saving_ranks(arguments, lambda: _start(context, format_version, mirror))

        result = TASKS[settings.task].train(context)

        seconds = time.monotonic() - start_time
        run_on_saving_ranks(arguments, lambda: _save(context, result, seconds) if is_main else None)
        run_on_saving_ranks(arguments, lambda: finish_run(context))
        # Last, so that no other rank waits for the upload.
        if mirror and is_main:
            _push(mirror)


def _select_format(
    argv: Sequence[str], settings: Any, arguments: TrainingArguments, repository: Repository | None
) -> tuple[Any, TrainingArguments, int]:
    """Return the arguments and the format of the run: one that resumes keeps its defaults."""
    stored = broadcast_from_main(
        run_on_saving_ranks(arguments, lambda: _find_unfinished_run(arguments, repository))
    )
    if stored and stored.get("format_version") == 1:
        old_settings, old_arguments = parse_arguments(argv, use_format_1_defaults=True)
        identity = compute_identity(old_settings, old_arguments, format_version=1)
        may_restart = settings.overwrite and not arguments.resume_from_checkpoint
        if not (may_restart and find_differences(stored, identity, old_settings)):
            HubArguments.extract_from(old_arguments)
            for name in ("save_on_each_node", "bf16", "fp16"):
                setattr(old_arguments, name, getattr(arguments, name))
            return old_settings, old_arguments, 1
    return settings, arguments, run_identity.FORMAT_VERSION


def _find_unfinished_run(
    arguments: TrainingArguments, repository: Repository | None
) -> Identity | None:
    if arguments.resume_from_checkpoint:
        # The checkpoints of a finished run have no identity, but their config has its format.
        checkpoint = Path(arguments.resume_from_checkpoint)
        config, _ = PreTrainedConfig.get_config_dict(checkpoint)
        return read_identity(checkpoint.parent) or {"format_version": config.get("format_version")}
    if has_progress(directory := Path(str(arguments.output_dir))):
        return read_identity(directory)
    return download_identity(repository) if repository else None


def _load_context(settings: Any, arguments: TrainingArguments) -> TrainingContext:
    with main_process_first():
        splits = TASKS[settings.task].load_splits(settings)
    context = TrainingContext(settings=settings, arguments=arguments, splits=splits)
    check_tuning(context)
    if not settings.skip_test:
        reject_trained_texts(getattr(settings, "model_name_or_path", None), [splits["test"]])
    return context


def _start(context: TrainingContext, format_version: int, mirror: CheckpointMirror | None) -> None:
    identity = compute_identity(
        context.settings, context.arguments, context.splits.values(), format_version=format_version
    )
    start_run(context, identity)
    if mirror:
        mirror.restore(identity)
        context.callbacks.append(mirror)


def _save(context: TrainingContext, result: TrainingResult, seconds: float) -> None:
    settings = context.settings
    evaluation = create_evaluation(settings.task, result.model, settings, result.protocols)
    evaluation["training"] = describe_run(context, result, seconds)
    with stage_model(context.output_directory) as directory:
        result.model.save_pretrained(directory)
        evaluation["weights_sha256"] = compute_weights_digest(directory)
        (directory / EVALUATION_FILE).write_text(json.dumps(evaluation, indent=1) + "\n")
        (directory / PREDICTIONS_FILE).write_text(json.dumps(result.predictions, indent=1) + "\n")
        write_text_digests(
            directory,
            (context.splits[split] for split in result.fitted_on),
            parent_model=getattr(settings, "model_name_or_path", None)
            or getattr(settings, "first_stage", None),
        )
        build_card(directory).save(directory / REPOCARD_NAME)
    log_final_metrics(context.arguments, evaluation)
    print(TASKS[settings.task].format_evaluation(evaluation))
    print(f"Saved the model in {context.output_directory}", file=sys.stderr)


def _push(mirror: CheckpointMirror) -> None:
    """Replace the run's checkpoints on the Hub with the finished model."""
    mirror.wait_for_upload()
    directory, repository = mirror.output_directory, mirror.repository
    try:
        ModelExport.from_directory(directory).push(repository, keep_checkpoints=mirror.keeps_all)
    except InputError as error:
        command = ["likeability", "publish", "--model", str(directory)]
        command += ["--hub_model_id", repository.id]
        command += ["--hub_revision", repository.branch] if repository.branch else []
        command += ["--public"] if repository.public else []
        raise InputError(f"{error}. The model is saved; run `{shlex.join(command)}`") from error
    mirror.free_storage()
