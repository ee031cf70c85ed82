import importlib
import os
import signal
import subprocess
import sys

import pytest

from hf_likeability.inference.process_pool import map_in_processes
from hf_likeability.models.errors import InputError

TASK_MODULE = """
import os, signal
from hf_likeability.models.errors import InputError

def run_task(name):
    print("output from a library", flush=True)
    if name == "crash":
        os._exit(1)
    if name == "raise":
        raise InputError("unknown genre")
    if name == "block":
        signal.pause()
    return {"name": name, "pid": os.getpid(), "directory": os.getcwd()}
"""


@pytest.fixture(scope="module")
def map_tasks(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tasks")
    (directory / "pool_tasks.py").write_text(TASK_MODULE)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(directory)
        run_task = importlib.import_module("pool_tasks").run_task
        # A distinct thread count separates these workers from those of other tests.
        yield lambda *names, processes=1: dict(
            map_in_processes(run_task, names, processes=processes, threads=7)
        )


def test_crash_fails_one_item(map_tasks):
    names = list(map(str, range(50)))
    records = map_tasks("crash", *names, processes=2)
    assert "crashed" in records.pop("crash")["error"]
    assert {name: record["name"] for name, record in records.items()} == {n: n for n in names}


def test_worker_is_reused_and_replaced_after_it_exits(map_tasks, tmp_path, monkeypatch):
    first = map_tasks("a")["a"]
    monkeypatch.chdir(tmp_path)
    second = map_tasks("b")["b"]
    assert first["pid"] == second["pid"] != os.getpid()
    assert second["directory"] == str(tmp_path)
    os.kill(first["pid"], signal.SIGTERM)
    assert map_tasks("c")["c"]["pid"] != first["pid"]


def test_exception_kills_blocked_workers(map_tasks):
    with pytest.raises(InputError, match="unknown genre"):
        map_tasks("block", "raise", "block", processes=2)


def test_workers_exit_with_a_killed_parent():
    script = (
        "import os\n"
        "from hf_likeability.inference.process_pool import map_in_processes\n"
        "print(list(map_in_processes(dict, [()], processes=1, threads=1)), flush=True)\n"
        "os.kill(os.getpid(), 9)\n"
    )
    # The worker inherits standard error, so the pipe closes only when it has exited.
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=100)
    assert (process.returncode, process.stdout) == (-signal.SIGKILL, b"[((), {})]\n")
