"""The processor of the models that combine several features of a book."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .book import Book
from .configuration_multimodal import BERT, MultimodalConfig
from .features_base import Feature
from .features_doc2vec import Doc2Vec
from .features_registry import create_feature
from .processing_base import BookFeatures
from .processing_encoder import EncoderProcessor

DOC2VEC_PADDING_ID = -1


class MultimodalProcessor(EncoderProcessor):
    """Also returns `text_features`: the unscaled features other than `bert`, concatenated.

    Doc2Vec needs the model's weights, so its columns are zeros, and `doc2vec_ids` holds its input.
    Without the feature `bert` there are no `input_ids`.
    """

    config_class: ClassVar[Any] = MultimodalConfig

    @cached_property
    def _text_features(self) -> list[Feature]:
        return [create_feature(name, self.config) for name in self.config.features if name != BERT]

    def extract_features(self, book: Book) -> BookFeatures:
        if BERT in self.config.features:
            features = super().extract_features(book)
        else:
            features = {"words_read": book.unrepeated_words, **self.extract_metadata(book)}
        columns = []
        for feature in self._text_features:
            if isinstance(feature, Doc2Vec):
                features["doc2vec_ids"] = feature.tokenize(book)
                columns.append(np.zeros(feature.dimension))
            else:
                columns.append(feature.compute(book))
        if columns:
            features["text_features"] = np.concatenate(columns, dtype=np.float32)
        return features

    def get_padding_value(self, name: str) -> float:
        return DOC2VEC_PADDING_ID if name == "doc2vec_ids" else super().get_padding_value(name)
