"""A training run that ends with a head, over a first stage that it trains or loads."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from datasets import Dataset
from sklearn.metrics import roc_auc_score
from transformers.utils import cached_file

from hf_likeability.evaluation.record import EVALUATION_FILE
from hf_likeability.loading import load_model
from hf_likeability.models.configuration_multimodal import MultimodalConfig
from hf_likeability.models.errors import InputError
from hf_likeability.models.features_doc2vec import DOC2VEC
from hf_likeability.models.modeling_multimodal import Features
from hf_likeability.models.modeling_segments import SegmentsForSequenceClassification
from hf_likeability.tasks.likeability.embeddings import (
    SegmentEmbeddings,
    create_predictor,
    embed_books,
)
from hf_likeability.tasks.likeability.first_stage import train_first_stage
from hf_likeability.tasks.likeability.second_stage.cross_validation import cross_validate_head
from hf_likeability.tasks.likeability.second_stage.features import compute_feature_rows
from hf_likeability.tasks.likeability.second_stage.training import (
    SPLITS,
    create_head_config,
    fit_head,
)
from hf_likeability.training.context import TrainingContext, TrainingResult
from hf_likeability.training.text_digests import reject_trained_texts
from hf_likeability.training.tracking import log_metrics
from hf_likeability.training.tuning import tune_hyperparameters


def train_second_stage(context: TrainingContext) -> TrainingResult:
    """Train or load a first stage, then tune, fit and cross-validate `--head`.

    Args:
        context: The run.

    Returns:
        The model, its cached predictor, the cross-validations and the run's statistics.
    """
    base_model, statistics = _get_base_model(context)

    def embed(books: Dataset) -> list[SegmentEmbeddings]:
        return embed_books(base_model, books) if base_model else []

    embeddings = {split: embed(context.splits[split]) for split in SPLITS}

    def run_trial(trial: TrainingContext) -> float:
        books = context.splits["validation"]
        results = create_predictor(fit_head(trial, base_model, embeddings), embed)(books)
        return roc_auc_score(list(books["label"]), [row["probability"] for row in results])

    context, search = tune_hyperparameters(context, run_trial)

    model = fit_head(context, base_model, embeddings, log=partial(log_metrics, context.arguments))
    head_options = context.settings.get_head_options(context.settings.head)
    return TrainingResult(
        model=model,
        predict=create_predictor(model, embed),
        protocols=cross_validate_head(context, base_model),
        statistics=statistics | search | {"head_options": head_options},
    )


def _get_base_model(context: TrainingContext) -> tuple[Any, dict[str, Any]]:
    """Return the `base_model` of `fit_head`, and its statistics for the card."""
    settings = context.settings
    name = settings.first_stage or settings.model_name_or_path
    saved = load_model(name) if name else None
    is_segments_model = isinstance(saved, SegmentsForSequenceClassification)
    if settings.first_stage and not is_segments_model:
        raise InputError(f"--first_stage takes a model of --head segments, which {name} is not")
    if saved is None or is_segments_model:
        _check_head_requirements(context)
        if not settings.head_reads_segments(settings.head):
            return None, {"encoder": None}
    if saved is None or (is_segments_model and not settings.first_stage):
        result = train_first_stage(context)
        return result.model, result.statistics
    reject_trained_texts(name, (context.splits[split] for split in context.held_out))
    record = cached_file(name, EVALUATION_FILE, _raise_exceptions_for_missing_entries=False)
    # The output of `likeability evaluate` has no key `training`.
    evaluation = json.loads(Path(record).read_bytes()) if record else {}
    encoder = evaluation.get("training", {}).get("encoder")
    return saved.to(context.arguments.device), {"encoder": encoder}


def _check_head_requirements(context: TrainingContext) -> None:
    """Fail on a missing dependency or genre now, not after the hours of the first stage."""
    config = create_head_config(context, None)
    if isinstance(config, MultimodalConfig):
        for name, feature in Features(config).text_features.items():
            if name != DOC2VEC:
                compute_feature_rows(feature, context.splits["train"])
