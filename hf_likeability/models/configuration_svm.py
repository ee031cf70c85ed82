"""The configuration of `SvmForSequenceClassification`."""

from .configuration_encoder import MultitaskConfig


class SvmConfig(MultitaskConfig):
    """An RBF support vector machine over the mean segment embedding.

    Args:
        svm_c: The regularization parameter C.
        gamma: The RBF kernel's coefficient.
        num_support_vectors: The number of support vectors.
    """

    model_type = "likeability-svm"

    svm_c: float = 1.0
    gamma: float = 1.0
    num_support_vectors: int = 1
