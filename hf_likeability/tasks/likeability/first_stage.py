"""Fine-tunes an encoder on segments, which take their book's targets."""

import math
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import torch
from transformers import TrainingArguments, set_seed

from hf_likeability.models.modeling_segments import SegmentsForSequenceClassification
from hf_likeability.tasks.likeability.embeddings import create_predictor, select_precision
from hf_likeability.tasks.likeability.first_stage_model import create_segments_model
from hf_likeability.tasks.likeability.length_regression import fit_length_layer
from hf_likeability.tasks.likeability.loss_inputs import get_book_targets
from hf_likeability.tasks.likeability.pretraining import pretrain_encoder
from hf_likeability.tasks.likeability.sampler import SequentialBookSampler
from hf_likeability.tasks.likeability.segment_data import SegmentExamples
from hf_likeability.tasks.likeability.validation import compute_validation_metrics
from hf_likeability.training.context import TrainingContext, TrainingResult
from hf_likeability.training.encoders import add_lora_adapter, freeze_lower_layers
from hf_likeability.training.preprocessing import iterate_books
from hf_likeability.training.trainer import BookTrainer
from hf_likeability.training.tuning import MedianPruningCallback, tune_hyperparameters

EVALUATIONS_PER_TRIAL = 4


def train_first_stage(context: TrainingContext) -> TrainingResult:
    """Pretrain, tune, fine-tune and calibrate a segments model, as the arguments request.

    Args:
        context: The run.

    Returns:
        The model, its cached predictor and the run's statistics.
    """
    set_seed(context.arguments.seed)
    model = create_segments_model(context)
    pretrain_encoder(context, model)
    statistics: dict[str, Any] = {}
    # Under a second-stage head, the head is tuned and replaces the length layer.
    is_final_model = context.settings.head == "segments"
    if context.settings.trials and is_final_model:
        context, statistics = tune_hyperparameters(context, partial(_run_trial, model))
        model = _recreate_model(context, model)
    if context.settings.freeze_encoder:
        model.to(context.arguments.device).eval()
    else:
        trainer = _fine_tune(context, model)
        last_log = trainer.state.log_history[-1] if trainer.state.log_history else {}
        examples: Any = trainer.train_dataset
        segment_count = int(examples.segment_counts.sum())
        speed = last_log.get("train_samples_per_second")
        statistics |= {
            "steps": trainer.state.global_step,
            "segments": segment_count,
            "segments_per_second": speed and speed * segment_count / len(examples),
        }
    validation = context.splits["validation"]
    model.config.stop_early = False
    select_precision(model, validation)
    if context.settings.use_length and is_final_model:
        fit_length_layer(context, model)
        select_precision(model, validation)
    model.config.stop_early = context.settings.stop_early
    return TrainingResult(model=model, predict=create_predictor(model), statistics=statistics)


def _fine_tune(context: TrainingContext, model: SegmentsForSequenceClassification) -> BookTrainer:
    settings, config = context.settings, model.config
    freeze_lower_layers(model.encoder, settings.frozen_layers)
    if settings.lora_rank:
        model.encoder = add_lora_adapter(model.encoder, settings.lora_rank)
    if settings.genre_first:
        weights = config.alpha, config.rating_weight
        config.alpha, config.rating_weight = 0.0, 0.0
        _create_trainer(context, model, context.get_stage_arguments("genre-first"), []).fit()
        config.alpha, config.rating_weight = weights
    trainer = _create_trainer(context, model, context.arguments, context.callbacks)
    trainer.fit()
    if settings.lora_rank:
        model.encoder = model.encoder.merge_and_unload()
    if settings.alpha == 1 and model.output.genre:
        # The genre layer was not trained with the final encoder.
        config.targets.remove("genre")
        model.output.genre = None
    return trainer


def _run_trial(pretrained: SegmentsForSequenceClassification, trial: TrainingContext) -> float:
    """Return a trial's validation AUC. It saves no checkpoint, so an interrupted one restarts."""
    model = _recreate_model(trial, pretrained)
    with TemporaryDirectory() as temporary_directory:
        arguments = trial.get_stage_arguments(
            "trial",
            output_dir=temporary_directory,
            save_strategy="no",
            eval_strategy="steps",
            eval_steps=1 / EVALUATIONS_PER_TRIAL,
        )
        callbacks = [MedianPruningCallback(trial.should_stop)]
        trainer = _fine_tune(replace(trial, arguments=arguments, callbacks=callbacks), model)
    logs = [log for log in trainer.state.log_history if log["step"] == trainer.state.global_step]
    return (next((log for log in logs if "eval_auc" in log), None) or trainer.evaluate())[
        "eval_auc"
    ]


def _recreate_model(
    context: TrainingContext, pretrained: SegmentsForSequenceClassification
) -> SegmentsForSequenceClassification:
    """Create a model with a trial's arguments. All trials share one further pretraining."""
    set_seed(context.arguments.seed)
    model = create_segments_model(context)
    model.encoder.load_state_dict(pretrained.encoder.state_dict())
    return model


def _create_trainer(
    context: TrainingContext,
    model: SegmentsForSequenceClassification,
    arguments: TrainingArguments,
    callbacks: list[Any],
) -> BookTrainer:
    settings, train = context.settings, context.splits["train"]
    is_fresh = settings.segment_sampling == "fresh"
    examples = SegmentExamples(
        model.processor,
        train,
        group_size=settings.segments_per_book,
        distinct_epochs=math.ceil(arguments.num_train_epochs) if is_fresh else 1,
    )
    columns = get_book_targets(
        train, model.config.genres, weight_by_ratings=settings.weight_by_ratings
    )
    if model.uses_length:
        columns["word_counts"] = torch.tensor([book.length for book in iterate_books(train)])
    sampler = SequentialBookSampler(
        examples.example_counts, max_uses=settings.max_segment_uses, seed=arguments.seed
    )
    return BookTrainer(
        model=model,
        args=arguments,
        train_dataset=examples,
        data_collator=partial(examples.collate, columns=columns),
        sampler=sampler if settings.sampler == "books" else None,
        validate=partial(compute_validation_metrics, model, context.splits["validation"]),
        callbacks=[*callbacks, examples],
    )
