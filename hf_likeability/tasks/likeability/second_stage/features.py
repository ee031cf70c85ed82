"""Computes the features of prepared books once, and caches them for every head and seed."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from datasets.fingerprint import Hasher
from safetensors.torch import load_file, save_file

from hf_likeability.caching import get_cache_directory
from hf_likeability.models import features_doc2vec, features_registry
from hf_likeability.models.configuration_multimodal import BERT
from hf_likeability.models.features_base import Feature
from hf_likeability.models.features_doc2vec import DOC2VEC, Doc2Vec
from hf_likeability.models.features_ngrams import Ngrams
from hf_likeability.models.modeling_multimodal import Features
from hf_likeability.training.distributed import main_process_first
from hf_likeability.training.preprocessing import iterate_books, map_books, read_sources


def fit_features(features: Features, train: Dataset, embeddings: Sequence[Any]) -> None:
    """Train Doc2Vec, if it is among the features, and fit every feature's standardization.

    Args:
        features: A multimodal head's features.
        train: The training books.
        embeddings: Their `SegmentEmbeddings`, for the feature `bert`.
    """
    for name, feature in features.by_name.items():
        if isinstance(feature, Doc2Vec):
            train_doc2vec(feature, train)
        if name == BERT:
            feature.fit(torch.stack([book.vectors.mean(0) for book in embeddings]))
        else:
            feature.fit(compute_feature_rows(feature, train))


def compute_feature_rows(feature: Feature, prepared: Dataset) -> torch.Tensor:
    """Compute a feature for many books, in parallel. The result is cached.

    Args:
        feature: Any feature but `bert`. Doc2Vec must be trained.
        prepared: The output of `prepare_books`.

    Returns:
        One unscaled row a book.
    """
    # What `compute` depends on, which excludes the standardization.
    key: list[Any] = [type(feature).__name__, isinstance(feature, Ngrams) and feature.hash_text]
    if isinstance(feature, Doc2Vec):
        key += [feature.words, feature.epochs, feature.output_vectors.cpu().numpy()]
    computed = map_books(
        prepared,
        _compute_row,
        depends_on=[features_registry],
        desc=f"Computing {type(feature).__name__}",
        key=key,
        remove_columns=prepared.column_names,
        fn_kwargs={"feature": copy.deepcopy(feature).cpu()},
    )
    rows = computed.data.column("row").combine_chunks().flatten().to_numpy()
    return torch.tensor(rows).view(len(prepared), feature.dimension)


def train_doc2vec(feature: Doc2Vec, train: Dataset) -> None:
    """Train Doc2Vec in place. It takes minutes, so the weights are cached.

    Args:
        feature: An untrained feature.
        train: The training books.
    """
    code = read_sources([features_doc2vec])
    key = Hasher.hash([train._fingerprint, feature.words, feature.epochs, code])
    path = get_cache_directory(DOC2VEC) / f"{key}.safetensors"
    with main_process_first():
        if not path.exists():
            feature.train_embeddings(iterate_books(train))
            save_file(feature.state_dict(), path)
    feature.load_state_dict(load_file(path))


def _compute_row(row: Any, feature: Feature) -> dict[str, np.ndarray]:
    return {"row": feature.compute(next(iterate_books([row]))).astype(np.float32)}
