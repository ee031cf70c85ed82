"""A Trainer that resumes automatically, and is evaluated on whole books."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from torch.utils.data import Sampler
from transformers import ProgressCallback, SchedulerType, Trainer, TrainerState
from transformers.trainer import TRAINER_STATE_NAME
from transformers.training_args import OptimizerNames

from hf_likeability.models.errors import InputError
from hf_likeability.training.callbacks import (
    BestCheckpointCallback,
    DivergenceCallback,
    RngStateCallback,
    SamplerEpochCallback,
    find_best_checkpoint,
    get_rng_state_file,
)
from hf_likeability.training.checkpoints import list_complete_checkpoints
from hf_likeability.training.distributed import gather_from_ranks
from hf_likeability.training.trainer_arguments import (
    wrap_argument_errors,
    wrap_late_argument_errors,
)


class BookTrainer(Trainer):
    """Trains on segments or fragments.

    Args:
        sampler: The order of the examples, which must be the same on every rank. Its attribute
            `seed` is replaced by `--data_seed`.
        validate: Returns the validation metrics by name. Every rank calls it.
        callbacks: Further `TrainerCallback`s.
        **kwargs: Passed to `Trainer`.
    """

    def __init__(
        self,
        *,
        sampler: Sampler[int] | None = None,
        validate: Callable[[], dict[str, float]] | None = None,
        callbacks: list[Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self.best_checkpoint_callback = BestCheckpointCallback()
        default_callbacks = [
            self.best_checkpoint_callback,
            DivergenceCallback(),
            RngStateCallback(),
            SamplerEpochCallback(),
        ]
        with wrap_argument_errors():
            # Trainer requires an evaluation dataset; `validate` holds the real one.
            super().__init__(
                eval_dataset=[], callbacks=[*default_callbacks, *(callbacks or ())], **kwargs
            )
        self.sampler, self.validate = sampler, validate
        if sampler is not None and self.args.data_seed is not None:
            vars(sampler)["seed"] = self.args.data_seed

    def fit(self) -> None:
        """Train from `--resume_from_checkpoint`, or else from the last complete checkpoint."""
        checkpoint = self.args.resume_from_checkpoint or self._find_last_checkpoint()
        self.best_checkpoint_callback.resume_checkpoint = checkpoint
        state = checkpoint and TrainerState.load_from_json(f"{checkpoint}/{TRAINER_STATE_NAME}")
        if state and state.global_step >= self._count_steps():
            # `train` would take one more step from a checkpoint at the last step.
            self.state = state
            best = self.args.load_best_model_at_end and find_best_checkpoint(checkpoint)
            self._load_from_checkpoint(str(best or checkpoint))
        else:
            try:
                with wrap_late_argument_errors(self.args):
                    self.train(resume_from_checkpoint=checkpoint)
            finally:
                # An open progress bar would be printed again after an error's message.
                for callback in self.callback_handler.callbacks:
                    if isinstance(callback, ProgressCallback) and callback.training_bar:
                        callback.training_bar.close()
        self.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False).eval()
        # With this marker, the next stage would train in fp32, and on each rank separately.
        vars(self.model).pop("_is_accelerate_prepared", None)

    def evaluate(self, *_: Any, **__: Any) -> dict[str, float]:
        """Log and return the metrics of `validate`, with the prefix `eval_`."""
        values = self.validate() if self.validate else {}
        best_metric = (self.args.metric_for_best_model or "").removeprefix("eval_")
        if best_metric and best_metric not in values:
            raise InputError(f"--metric_for_best_model must be one of {', '.join(values)}")
        metrics = {f"eval_{name}": value for name, value in values.items()}
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(
            self.args, self.state, self.control, metrics
        )
        return metrics

    def save_model(self, output_dir: str | None = None, *args: Any, **kwargs: Any) -> None:
        """Save the model, which is the first step of saving a checkpoint.

        Args:
            output_dir: The destination; by default `--output_dir`.
            *args: Passed to `Trainer.save_model`.
            **kwargs: Passed to `Trainer.save_model`.
        """
        if self.args.should_save and output_dir:
            # An earlier attempt's state would mark the checkpoint complete while it is rewritten.
            Path(output_dir, TRAINER_STATE_NAME).unlink(missing_ok=True)
        # `save_pretrained` writes on the first machine only, despite `save_on_each_node`.
        vars(self.model)["should_save_on_this_rank"] = lambda _: self.args.should_save
        super().save_model(output_dir, *args, **kwargs)
        del vars(self.model)["should_save_on_this_rank"]

    def get_train_dataloader(self) -> Any:
        with wrap_argument_errors():
            dataloader = super().get_train_dataloader()
        if not len(dataloader):
            raise InputError("--dataloader_drop_last leaves no batch: lower the batch size")
        return dataloader

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        with wrap_argument_errors(f"--optim {OptimizerNames(self.args.optim).value}"):
            return super().create_optimizer(*args, **kwargs)

    def create_scheduler(self, *args: Any, **kwargs: Any) -> Any:
        name = SchedulerType(self.args.lr_scheduler_type).value
        with wrap_argument_errors(f"--lr_scheduler_type {name}"):
            return super().create_scheduler(*args, **kwargs)

    def _get_train_sampler(self, train_dataset: Any = None) -> Sampler | None:
        # Trainer has no public hook for a sampler.
        if self.sampler is not None and self.args.train_sampling_strategy == "random":
            return self.sampler
        return super()._get_train_sampler(train_dataset)

    def _count_steps(self) -> int:
        return self.set_initial_training_values(self.args, self.get_train_dataloader())[-1]

    def _find_last_checkpoint(self) -> str | None:
        """Return the last checkpoint that every rank had finished writing."""
        directory = Path(str(self.args.output_dir))
        local_names = [
            path.name
            for path in list_complete_checkpoints(directory)
            if self.args.save_only_model or is_zipfile(get_rng_state_file(self.args, path))
        ]
        names_by_rank = gather_from_ranks(local_names)
        names = [name for name in local_names if all(name in other for other in names_by_rank)]
        return str(directory / names[-1]) if names else None
