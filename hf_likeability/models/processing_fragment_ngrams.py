"""The processor of the n-gram model of authorship and reading level."""

from collections.abc import Sequence
from typing import Any, ClassVar

from .configuration_fragment_ngrams import NgramsConfig
from .features_fragment_ngrams import extract_ngram_features
from .processing_base import BookFeatures
from .processing_fragment_base import FragmentProcessor


class NgramsProcessor(FragmentProcessor):
    """Returns `frequencies`, of shape `(fragments, n-gram types, keys)` for each text."""

    config_class: ClassVar[Any] = NgramsConfig
    vocabulary_names: ClassVar[tuple[str, ...]] = ("keys",)

    def extract_fragment_features(self, fragments: Sequence[str]) -> BookFeatures:
        return extract_ngram_features(fragments, self.vocabulary["keys"])
