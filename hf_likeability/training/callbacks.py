"""The callbacks of `BookTrainer`, which make resuming exact and stop a diverged run."""

from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback, TrainingArguments

from hf_likeability.models.errors import InputError
from hf_likeability.outputs import write_atomically
from hf_likeability.training.checkpoints import get_best_checkpoint, is_complete
from hf_likeability.training.distributed import gather_from_ranks


def find_best_checkpoint(checkpoint: str | None) -> str | None:
    """Find the best checkpoint of a resumed run.

    Args:
        checkpoint: The checkpoint that the run resumes from, if any.

    Returns:
        The best checkpoint up to that step, or None if there is none or it is incomplete.
    """
    best = get_best_checkpoint(Path(checkpoint)) if checkpoint else None
    return str(best) if best and is_complete(best) else None


def get_rng_state_file(arguments: TrainingArguments, checkpoint: Path) -> Path:
    """Locate the file in which `Trainer` saves this rank's random state.

    Args:
        arguments: Provides the rank and the world size.
        checkpoint: A `checkpoint-*` directory.

    Returns:
        The file's path, which may not exist.
    """
    suffix = f"_{arguments.process_index}" if arguments.world_size > 1 else ""
    return checkpoint / f"rng_state{suffix}.pth"


class BestCheckpointCallback(TrainerCallback):
    """Saves a best step that falls between two saves, and finds it again in a moved run."""

    resume_checkpoint: str | None = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        state.best_model_checkpoint = find_best_checkpoint(self.resume_checkpoint)

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if args.load_best_model_at_end:
            value = kwargs["metrics"][f"eval_{args.metric_for_best_model.removeprefix('eval_')}"]
            sign = 1 if args.greater_is_better else -1
            if state.best_metric is None or sign * value > sign * state.best_metric:
                control.should_save = True


class DivergenceCallback(TrainerCallback):
    """Stops a run whose weights are not finite, before they are evaluated or saved.

    The weights are the same on every rank, unlike the loss, so all ranks stop at the same step.
    """

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if control.should_log or control.should_evaluate or control.should_save:
            self.on_epoch_end(args, state, control, **kwargs)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        sums = [parameter.detach().sum() for parameter in kwargs["model"].parameters()]
        if not torch.stack(sums).isfinite().all():
            raise InputError(
                f"training diverged by step {state.global_step}: the weights are not finite. "
                f"Lower --learning_rate ({args.learning_rate:g})"
            )


class RngStateCallback(TrainerCallback):
    """Copies every rank's random state to every disk, so that any machine can resume the run."""

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if args.world_size == 1 or args.save_only_model:
            return
        checkpoint = Path(args.output_dir, f"checkpoint-{state.global_step}")
        local_file = get_rng_state_file(args, checkpoint)
        for name, content in gather_from_ranks((local_file.name, local_file.read_bytes())):
            if args.should_save and args.save_on_each_node:
                write_atomically(checkpoint / name, content)


class SamplerEpochCallback(TrainerCallback):
    """Sets the sampler's epoch, which a sharded and fast-forwarded dataloader does not do."""

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        kwargs["train_dataloader"].set_epoch(int(state.epoch or 0))
