"""Times the package beside its peers, and regenerates the docs' tables."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from benchmarks import docs
from benchmarks.speed import inputs, interfaces
from benchmarks.speed.agreement import measure_agreement
from benchmarks.speed.contenders import NOVEL_CONTENDERS, TRANSFORMER_CONTENDERS
from benchmarks.speed.processes import run_command
from benchmarks.speed.runtimes import ONNX_RUNTIME, RUNTIMES, read_novels
from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.exits import run_with_exit_status
from hf_likeability.models.modeling_precision import get_fastest_precision, has_fast_bf16

RESULTS_FILE = docs.RESULTS / "speed.json"


def time_contenders(
    module: str, names: Iterable[str], directory: Path, python: str = sys.executable
) -> dict[str, Any]:
    """Run each of the module's named contenders in a process of its own."""
    timings = {}
    for name in names:
        stdout, usage = run_command([python, "-m", f"benchmarks.speed.{module}", name, directory])
        timings[name] = json.loads(stdout.splitlines()[-1]) | {"megabytes": usage.megabytes}
        print(name, timings[name], file=sys.stderr)
    return timings


def time_default_model(directory: Path) -> dict[str, Any]:
    """Time the packaged model and the commands."""
    inputs.write_tfidf_pipeline(directory)
    return {
        "novel_words": len(read_novels(directory)[0].split()),
        "contenders": time_contenders("contenders", NOVEL_CONTENDERS, directory),
        "cold": interfaces.time_cold_starts(directory),
        "directory": interfaces.time_directory(directory),
        "formats": interfaces.time_formats(directory),
    }


def time_transformer(directory: Path, onnx_python: str | None) -> dict[str, Any]:
    """Time DistilBERT. ONNX Runtime is left out without `onnx_python`."""
    inputs.write_onnx_model(directory)
    timings = time_contenders("contenders", TRANSFORMER_CONTENDERS, directory)
    timings |= time_contenders("runtimes", sorted(RUNTIMES.keys() - {ONNX_RUNTIME}), directory)
    if onnx_python:
        timings |= time_contenders("runtimes", [ONNX_RUNTIME], directory, python=onnx_python)
    cpu = torch.device("cpu")
    return {
        "scoring_precision": get_fastest_precision(cpu, "int8"),
        "training_precision": "bf16" if has_fast_bf16(cpu) else "fp32",
        "contenders": timings,
    }


def main(argv: Sequence[str]) -> None:
    """Run the requested parts. The other parts keep their saved results."""
    parser = ArgumentParser("python -m benchmarks.speed.run", description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["default", "transformer", "agreement"])
    parser.add_argument("--model", default="runs/model", help="a trained model, for agreement")
    parser.add_argument("--onnx-python", help="an interpreter that has onnxruntime")
    arguments = parser.parse(argv)
    capabilities = torch.cpu.get_capabilities()
    hardware = {
        "processor": capabilities["cpu_name"],
        "instruction_set": torch.backends.cpu.get_cpu_capability(),
        "threads": torch.get_num_threads(),
    }
    results = json.loads(RESULTS_FILE.read_bytes())
    with TemporaryDirectory() as name:
        directory = Path(name)
        inputs.write_novels(directory)
        parts = {
            "default": lambda: time_default_model(directory),
            "transformer": lambda: time_transformer(directory, arguments.onnx_python),
            "agreement": lambda: measure_agreement(arguments.model),
        }
        for part in arguments.parts:
            results[part] = hardware | parts[part]()
            RESULTS_FILE.write_text(json.dumps(results, indent=1) + "\n")
    docs.write_pages()


if __name__ == "__main__":
    sys.exit(run_with_exit_status(lambda: main(sys.argv[1:])))
