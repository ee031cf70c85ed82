"""Cross-validates a head over an encoder that has not seen the labels."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from datasets import Dataset

from hf_likeability.evaluation.outcomes import BookMetadata, Estimator, Predictions
from hf_likeability.evaluation.protocols import FIRST_SEED, REPEATS, make_cross_validation_folds
from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.models.modeling_encoder import EncoderPreTrainedModel
from hf_likeability.tasks.likeability.embeddings import create_predictor, embed_books
from hf_likeability.tasks.likeability.evaluation import evaluate_refitted
from hf_likeability.tasks.likeability.second_stage.training import fit_head
from hf_likeability.training.context import TrainingContext


def cross_validate_head(
    context: TrainingContext, first_stage: EncoderPreTrainedModel | None
) -> dict[str, Any]:
    """Refit `--head` on every fold of each `--protocol`.

    Args:
        context: The run.
        first_stage: A model whose encoder was not fine-tuned, or None if the head needs none.

    Returns:
        The evaluation results, by protocol.
    """
    refitter = partial(_create_estimators, context, first_stage)
    return {
        protocol: evaluate_refitted(
            context.splits, protocol, refitter, repeats=REPEATS, seed=FIRST_SEED
        )
        for protocol in context.settings.protocol or ()
    }


def _create_estimators(
    context: TrainingContext, first_stage: EncoderPreTrainedModel | None, books: Dataset
) -> Mapping[str, Estimator]:
    metadata = BookMetadata.from_dataset(books)
    embeddings = embed_books(first_stage, books) if first_stage else []

    def select_embeddings(indices: np.ndarray) -> list:
        return [embeddings[index] for index in indices] if embeddings else []

    def fit_and_predict(train: np.ndarray, held_out: np.ndarray) -> Predictions:
        # A fifth of the fold's training authors selects the epoch and fits the calibration.
        inner_folds = make_cross_validation_folds(
            metadata[train], by_author=True, repeats=1, seed=context.arguments.seed
        )
        rows = dict(
            zip(("train", "validation"), (train[i] for i in inner_folds[0][0]), strict=True)
        )
        model = fit_head(
            replace(context, splits={split: books.select(rows[split]) for split in rows}),
            first_stage,
            {split: select_embeddings(rows[split]) for split in rows},
        )
        predict = create_predictor(model, lambda _: select_embeddings(held_out))
        return Predictions.from_results(predict(books.select(held_out)))

    return {MODEL_ROW: fit_and_predict}
