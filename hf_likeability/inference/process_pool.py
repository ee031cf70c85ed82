"""A pool of worker processes in which a crash fails one item only.

joblib's executor (loky) does not fit: when one worker dies it fails every pending task without
naming the task that caused the crash, and its workers outlive a killed parent. `multiprocessing`
also runs the caller's script again. These workers read tasks from a pipe, and exit when it closes.
"""

import os
import pickle
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from threading import Lock, Timer
from typing import Any

from hf_likeability.models.errors import InputError

IDLE_TIMEOUT_SECONDS = 120
# Bounds the memory of results that the caller has not consumed yet.
_MAX_PENDING_PER_PROCESS = 16
_CRASH_MESSAGE = "reading or scoring it crashed; it may be damaged, or too large for the memory"


class _Worker:
    """A child process that starts on its first task, and exits after `IDLE_TIMEOUT_SECONDS`."""

    def __init__(self, thread_count: int) -> None:
        self._thread_count = thread_count
        self._process: subprocess.Popen[bytes] | None = None
        self._is_stopped = False
        self._lock = Lock()

    def run_task(self, function: Callable[[Any], dict[str, Any]], item: Any) -> dict[str, Any]:
        # The first attempt can fail because the process has just timed out.
        for _ in range(2):
            process = self._ensure_process()
            assert process.stdin and process.stdout
            try:
                process.stdin.write(pickle.dumps((function, item, Path.cwd())))
                process.stdin.flush()
                response = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                process.kill()
                process.communicate()
                continue
            if isinstance(response, InputError):
                raise response
            return response
        return {"error": _CRASH_MESSAGE}

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            if self._process:
                self._process.kill()

    def _ensure_process(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_stopped:
                raise InterruptedError
            if self._process is None or self._process.poll() is not None:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env={
                        **os.environ,
                        "OMP_NUM_THREADS": str(self._thread_count),
                        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
                    },
                    process_group=0,  # only the parent receives SIGINT
                )
            return self._process


# The key includes the process id, because a forked child must not use its parent's pipes.
_idle_pools: defaultdict[tuple[int, int, int], list[list[_Worker]]] = defaultdict(list)


def map_in_processes[Item](
    function: Callable[[Item], dict[str, Any]],
    items: Iterable[Item],
    *,
    processes: int,
    threads: int,
) -> Iterator[tuple[Item, dict[str, Any]]]:
    """Apply `function` to each item in worker processes, which later calls reuse.

    Args:
        function: A picklable function. It should raise only for errors that affect every item.
        items: Its picklable arguments.
        processes: The number of workers.
        threads: The number of threads in each worker.

    Yields:
        Each item with its record, in order of completion. After a crash the record has `error`.

    Raises:
        InputError: If `function` raises. The workers are then killed.
    """
    idle_pools = _idle_pools[os.getpid(), processes, threads]
    pool = [_Worker(threads) for _ in range(processes)]
    with suppress(IndexError):
        pool = idle_pools.pop()
    idle_workers: SimpleQueue[_Worker] = SimpleQueue()
    for worker in pool:
        idle_workers.put(worker)

    def run_task(item: Item) -> tuple[Item, dict[str, Any]]:
        worker = idle_workers.get()
        try:
            return item, worker.run_task(function, item)
        finally:
            idle_workers.put(worker)

    remaining_items = iter(items)
    pending: set[Future[tuple[Item, dict[str, Any]]]] = set()
    with ThreadPoolExecutor(processes) as executor:
        try:
            while True:
                capacity = processes * _MAX_PENDING_PER_PROCESS - len(pending)
                pending |= {executor.submit(run_task, i) for i in islice(remaining_items, capacity)}
                if not pending:
                    break
                completed, pending = wait(pending, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in completed)
        except BaseException:
            executor.shutdown(wait=False, cancel_futures=True)
            for worker in pool:
                worker.stop()
            raise
    idle_pools.append(pool)


def _serve_tasks() -> None:
    responses = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # libraries' output must not corrupt the responses
    with suppress(EOFError, BrokenPipeError):  # the parent has exited
        while True:
            idle_timer = Timer(IDLE_TIMEOUT_SECONDS, os._exit, [0])
            idle_timer.start()
            function, item, working_directory = pickle.load(sys.stdin.buffer)
            idle_timer.cancel()
            try:
                os.chdir(working_directory)
                response = function(item)
            except Exception as error:
                response = InputError(str(error))
            responses.write(pickle.dumps(response))
            responses.flush()


if __name__ == "__main__":
    try:
        _serve_tasks()
    finally:
        os._exit(0)  # there is no state to save, and finalizing torch takes a second
