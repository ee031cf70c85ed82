"""The search space of `--trials`, by head.

Guarro (2022) gives the first stage's ranges in section 7.4.7. For the heads it names only the
hyperparameters, so those ranges are centered on its best values.
"""

from collections.abc import Collection, Mapping
from typing import Any

from hf_likeability.models.errors import InputError
from hf_likeability.training.tuning import Interval

_DROPOUT, _ALPHA = Interval(0.1, 0.4), Interval(0.3, 0.7)
_BATCH_SIZES = [16, 32, 64, 128]
_LEARNING_RATE = Interval(1e-5, 3e-3, log=True)
_MULTIMODAL = {
    "head_batch_size": _BATCH_SIZES,
    "head_learning_rate": _LEARNING_RATE,
    "head_width": [32, 64, 128],
}

# A list holds the choices. Every fit keeps its best epoch, so epochs are not searched.
SEARCH_SPACES: dict[str, Mapping[str, Any]] = {
    "segments": {
        "learning_rate": Interval(1e-5, 1e-4, log=True),
        "dropout": _DROPOUT,
        "attention_dropout": _DROPOUT,
        "alpha": _ALPHA,
    },
    "shallow": {
        "head_learning_rate": _LEARNING_RATE,
        "head_dropout": _DROPOUT,
        "head_alpha": _ALPHA,
    },
    "svm": {"svm_c": Interval(0.1, 100, log=True)},
    "robert": {
        "head_batch_size": _BATCH_SIZES,
        "head_learning_rate": Interval(1e-4, 3e-2, log=True),
        "head_width": [16, 32, 64, 128],
    },
    "tobert": {
        "head_batch_size": _BATCH_SIZES,
        "head_learning_rate": Interval(5e-6, 5e-4, log=True),
        "head_attention_heads": [2, 4, 6, 8, 12],
        "head_width": [128, 256, 512],
        "head_layers": [1, 2, 3],
        "head_dropout": _DROPOUT,
    },
    "concat": _MULTIMODAL,
    "genre-aware": _MULTIMODAL | {"genre_width": [8, 16, 32, 64]},
}


def select_tuned_names(
    values: Mapping[str, Any], provided_names: Collection[str]
) -> list[str] | None:
    """Select the hyperparameters to search.

    Args:
        values: The parsed arguments.
        provided_names: The names of the arguments on the command line.

    Returns:
        The names in `--tune`, or else all that were not provided; None without `--trials`.
    """
    head, requested_names = values["head"], values["tune"]
    if not values["trials"]:
        if requested_names:
            raise InputError("--tune needs --trials")
        return None
    if head not in SEARCH_SPACES:
        raise InputError(f"--trials does not apply to --head {head}")
    names = [
        name for name in SEARCH_SPACES[head] if name != "head_alpha" or values["head_multitask"]
    ]
    free_names = [name for name in names if name not in provided_names]
    if not free_names:
        raise InputError(f"--trials has nothing to search: omit --{' or --'.join(names)}")
    if set(requested_names or ()) - set(free_names):
        raise InputError(f"with these arguments, --tune takes only {', '.join(free_names)}")
    return [name for name in free_names if not requested_names or name in requested_names]
