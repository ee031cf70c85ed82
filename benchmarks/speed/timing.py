"""Wall-clock timing of a function. The peers' environments import it, so it needs no library."""

import time
from collections.abc import Callable
from typing import Any


def measure_seconds(function: Callable[[], Any], run_count: int) -> float:
    """Return the minimum time of `run_count` calls, since other load only ever adds time."""
    durations = []
    for _ in range(run_count):
        start_time = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_time)
    return min(durations)
