"""The book-level metrics that are logged during training."""

import datasets
import evaluate
import numpy as np

from hf_likeability.evaluation import metrics
from hf_likeability.models.calibration import choose_threshold
from hf_likeability.models.modeling_likeability import LikeabilityPreTrainedModel
from hf_likeability.training.preprocessing import predict_books


class BookMetrics(evaluate.Metric):
    """Log loss, weighted F1 and AUC. It is defined here because `evaluate.load` needs the Hub."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Log loss, AUC, and weighted F1 at its best threshold, over whole books.",
            citation="",
            features=datasets.Features(
                predictions=datasets.Value("float64"), references=datasets.Value("int64")
            ),
        )

    def _compute(self, *, predictions: list[float], references: list[int]) -> dict[str, float]:
        probabilities, labels = np.array(predictions), np.array(references)
        weights = np.ones((1, len(labels)))
        predicted_labels = probabilities >= choose_threshold(probabilities, labels)
        likelihoods = np.where(labels == 1, probabilities, 1 - probabilities)
        return {
            "loss": float(-np.log(likelihoods.clip(1e-12)).mean()),
            "weighted_f1": metrics.compute_weighted_f1(labels, predicted_labels, weights).item(),
            "auc": metrics.compute_auc(
                labels, probabilities, np.zeros(len(labels)), weights
            ).item(),
        }


def compute_validation_metrics(
    model: LikeabilityPreTrainedModel, validation: datasets.Dataset
) -> dict[str, float]:
    """Score the validation books.

    Args:
        model: The model in training.
        validation: The output of `prepare_books`.

    Returns:
        The values of `BookMetrics`.
    """
    results = predict_books(model, validation)
    return BookMetrics(keep_in_memory=True).compute(
        predictions=[result["probability"] for result in results],
        references=list(validation["label"]),
    )
