"""Runs benchmarks of the default model: `python -m benchmarks.default_model.run NAME...`."""

import json
import sys

from benchmarks import docs
from benchmarks.default_model import accuracy, behavior, training

BENCHMARKS = {
    "held-out": accuracy.measure_held_out,
    "benchmark": accuracy.measure_benchmark,
    "behavior": behavior.measure_behavior,
    "adaptation": training.measure_adaptation,
    "scaling": training.measure_scaling,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        content = json.dumps(BENCHMARKS[name](), indent=1, default=float)
        (docs.RESULTS / f"default-model-{name}.json").write_text(content + "\n")
