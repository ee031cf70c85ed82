"""Tests whether the package's faster training fits as well as a stock classifier's.

Both fit the label alone, on the same segments and schedule, and pool probabilities alike.
Arguments other than --seeds, such as --dataset, are those of `likeability train`.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import torch
from transformers import (
    AutoModelForSequenceClassification,
    DataCollatorWithPadding,
    Trainer,
    set_seed,
)

from benchmarks import docs
from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.exits import run_with_exit_status
from hf_likeability.tasks.likeability.evaluation import evaluate_held_out
from hf_likeability.tasks.likeability.first_stage import train_first_stage
from hf_likeability.tasks.likeability.segment_data import segment_books
from hf_likeability.tasks.parsing import parse_arguments
from hf_likeability.tasks.registry import TASKS
from hf_likeability.training.context import TrainingContext

STOCK_EQUIVALENT_ARGUMENTS = [
    *("--alpha=1", "--rating_weight=0", "--use_length=false", "--weight_by_ratings=false"),
    *("--pooling=probabilities", "--segments_per_book=1", "--segment_sampling=fixed"),
    *("--stop_early=false", "--save_strategy=no"),
]


def predict_with_stock_model(context: TrainingContext, processor: Any) -> list[dict[str, Any]]:
    """Train a stock classifier on the processor's segments, and predict the validation books."""
    train = context.splits["train"]
    examples = [
        {"input_ids": segment, "labels": label}
        for book, label in zip(segment_books(processor, train), train["label"], strict=True)
        for segment in book["input_ids"]
    ]
    set_seed(context.arguments.seed)
    model = AutoModelForSequenceClassification.from_pretrained(context.settings.encoder)
    collate = DataCollatorWithPadding(processor.tokenizer)
    Trainer(model, context.arguments, collate, train_dataset=examples).train()
    model.eval()
    results = []
    for book in segment_books(processor, context.splits["validation"]):
        inputs: Any = collate([{"input_ids": segment} for segment in book["input_ids"]])
        with torch.no_grad():
            probability = model(**inputs.to(model.device)).logits.softmax(-1)[:, 1].mean().item()
        results.append({"probability": probability, "liked": probability >= 0.5})
    return results


def compare_training(context: TrainingContext) -> dict[str, Any]:
    """Return the validation AUC of both ways of training."""
    result = train_first_stage(context)
    assert result.predict
    predictions = {
        "package": result.predict(context.splits["validation"]),
        "stock": predict_with_stock_model(context, result.model.processor),
    }
    rows = evaluate_held_out(context.splits, "validation", predictions)["rows"]
    return {name: rows[name]["auc"] for name in predictions}


def main(argv: Sequence[str]) -> None:
    """Compare once for each seed, and regenerate the docs' table."""
    parser = ArgumentParser("python -m benchmarks.speed.quality", description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options, training_argv = parser.parse_known(argv)
    with TemporaryDirectory() as output_directory:
        settings, arguments = parse_arguments(
            [*STOCK_EQUIVALENT_ARGUMENTS, *training_argv, "--output_dir", output_directory]
        )
        splits = TASKS["likeability"].load_splits(settings)
        context = TrainingContext(settings=settings, arguments=arguments, splits=splits)
        seeds = {
            seed: compare_training(replace(context, arguments=replace(arguments, seed=seed)))
            for seed in options.seeds
        }
    results = {"dataset": settings.public_name, "seeds": seeds}
    (docs.RESULTS / "quality.json").write_text(json.dumps(results, indent=1) + "\n")
    docs.write_pages()


if __name__ == "__main__":
    sys.exit(run_with_exit_status(lambda: main(sys.argv[1:])))
