"""Base classes of the tasks' arguments, which complement transformers' `TrainingArguments`."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from hf_likeability.argument_parser import argument
from hf_likeability.models.errors import InputError
from hf_likeability.models.prose import TRIMMINGS
from hf_likeability.packaged import DEFAULT_MODEL
from hf_likeability.training.dataset_arguments import DatasetArguments

PACKAGED_MODEL_NAME = "default"


def resolve_model_name(name: str) -> str:
    """Resolve the name of the packaged model.

    Args:
        name: A directory, a Hub id or `PACKAGED_MODEL_NAME`.

    Returns:
        The packaged model's directory for `PACKAGED_MODEL_NAME`, unless a path of that name exists;
        otherwise `name`.
    """
    return str(DEFAULT_MODEL) if name == PACKAGED_MODEL_NAME and not Path(name).exists() else name


def check_finite(arguments: Any) -> None:
    """Check that every float argument is finite.

    Args:
        arguments: The parsed arguments, as attributes.

    Raises:
        InputError: If one is NaN or infinite.
    """
    for name, value in vars(arguments).items():
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"--{name} must be a finite number, not {value}")


def check_range(arguments: Any, *names: str, minimum: float, maximum: float = math.inf) -> None:
    """Check numeric arguments against inclusive bounds.

    Args:
        arguments: The parsed arguments.
        *names: The attributes to check. A value of None is accepted.
        minimum: The lowest valid value.
        maximum: The highest valid value.

    Raises:
        InputError: For the first value that is out of range.
    """
    for name in names:
        value = getattr(arguments, name)
        if value is not None and not minimum <= value <= maximum:
            if maximum < math.inf:
                raise InputError(f"--{name} must be between {minimum} and {maximum}")
            rule = f"must be at least {minimum}" if minimum else "cannot be negative"
            raise InputError(f"--{name} {rule}")


@dataclass
class TaskArguments(DatasetArguments):
    """The arguments of every task. Each task has one subclass."""

    # The values that reproduce a run of format 1, wherever today's default would not: the earlier
    # default of a changed argument, and the neutral value of a new one. They apply on resuming.
    FORMAT_1_DEFAULTS: ClassVar[Mapping[str, Any]] = {}

    recipe: str | None = argument(None, "a recipe's name or a YAML file; arguments override it")
    task: str = argument(
        "likeability", "likeability, authorship, complexity or summaries; --help follows it"
    )
    head: str = argument("segments", "the model, such as counted, svm, tobert or genre-aware")
    overwrite: bool = argument(False, "replace the model or unfinished run in --output_dir")
    keep_checkpoints: bool = argument(
        False, "keep checkpoints at the end; any --save_* argument implies it"
    )
    skip_test: bool = argument(False, "do not score the test split, as during model selection")
    threads: int = argument(0, "threads per process; 0 divides all cores among the processes")

    encoder: str = argument("distilbert/distilbert-base-uncased", "a Hub id or a directory")
    segment_length: int = argument(128, "tokens per segment, at most the encoder's limit")
    dropout: float = argument(0.1, "the encoder's dropout")
    attention_dropout: float = argument(0.0, "above 0, it halves the speed on a CPU")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_finite(self)
        check_range(self, "dropout", "attention_dropout", minimum=0, maximum=1)
        check_range(self, "threads", minimum=0)

    def resolve(self, provided_names: Collection[str]) -> None:
        """Complete the values that depend on which arguments the command line provided.

        Args:
            provided_names: The names of the arguments on the command line.
        """


@dataclass
class BookArguments(TaskArguments):
    """The arguments of the tasks that classify whole texts."""

    model_name_or_path: str | None = argument(
        None, "continue from this model: a directory, a Hub id, or `default` for the packaged one"
    )
    trimming: str = argument("cautious", "how to remove front matter", choices=TRIMMINGS)
    max_segments: int = argument(16, "the maximum segments per text; 0 reads all of it")
    pretraining_corpus: str | None = argument(None, "unlabeled books for in-domain pretraining")
    pretraining_tokens: int = argument(20_000_000, "the token budget of each pretraining stage")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range(self, "pretraining_tokens", minimum=1)


@dataclass
class TuningArguments(TaskArguments):
    """The arguments of a task that supports hyperparameter search."""

    trials: int = argument(0, "search the --head's hyperparameters in this many trials")
    tune: list[str] | None = argument(
        None, "the hyperparameters to search; by default all that are not provided"
    )

    def get_search_space(self) -> Mapping[str, Any]:
        """Return an `Interval` or a list of choices for each hyperparameter in `tune`."""
        raise NotImplementedError
