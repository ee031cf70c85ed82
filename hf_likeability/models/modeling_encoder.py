"""The base of the likeability models that encode a book's segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from transformers.utils import can_return_tuple

from .book import Prediction
from .configuration_encoder import MultitaskConfig
from .modeling_backbone import BackbonePreTrainedModel, SegmentEncoding, pad_token_ids
from .modeling_likeability import LikeabilityPreTrainedModel, get_log_odds
from .modeling_multitask import HeadOutput, compute_multitask_loss
from .modeling_outputs import BookClassifierOutput, BookOutput, to_binary_logits
from .processing_encoder import EncoderProcessor


@dataclass
class EncoderClassifierOutput(BookClassifierOutput):
    """The output of an encoder model. A head's own attention weights come last in `attentions`.

    Args:
        genre_logits: Of shape `(books, genres)`, if the model predicts the genre.
        ratings: Of shape `(books,)`, if it predicts the rating.
        feature_weights: Genre-aware attention's weights, of shape `(books, features)`.
        fraction_read: The fraction of each book's segments that was pooled, when stopping early.
    """

    genre_logits: torch.Tensor | None = None
    ratings: torch.Tensor | None = None
    feature_weights: torch.Tensor | None = None
    fraction_read: torch.Tensor | None = None


@dataclass(frozen=True, kw_only=True)
class BookBatch:
    """The arguments of `forward` that a head uses."""

    encoder_inputs: dict[str, Any]
    cached_encoding: SegmentEncoding | None
    word_counts: torch.Tensor | None
    genre_ids: torch.Tensor | None
    text_features: torch.Tensor | None
    doc2vec_ids: torch.Tensor | None
    output_attentions: bool
    stop_early: bool


class EncoderPreTrainedModel(BackbonePreTrainedModel, LikeabilityPreTrainedModel):
    """A subclass adds its head, calls `post_init` and implements `classify`."""

    config: MultitaskConfig
    processor_class: ClassVar[Any] = EncoderProcessor

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        inputs_embeds: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        segment_embeddings: torch.Tensor | None = None,
        segment_mask: torch.Tensor | None = None,
        word_counts: torch.Tensor | None = None,
        genre_ids: torch.Tensor | None = None,
        text_features: torch.Tensor | None = None,
        doc2vec_ids: torch.Tensor | None = None,
        genre_targets: torch.Tensor | None = None,
        rating_targets: torch.Tensor | None = None,
        sample_weights: torch.Tensor | None = None,
        log_odds_offsets: torch.Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        scoring: bool = False,
        stop_early: bool = False,
        **kwargs: Any,
    ) -> EncoderClassifierOutput:
        """Classify a batch of books.

        Args:
            input_ids: Of shape `(books, segments, tokens)`, or `(books, tokens)`.
            attention_mask: Of the same shape; all zeros for a padding segment.
            token_type_ids: Of the same shape.
            inputs_embeds: Token embeddings, instead of `input_ids`.
            labels: 1 for a liked book, else 0.
            segment_embeddings: Cached [CLS] vectors of shape `(books, segments, hidden_size)`,
                instead of `input_ids`. The encoder is then skipped.
            segment_mask: Of shape `(books, segments)`; 0 for padding in `segment_embeddings`.
            word_counts: Each whole book's length, from the processor.
            genre_ids: The genres provided, from the processor.
            text_features: A multimodal model's other features, from the processor.
            doc2vec_ids: Doc2Vec's input, from the processor.
            genre_targets: See `compute_multitask_loss`.
            rating_targets: See `compute_multitask_loss`.
            sample_weights: See `compute_multitask_loss`.
            log_odds_offsets: See `compute_multitask_loss`.
            output_hidden_states: Whether to return every layer's hidden states.
            output_attentions: Whether to return every layer's attention weights.
            scoring: Whether to run the encoder in `config.precision`, without gradients.
            stop_early: Whether `config.stop_early` applies.

        Returns:
            The outputs, with uncalibrated logits of shape `(books, 2)`.
        """
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        if output_attentions is None:
            output_attentions = self.config.output_attentions
        cached_encoding = None
        if segment_embeddings is not None:
            if segment_mask is None:
                segment_mask = segment_embeddings.new_ones(segment_embeddings.shape[:2])
            cached_encoding = SegmentEncoding(
                segment_embeddings.to(self.dtype), segment_mask.bool()
            )
        encoding, output = self.classify(
            BookBatch(
                encoder_inputs={
                    "input_ids": input_ids,
                    "attention_mask": attention_mask,
                    "token_type_ids": token_type_ids,
                    "inputs_embeds": inputs_embeds,
                    "output_hidden_states": output_hidden_states,
                    "output_attentions": output_attentions,
                    "scoring": scoring,
                },
                cached_encoding=cached_encoding,
                word_counts=word_counts,
                genre_ids=genre_ids,
                text_features=text_features,
                doc2vec_ids=doc2vec_ids,
                output_attentions=output_attentions,
                stop_early=stop_early,
            )
        )
        loss = None
        if labels is not None:
            targets = (genre_targets, rating_targets, sample_weights, log_odds_offsets)
            loss = compute_multitask_loss(self.config, output, labels, *targets)
        hidden_states = (encoding and encoding.hidden_states) or (output.embeddings,)
        attentions = (*((encoding and encoding.attentions) or ()), *output.attentions)
        return EncoderClassifierOutput(
            loss=loss,
            logits=to_binary_logits(output.logits),
            embeddings=output.embeddings,
            hidden_states=hidden_states if output_hidden_states else None,
            attentions=attentions if output_attentions else None,
            genre_logits=output.genre_logits,
            ratings=output.ratings,
            feature_weights=output.feature_weights,
            fraction_read=output.fraction_read,
        )

    def classify(self, batch: BookBatch) -> tuple[SegmentEncoding | None, HeadOutput]:
        """Run the encoder and the head.

        Args:
            batch: The inputs.

        Returns:
            The encoder's output (None without an encoder) and the head's.
        """
        raise NotImplementedError

    def get_encoding(self, batch: BookBatch) -> SegmentEncoding:
        """Get the segment embeddings.

        Args:
            batch: The inputs.

        Returns:
            The cached embeddings if there are any, else the encoder's output.
        """
        return batch.cached_encoding or self.encode_segments(**batch.encoder_inputs)

    def build_prediction(self, output: BookOutput) -> Prediction:
        values = output.outputs
        genre_logits, rating = values.get("genre_logits"), values.get("ratings")
        return Prediction(
            probability=float(self.compute_probability(get_log_odds(output), output.is_calibrated)),
            rating=None if rating is None else float(rating),
            genre=None if genre_logits is None else self.config.genres[genre_logits.argmax()],
            words_read=round(output.features["words_read"] * float(values.get("fraction_read", 1))),
        )

    @torch.no_grad()
    def embed_segments(self, segments: Sequence[Sequence[int]]) -> torch.Tensor:
        """Embed one book's segments, in the precision that `predict` uses.

        Args:
            segments: Token ids, one sequence per segment.

        Returns:
            One [CLS] vector per segment.
        """
        inputs = pad_token_ids(segments, self.tokenizer.pad_token_id)
        input_ids, attention_mask = (tensor[None].to(self.device) for tensor in inputs)
        return self.encode_segments(input_ids, attention_mask, scoring=True).embeddings[0]
