"""ULMFiT's first two stages: language modeling on a corpus, and then on the training works."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

from hf_likeability.models.configuration_vocabulary import PAD_ID
from hf_likeability.models.errors import InputError
from hf_likeability.models.modeling_ulmfit import OUTPUT_DROPOUT, UlmfitForSequenceClassification
from hf_likeability.models.processing_segments import split_windows
from hf_likeability.tasks.fragments.arguments import FragmentArguments
from hf_likeability.tasks.fragments.unfreezing import (
    SegmentDataset,
    pretrain_model,
    train_with_unfreezing,
)
from hf_likeability.training.context import TrainingContext

BPTT_LENGTH = 70
# The coefficients of Merity et al.'s activation and temporal activation regularization.
ACTIVATION_PENALTY, TEMPORAL_PENALTY = 2.0, 1.0


class LanguageModel(nn.Module):
    """A next-token head on the classifier's LSTMs, tied to its embeddings.

    Args:
        body: The classifier. Checkpoints depend on this attribute's name.
    """

    def __init__(self, body: UlmfitForSequenceClassification) -> None:
        super().__init__()
        self.body = body
        self.bias = nn.Parameter(torch.zeros(body.config.vocabulary_size))

    def forward(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor, labels: torch.Tensor
    ) -> dict[str, torch.Tensor]:
        states = self.body.run_lstms(self.body.embed_tokens(input_ids[:, :-1]))[-1]
        dropped = self.body.apply_locked_dropout(states, OUTPUT_DROPOUT)
        logits = functional.linear(dropped, self.body.embedding.weight, self.bias)
        loss = functional.cross_entropy(
            logits.flatten(0, 1), input_ids[:, 1:].flatten(), ignore_index=PAD_ID
        )
        activation = dropped.float().square().mean()
        temporal = states.float().diff(dim=1).square().mean().nan_to_num()
        return {"loss": loss + ACTIVATION_PENALTY * activation + TEMPORAL_PENALTY * temporal}

    def get_layer_groups(self) -> list[list[nn.Parameter]]:
        """The embeddings are also the output layer, so they are unfrozen first."""
        embedding, *lstms, _ = self.body.get_layer_groups()
        return [*lstms, [*embedding, self.bias]]


def train_language_model(
    context: TrainingContext[FragmentArguments],
    model: UlmfitForSequenceClassification,
    corpus: Sequence[str],
    works: Sequence[str],
) -> None:
    """Pretrain the embeddings and LSTMs of a classifier.

    Args:
        context: The run.
        model: The classifier.
        corpus: The general-domain texts.
        works: The training texts, for fine-tuning.
    """
    language_model = LanguageModel(model)
    dataset = _create_dataset(model, corpus)
    pretrain_model(context, "language-model", language_model, dataset, BPTT_LENGTH)
    if epochs := context.settings.language_model_epochs:
        stage, dataset = "language-fine-tuning", _create_dataset(model, works)
        arguments = context.get_stage_arguments(stage, num_train_epochs=epochs)
        train_with_unfreezing(context, stage, language_model, dataset, arguments)


def _create_dataset(model: UlmfitForSequenceClassification, texts: Sequence[str]) -> SegmentDataset:
    windows = [
        window
        for token_ids in map(model.processor.encode_text, texts)
        for window in split_windows(token_ids, BPTT_LENGTH + 1, 1)
        if len(window) > 1
    ]
    if not windows:
        raise InputError("the texts are too short to train a language model on")
    return SegmentDataset(windows, torch.zeros(len(windows)), PAD_ID)
