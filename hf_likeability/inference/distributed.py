"""Sharding of submissions across the ranks that `accelerate launch` starts."""

import os
from datetime import timedelta
from typing import Any

import torch

# If imported later, its default arguments would keep the group alive after it is destroyed.
import torch.distributed.nn
from torch import distributed

from hf_likeability.inference.scorer import Record
from hf_likeability.inference.submissions import Submission
from hf_likeability.training.devices import close_process_group, get_threads_per_rank

# The first rank to finish waits for the last, however unequal their shards are.
_TIMEOUT = timedelta(days=7)


def shard_submissions(submissions: list[Submission]) -> list[Submission]:
    """Join the process group, and divide the books among the ranks.

    Args:
        submissions: All books. Only the main rank's list is used.

    Returns:
        This rank's shard.
    """
    # Only small Python objects are exchanged, which gloo supports with or without a GPU.
    distributed.init_process_group("gloo", timeout=_TIMEOUT)
    if torch.accelerator.is_available():
        device_index = int(os.environ["LOCAL_RANK"]) % torch.accelerator.device_count()
        torch.accelerator.set_device_index(device_index)
    torch.set_num_threads(get_threads_per_rank())
    message = [submissions]
    distributed.broadcast_object_list(message)
    return message[0][distributed.get_rank() :: distributed.get_world_size()]


def gather_records(records: dict[Submission, Record]) -> dict[Submission, Record]:
    """Collect every rank's records, and close the process group.

    Args:
        records: Those of this rank's shard.

    Returns:
        All records on the main rank, and none on the others.
    """
    shards: list[Any] = [{}] * distributed.get_world_size()
    distributed.gather_object(records, shards if distributed.get_rank() == 0 else None)
    close_process_group()
    return {submission: record for shard in shards for submission, record in shard.items()}
