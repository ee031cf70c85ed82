"""Evaluation of authorship and reading-level models against baselines, with bootstrap intervals."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from datasets import Dataset

from hf_likeability.corpora import SPLITS
from hf_likeability.evaluation import metrics
from hf_likeability.evaluation.bootstrap import compute_intervals, draw_bootstrap_weights
from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.models.errors import InputError
from hf_likeability.models.modeling_fragment import FragmentPreTrainedModel
from hf_likeability.models.modeling_fragment_ngrams import NgramsForSequenceClassification
from hf_likeability.tasks.fragments.baselines import score_baselines
from hf_likeability.tasks.fragments.data import Fold, Fragments, load_fragments
from hf_likeability.tasks.fragments.scoring import Scores, score_fragments
from hf_likeability.training.dataset_arguments import DatasetArguments
from hf_likeability.training.text_digests import reject_trained_texts

# Paired differences need the same fragments, so compared models must agree on these.
SHARED_CONFIG_NAMES = ("task", "trimming", "fragment_words", "max_fragments")

# Each model with its scores, by row name.
ScoredModels = Mapping[str, tuple[FragmentPreTrainedModel, Scores]]


def evaluate_models(
    models: Mapping[str, FragmentPreTrainedModel],
    dataset_arguments: DatasetArguments,
    protocols: Sequence[str],
) -> dict[str, Any]:
    """Evaluate saved models on a dataset.

    Args:
        models: The models, by directory or Hub id.
        dataset_arguments: Selects the dataset.
        protocols: "validation", "test" or both.

    Returns:
        The result of `evaluate_folds`, by protocol.

    Raises:
        InputError: If the models are not comparable, or were trained on the held-out works.
    """
    config = next(iter(models.values())).config
    if set(protocols) - set(SPLITS[1:]):
        raise InputError(f"a model of {config.task} takes --protocol validation or test")
    for model in models.values():
        if isinstance(model, NgramsForSequenceClassification) and "validation" in protocols:
            raise InputError("an n-gram model is fitted on validation too: use --protocol test")
        for name in SHARED_CONFIG_NAMES:
            if getattr(model.config, name) != getattr(config, name):
                raise InputError(f"the models cannot be compared: they differ in --{name}")
    splits = load_fragments(dataset_arguments, config)
    for name, model in models.items():
        model.encode_labels(np.unique(Fragments.from_splits(*splits.values()).target))
        reject_trained_texts(name, (splits[split] for split in protocols))
    rows = models if len(models) > 1 else {MODEL_ROW: next(iter(models.values()))}
    results = {}
    for split in filter(lambda split: len(splits[split]), protocols):
        fragments = Fragments.from_splits(splits[split])
        scored = {name: (model, score_fragments(model, fragments)) for name, model in rows.items()}
        results[split] = evaluate_split(scored, splits, split)
    return results


def evaluate_split(
    models: ScoredModels, splits: Mapping[str, Dataset], split: str
) -> dict[str, Any]:
    """Evaluate on one held-out split. The baselines are fitted on the earlier splits.

    Args:
        models: The models, with their scores for `split`.
        splits: The result of `load_fragments`.
        split: "validation" or "test".

    Returns:
        The result of `evaluate_folds`.
    """
    pool = Fragments.from_splits(*(splits[name] for name in SPLITS[: SPLITS.index(split) + 1]))
    train, held_out = np.split(np.arange(len(pool)), [len(pool) - len(splits[split])])
    return evaluate_folds(models, pool, [(train, held_out)])


def evaluate_folds(models: ScoredModels, pool: Fragments, folds: Sequence[Fold]) -> dict[str, Any]:
    """Compute the metrics of models and baselines.

    Args:
        models: The models, with their scores for the held-out fragments, fold after fold.
        pool: All fragments.
        folds: Indices into `pool`.

    Returns:
        The counts of `works`, `sources` and `fragments`, the metrics' `rows` and, for several
        models, their paired `differences` from the first. Baselines need training rows.
    """
    held_out = pool[np.concatenate([indices for _, indices in folds])]
    work_sizes = [len(work) for _, indices in folds for work in pool[indices].group_by_work()]
    work_starts = [0, *accumulate(work_sizes[:-1])]
    weights = draw_bootstrap_weights(held_out.source)

    def compute_metrics(model: FragmentPreTrainedModel, scores: Scores) -> dict[str, np.ndarray]:
        if model.config.is_regression:
            return _compute_level_metrics(scores, held_out.target, work_starts, weights)
        class_ids = model.encode_labels(held_out.target)
        return _compute_author_metrics(scores, class_ids, work_starts, weights)

    first_name, (first_model, _) = next(iter(models.items()))
    has_training_rows = all(len(train) for train, _ in folds)
    baselines = score_baselines(first_model.config, pool, folds) if has_training_rows else {}
    baseline_samples = {name: compute_metrics(first_model, s) for name, s in baselines.items()}
    model_samples = {}
    for name, (model, scores) in models.items():
        model_samples[name] = compute_metrics(model, scores)
        if model.is_calibrated and not model.config.is_regression:
            model_samples[name] |= _compute_calibration_metrics(model, scores, held_out, weights)
    result = {
        "works": len(set(held_out.id)),
        "sources": len(set(held_out.source)),
        "fragments": len(held_out),
        "rows": compute_intervals(baseline_samples | model_samples),
    }
    if len(models) > 1:
        result["differences"] = compute_intervals(model_samples, reference=first_name)
    return result


def _compute_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ values / weights.sum(1)


def _compute_author_metrics(
    scores: Scores, class_ids: np.ndarray, work_starts: list[int], weights: np.ndarray
) -> dict[str, np.ndarray]:
    predicted_ids, identity = scores.fragments.argmax(1), np.eye(scores.fragments.shape[1])
    actual, predicted = identity[class_ids], identity[predicted_ids]
    supports = weights @ actual
    f1 = 2 * weights @ (actual * predicted) / (supports + weights @ predicted).clip(1e-12)
    is_work_correct = scores.works.argmax(1) == class_ids[work_starts]
    return {
        "accuracy": _compute_mean(predicted_ids == class_ids, weights),
        "macro_f1": f1.sum(1) / np.count_nonzero(supports, axis=1),
        "work_accuracy": _compute_mean(is_work_correct, weights[:, work_starts]),
    }


def _compute_calibration_metrics(
    model: FragmentPreTrainedModel, scores: Scores, held_out: Fragments, weights: np.ndarray
) -> dict[str, np.ndarray]:
    probabilities, resembles_any = model.compute_probabilities(scores.fragments, held_out.words)
    is_correct = scores.fragments.argmax(1) == model.encode_labels(held_out.target)
    return {
        "calibration_error": metrics.compute_calibration_error(
            is_correct, probabilities.max(1), weights
        ),
        "resembles_none": _compute_mean(~resembles_any, weights),
    }


def _compute_level_metrics(
    scores: Scores, levels: np.ndarray, work_starts: list[int], weights: np.ndarray
) -> dict[str, np.ndarray]:
    errors = scores.fragments[:, 0] - levels
    work_errors = scores.works[:, 0] - levels[work_starts]
    return {
        "mae": _compute_mean(np.abs(errors), weights),
        "rmse": np.sqrt(_compute_mean(errors**2, weights)),
        "work_mae": _compute_mean(np.abs(work_errors), weights[:, work_starts]),
    }
