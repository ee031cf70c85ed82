"""Further pretraining of the encoder by masked language modeling."""

from typing import Any

import torch
from transformers import AutoModelForMaskedLM, DataCollatorForLanguageModeling

from hf_likeability.corpora import SPLITS
from hf_likeability.models.modeling_attention import use_fast_attention
from hf_likeability.models.modeling_encoder import EncoderPreTrainedModel
from hf_likeability.tasks.likeability.sampler import SequentialBookSampler
from hf_likeability.tasks.likeability.segment_data import Example, SegmentExamples
from hf_likeability.training.context import TrainingContext
from hf_likeability.training.encoders import get_dropout_overrides
from hf_likeability.training.pretraining import get_budgeted_arguments, load_pretraining_corpus
from hf_likeability.training.trainer import BookTrainer

IGNORED_LABEL = -100


def pretrain_encoder(context: TrainingContext, model: EncoderPreTrainedModel) -> None:
    """Run in-domain and then within-task pretraining, as far as the arguments request them.

    Args:
        context: The run.
        model: The model whose encoder is updated in place.
    """
    corpora = {}
    if context.settings.pretraining_corpus:
        held_out = [context.splits[split].select_columns("prose") for split in SPLITS[1:]]
        corpora["in-domain"] = load_pretraining_corpus(
            context, [books.rename_column("prose", "text") for books in held_out]
        )
    if context.settings.pretrain_within_task:
        corpora["within-task"] = context.splits["train"]
    if not corpora:
        return
    language_model = AutoModelForMaskedLM.from_pretrained(
        context.settings.encoder,
        dtype=torch.float32,
        **get_dropout_overrides(model.config.encoder_config, context.settings),
    )
    language_model.resize_token_embeddings(model.config.encoder_config.vocab_size)
    use_fast_attention(language_model)
    collator = DataCollatorForLanguageModeling(model.tokenizer)

    def collate(examples: list[Example]) -> dict[str, torch.Tensor]:
        return collator([{"input_ids": segment} for _, (segment,) in examples])

    for name, books in corpora.items():
        examples = SegmentExamples(model.processor, books)
        MaskedTokenTrainer(
            model=language_model,
            args=get_budgeted_arguments(context, name, len(examples), model.config.segment_length),
            train_dataset=examples,
            data_collator=collate,
            sampler=SequentialBookSampler(examples.example_counts, seed=context.arguments.seed),
            callbacks=context.callbacks,
        ).fit()
    model.encoder.load_state_dict(language_model.base_model.state_dict(), strict=False)


class MaskedTokenTrainer(BookTrainer):
    """Projects onto the vocabulary only at the masked positions, to save time."""

    model: Any

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.model_accepts_loss_kwargs = False

    def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> torch.Tensor:
        is_masked = inputs["labels"] != IGNORED_LABEL
        output_layer = self.model.get_output_embeddings()
        with output_layer.register_forward_pre_hook(lambda _, hidden: hidden[0][is_masked]):
            logits = model(inputs["input_ids"], inputs["attention_mask"]).logits
        labels = inputs["labels"][is_masked]
        loss = torch.nn.functional.cross_entropy(logits.float(), labels, reduction="sum")
        return loss / max(len(labels), 1)
