"""Times one contender in this package's environment, and prints the result as JSON."""

import json
import pickle
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import (
    AutoModel,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

from benchmarks.speed import runtimes
from benchmarks.speed.runtimes import load_chunker, read_novels
from benchmarks.speed.timing import measure_seconds
from hf_likeability.inference.saved_model import SavedModel
from hf_likeability.models.book import Book
from hf_likeability.models.configuration_segments import SegmentsConfig
from hf_likeability.models.modeling_precision import has_fast_bf16
from hf_likeability.models.modeling_segments import SegmentsForSequenceClassification

NOVEL_RUNS = 20
TRAINING_BATCH_SIZE, WARMUP_STEPS, TIMED_STEPS = 4, 2, 3

Timings = dict[str, float]


def time_default_model(directory: Path) -> Timings:
    """Time the packaged model on a novel's raw text."""
    model, novel = SavedModel.find(None).load(), read_novels(directory)[0]
    return {"novel": measure_seconds(lambda: model.predict([novel]), NOVEL_RUNS)}


def time_tfidf(directory: Path, *, clean: bool) -> Timings:
    """Time the scikit-learn pipeline on a novel, with or without this package's cleaning."""
    pipeline = pickle.loads((directory / "tfidf.pickle").read_bytes())
    novel = read_novels(directory)[0]

    def predict() -> Any:
        return pipeline.predict(
            [Book.from_text(novel, trimming="cautious").prose if clean else novel]
        )

    return {"novel": measure_seconds(predict, NOVEL_RUNS)}


def create_segments_model() -> Any:
    """Create a model over the peers' encoder and segments. Its head is not trained."""
    encoder = AutoModel.from_pretrained(runtimes.ENCODER, attention_dropout=0.0)
    config = SegmentsConfig(
        encoder_config=encoder.config,
        segment_length=runtimes.SEGMENT_LENGTH,
        max_segments=runtimes.SEGMENT_COUNT,
    )
    model = SegmentsForSequenceClassification(config)
    model.encoder.load_state_dict(encoder.state_dict())
    model.tokenizer = AutoTokenizer.from_pretrained(runtimes.ENCODER)
    return model.eval()


def time_transformer(directory: Path) -> Timings:
    """Time the package's model on the peers' segments, and on novels from their text."""
    model = create_segments_model()
    novels = read_novels(directory)
    input_ids = torch.from_numpy(load_chunker(directory)(novels[0]))[None]
    with torch.inference_mode():
        seconds = measure_seconds(lambda: model.encode_segments(input_ids, scoring=True), 2)
    return {
        "segments": seconds,
        "book": measure_seconds(lambda: model.predict(novels), 1) / len(novels),
    }


class StepTimer(TrainerCallback):
    """Records when each training step ends."""

    def __init__(self) -> None:
        self.end_times: list[float] = []

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.end_times.append(time.perf_counter())


def time_training_step(directory: Path, *, stock: bool) -> Timings:
    """Time a step that updates every layer, of the package's model or of the stock one."""
    load = AutoModelForSequenceClassification.from_pretrained
    model = load(runtimes.ENCODER) if stock else create_segments_model()
    examples = [
        {"input_ids": input_ids, "attention_mask": np.ones_like(input_ids), "labels": index % 2}
        for index, input_ids in enumerate(load_chunker(directory)(read_novels(directory)[0]))
    ]
    arguments = TrainingArguments(
        str(directory),
        use_cpu=True,
        bf16=has_fast_bf16(torch.device("cpu")),
        per_device_train_batch_size=TRAINING_BATCH_SIZE,
        max_steps=WARMUP_STEPS + TIMED_STEPS,
        save_strategy="no",
    )
    timer = StepTimer()
    Trainer(model, arguments, train_dataset=examples, callbacks=[timer]).train()
    return {"step": float(np.median(np.diff(timer.end_times)[-TIMED_STEPS:]))}


NOVEL_CONTENDERS: dict[str, Callable[[Path], Timings]] = {
    "default model": time_default_model,
    "scikit-learn": partial(time_tfidf, clean=False),
    "scikit-learn, with cleaning": partial(time_tfidf, clean=True),
}
TRANSFORMER_CONTENDERS: dict[str, Callable[[Path], Timings]] = {
    "transformer model": time_transformer,
    "transformer model, training": partial(time_training_step, stock=False),
    "stock model, training": partial(time_training_step, stock=True),
}

if __name__ == "__main__":
    name, work_directory = sys.argv[1:]
    time_contender = (NOVEL_CONTENDERS | TRANSFORMER_CONTENDERS)[name]
    print("\n" + json.dumps(time_contender(Path(work_directory))))
