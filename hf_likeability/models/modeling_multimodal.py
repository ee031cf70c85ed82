"""The base of the models that combine segment embeddings with other features of the text."""

from collections.abc import Sequence
from typing import Any, ClassVar, cast

import torch
from torch import nn

from .configuration_multimodal import BERT, MultimodalConfig
from .features_base import Feature
from .features_doc2vec import DOC2VEC
from .features_registry import create_feature
from .modeling_backbone import SegmentEncoding
from .modeling_encoder import BookBatch
from .modeling_hierarchical import (
    HierarchicalPreTrainedModel,
    Inputs,
    average_segments,
    unpad_segments,
)
from .modeling_multitask import HeadOutput
from .processing_multimodal import DOC2VEC_PADDING_ID, MultimodalProcessor


class Features(nn.ModuleDict):
    """Scales each of `config.features`.

    Args:
        config: The model's configuration.
    """

    def __init__(self, config: MultimodalConfig) -> None:
        super().__init__({name: create_feature(name, config) for name in config.features})

    @property
    def by_name(self) -> dict[str, Feature]:
        """Every feature."""
        return cast(dict[str, Feature], dict(self.items()))

    @property
    def dimensions(self) -> list[int]:
        """Every feature's dimension."""
        return [feature.dimension for feature in self.by_name.values()]

    @property
    def text_features(self) -> dict[str, Feature]:
        """The features that need no encoder."""
        return {name: feature for name, feature in self.by_name.items() if name != BERT}

    def get_unscaled_rows(self, name: str, books: Sequence[Inputs]) -> torch.Tensor:
        """Collect one feature's inputs.

        Args:
            name: The feature's name.
            books: Each book's inputs.

        Returns:
            One row per book.
        """
        if name == BERT:
            return average_segments(books)
        return torch.stack([book[name] for book in books])

    def split_columns(self, text_features: torch.Tensor) -> Inputs:
        """Split the processor's `text_features` by feature.

        Args:
            text_features: The concatenated features, on the last axis.

        Returns:
            Each feature's columns.
        """
        sizes = [feature.dimension for feature in self.text_features.values()]
        return dict(zip(self.text_features, text_features.split(sizes, -1), strict=True))

    def forward(self, books: Sequence[Inputs]) -> list[torch.Tensor]:
        return [feature(self.get_unscaled_rows(name, books)) for name, feature in self.items()]


class MultimodalPreTrainedModel(HierarchicalPreTrainedModel):
    """Its head has `features`. Without `bert` among them, the model has no encoder."""

    config: MultimodalConfig
    processor_class: ClassVar[Any] = MultimodalProcessor

    def __init__(self, config: MultimodalConfig) -> None:
        super().__init__(config)
        self.uses_length = any(feature.uses_length for feature in self.head.features.values())
        if BERT not in config.features:
            del self.encoder

    def get_input_embeddings(self) -> nn.Module:
        has_encoder = BERT in self.config.features
        return super().get_input_embeddings() if has_encoder else self.head.features

    def classify(self, batch: BookBatch) -> tuple[SegmentEncoding | None, HeadOutput]:
        features = self.head.features
        encoding = self.get_encoding(batch) if BERT in features else None
        columns = {}
        if features.text_features:
            if batch.text_features is None:
                raise ValueError("text_features is missing: pass the output of the processor")
            columns = features.split_columns(batch.text_features.to(self.dtype))
        if batch.doc2vec_ids is not None:
            vectors = [
                torch.from_numpy(features[DOC2VEC].infer(ids[ids != DOC2VEC_PADDING_ID]))
                for ids in batch.doc2vec_ids.cpu().numpy()
            ]
            columns[DOC2VEC] = torch.stack(vectors).to(columns[DOC2VEC])
        books = unpad_segments(encoding) if encoding else [{} for _ in next(iter(columns.values()))]
        for index, book in enumerate(books):
            book.update({name: rows[index] for name, rows in columns.items()})
        return encoding, self.head(books, genre_ids=batch.genre_ids)
