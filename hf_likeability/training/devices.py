"""Adapts one launch command to many GPUs, one, or none."""

import gc
import os
import sys
from collections.abc import Mapping, MutableMapping
from typing import Any

import torch

from hf_likeability.cores import count_cores
from hf_likeability.models.modeling_precision import has_fast_bf16
from hf_likeability.training.distributed import get_waiting_group

LAUNCHER_PRECISION_VARIABLE = "ACCELERATE_MIXED_PRECISION"


def configure_device(values: Mapping[str, Any], threads: int) -> dict[str, Any]:
    """Set this process's rank and threads. A rank without a device exits.

    Args:
        values: The parsed fields of `TrainingArguments`.
        threads: The thread count, or 0 to divide the cores among the local ranks.

    Returns:
        The fields of `TrainingArguments` to override for the device.
    """
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    device = torch.device("cpu") if values["use_cpu"] or accelerator is None else accelerator
    on_cpu = device.type == "cpu"
    if not on_cpu and not fit_ranks_to_devices(os.environ, torch.accelerator.device_count()):
        sys.exit(0)

    torch.set_num_threads(threads or get_threads_per_rank())

    bf16, fp16 = values["bf16"], values["fp16"]
    is_fp16_requested = os.environ.pop(LAUNCHER_PRECISION_VARIABLE, None) == "fp16" and not on_cpu
    if bf16 is None:
        bf16 = has_fast_bf16(device) and not (fp16 or is_fp16_requested)
        fp16 = fp16 or (device.type == "cuda" and not bf16)
    return {
        # Without `use_cpu`, CPU ranks train independently, each as the main process.
        "use_cpu": on_cpu,
        "bf16": bf16,
        "fp16": fp16,
        "dataloader_pin_memory": values["dataloader_pin_memory"] and device.type == "cuda",
    }


def close_process_group() -> None:
    """Stop Gloo's threads, which abort a finished run if they outlive the interpreter."""
    if torch.distributed.is_initialized():
        get_waiting_group.cache_clear()
        gc.collect()  # A discarded trainer would keep the group, and so its threads, alive.
        torch.distributed.destroy_process_group()


def get_threads_per_rank() -> int:
    """Return the core count per local rank; `accelerate launch` would allow only one thread."""
    return max(1, count_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


def fit_ranks_to_devices(environment: MutableMapping[str, str], device_count: int) -> bool:
    """Renumber the ranks if a machine has more ranks than devices.

    Args:
        environment: The launcher's variables, which are updated in place.
        device_count: The number of devices on each machine.

    Returns:
        Whether this rank has a device.
    """
    local_size = int(environment.get("LOCAL_WORLD_SIZE", 1))
    if local_size <= device_count:
        return True
    local_rank = int(environment["LOCAL_RANK"])
    machine_index = int(environment["RANK"]) // local_size
    machine_count = int(environment["WORLD_SIZE"]) // local_size
    environment["RANK"] = str(machine_index * device_count + local_rank)
    environment["WORLD_SIZE"] = str(machine_count * device_count)
    environment["LOCAL_WORLD_SIZE"] = str(device_count)
    return local_rank < device_count
