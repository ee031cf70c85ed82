"""The part of the segments model's head that takes the book's length."""

import torch
from torch import nn

from .configuration_segments import SegmentsConfig

MAX_STANDARDIZED_LENGTH = 3.0
LENGTH_KNOTS = (-3.0, -1.5, 0.0, 1.5, 3.0)
LENGTH_FEATURE_COUNT = 1 + len(LENGTH_KNOTS)


class LengthLayer(nn.Module):
    """Predicts the genre from an embedding and a length, and from all three, two offsets.

    The offsets are added to the log-odds and to the standardized rating.

    Args:
        config: The model's configuration.
    """

    def __init__(self, config: SegmentsConfig) -> None:
        super().__init__()
        self.config = config
        hidden_size = config.encoder_config.hidden_size
        genre_count = len(config.genres) if "genre" in config.targets else 0
        size = LENGTH_FEATURE_COUNT + hidden_size
        self.genre = nn.Linear(size, genre_count) if genre_count else None
        self.linear = nn.Linear(size + hidden_size + 2 * genre_count, 2)

    def compute_features(self, embeddings: torch.Tensor, word_counts: torch.Tensor) -> torch.Tensor:
        """Compute the inputs of the genre classifier.

        Args:
            embeddings: Of shape `(..., hidden_size)`.
            word_counts: Broadcastable to `(...)`.

        Returns:
            On the last axis: the standardized log length, its RBF expansion, and the embedding.
        """
        config = self.config
        length = (word_counts.float().log() - config.log_length_mean) / config.log_length_std
        length = length.clamp(-MAX_STANDARDIZED_LENGTH, MAX_STANDARDIZED_LENGTH)
        length = length.expand(embeddings.shape[:-1])[..., None]
        expansion = (-(length - length.new_tensor(LENGTH_KNOTS)).square() / 2).exp()
        return torch.cat([length, expansion, embeddings], -1).to(embeddings.dtype)

    def forward(
        self, embeddings: torch.Tensor, word_counts: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor | None]:
        features = self.compute_features(embeddings, word_counts)
        genre_logits = self.genre(features) if self.genre else features[..., :0]
        offsets = self.linear(add_interactions(features, genre_logits.softmax(-1)))
        return offsets.float(), genre_logits.float() if self.genre else None


def add_interactions(features: torch.Tensor, genre_probabilities: torch.Tensor) -> torch.Tensor:
    """Compute the inputs of the offsets.

    Args:
        features: The output of `LengthLayer.compute_features`.
        genre_probabilities: One column per genre.

    Returns:
        On the last axis: `features`, embedding times length, the genres, and genres times length.
    """
    length, embeddings = features[..., :1], features[..., LENGTH_FEATURE_COUNT:]
    genres = genre_probabilities.to(features.dtype)
    return torch.cat([features, embeddings * length, genres, genres * length], -1)
