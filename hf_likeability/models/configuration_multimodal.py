"""The configuration shared by the models that combine several features of a book."""

from dataclasses import field

from .configuration_encoder import MultitaskConfig

BERT = "bert"  # the feature that is the mean segment embedding


class MultimodalConfig(MultitaskConfig):
    """The features and their projections.

    Args:
        features: `BERT` and names in `features_registry.FEATURES`.
        head_width: The size that each feature is projected to.
        doc2vec_words: How many words of each book Doc2Vec reads.
        doc2vec_epochs: Doc2Vec's epochs, in training and in inference.
    """

    features: list[str] = field(default_factory=lambda: [BERT])
    head_width: int = 1
    doc2vec_words: int = 1
    doc2vec_epochs: int = 1
