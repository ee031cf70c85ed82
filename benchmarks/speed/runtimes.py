"""Times DistilBERT in one peer runtime, and prints the result as JSON.

Besides that runtime it needs only NumPy and tokenizers, so it can run in another environment.
"""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from benchmarks.speed.timing import measure_seconds

ENCODER = "distilbert/distilbert-base-uncased"
SEGMENT_LENGTH = 512
SEGMENT_COUNT = 30
BATCH_SIZES = (1, 4)
# An upper bound, so that a peer tokenizes little more than it encodes.
CHARACTERS_PER_TOKEN = 6

# Maps a batch of token ids to logits.
Runtime = Callable[[np.ndarray], Any]


def read_novels(directory: Path) -> list[str]:
    """Return the texts that `inputs.write_novels` wrote."""
    return [path.read_text("utf-8") for path in sorted(directory.glob("novel-*.txt"))]


def load_chunker(directory: Path) -> Callable[[str], np.ndarray]:
    """Return a function from a text to the token ids of its first `SEGMENT_COUNT` chunks."""
    tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json"))
    tokenizer.enable_truncation(SEGMENT_LENGTH)

    def split_chunks(text: str) -> np.ndarray:
        first = tokenizer.encode(text[: CHARACTERS_PER_TOKEN * SEGMENT_COUNT * SEGMENT_LENGTH])
        return np.array([chunk.ids for chunk in [first, *first.overflowing][:SEGMENT_COUNT]])

    return split_chunks


def load_stock(directory: Path) -> Runtime:
    """Load transformers' own classifier in fp32."""
    import torch
    from transformers import AutoModelForSequenceClassification

    model = AutoModelForSequenceClassification.from_pretrained(ENCODER)
    return torch.inference_mode()(lambda ids: model(torch.from_numpy(ids)).logits.numpy())


def load_onnx_runtime(directory: Path) -> Runtime:
    """Fuse the exported graph, quantize it dynamically to int8, and load it."""
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    onnxruntime.disable_telemetry_events()
    fused, quantized = directory / "fused.onnx", directory / "int8.onnx"
    optimize_model(str(directory / "fp32.onnx"), "bert").save_model_to_file(str(fused))
    quantize_dynamic(fused, quantized, extra_options={"DefaultTensorType": 1})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = os.process_cpu_count()  # its default ignores the CPU affinity
    session = onnxruntime.InferenceSession(quantized, options)
    return lambda ids: session.run(None, {"input_ids": ids})[0]


def load_openvino(directory: Path) -> Runtime:
    """Compile the exported graph with OpenVINO's defaults."""
    # OpenVINO sends telemetry unless this module is missing.
    modules: dict[str, Any] = sys.modules
    modules["openvino_telemetry"] = None
    from openvino import Core

    compiled = Core().compile_model(directory / "fp32.onnx", "CPU")
    return lambda ids: compiled(ids)[0]


ONNX_RUNTIME = "ONNX Runtime int8"
RUNTIMES = {"stock fp32": load_stock, ONNX_RUNTIME: load_onnx_runtime, "OpenVINO": load_openvino}


def time_runtime(name: str, directory: Path) -> dict[str, float]:
    """Return the seconds for one book's segments, and for a book from its text."""
    runtime, split_chunks = RUNTIMES[name](directory), load_chunker(directory)
    novels = read_novels(directory)
    segments = split_chunks(novels[0])

    def pool_logits(chunks: np.ndarray, batch_size: int) -> float:
        starts = range(0, len(chunks), batch_size)
        return np.concatenate([runtime(chunks[i : i + batch_size]) for i in starts]).mean()

    sample = segments[: max(BATCH_SIZES)]
    size = min(BATCH_SIZES, key=lambda n: measure_seconds(partial(pool_logits, sample, n), 2))
    novels_seconds = measure_seconds(
        lambda: [pool_logits(split_chunks(n), size) for n in novels], 1
    )
    return {
        "segments": measure_seconds(partial(pool_logits, segments, size), 2),
        "book": novels_seconds / len(novels),
    }


if __name__ == "__main__":
    print("\n" + json.dumps(time_runtime(sys.argv[1], Path(sys.argv[2]))))
