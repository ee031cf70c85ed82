"""The configurations of the networks that are trained from scratch."""

from .configuration_fragment import NetworkConfig

TOKEN_TYPES = ("words", "subwords", "characters")
PAD_ID, UNKNOWN_ID, SPECIAL_TOKEN_COUNT = 0, 1, 2


class VocabularyConfig(NetworkConfig):
    """The base configuration of a network with its own hashed vocabulary.

    Args:
        tokens: One of `TOKEN_TYPES`.
        vocabulary_size: The number of tokens, including the special ones.
        embedding_size: The dimension of the token embeddings.
    """

    tokens: str = "words"
    vocabulary_size: int = SPECIAL_TOKEN_COUNT + 1
    embedding_size: int = 300


class CharCnnConfig(VocabularyConfig):
    """The configuration of `CharCnnForSequenceClassification`."""

    model_type = "likeability-char-cnn"


class CnnLstmConfig(VocabularyConfig):
    """The configuration of `CnnLstmForSequenceClassification`."""

    model_type = "likeability-cnn-lstm"


class UlmfitConfig(VocabularyConfig):
    """The configuration of `UlmfitForSequenceClassification`.

    Args:
        hidden_size: The dimension of the inner LSTM layers.
    """

    model_type = "likeability-ulmfit"

    hidden_size: int = 1150
