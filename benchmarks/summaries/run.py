"""Trains the summary generators, and compares them with untuned GPT-2."""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.runner import BenchmarkContext, run_steps
from hf_likeability.corpora.builders.cmu import NAME, load_summaries
from hf_likeability.tasks.summaries.bertscore import BertScorer
from hf_likeability.tasks.summaries.card import UNTUNED_ROW
from hf_likeability.tasks.summaries.decoding import PAPER_DECODING, DecodingConfig
from hf_likeability.tasks.summaries.evaluation import SummaryEvaluator
from hf_likeability.tasks.summaries.generator import SummaryGenerator
from hf_likeability.tasks.summaries.genre_classifier import GenreClassifier

BASE_MODEL = "openai-community/gpt2"
BERTSCORE_ENCODER, BERTSCORE_LAYER = "FacebookAI/roberta-base", 10
# Each run's own evaluation is minimal, because the last step evaluates all models together.
MINIMAL_EVALUATION = "--skip_test --summaries_read 16 --summaries_written 1"
RUNS = {
    "lora": "--recipe summaries-lora --max_steps 300",
    "full": "--task summaries --max_steps 20",
    "lstm": (
        "--recipe summaries-lstm --dataset_config default --max_steps 200 --learning_rate 5e-3 "
        "--per_device_train_batch_size 8 --segment_length 128 --dropout 0.1 "
        "--lr_scheduler_type linear --lr_scheduler_kwargs {} --eval_strategy no"
    ),
}
DECODINGS = {
    "sampling": DecodingConfig(guidance_scale=1.0),
    "guided": DecodingConfig(guidance_scale=2.0),
    "paper": PAPER_DECODING,
}


def train_generator(name: str, context: BenchmarkContext) -> dict[str, Any]:
    result = context.train_model(name, NAME, f"{RUNS[name]} {MINIMAL_EVALUATION}")
    return {key: result[key] for key in ("flags", "seconds", "training")}


def compare_decodings(context: BenchmarkContext) -> dict[str, Any]:
    evaluator = _create_evaluator("validation")
    generator = SummaryGenerator.open(context.runs_directory / "lora")
    return {
        name: evaluator.compute_metrics(evaluator.generate_summaries(generator, decoding, 0))
        for name, decoding in DECODINGS.items()
    }


def evaluate_on_test(context: BenchmarkContext) -> dict[str, Any]:
    generators = {name: SummaryGenerator.open(context.runs_directory / name) for name in RUNS}
    generators[UNTUNED_ROW] = SummaryGenerator.from_pretrained(BASE_MODEL)
    generators[UNTUNED_ROW].configure_task(generators["lora"].genres)
    evaluator = _create_evaluator("test", BertScorer(BERTSCORE_ENCODER, BERTSCORE_LAYER))
    protocol, _ = evaluator.evaluate_generators(generators, 0)
    return protocol


def _create_evaluator(split: str, scorer: BertScorer | None = None) -> SummaryEvaluator:
    splits = load_summaries()
    classifier = GenreClassifier(splits["train"]["genre"][:], splits["train"]["text"][:])
    return SummaryEvaluator(
        splits[split],
        classifier,
        scorer,
        perplexity_count=128,
        generations_per_genre=16,
        max_length=256,
    )


STEPS: dict[str, Callable[[BenchmarkContext], Any]] = {
    **{name: partial(train_generator, name) for name in RUNS},
    "decodings": compare_decodings,
    "test": evaluate_on_test,
}

if __name__ == "__main__":
    run_steps("summaries", STEPS, __doc__)
