"""The configuration of `GenreAwareForSequenceClassification`."""

from .configuration_multimodal import MultimodalConfig


class GenreAwareConfig(MultimodalConfig):
    """Attention over features, conditioned on the genre.

    Args:
        genre_width: The size of the genre embedding.
    """

    model_type = "likeability-genre-aware"

    genre_width: int = 1
