"""The thesis's first stage: a fine-tuned encoder whose outputs are pooled over segments."""

from dataclasses import replace

import torch
from torch.nn import functional

from .configuration_segments import SegmentsConfig
from .modeling_backbone import SegmentEncoding, get_batch_size
from .modeling_encoder import BookBatch, EncoderPreTrainedModel
from .modeling_length import LengthLayer
from .modeling_multitask import HeadOutput, MultitaskLayer, create_hidden_layer

# Early stopping: after this many segments, stop once the probability's interval of so many
# standard errors is narrower than `MAX_INTERVAL_WIDTH` and excludes the threshold.
MIN_SEGMENTS_READ = 10
STANDARD_ERRORS = 2.5
MAX_INTERVAL_WIDTH = 0.15


def pool_log_odds(log_odds: torch.Tensor, mask: torch.Tensor, pooling: str) -> torch.Tensor:
    """Pool segments' log-odds over the last axis.

    Args:
        log_odds: Of shape `(..., segments)`.
        mask: True for the segments to pool.
        pooling: One of `POOLINGS`.

    Returns:
        Each book's log-odds.
    """
    if pooling == "logits":
        return (log_odds * mask).sum(-1) / mask.sum(-1)
    if pooling == "probabilities":
        liked, disliked = (
            functional.logsigmoid(sign * log_odds).masked_fill(~mask, -torch.inf).logsumexp(-1)
            for sign in (1, -1)
        )
        return liked - disliked
    # Half a vote for each label keeps a unanimous book finite.
    return ((((log_odds > 0) & mask).sum(-1) + 0.5) / (mask.sum(-1) + 1)).logit()


def get_encoding_order(count: int) -> list[int]:
    """Order segments so that every prefix is spread over the book: 0, 4, 2, 6, 1, 5, 3, 7.

    Args:
        count: The number of segments.

    Returns:
        The indices in bit-reversed order.
    """
    return sorted(range(count), key=lambda index: f"{index:b}"[::-1])


class SegmentsForSequenceClassification(EncoderPreTrainedModel):
    """A fine-tuned encoder classifies segments of the book, and their outputs are pooled."""

    config: SegmentsConfig

    def __init__(self, config: SegmentsConfig) -> None:
        super().__init__(config)
        hidden_size = config.encoder_config.hidden_size
        self.hidden = create_hidden_layer(hidden_size, config.head_dropout)
        self.output = MultitaskLayer(config, hidden_size)
        self.length = LengthLayer(config) if config.use_length else None
        if config.use_length:
            self.output.genre = None  # the length layer predicts the genre
        self.uses_length = config.use_length
        self.post_init()

    def classify(self, batch: BookBatch) -> tuple[SegmentEncoding, HeadOutput]:
        # A few equal votes have no variance, so a vote would always seem to have converged.
        stops_early = batch.stop_early and self.config.stop_early and self.config.pooling != "vote"
        fraction_read = None
        if stops_early and self.is_calibrated:
            encoding, fraction_read = self._encode_until_converged(batch)
        else:
            encoding = self.get_encoding(batch)
        segments = self.output(self.hidden(encoding.embeddings))
        mask = encoding.mask

        def average(values: torch.Tensor) -> torch.Tensor:
            return (values * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

        genre_logits = None
        if segments.genre_logits is not None:
            log_probabilities = segments.genre_logits.log_softmax(-1)
            genre_logits = log_probabilities.masked_fill(~mask[..., None], -torch.inf).logsumexp(1)
        # A vote has no gradient.
        is_soft_vote = self.training and self.config.pooling == "vote"
        pooling = "probabilities" if is_soft_vote else self.config.pooling
        ratings = segments.ratings
        pooled = HeadOutput(
            logits=pool_log_odds(segments.logits, mask, pooling),
            embeddings=average(encoding.embeddings),
            genre_logits=genre_logits,
            ratings=None if ratings is None else average(ratings[..., None])[:, 0],
            fraction_read=fraction_read,
        )
        return encoding, self._add_length_offsets(pooled, batch.word_counts)

    def _add_length_offsets(
        self, output: HeadOutput, word_counts: torch.Tensor | None
    ) -> HeadOutput:
        if self.length is None:
            return output
        if word_counts is None:  # assume a typical training book
            word_counts = output.logits.new_tensor(self.config.log_length_mean).exp()
        offsets, genre_logits = self.length(output.embeddings, word_counts)
        log_odds, rating = offsets.unbind(-1)
        if output.ratings is not None:
            output = replace(output, ratings=output.ratings + self.config.rating_spread * rating)
        return replace(output, logits=output.logits + log_odds, genre_logits=genre_logits)

    def _score_segments(
        self, embeddings: torch.Tensor, word_counts: torch.Tensor | None
    ) -> torch.Tensor:
        """Return each segment's log-odds as if it were the book's only one, on the CPU."""
        output = replace(self.output(self.hidden(embeddings)), embeddings=embeddings)
        lengths = None if word_counts is None else word_counts[:, None]
        return self._add_length_offsets(output, lengths).logits.cpu()

    @torch.no_grad()
    def _encode_until_converged(self, batch: BookBatch) -> tuple[SegmentEncoding, torch.Tensor]:
        """Mask the segments after convergence. Only a CPU gains from not encoding them."""
        inputs = batch.encoder_inputs
        is_lazy = self.device.type == "cpu" and batch.cached_encoding is None
        if is_lazy:
            mask = inputs["attention_mask"].bool().any(-1)
            size = (*mask.shape, self.config.encoder_config.hidden_size)
            embeddings = torch.zeros(size, dtype=self.dtype)
            chunk_size = get_batch_size(self.device, self.config.segment_length)
        else:
            encoding = self.get_encoding(batch)
            embeddings, mask, chunk_size = encoding.embeddings, encoding.mask, len(encoding.mask[0])
            log_odds = self._score_segments(embeddings, batch.word_counts)
        read_mask = torch.zeros(mask.shape, dtype=torch.bool)
        for row, total in enumerate(mask.sum(1).tolist()):
            order, values = torch.tensor(get_encoding_order(total)), torch.empty(0)
            for indices in order.split(chunk_size):
                if is_lazy:
                    chunk = (inputs[name][row, indices] for name in ("input_ids", "attention_mask"))
                    vectors = self.encode_segments(*chunk, scoring=True).embeddings[:, 0]
                    embeddings[row, indices] = vectors
                    length = None if batch.word_counts is None else batch.word_counts[row, None]
                    new_values = self._score_segments(vectors[None], length)[0]
                else:
                    new_values = log_odds[row, indices]
                counts = range(len(values) + 1, len(values) + len(indices) + 1)
                values = torch.cat([values, new_values])
                count = next((n for n in counts if self._has_converged(values[:n], total)), None)
                if count:
                    break
            read_mask[row, order[:count]] = True
        read_mask = read_mask.to(mask.device)
        return SegmentEncoding(embeddings, read_mask), read_mask.sum(1) / mask.sum(1)

    def _has_converged(self, log_odds: torch.Tensor, total: int) -> bool:
        count = len(log_odds)
        if count < MIN_SEGMENTS_READ:
            return False
        mask = torch.ones(count, dtype=torch.bool)
        center = float(pool_log_odds(log_odds, mask, self.config.pooling))
        margin = STANDARD_ERRORS * float(log_odds.std()) * ((1 - count / total) / count) ** 0.5
        low, high = (self.compute_probability(center + sign * margin, True) for sign in (-1, 1))
        return high - low < MAX_INTERVAL_WIDTH and not low <= self.config.threshold <= high
