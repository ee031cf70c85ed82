"""Fits the segments model's length layer by ridge regression on whole training books."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from datasets import Dataset
from sklearn.linear_model import Ridge

from hf_likeability.evaluation.outcomes import BookMetadata
from hf_likeability.models.modeling_length import (
    LENGTH_FEATURE_COUNT,
    LengthLayer,
    add_interactions,
)
from hf_likeability.models.modeling_segments import SegmentsForSequenceClassification
from hf_likeability.tasks.likeability.embeddings import embed_books
from hf_likeability.tasks.likeability.loss_inputs import get_book_targets
from hf_likeability.tasks.likeability.targets import get_regression_target
from hf_likeability.training.context import TrainingContext

RIDGE_PENALTY = 3.0
GENRE_RIDGE_PENALTY = 1.0
GENRE_LOGIT_SCALE = 8.0  # converts regressions on one-hot genres to logits
# Fine-tuning overfits the training books, so the validation books choose how far to shrink the
# fine-tuned output layers, and the scales of the embedding and genre features.
OUTPUT_SCALES = (0.0, 0.5, 1.0)
EMBEDDING_NORMS = (0.0, 0.25, 0.5)
GENRE_SCALES = (1.0, 0.0)
LOG_ODDS_PER_STD = 1.7  # the logistic approximation of the normal distribution


@dataclass(frozen=True)
class _BookRows:
    features: torch.Tensor  # `LengthLayer.compute_features` of the mean embedding
    outputs: np.ndarray  # the model's log-odds and standardized rating, before the fit
    genre_ids: torch.Tensor
    weights: np.ndarray
    metadata: BookMetadata


@torch.no_grad()
def fit_length_layer(context: TrainingContext, model: SegmentsForSequenceClassification) -> None:
    """Add or update `model.length`, which regresses the residuals of the shrunk output layers.

    Args:
        context: The run.
        model: A fine-tuned model. It needs a new calibration afterward.
    """
    config, is_new = model.config, model.length is None
    layer = model.length or _add_length_layer(model, context.splits["train"])
    train, validation = (
        _collect_rows(context, model, layer, context.splits[split])
        for split in ("train", "validation")
    )
    if is_new and layer.genre:
        _fit_genre_classifier(layer.genre, train)
    # Each genre's effect is estimated from the true genres, and applied to the predicted ones.
    train_inputs = _build_inputs(layer, train, use_true_genres=True)
    validation_inputs = _build_inputs(layer, validation, use_true_genres=False)
    target, is_rating = _get_aligned_target(train.metadata)
    log_odds = LOG_ODDS_PER_STD * (target - target.mean()) / (target.std() or 1)
    targets = np.column_stack([log_odds, (target - config.rating_mean) / config.rating_spread])
    validation_target, _ = _get_aligned_target(validation.metadata)

    def fit(output_scale: float, *scales: float) -> tuple[float, float, np.ndarray, np.ndarray]:
        transform = _create_transform(train.features, train_inputs.shape[1], *scales)
        ridge = Ridge(RIDGE_PENALTY).fit(
            train_inputs @ transform, targets - output_scale * train.outputs, train.weights
        )
        weight = ridge.coef_ @ transform.T
        scores = output_scale * validation.outputs[:, 0] + validation_inputs @ weight[0]
        covariance = np.cov(scores, validation_target, aweights=validation.weights)
        # The calibration rescales the scores, so only their correlation with the target matters.
        correlation = covariance[0, 1] / (covariance[0, 0] + 1e-12) ** 0.5
        return correlation, output_scale, weight, ridge.intercept_

    fits = (fit(*scales) for scales in product(OUTPUT_SCALES, EMBEDDING_NORMS, GENRE_SCALES))
    _, output_scale, weight, bias = max(fits, key=lambda result: result[0])
    linear = layer.linear
    for index, output in enumerate([model.output.label, is_rating and model.output.rating]):
        if output:
            for tensor in (output.weight, output.bias, linear.weight[index], linear.bias[index]):
                tensor *= output_scale
            linear.weight[index] += linear.weight.new_tensor(weight[index])
            linear.bias[index] += float(bias[index])


def _add_length_layer(model: SegmentsForSequenceClassification, train: Dataset) -> LengthLayer:
    config = model.config
    log_lengths = np.log(BookMetadata.from_dataset(train).words)
    config.log_length_mean = float(log_lengths.mean())
    config.log_length_std = float(log_lengths.std()) or 1.0
    config.use_length = model.uses_length = True
    model.length = layer = LengthLayer(config).to(model.device).eval()
    model.output.genre = None
    for parameter in layer.parameters():
        parameter.zero_()
    return layer


def _collect_rows(
    context: TrainingContext,
    model: SegmentsForSequenceClassification,
    layer: LengthLayer,
    books: Dataset,
) -> _BookRows:
    metadata, config = BookMetadata.from_dataset(books), model.config
    features, outputs = [], []
    for book, words in zip(embed_books(model, books), metadata.words, strict=True):
        word_counts = torch.tensor([words], device=model.device)
        output = model(
            segment_embeddings=book.vectors[None].to(model.device), word_counts=word_counts
        )
        features.append(layer.compute_features(output.embeddings, word_counts))
        rating = config.rating_mean if output.ratings is None else output.ratings.item()
        standardized_rating = (rating - config.rating_mean) / config.rating_spread
        outputs.append([output.logits[0, 1].item(), standardized_rating])
    targets = get_book_targets(
        books, config.genres, weight_by_ratings=context.settings.weight_by_ratings
    )
    return _BookRows(
        features=torch.cat(features),
        outputs=np.array(outputs),
        genre_ids=targets["genre_targets"],
        weights=targets["sample_weights"].numpy(),
        metadata=metadata,
    )


def _fit_genre_classifier(classifier: torch.nn.Linear, train: _BookRows) -> None:
    has_genre = train.genre_ids >= 0
    features = train.features.cpu()[has_genre].double().numpy()
    scales = np.ones(features.shape[1])
    scales[LENGTH_FEATURE_COUNT:] = 1 / _compute_embedding_std(features)
    one_hot = np.eye(classifier.out_features)[train.genre_ids[has_genre].numpy()]
    ridge = Ridge(GENRE_RIDGE_PENALTY).fit(features * scales, GENRE_LOGIT_SCALE * one_hot)
    classifier.weight.copy_(torch.tensor(ridge.coef_ * scales, dtype=torch.float32))
    classifier.bias.copy_(torch.tensor(ridge.intercept_, dtype=torch.float32))


def _build_inputs(layer: LengthLayer, rows: _BookRows, *, use_true_genres: bool) -> np.ndarray:
    genres = (layer.genre(rows.features).softmax(-1) if layer.genre else rows.features[:, :0]).cpu()
    if use_true_genres and layer.genre:
        has_genre = rows.genre_ids >= 0
        genres[has_genre] = torch.eye(genres.shape[1])[rows.genre_ids[has_genre]]
    return add_interactions(rows.features.cpu(), genres).double().numpy()


def _get_aligned_target(metadata: BookMetadata) -> tuple[np.ndarray, bool]:
    """Return `get_regression_target`, with every source shifted to the mean of the first."""
    target, is_rating = get_regression_target(metadata)
    means = {source: target[metadata.source == source].mean() for source in set(metadata.source)}
    offsets = np.array([means[source] for source in metadata.source])
    return target - offsets + offsets[0], is_rating


def _compute_embedding_std(features: np.ndarray) -> float:
    return features[:, LENGTH_FEATURE_COUNT:].var(0).sum() ** 0.5 or 1.0


def _create_transform(
    features: torch.Tensor, size: int, embedding_norm: float, genre_scale: float
) -> np.ndarray:
    """Return the matrix that scales each block, and centers the embedding in its interaction."""
    rows = features.cpu().double().numpy()
    scale = embedding_norm / _compute_embedding_std(rows)
    interaction = slice(rows.shape[1], 2 * rows.shape[1] - LENGTH_FEATURE_COUNT)
    scales = np.full(size, genre_scale)
    scales[:LENGTH_FEATURE_COUNT], scales[LENGTH_FEATURE_COUNT : interaction.stop] = 1, scale
    transform = np.diag(scales)
    transform[0, interaction] = -scale * rows[:, LENGTH_FEATURE_COUNT:].mean(0)
    return transform
