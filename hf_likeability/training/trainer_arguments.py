"""The defaults and the validation of transformers' `TrainingArguments`."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import SimpleNamespace
from typing import Any

from transformers import TrainingArguments
from transformers.integrations import get_reporting_integration_callbacks

from hf_likeability.models.errors import InputError
from hf_likeability.training.arguments import check_finite, check_range
from hf_likeability.training.devices import configure_device

TRAINER_DEFAULTS = {
    "output_dir": "runs/model",
    "num_train_epochs": 1.0,
    "per_device_train_batch_size": 16,
    "warmup_steps": 0.1,
    "weight_decay": 0.01,
    "logging_steps": 50,
    "save_steps": 100,
    "save_total_limit": 2,
    "disable_tqdm": False,
    "bf16": None,
}
_SHARDING_REASON = "every rank needs the whole model to score its shard of the books"
UNSUPPORTED_ARGUMENTS = {
    "label_smoothing_factor": "it would replace the model's own loss",
    "deepspeed": _SHARDING_REASON,
    "fsdp": _SHARDING_REASON,
    "fsdp_config": _SHARDING_REASON,
    "parallelism_config": _SHARDING_REASON,
}


# Invalid values of these are only detected inside the training loop.
LATE_VALIDATED_ARGUMENTS = (
    "activation_checkpointing",
    "torch_compile",
    "use_liger_kernel",
    "neftune_noise_alpha",
    "dataloader_num_workers",
    "debug",
)


def create_training_arguments(values: Mapping[str, Any], threads: int) -> TrainingArguments:
    """Validate parsed values, and configure this process for its device.

    Args:
        values: The fields of `TrainingArguments`.
        threads: The value of `--threads`.

    Returns:
        The arguments, with the device and precision that suit the hardware.

    Raises:
        InputError: If a value is invalid or unsupported, or needs a library that is missing.
    """
    for name, reason in UNSUPPORTED_ARGUMENTS.items():
        if values[name]:
            raise InputError(f"--{name} is not supported: {reason}")
    _check_values(SimpleNamespace(**values))
    with wrap_argument_errors():
        arguments = TrainingArguments(**{**values, **configure_device(values, threads)})
    with wrap_argument_errors("--report_to"):
        for callback_class in get_reporting_integration_callbacks(arguments.report_to):
            callback_class()
    return arguments


@contextmanager
def wrap_argument_errors(subject: str = "invalid training arguments") -> Iterator[None]:
    """Convert the errors with which transformers and torch reject an argument to `InputError`.

    Args:
        subject: The start of the message.
    """
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{subject}: {' '.join(str(error).split())}") from error


def wrap_late_argument_errors(arguments: TrainingArguments) -> AbstractContextManager[None]:
    """Attribute the training loop's errors to the `LATE_VALIDATED_ARGUMENTS` in use.

    Args:
        arguments: The arguments of `Trainer`.

    Returns:
        A `wrap_argument_errors` context, or a null context if none of them is set.
    """
    options = [f"--{name}" for name in LATE_VALIDATED_ARGUMENTS if getattr(arguments, name)]
    if not options:
        return nullcontext()
    return wrap_argument_errors(f"training with {' and '.join(options)} failed")


def _check_values(values: Any) -> None:
    check_finite(values)
    check_range(values, "per_device_train_batch_size", "gradient_accumulation_steps", minimum=1)
    check_range(values, "learning_rate", "weight_decay", "adam_epsilon", minimum=0)
    check_range(values, "warmup_steps", "logging_steps", "eval_steps", "save_steps", minimum=0)
    check_range(values, "dataloader_num_workers", "neftune_noise_alpha", minimum=0)
    check_range(values, "seed", "data_seed", minimum=0, maximum=2**32 - 1)
    if values.max_steps <= 0 and values.num_train_epochs <= 0:
        raise InputError("--num_train_epochs or --max_steps must be above 0")
