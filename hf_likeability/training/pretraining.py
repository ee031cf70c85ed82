"""The corpus and the token budget of further pretraining."""

import math
from collections.abc import Iterable

from datasets import Dataset
from transformers import TrainingArguments

from hf_likeability.corpora.loading import load_texts
from hf_likeability.training.context import TrainingContext
from hf_likeability.training.preprocessing import prepare_books


def get_budgeted_arguments(
    context: TrainingContext,
    stage: str,
    segment_count: int,
    segment_length: int,
    *,
    epochs: int = 1,
) -> TrainingArguments:
    """Derive a pretraining stage's arguments from those of the main training.

    Args:
        context: The run.
        stage: The stage's name.
        segment_count: The number of examples in an epoch.
        segment_length: The number of tokens in an example.
        epochs: The number of epochs, if the limits allow them.

    Returns:
        The stage's arguments, with `max_steps` limited by `--pretraining_tokens` and `--max_steps`.
    """
    main = context.arguments
    segments_per_step = main.train_batch_size * main.gradient_accumulation_steps * main.world_size
    step_budget = context.settings.pretraining_tokens // (segment_length * segments_per_step)
    steps = min(epochs * math.ceil(segment_count / segments_per_step), max(1, step_budget))
    return context.get_stage_arguments(
        stage, max_steps=min(steps, main.max_steps) if main.max_steps > 0 else steps
    )


def load_pretraining_corpus(context: TrainingContext, held_out: Iterable[Dataset]) -> Dataset:
    """Load and preprocess `--pretraining_corpus`.

    Args:
        context: The run.
        held_out: Texts whose duplicates and excerpts are excluded.

    Returns:
        The output of `prepare_books`, without texts that have no prose.
    """
    texts = load_texts(str(context.settings.pretraining_corpus), held_out=held_out)
    corpus = prepare_books(texts, context.settings.trimming)
    return corpus.filter(bool, input_columns="words")
