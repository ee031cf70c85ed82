"""Caches a trained encoder's segment embeddings, and scores books from the cache."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from safetensors.torch import load_file, save_file

from hf_likeability.caching import get_cache_directory
from hf_likeability.evaluation.outcomes import BookMetadata
from hf_likeability.models.batching import iterate_outputs
from hf_likeability.models.fingerprint import compute_fingerprint
from hf_likeability.models.modeling_encoder import EncoderPreTrainedModel
from hf_likeability.models.modeling_multimodal import MultimodalPreTrainedModel
from hf_likeability.models.modeling_outputs import BookOutput
from hf_likeability.models.modeling_precision import PRECISIONS, get_fastest_precision
from hf_likeability.models.processing_base import BookFeatures
from hf_likeability.tasks.likeability.second_stage.features import compute_feature_rows
from hf_likeability.tasks.likeability.segment_data import segment_books
from hf_likeability.training.distributed import map_across_ranks
from hf_likeability.training.preprocessing import iterate_books

PRECISION_SAMPLE_SIZE = 6
# Half of the documented tolerance, since only a sample is checked.
PRECISION_TOLERANCE = 0.01
HEAD_BATCH_SIZE = 16


@dataclass(frozen=True)
class SegmentEmbeddings:
    """One book's encoder outputs."""

    vectors: torch.Tensor  # one row per segment
    words_read: int


def embed_books(model: EncoderPreTrainedModel, prepared: Dataset) -> list[SegmentEmbeddings]:
    """Embed books' segments. Each book is cached under the encoder's weights, so a pass resumes.

    Args:
        model: Any encoder model.
        prepared: The output of `prepare_books`.

    Returns:
        One entry per book, or none if the model has no encoder.
    """
    if not hasattr(model, "encoder"):
        return []
    model.eval()
    precision = get_fastest_precision(model.device, model.config.precision)
    key = f"{compute_fingerprint(model.encoder)}-{model.device.type}-{precision}"
    directory = get_cache_directory("embeddings", key)

    def embed(segmented: Dataset) -> Iterator[SegmentEmbeddings]:
        for row in segmented:
            vectors = _load_or_embed(model, row["input_ids"], directory)
            yield SegmentEmbeddings(vectors, row["words_read"])

    return map_across_ranks(segment_books(model.processor, prepared), embed, desc="Embedding")


def pool_book_embeddings(embeddings: Sequence[SegmentEmbeddings]) -> np.ndarray:
    """Average each book's segment embeddings.

    Args:
        embeddings: The output of `embed_books`.

    Returns:
        One row per book.
    """
    return torch.stack([book.vectors.float().mean(0) for book in embeddings]).numpy()


def get_cached_inputs(
    model: EncoderPreTrainedModel, prepared: Dataset, embeddings: Sequence[SegmentEmbeddings]
) -> list[BookFeatures]:
    """Collect the inputs with which `forward` skips the encoder.

    Args:
        model: Any encoder model.
        prepared: The output of `prepare_books`.
        embeddings: The output of `embed_books`; ignored if the model has no encoder.

    Returns:
        One dictionary per book.
    """
    if hasattr(model, "encoder"):
        inputs: list[BookFeatures] = [
            {
                "segment_embeddings": book.vectors.float().numpy(),
                "segment_mask": np.ones(len(book.vectors), dtype=bool),
                "words_read": book.words_read,
            }
            for book in embeddings
        ]
    else:
        inputs = [{"words_read": words} for words in prepared["unrepeated_words"]]
    if isinstance(model, MultimodalPreTrainedModel) and model.head.features.text_features:
        features = model.head.features.text_features.values()
        rows = torch.cat([compute_feature_rows(feature, prepared) for feature in features], 1)
        for book_inputs, row in zip(inputs, rows.numpy(), strict=True):
            book_inputs["text_features"] = row
    return inputs


def iterate_cached_outputs(
    model: EncoderPreTrainedModel,
    prepared: Dataset,
    inputs: Sequence[BookFeatures],
    *,
    stop_early: bool,
) -> Iterator[BookOutput]:
    """Run `forward` on cached inputs.

    Args:
        model: Any encoder model.
        prepared: The output of `prepare_books`.
        inputs: The output of `get_cached_inputs`.
        stop_early: Whether `config.stop_early` applies.

    Returns:
        An iterator of one output per book.
    """
    extract_metadata = model.processor.extract_metadata
    books = (
        (None, book, book_inputs | extract_metadata(book))
        for book, book_inputs in zip(iterate_books(prepared), inputs, strict=True)
    )
    return iterate_outputs(model, books, lambda book: book, HEAD_BATCH_SIZE, stop_early=stop_early)


def create_predictor(
    model: EncoderPreTrainedModel,
    embed: Callable[[Dataset], Sequence[SegmentEmbeddings]] | None = None,
) -> Callable[[Dataset], list[dict[str, Any]]]:
    """Create a function that gives the results of `model.predict` from the caches.

    Args:
        model: Any encoder model.
        embed: Returns books' embeddings; by default `embed_books`.

    Returns:
        A function from the output of `prepare_books` to one result per book.
    """
    # Books are scored again with the column `given_genre`, which would miss the disk caches.
    inputs_by_ids: dict[tuple[str, ...], list[BookFeatures]] = {}

    def predict(prepared: Dataset) -> list[dict[str, Any]]:
        ids = tuple(prepared["id"])
        if ids not in inputs_by_ids:
            embeddings = embed(prepared) if embed else embed_books(model, prepared)
            inputs_by_ids[ids] = get_cached_inputs(model, prepared, embeddings)
        outputs = iterate_cached_outputs(model, prepared, inputs_by_ids[ids], stop_early=True)
        return list(map(model.build_result, outputs))

    return predict


def predict_cached(model: EncoderPreTrainedModel, prepared: Dataset) -> list[dict[str, Any]]:
    """Score books from the caches.

    Args:
        model: Any encoder model.
        prepared: The output of `prepare_books`.

    Returns:
        One result per book.
    """
    return create_predictor(model)(prepared)


def calibrate_on_inputs(
    model: EncoderPreTrainedModel, validation: Dataset, inputs: Sequence[BookFeatures]
) -> None:
    """Fit the model's calibration and threshold.

    Args:
        model: A trained model.
        validation: The validation books. Of several sources, only the first is used.
        inputs: Their `get_cached_inputs`.
    """
    outputs = list(iterate_cached_outputs(model, validation, inputs, stop_early=False))
    metadata = BookMetadata.from_dataset(validation)
    rows = np.flatnonzero(metadata.source == metadata.source[0])
    model.fit_calibration([outputs[row] for row in rows], metadata.label[rows].tolist())
    model.mark_calibrated()


def select_precision(model: EncoderPreTrainedModel, validation: Dataset) -> None:
    """Calibrate, in the lowest precision whose probabilities are close to those of fp32.

    Args:
        model: A trained model, whose `config.precision` is set.
        validation: The validation books.
    """
    step = -(-len(validation) // PRECISION_SAMPLE_SIZE)
    sample = validation.select(range(0, len(validation), step))
    model.config.precision = "fp32"
    reference = embed_books(model, sample)
    for precision in PRECISIONS:
        model.config.precision = precision
        inputs = get_cached_inputs(model, validation, embed_books(model, validation))
        calibrate_on_inputs(model, validation, inputs)
        pairs = zip(
            predict_cached(model, sample),
            create_predictor(model, lambda _: reference)(sample),
            strict=True,
        )
        if all(abs(a["probability"] - b["probability"]) <= PRECISION_TOLERANCE for a, b in pairs):
            return


def _load_or_embed(
    model: EncoderPreTrainedModel, input_ids: list[list[int]], directory: Path
) -> torch.Tensor:
    name = hashlib.sha256(json.dumps(input_ids).encode()).hexdigest()[:32]
    path = directory / f"{name}.safetensors"
    if not path.exists():
        # safetensors writes to a temporary file and renames it, so no entry is ever partial.
        save_file({"vectors": model.embed_segments(input_ids).cpu().contiguous()}, path)
    return load_file(path)["vectors"]
