"""Fits a head over a first stage's cached segment embeddings."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import torch
from datasets import Dataset
from transformers import BertTokenizer, set_seed

from hf_likeability.models.configuration_base import LikeabilityConfig
from hf_likeability.models.configuration_encoder import EncoderConfig
from hf_likeability.models.errors import InputError
from hf_likeability.models.modeling_encoder import EncoderPreTrainedModel
from hf_likeability.models.modeling_genre_aware import GenreAwareHead
from hf_likeability.models.modeling_hierarchical import SEGMENTS, HierarchicalPreTrainedModel
from hf_likeability.models.modeling_multimodal import MultimodalPreTrainedModel
from hf_likeability.models.modeling_svm import SvmForSequenceClassification
from hf_likeability.models.processing_base import BookFeatures
from hf_likeability.models.registry import HEADS
from hf_likeability.tasks.likeability.embeddings import (
    SegmentEmbeddings,
    calibrate_on_inputs,
    get_cached_inputs,
)
from hf_likeability.tasks.likeability.loss_inputs import get_book_targets
from hf_likeability.tasks.likeability.second_stage.features import fit_features
from hf_likeability.tasks.likeability.second_stage.fitting import (
    Examples,
    fit_genre_classifier,
    fit_network,
    fit_svm,
)
from hf_likeability.training.context import TrainingContext
from hf_likeability.training.distributed import broadcast_from_main

SPLITS = ("train", "validation")


def fit_head(
    context: TrainingContext,
    base_model: EncoderPreTrainedModel | None,
    embeddings: Mapping[str, Sequence[SegmentEmbeddings]],
    *,
    seed: int | None = None,
    log: Any = None,
) -> Any:
    """Fit and calibrate `--head` on the main process, and broadcast it.

    Args:
        context: The run.
        base_model: A segments model, whose encoder the result shares; a model of the same head,
            whose training continues; or None for a head without the feature `bert`.
        embeddings: `embed_books` of the splits "train" and "validation".
        seed: The random seed; by default the run's.
        log: Takes each epoch's metrics and its number as `step`.

    Returns:
        The model, the same on every process.
    """
    set_seed(context.arguments.seed if seed is None else seed)
    model = _create_model(context, base_model)
    is_new = not isinstance(base_model, HierarchicalPreTrainedModel)
    if is_new and isinstance(model, MultimodalPreTrainedModel):
        fit_features(model.head.features, context.splits["train"], embeddings.get("train", ()))
    inputs = {
        split: get_cached_inputs(model, context.splits[split], embeddings.get(split, ()))
        for split in SPLITS
    }
    outcome: Any = None
    if context.arguments.process_index == 0:
        train, validation = (
            _create_examples(context, model, context.splits[split], inputs[split])
            for split in SPLITS
        )
        try:
            if is_new and isinstance(model.head, GenreAwareHead):
                fit_genre_classifier(model.head, train)
            _fit_weights(context, model, train, validation, log)
            outcome = model.config, model.head
        except InputError as error:
            outcome = error
    outcome = broadcast_from_main(outcome)
    if isinstance(outcome, InputError):
        raise outcome
    model.config, model.head = outcome
    model.head.to(model.device).eval()
    calibrate_on_inputs(model, context.splits["validation"], inputs["validation"])
    return model


def create_head_config(context: TrainingContext, first_stage: EncoderPreTrainedModel | None) -> Any:
    """Create the configuration of `--head`.

    Args:
        context: The run.
        first_stage: The model whose encoder and segmenting the head takes, if any.

    Returns:
        The configuration.

    Raises:
        InputError: If the head needs genres that the training books lack.
    """
    head = context.settings.head
    options = context.settings.get_head_options(head)
    shared_fields = context.get_config_fields()
    is_multitask = options.get("head_multitask")
    if (is_multitask or head == "genre-aware") and len(shared_fields["genres"]) < 2:
        option = "--head_multitask" if is_multitask else f"--head {head}"
        raise InputError(f"{option} needs training books of two genres or more")
    if is_multitask:
        options |= {"targets": ["label", "genre"], "alpha": options["head_alpha"]}
    if first_stage:
        names = _get_field_names(EncoderConfig) - _get_field_names(LikeabilityConfig)
        options |= {name: copy.deepcopy(getattr(first_stage.config, name)) for name in names}
    config_class: Any = HEADS[head].config_class
    head_fields = {name: options[name] for name in _get_field_names(config_class) & set(options)}
    return config_class(**shared_fields | head_fields)


def _create_model(context: TrainingContext, base_model: Any) -> Any:
    """Create a model with its head on the CPU. No second encoder is allocated."""
    is_continued = isinstance(base_model, HierarchicalPreTrainedModel)
    config = copy.deepcopy(base_model.config) if is_continued else None
    config = config or create_head_config(context, base_model)
    with torch.device("meta"):
        model: Any = HEADS[context.settings.head](config)
    model.head = model.head_class(config)
    if is_continued:
        model.head.load_state_dict(base_model.head.state_dict())
    if not hasattr(model, "encoder"):
        model.tokenizer = BertTokenizer()  # an empty one, since loading expects a tokenizer
    elif base_model:
        model.encoder, model.tokenizer = base_model.encoder, base_model.tokenizer
        model.inference_copy = base_model.inference_copy
    else:
        raise InputError(f"--head {context.settings.head} needs a first stage")
    return model.eval()


def _get_field_names(config_class: Any) -> set[str]:
    return {field.name for field in fields(config_class)}


def _create_examples(
    context: TrainingContext, model: Any, prepared: Dataset, inputs: Sequence[BookFeatures]
) -> Examples:
    books = []
    for features in inputs:
        book = {}
        if "segment_embeddings" in features:
            book[SEGMENTS] = torch.from_numpy(features["segment_embeddings"])
        if "text_features" in features:
            book |= model.head.features.split_columns(torch.from_numpy(features["text_features"]))
        books.append(book)
    targets = get_book_targets(
        prepared, model.config.genres, weight_by_ratings=context.settings.weight_by_ratings
    )
    return Examples(books, targets)


def _fit_weights(
    context: TrainingContext, model: Any, train: Examples, validation: Examples, log: Any
) -> None:
    if isinstance(model, SvmForSequenceClassification):
        model.head = fit_svm(model.config, train)
        return
    options = context.settings.get_head_options(context.settings.head)
    model.config.best_epoch = fit_network(
        model.head,
        train,
        validation,
        epochs=options["head_epochs"],
        batch_size=options["head_batch_size"],
        learning_rate=options["head_learning_rate"],
        device=context.arguments.device,
        # Only ToBERT is large enough to gain from it.
        bf16=context.arguments.bf16 and context.settings.head == "tobert",
        should_stop=context.should_stop,
        log=log,
    )
