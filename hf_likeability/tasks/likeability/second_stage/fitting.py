"""Fits a head on cached inputs."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from torch import nn

from hf_likeability.models.calibration import fit_platt
from hf_likeability.models.configuration_svm import SvmConfig
from hf_likeability.models.errors import InputError
from hf_likeability.models.modeling_genre_aware import GenreAwareHead
from hf_likeability.models.modeling_hierarchical import Inputs, average_segments
from hf_likeability.models.modeling_multitask import compute_multitask_loss
from hf_likeability.models.modeling_svm import SvmHead
from hf_likeability.models.processing_base import UNKNOWN_GENRE

RIDGE_PENALTIES = np.logspace(0, 6, 13)


@dataclass(frozen=True)
class Examples:
    """A head's training data.

    Args:
        inputs: One entry per book.
        targets: The output of `get_book_targets`.
    """

    inputs: Sequence[Inputs]
    targets: Mapping[str, torch.Tensor]

    def to(self, device: torch.device) -> "Examples":
        """Move the inputs and the targets to a device.

        Args:
            device: The destination.

        Returns:
            A new instance; this one is unchanged.
        """
        *inputs, targets = (
            {name: tensor.to(device) for name, tensor in tensors.items()}
            for tensors in (*self.inputs, self.targets)
        )
        return Examples(inputs, targets)


def fit_svm(config: SvmConfig, train: Examples) -> SvmHead:
    """Fit scikit-learn's SVM, and convert it to tensors.

    Args:
        config: Its `gamma` and `num_support_vectors` are set.
        train: The training books.

    Returns:
        The head.
    """
    vectors = average_segments(train.inputs).double().numpy()
    # scikit-learn's default, which the fitted estimator does not expose.
    config.gamma = float(1 / (vectors.shape[1] * (vectors.var() or 1)))
    svm = SVC(C=config.svm_c, gamma=config.gamma)
    svm.fit(vectors, train.targets["labels"].numpy(), train.targets["sample_weights"].numpy())
    config.num_support_vectors = len(svm.support_vectors_)
    head = SvmHead(config)
    head.load_state_dict(
        {
            "support_vectors": torch.tensor(svm.support_vectors_),
            "coefficients": torch.tensor(svm.dual_coef_[0]),
            "intercept": torch.tensor(svm.intercept_),
        }
    )
    return head


@torch.no_grad()
def fit_genre_classifier(head: GenreAwareHead, train: Examples) -> None:
    """Fit `head.genre_reader` by ridge regression, with a leave-one-out choice of the penalty.

    Args:
        head: A head whose features are fitted.
        train: The training books; those without a genre are skipped.
    """
    genre_ids = train.targets["genre_targets"]
    has_genre = genre_ids != UNKNOWN_GENRE
    rows = torch.cat(head.features(train.inputs), -1)[has_genre]
    one_hot = torch.eye(head.genre_count)[genre_ids[has_genre]]
    ridge = RidgeCV(RIDGE_PENALTIES).fit(rows.double().numpy(), one_hot.numpy())
    head.genre_reader.weight.copy_(torch.tensor(ridge.coef_))
    head.genre_reader.bias.copy_(torch.tensor(ridge.intercept_))


def fit_network(
    head: nn.Module,
    train: Examples,
    validation: Examples,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    device: torch.device,
    bf16: bool,
    should_stop: Callable[[float], bool] | None = None,
    log: Callable[..., None] | None = None,
) -> int:
    """Train a head, and leave it on the CPU with the weights of its best epoch.

    Args:
        head: A head whose `output` is a `MultitaskLayer`.
        train: The training books.
        validation: The books whose calibrated log loss selects the epoch.
        epochs: The maximum number of epochs.
        batch_size: Books per batch.
        learning_rate: AdamW's learning rate.
        device: Where to train.
        bf16: Whether to use bf16 autocast.
        should_stop: Takes each epoch's validation AUC, and returns whether to stop.
        log: Takes each epoch's metrics and its number as `step`.

    Returns:
        The best epoch's number, from 1.

    Raises:
        InputError: If the outputs are not finite.
    """
    head.to(device)
    config = head.get_submodule("output").config
    validation_labels = validation.targets["labels"].numpy()
    train, validation = train.to(device), validation.to(device)
    optimizer = torch.optim.AdamW(head.parameters(), learning_rate, fused=True)
    best_loss, best_epoch, best_weights = np.inf, 0, {}
    for epoch in range(1, epochs + 1):
        head.train()
        losses = []
        for rows in torch.randperm(len(train.inputs)).split(batch_size):
            targets = {name: values[rows] for name, values in train.targets.items()}
            with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
                books = [train.inputs[row] for row in rows.tolist()]
                output = head(books, genre_ids=targets["genre_targets"])
            loss = compute_multitask_loss(config, output, **targets)  # type: ignore[arg-type]
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.detach())
        head.eval()
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            starts = range(0, len(validation.inputs), batch_size)
            batches = [head(validation.inputs[i : i + batch_size]).logits for i in starts]
        log_odds = torch.cat(batches).cpu().numpy()
        if not np.isfinite(log_odds).all():
            raise InputError("the head's training diverged: lower --head_learning_rate")
        validation_loss = _compute_calibrated_loss(log_odds, validation_labels)
        auc = float(roc_auc_score(validation_labels, log_odds))
        if log:
            metrics = {"eval_head_loss": validation_loss, "eval_head_auc": auc}
            log({"head_loss": torch.stack(losses).mean().item(), **metrics}, step=epoch)
        if validation_loss < best_loss:
            best_loss, best_epoch = validation_loss, epoch
            best_weights = copy.deepcopy(head.state_dict())
        if should_stop and epoch < epochs and should_stop(auc):
            break
    head.load_state_dict(best_weights)
    head.cpu()
    return best_epoch


def _compute_calibrated_loss(log_odds: np.ndarray, labels: np.ndarray) -> float:
    """The model is calibrated afterward, so overconfidence alone is not penalized."""
    slope, intercept = fit_platt(log_odds, labels)
    return float(np.logaddexp(0, (1 - 2 * labels) * (slope * log_odds + intercept)).mean())
