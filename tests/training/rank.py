"""One rank of a launch. It performs the runs in a JSON file, and records its part of each."""

import hashlib
import json
import os
import signal
import sys
import time
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import torch
from torch.distributed.distributed_c10d import _set_pg_timeout

from hf_likeability.tasks import run
from hf_likeability.training import distributed
from hf_likeability.training.devices import close_process_group
from hf_likeability.training.trainer import BookTrainer

RANK = os.environ["RANK"]


def spy_on(stack, owner, name, callback):
    """Call `callback` with the result and the arguments of each call of `owner.name`."""
    original = getattr(owner, name)

    def wrapper(*args, **kwargs):
        result = original(*args, **kwargs)
        callback(result, *args)
        return result

    stack.enter_context(patch.object(owner, name, wrapper))


def compute_digest(values):
    arrays = [value.numpy() for value in values if isinstance(value, torch.Tensor)]
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def make_step_four_the_best(_, trainer):
    validate = trainer.validate

    def validate_with_fake_loss():
        step = trainer.state.global_step
        return (validate() if step == 1 else {}) | {"loss": abs(step - 4)}

    if trainer.args.load_best_model_at_end:
        trainer.validate = validate_with_fake_loss


def record_run(name, argv, separate_disks=False, stop_at=None, kill=False):
    record = {"stages": [], "shard_sizes": [], "saves": []}
    batches = []

    def record_batch(_, trainer, model, inputs, *args):
        batches.append(compute_digest(inputs.values()))

    def record_stage(_, trainer):
        weights = compute_digest(trainer.model.state_dict().values())
        record["stages"].append({"batches": batches.copy(), "weights": weights})
        batches.clear()

    def stop_during_save(_, trainer, checkpoint):
        if Path(checkpoint).parts[1] == stop_at:
            torch.distributed.barrier()
            if not kill:
                raise KeyboardInterrupt
            if RANK == "0":
                os.truncate(Path(checkpoint, "optimizer.pt"), 100)
            torch.distributed.barrier()
            os.kill(os.getpid(), signal.SIGKILL)

    with ExitStack() as stack, suppress(KeyboardInterrupt):
        spy_on(stack, BookTrainer, "__init__", make_step_four_the_best)
        spy_on(stack, BookTrainer, "training_step", record_batch)
        spy_on(stack, BookTrainer, "fit", record_stage)
        spy_on(stack, BookTrainer, "_save_optimizer_and_scheduler", stop_during_save)
        spy_on(stack, distributed, "tqdm", lambda bar, _: record["shard_sizes"].append(bar.total))
        spy_on(
            stack, run, "build_card", lambda _, directory: record["saves"].append(str(directory))
        )
        if separate_disks:
            stack.enter_context(patch.dict(os.environ, LOCAL_RANK="0", LOCAL_WORLD_SIZE="1"))
        run.train([*argv, "--output_dir", f"{name}-{RANK}" if separate_disks else name])
    Path(f"{name}-{RANK}.json").write_text(json.dumps(record))


def wait_beyond_the_default_timeout():
    _set_pg_timeout(timedelta(seconds=0.1))
    with distributed.main_process_first():
        if RANK == "0":
            time.sleep(1)
            Path("prepared").touch()
        assert Path("prepared").exists()


if __name__ == "__main__":
    for plan in json.loads(Path(sys.argv[1]).read_bytes()):
        record_run(**plan)
    wait_beyond_the_default_timeout()
    close_process_group()
    thread_names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
    assert not any("gloo" in name for name in thread_names), thread_names
