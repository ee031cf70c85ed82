"""The configuration of the n-gram model of authorship and reading level."""

from .configuration_fragment import FragmentConfig


class NgramsConfig(FragmentConfig):
    """The configuration of `NgramsForSequenceClassification`.

    Args:
        keys_a_view: The vocabulary size of each n-gram type.
        word_classifier_weight: The weight of the whole-text word-frequency classifier in the
            logits of a very long text; 0 omits that classifier.
    """

    model_type = "likeability-ngrams"

    keys_a_view: int = 3000
    word_classifier_weight: float = 0.0
