"""Time, CPU use and peak memory of a command."""

import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

POLL_SECONDS = 0.05
MEGABYTE = 2**20


@dataclass(frozen=True)
class Usage:
    """What a command and its child processes used together."""

    seconds: float
    cores: float
    megabytes: float


def run_command(command: Sequence[object], *, check: bool = True) -> tuple[str, Usage]:
    """Run `command`, and return its standard output and its resource usage.

    With `check`, a non-zero exit status raises `RuntimeError`.
    """
    start_time, start_cpu_seconds = time.perf_counter(), _get_cpu_seconds()
    process = psutil.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    peak_bytes = 0
    while True:
        try:
            stdout, stderr = process.communicate(timeout=POLL_SECONDS)
            break
        except subprocess.TimeoutExpired:
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in tree))
    seconds = time.perf_counter() - start_time
    if check and process.returncode:
        raise RuntimeError(f"{command} failed:\n{stderr[-2000:]}")
    cores = (_get_cpu_seconds() - start_cpu_seconds) / seconds
    return stdout, Usage(seconds, cores, peak_bytes / MEGABYTE)


def _get_cpu_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system
