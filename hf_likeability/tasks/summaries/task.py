"""`--task summaries`: fine-tuning a language model to generate plot summaries by genre."""

import math
import warnings
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import set_seed

from hf_likeability.corpora.builders.cmu import NAME, load_summaries
from hf_likeability.corpora.builders.cmu_file import is_original_file
from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.models.errors import InputError
from hf_likeability.tasks.base import Task
from hf_likeability.tasks.summaries.arguments import SummariesArguments
from hf_likeability.tasks.summaries.bertscore import BertScorer
from hf_likeability.tasks.summaries.card import (
    UNTUNED_ROW,
    format_evaluation,
    get_card_fields,
)
from hf_likeability.tasks.summaries.data import LengthBucketSampler, collate_examples
from hf_likeability.tasks.summaries.evaluation import SummaryEvaluator
from hf_likeability.tasks.summaries.generator import SummaryGenerator
from hf_likeability.tasks.summaries.genre_classifier import GenreClassifier
from hf_likeability.tasks.summaries.initialization import (
    create_lstm_generator,
    initialize_output_bias,
    load_causal_generator,
)
from hf_likeability.training.context import TrainingContext, TrainingResult
from hf_likeability.training.encoders import add_lora_adapter
from hf_likeability.training.trainer import BookTrainer

HEADS = {"causal": load_causal_generator, "lstm": create_lstm_generator}


def _load_splits(settings: SummariesArguments) -> dict[str, Dataset]:
    if settings.add_benchmark:
        raise InputError("--add_benchmark does not apply to --task summaries")
    return load_summaries(
        settings.get_single_dataset(),
        config=settings.dataset_config,
        columns=settings.get_column_mapping(),
        seed=settings.split_seed,
    )


def _train_generator(context: TrainingContext[SummariesArguments]) -> TrainingResult:
    settings, train = context.settings, context.splits["train"][:]
    set_seed(context.arguments.seed)
    generator = HEADS[settings.head](context)
    generator.configure_task([genre for genre, _ in Counter(chain(*train["genre"])).most_common()])
    max_length = min(settings.segment_length, generator.context_length)
    examples = _encode_examples(generator, train, max_length)
    classifier = GenreClassifier(train["genre"], train["text"])
    encoder = settings.bertscore_encoder
    scorer = BertScorer(encoder, settings.bertscore_layer) if encoder else None
    evaluators = {
        split: SummaryEvaluator(
            context.splits[split],
            classifier,
            scorer,
            perplexity_count=settings.summaries_read,
            generations_per_genre=settings.summaries_written,
            max_length=max_length,
        )
        for split in context.held_out
    }

    statistics = _fit_generator(context, generator, examples, evaluators["validation"])
    dataset = settings.get_single_dataset()
    statistics["is_cmu"] = dataset == NAME or is_original_file(dataset)

    generators = {MODEL_ROW: generator}
    if settings.head == "causal":
        generators[UNTUNED_ROW] = load_causal_generator(context)
        generators[UNTUNED_ROW].configure_task(generator.genres)
    protocols, predictions = {}, []
    for split, evaluator in evaluators.items():
        protocols[split], rows = evaluator.evaluate_generators(generators, context.arguments.seed)
        if encoder:
            name = "a local encoder" if Path(encoder).exists() else encoder
            protocols[split]["bertscore"] = {"encoder": name, "layer": settings.bertscore_layer}
        predictions += [{"split": split, **row} for row in rows]
    return TrainingResult(
        model=generator, protocols=protocols, predictions=predictions, statistics=statistics
    )


def _encode_examples(
    generator: SummaryGenerator, train: dict[str, list[Any]], max_length: int
) -> list[list[int]]:
    """Truncated summaries get no EOS token, so the model is not trained to stop mid-sentence."""
    eos_token_id = generator.tokenizer.eos_token_id
    suffix = [] if eos_token_id is None else [eos_token_id]
    encoded = generator.encode_summaries(train["genre"], train["text"], max(max_length, 0))
    prompt_only_count = sum(row.prompt_length >= len(row.input_ids) for row in encoded)
    if 2 * prompt_only_count >= len(encoded):
        raise InputError(f"--segment_length {max_length} leaves no tokens after the prompt")
    return [row.input_ids + suffix * row.is_complete for row in encoded]


def _fit_generator(
    context: TrainingContext[SummariesArguments],
    generator: SummaryGenerator,
    examples: list[list[int]],
    evaluator: SummaryEvaluator,
) -> dict[str, Any]:
    settings, arguments, model = context.settings, context.arguments, generator.model
    if settings.head == "lstm":
        initialize_output_bias(model, examples)
    # PEFT injects the adapters into `model` in place, so checkpoints have the usual layout.
    with warnings.catch_warnings(action="ignore"):  # about GPT-2's transposed weights
        peft_model = add_lora_adapter(model, settings.lora_rank) if settings.lora_rank else None

    def compute_validation_metrics() -> dict[str, float]:
        model.eval()
        perplexity = evaluator.compute_perplexity(generator)["summary"]
        return {"loss": math.log(perplexity), "perplexity": perplexity}

    lengths = list(map(len, examples))
    trainer = BookTrainer(
        model=model,
        args=arguments,
        train_dataset=examples,
        data_collator=collate_examples,
        sampler=LengthBucketSampler(lengths, arguments.train_batch_size, arguments.seed),
        validate=compute_validation_metrics,
        callbacks=context.callbacks,
    )
    trainer.fit()
    if peft_model:
        peft_model.merge_and_unload()
    if model.is_activation_checkpointing:
        model.activation_checkpointing_disable()
    model.config.use_cache = True  # disabled by Trainer
    epochs = trainer.state.epoch or 0.0
    return {
        "steps": trainer.state.global_step,
        "epochs": epochs,
        "tokens": round(epochs * sum(lengths)),
        "learning_rate": arguments.learning_rate,
        "lora_rank": settings.lora_rank,
    }


SUMMARIES = Task(
    arguments_class=SummariesArguments,
    heads=HEADS,
    load_splits=_load_splits,
    train=_train_generator,
    format_evaluation=format_evaluation,
    get_card_fields=get_card_fields,
    load_model=SummaryGenerator.open,
)
