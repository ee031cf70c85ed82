"""Genre-aware attention: Maharjan et al. (2018), as in Guarro (2022), equations 5.2a-f."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from .book import Prediction
from .configuration_genre_aware import GenreAwareConfig
from .modeling_hierarchical import Inputs
from .modeling_multimodal import Features, MultimodalPreTrainedModel
from .modeling_multitask import HeadOutput, MultitaskLayer
from .modeling_outputs import BookOutput
from .processing_base import UNKNOWN_GENRE


@dataclass(frozen=True, kw_only=True)
class GenreAwarePrediction(Prediction):
    """A prediction with each feature's attention weight. The weights sum to 1."""

    attention: dict[str, float]


class GenreAwareHead(nn.Module):
    """Attention over projected features, conditioned on the provided or predicted genre."""

    def __init__(self, config: GenreAwareConfig) -> None:
        super().__init__()
        size, self.genre_count = config.head_width, len(config.genres) or 1
        self.features = Features(config)
        dimensions = self.features.dimensions
        # Predicts a genre that is not provided. It is fitted separately, by ridge regression.
        self.genre_reader = nn.Linear(sum(dimensions), self.genre_count)
        self.projections = nn.ModuleList(nn.Linear(dimension, size) for dimension in dimensions)
        self.hidden = nn.Linear(size, size)  # W_h, b_h
        self.genre_embedding = nn.Linear(self.genre_count, config.genre_width, bias=False)  # W_g
        self.attention = nn.Linear(size, config.genre_width)  # W_a, b_a
        self.score = nn.Linear(config.genre_width, 1, bias=False)  # v
        self.dropout = nn.Dropout(config.head_dropout)
        self.output = MultitaskLayer(config, size + config.genre_width)  # W_c, b_c

    def forward(
        self, books: Sequence[Inputs], genre_ids: torch.Tensor | None = None, **_: Any
    ) -> HeadOutput:
        features = self.features(books)
        genre_logits = self.genre_reader(torch.cat(features, -1)).float()
        used_ids = genre_logits.argmax(-1)
        if genre_ids is not None:
            used_ids = genre_ids.where(genre_ids != UNKNOWN_GENRE, used_ids)
        pairs = zip(self.projections, features, strict=True)
        projected = torch.stack([project(rows) for project, rows in pairs], 1)

        hidden = functional.selu(self.hidden(self.dropout(projected)))
        one_hot = functional.one_hot(used_ids, self.genre_count)
        genre = self.genre_embedding(one_hot.to(hidden.dtype))
        scores = self.score(functional.selu(self.attention(hidden) + genre[:, None]))
        weights = scores.softmax(1)[..., 0]
        pooled = (weights[..., None] * hidden).sum(1)
        output = self.output(self.dropout(torch.cat([pooled, genre], -1)))
        return replace(
            output, genre_logits=genre_logits, feature_weights=weights, attentions=(weights,)
        )


class GenreAwareForSequenceClassification(MultimodalPreTrainedModel):
    """It weighs several features of the book by an attention that depends on the book's genre."""

    config: GenreAwareConfig
    head_class = GenreAwareHead
    uses_genre = True

    def build_prediction(self, output: BookOutput) -> GenreAwarePrediction:
        prediction = super().build_prediction(output)
        weights = output.outputs["feature_weights"].tolist()
        return GenreAwarePrediction(
            **vars(replace(prediction, genre=output.book.genre or prediction.genre)),
            attention=dict(zip(self.config.features, weights, strict=True)),
        )
