"""Work that is sharded over the ranks, or restricted to some of them.

Every function here is collective: all ranks must call it. They communicate through a Gloo group
of their own, as the default group's timeout (30 minutes) can be shorter than one rank's work.
A rank that dies closes its connections, so the others fail at once instead of waiting.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import Any

import torch.distributed
from accelerate import PartialState
from datasets import Dataset
from tqdm.auto import tqdm
from transformers import TrainingArguments

from hf_likeability.models.errors import InputError

WAIT_TIMEOUT = timedelta(days=20)


@cache
def get_waiting_group() -> Any:
    """Return the process group whose timeout is `WAIT_TIMEOUT`."""
    return torch.distributed.new_group(backend="gloo", timeout=WAIT_TIMEOUT)


def gather_from_ranks[Value](value: Value) -> list[Value]:
    """Wait for all ranks, and exchange one value with them.

    Args:
        value: This rank's contribution, which must be picklable.

    Returns:
        Every rank's `value`, in rank order.
    """
    if not torch.distributed.is_initialized():
        return [value]
    values: list[Any] = [None] * torch.distributed.get_world_size()
    torch.distributed.all_gather_object(values, value, group=get_waiting_group())
    return values


def broadcast_from_main[Value](value: Value) -> Value:
    """Wait for the main process, and receive its value.

    Args:
        value: A picklable object; ignored on the other ranks.

    Returns:
        The main process's `value`.
    """
    values = [value]
    if torch.distributed.is_initialized():
        torch.distributed.broadcast_object_list(values, src=0, group=get_waiting_group())
    return values[0]


@contextmanager
def main_process_first() -> Iterator[None]:
    """Run a block on each machine's main process first, so that the others find it cached."""
    is_first = PartialState().is_local_main_process
    if not is_first:
        gather_from_ranks(None)
    yield
    if is_first:
        gather_from_ranks(None)


def map_across_ranks[Result](
    books: Dataset,
    function: Callable[[Dataset], Iterator[Result]],
    *,
    desc: str,
    unit: str = "book",
) -> list[Result]:
    """Shard a dataset over the ranks, and gather the results.

    Args:
        books: The rows to process.
        function: Takes one rank's shard, and yields one result per row.
        desc: The progress bar's title.
        unit: The progress bar's unit.

    Returns:
        One result per row, in the dataset's order, on every rank.
    """
    state = PartialState()
    local_indices = list(range(state.process_index, len(books), state.num_processes))
    local_results = tqdm(
        function(books.select(local_indices)),
        desc=desc,
        total=len(local_indices),
        unit=unit,
        leave=False,
        disable=not state.is_main_process,
    )
    shards = gather_from_ranks(dict(zip(local_indices, local_results, strict=True)))
    return [shards[index % len(shards)][index] for index in range(len(books))]


def run_on_saving_ranks[Result](
    arguments: TrainingArguments, function: Callable[[], Result]
) -> Result | None:
    """Call `function` on each rank that writes to an output directory.

    Args:
        arguments: Its `should_save` selects the ranks.
        function: Takes no arguments.

    Returns:
        The result of `function`, or None on the other ranks.

    Raises:
        InputError: On every rank, if `function` raised it on any.
    """
    result = error_message = None
    if arguments.should_save:
        try:
            result = function()
        except InputError as error:
            error_message = str(error)
    if error_message := next(filter(None, gather_from_ranks(error_message)), None):
        raise InputError(error_message)
    return result
