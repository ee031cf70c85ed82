"""`--task authorship` and `--task complexity`."""

from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from datasets import Dataset
from transformers import set_seed

from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.loading import load_model
from hf_likeability.models.calibration_authorship import (
    SHORT_PASSAGES_PER_FRAGMENT,
    fit_authorship_calibration,
)
from hf_likeability.models.errors import InputError
from hf_likeability.models.language import hash_character_bigrams
from hf_likeability.models.modeling_fragment import FragmentPreTrainedModel
from hf_likeability.models.registry import FRAGMENT_HEADS
from hf_likeability.tasks.base import Task
from hf_likeability.tasks.fragments.arguments import ENCODER_HEADS, FragmentArguments
from hf_likeability.tasks.fragments.card import get_card_fields
from hf_likeability.tasks.fragments.data import Fragments, load_fragments, split_at_random
from hf_likeability.tasks.fragments.evaluation import evaluate_split
from hf_likeability.tasks.fragments.initialization import (
    create_from_encoder,
    create_from_saved_model,
    create_vocabulary_model,
)
from hf_likeability.tasks.fragments.linear import fit_frozen_model, subsample_fragments
from hf_likeability.tasks.fragments.ngrams import fit_calibrated_ngram_model, update_ngram_model
from hf_likeability.tasks.fragments.scoring import Scores, score_for_calibration, score_fragments
from hf_likeability.tasks.fragments.tables import format_fragment_evaluation
from hf_likeability.tasks.fragments.unfreezing import train_network
from hf_likeability.training.context import TrainingContext, TrainingResult

COMMON_BIGRAM_COUNT = 60
BIGRAM_SAMPLE_SIZE = 200
# How far below the training texts' fraction of common bigrams a text in their script may be.
BIGRAM_FRACTION_MARGIN = 0.1
MIN_ENGLISH_FRACTION = 0.95


def compute_config_fields(settings: FragmentArguments, train: Fragments) -> dict[str, Any]:
    """Derive a model's configuration from its training data.

    Args:
        settings: The run's arguments.
        train: The training fragments.

    Returns:
        The fields of `FragmentConfig`.

    Raises:
        InputError: If `train` has only one author or level.
    """
    if len(set(train.target)) < 2:
        raise InputError("the training works all have one author or level: add more works")
    if settings.task == "authorship":
        target_fields: dict[str, Any] = {"authors": np.unique(train.target).tolist()}
    else:
        mean, std = train.target.mean().item(), train.target.std().item()
        target_fields = {"level_mean": mean, "level_spread": std}
    sample = train.text[:: max(1, len(train) // BIGRAM_SAMPLE_SIZE)]
    sample_bigrams = list(map(hash_character_bigrams, sample))
    bigrams, counts = np.unique(np.concatenate(sample_bigrams), return_counts=True)
    common = np.sort(bigrams[np.argsort(-counts, kind="stable")[:COMMON_BIGRAM_COUNT]])
    fractions = [np.isin(row, common).sum() / max(len(row), 1) for row in sample_bigrams]
    low_fraction = float(np.quantile(fractions, 0.05))
    return {
        **target_fields,
        "task": settings.task,
        "library_version": version("hf-likeability"),
        "trimming": settings.trimming,
        "min_words": max(1, int(np.median(train.words)) // SHORT_PASSAGES_PER_FRAGMENT),
        "fragment_words": settings.fragment_words,
        "max_fragments": settings.max_fragments,
        # Character bigrams distinguish scripts, but not English from related languages.
        "language": "en" if train.is_english(MIN_ENGLISH_FRACTION) else None,
        "common_pairs": common.tolist(),
        "least_common_share": max(low_fraction - BIGRAM_FRACTION_MARGIN, low_fraction / 4),
    }


def _load_splits(settings: FragmentArguments) -> dict[str, Dataset]:
    splits = load_fragments(settings, settings)
    if settings.split_by == "fragments":
        return split_at_random(splits, settings.split_seed)
    return splits


def _train_model(context: TrainingContext[FragmentArguments]) -> TrainingResult:
    settings = context.settings
    # A new n-gram model is calibrated by cross-validation, so it needs no validation split.
    is_cross_validated = settings.head == "ngrams" and not settings.model_name_or_path
    fitted_on = ("train", "validation") if is_cross_validated else ("train",)
    train = Fragments.from_splits(*(context.splits[split] for split in fitted_on))
    held_out = {
        split: Fragments.from_splits(context.splits[split])
        for split in context.held_out
        if split not in fitted_on and len(context.splits[split])
    }
    config_fields = compute_config_fields(settings, train)
    if settings.task == "authorship":
        held_out_authors = {author for split in held_out.values() for author in split.target}
        if unknown := sorted(held_out_authors - set(train.target)):
            raise InputError(f"the train split has no work by {', '.join(unknown)}")
    model: FragmentPreTrainedModel
    protocols: dict[str, Any] = {}
    statistics: dict[str, Any] = {}
    if is_cross_validated:
        model, protocols = fit_calibrated_ngram_model(subsample_fragments(train), config_fields)
    elif "validation" in held_out:
        model, statistics = _fit_model(context, config_fields, train, held_out["validation"])
    else:
        raise InputError("too few works for a validation split: train a new --head ngrams")

    predictions = []
    for split, fragments in held_out.items():
        scores = score_fragments(model, fragments)
        if split == "validation":
            if not model.config.is_regression:
                passages = score_for_calibration(model, fragments, scores)
                fit_authorship_calibration(model.config, [passages], len(set(fragments.source)))
            model.mark_calibrated()
        protocols[split] = evaluate_split({MODEL_ROW: (model, scores)}, context.splits, split)
        predictions += _list_predictions(model, split, fragments, scores)
    statistics |= {"books": len(set(train.id)), "fragments": len(train)}
    if settings.head not in ENCODER_HEADS or settings.model_name_or_path:
        statistics["encoder"] = None
    return TrainingResult(
        model=model,
        protocols=protocols,
        predictions=predictions,
        fitted_on=fitted_on,
        statistics=statistics | {"split_by": settings.split_by},
    )


def _fit_model(
    context: TrainingContext[FragmentArguments],
    config_fields: Mapping[str, Any],
    train: Fragments,
    validation: Fragments,
) -> tuple[FragmentPreTrainedModel, dict[str, Any]]:
    settings, is_continued = context.settings, bool(context.settings.model_name_or_path)
    set_seed(context.arguments.seed)
    if is_continued:
        model = create_from_saved_model(settings, config_fields)
    elif settings.head in ENCODER_HEADS:
        model = create_from_encoder(settings, config_fields, train)
    else:
        model = create_vocabulary_model(context, config_fields, train)
    if settings.head == "ngrams":
        update_ngram_model(model, subsample_fragments(train))
    elif settings.head == "frozen":
        model.to(context.arguments.device).eval()
        fit_frozen_model(model, subsample_fragments(train), is_continued=is_continued)
    else:
        return model, train_network(context, model.to(context.arguments.device), train, validation)
    return model, {}


def _list_predictions(
    model: FragmentPreTrainedModel, split: str, fragments: Fragments, scores: Scores
) -> list[dict[str, Any]]:
    rows = []
    for indices, work_scores in zip(fragments.group_by_work(), scores.works, strict=True):
        row = {"id": fragments.id[indices[0]].item(), "split": split}
        target = fragments.target[indices[0]].item()
        if model.config.is_regression:
            rows.append(row | {"level": work_scores.item(), "true_level": target})
        else:
            author = model.config.authors[work_scores.argmax()]
            rows.append(row | {"author": author, "true_author": target})
    return rows


FRAGMENT_TASK = Task(
    arguments_class=FragmentArguments,
    heads=FRAGMENT_HEADS,
    load_splits=_load_splits,
    train=_train_model,
    format_evaluation=format_fragment_evaluation,
    get_card_fields=get_card_fields,
    load_model=partial(load_model, task=None),
)
