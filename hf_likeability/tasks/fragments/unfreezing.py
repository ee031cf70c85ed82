"""Training of networks, with ULMFiT's gradual unfreezing and discriminative learning rates.

The default schedule, linear with a short warm-up, is ULMFiT's slanted triangular one.
"""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import TrainingArguments

from hf_likeability.models.modeling_backbone import pad_token_ids
from hf_likeability.models.modeling_fragment_network import NetworkPreTrainedModel
from hf_likeability.tasks.fragments.arguments import FragmentArguments
from hf_likeability.tasks.fragments.data import Fragments
from hf_likeability.tasks.fragments.scoring import compute_fragment_outputs
from hf_likeability.training.context import TrainingContext
from hf_likeability.training.pretraining import get_budgeted_arguments
from hf_likeability.training.trainer import BookTrainer

MAX_UNFREEZING_STAGES = 3


class SegmentDataset(torch.utils.data.Dataset):
    """Labeled token sequences. Its items are indices, which `collate_batch` resolves."""

    def __init__(self, segments: Sequence[Sequence[int]], labels: Any, pad_id: int | None) -> None:
        self.segments = [np.asarray(segment, dtype=np.int32) for segment in segments]
        self.labels, self.pad_id = torch.as_tensor(labels), pad_id

    def __len__(self) -> int:
        return len(self.segments)

    def __getitem__(self, index: int) -> int:
        return index

    def collate_batch(self, indices: list[int]) -> dict[str, torch.Tensor]:
        """Pad a batch.

        Args:
            indices: The positions of its segments in the dataset.

        Returns:
            `input_ids`, `attention_mask` and `labels`.
        """
        segments: list[Any] = [self.segments[index] for index in indices]
        input_ids, attention_mask = pad_token_ids(segments, self.pad_id)
        labels = self.labels[indices]
        return {"input_ids": input_ids, "attention_mask": attention_mask, "labels": labels}


class LayerGroupTrainer(BookTrainer):
    """Trains some layer groups at discriminative learning rates, and freezes the others.

    Args:
        context: The run.
        model: A module with `get_layer_groups`.
        dataset: The training examples.
        group_count: The number of groups to train, counted from the output; 0 for all.
        rate_ratio: The ratio of adjacent groups' learning rates.
        **kwargs: Passed to `BookTrainer`.
    """

    def __init__(
        self,
        context: TrainingContext[FragmentArguments],
        model: Any,
        dataset: SegmentDataset,
        group_count: int = 0,
        rate_ratio: float = 1.0,
        **kwargs: Any,
    ) -> None:
        model.requires_grad_(False)
        self.rate_divisors = {
            parameter.requires_grad_(): rate_ratio**depth
            for depth, group in enumerate(reversed(model.get_layer_groups()[-group_count:]))
            for parameter in group
        }
        super().__init__(
            model=model,
            train_dataset=dataset,
            data_collator=dataset.collate_batch,
            callbacks=context.callbacks,
            **kwargs,
        )

    def create_optimizer(self, *_: Any) -> torch.optim.Optimizer:
        optimizer_class, kwargs = self.get_optimizer_cls_and_kwargs(self.args)
        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        for parameter, divisor in self.rate_divisors.items():
            decay = self.args.weight_decay if parameter.dim() > 1 else 0.0
            groups.setdefault((self.args.learning_rate / divisor, decay), []).append(parameter)
        parameter_groups = [
            {"params": parameters, "lr": learning_rate, "weight_decay": decay}
            for (learning_rate, decay), parameters in groups.items()
        ]
        self.optimizer = optimizer_class(parameter_groups, **kwargs)
        return self.optimizer


def create_segment_dataset(
    model: NetworkPreTrainedModel, texts: Iterable[str], labels: np.ndarray
) -> SegmentDataset:
    """Tokenize texts into labeled segments.

    Args:
        model: Provides the processor.
        texts: The fragments.
        labels: One class id or level per text.

    Returns:
        All segments, each with its text's label.
    """
    processor = model.processor
    segment_lists = [processor.segment_fragment(text)[0] for text in texts]
    return SegmentDataset(
        [segment for segments in segment_lists for segment in segments],
        labels.repeat(list(map(len, segment_lists))),
        processor.get_padding_value("input_ids"),
    )


def pretrain_model(
    context: TrainingContext[FragmentArguments],
    stage: str,
    model: nn.Module,
    dataset: SegmentDataset,
    segment_length: int,
) -> None:
    """Train all layers, within the pretraining budget.

    Args:
        context: The run.
        stage: The name under which checkpoints are saved.
        model: A module with `get_layer_groups`.
        dataset: The training examples.
        segment_length: Tokens per example, to convert the token budget to steps.
    """
    epochs = context.settings.pretraining_epochs
    arguments = get_budgeted_arguments(context, stage, len(dataset), segment_length, epochs=epochs)
    LayerGroupTrainer(context, model, dataset, args=arguments).fit()


def train_with_unfreezing(
    context: TrainingContext[FragmentArguments],
    stage: str,
    model: Any,
    dataset: SegmentDataset,
    final_arguments: TrainingArguments,
    **kwargs: Any,
) -> BookTrainer:
    """Unfreeze one layer group per stage, and then train all groups.

    Args:
        context: The run.
        stage: The prefix of the unfreezing stages' names.
        model: A module with `get_layer_groups`.
        dataset: The training examples.
        final_arguments: The arguments of the final stage.
        **kwargs: Passed to the final stage's trainer.

    Returns:
        The final stage's trainer.
    """
    epochs, ratio = context.settings.unfreezing_epochs, context.settings.layer_rate_ratio
    stage_count = min(MAX_UNFREEZING_STAGES, len(model.get_layer_groups()) - 1) if epochs else 0
    for group_count in range(1, stage_count + 1):
        arguments = context.get_stage_arguments(f"{stage}-{group_count}", num_train_epochs=epochs)
        LayerGroupTrainer(context, model, dataset, group_count, ratio, args=arguments).fit()
    trainer = LayerGroupTrainer(context, model, dataset, 0, ratio, args=final_arguments, **kwargs)
    trainer.fit()
    return trainer


def train_network(
    context: TrainingContext[FragmentArguments],
    model: NetworkPreTrainedModel,
    train: Fragments,
    validation: Fragments,
) -> dict[str, Any]:
    """Train a classifier or regressor on segments, with gradual unfreezing.

    Args:
        context: The run.
        model: The network to update.
        train: The training fragments.
        validation: The fragments on which the validation loss is computed.

    Returns:
        The final stage's `steps`, the number of `segments`, and `training_seconds`.
    """

    def compute_validation_metrics() -> dict[str, float]:
        logits = torch.from_numpy(compute_fragment_outputs(model, validation))
        labels = torch.from_numpy(model.encode_labels(validation.target))
        return {"loss": float(model.compute_loss(logits, labels))}

    dataset = create_segment_dataset(model, train.text, model.encode_labels(train.target))
    # CPU time is unaffected by other processes, but only wall time includes a GPU's work.
    clock = time.process_time if context.arguments.device.type == "cpu" else time.monotonic
    start_time = clock()
    trainer = train_with_unfreezing(
        context,
        "unfreezing",
        model,
        dataset,
        context.arguments,
        validate=compute_validation_metrics,
    )
    return {
        "steps": trainer.state.global_step,
        "segments": len(dataset),
        "training_seconds": round(clock() - start_time, 1),
    }
