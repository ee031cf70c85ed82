"""`likeability train`."""

from collections.abc import Sequence

from hf_likeability.tasks.run import train
from hf_likeability.training.devices import close_process_group


def run(argv: Sequence[str]) -> None:
    """Train a model, and then close the process group.

    Args:
        argv: The command line after `train`.
    """
    train(argv)
    close_process_group()
