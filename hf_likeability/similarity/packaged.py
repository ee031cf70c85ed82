"""The packaged files: an embedding space for each language, and an index for each corpus."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from hf_likeability.models.errors import InputError
from hf_likeability.similarity import FACETS
from hf_likeability.similarity.counting import normalize_rows
from hf_likeability.similarity.entry import BookEmbedding, Entry
from hf_likeability.similarity.space import Lexicon, Space, combine_components

FORMAT_VERSION = 2
INDEX_DIRECTORY = Path(__file__).parent / "index"
INDEX_NAMES = ("benchmark", "pg_rated")
INDEX_LANGUAGE = "en"
MAX_KEYWORDS = 80  # for each book and facet
METADATA_FIELDS = ("title", "author", "genre", "rating", "num_ratings", "gutenberg_id", "words")


def get_packaged_path(name: str) -> Path:
    """Locate a packaged space or index.

    Args:
        name: A language code, or one of `INDEX_NAMES`.

    Returns:
        The path of its .npz file.
    """
    return INDEX_DIRECTORY / f"{name}.npz"


def load_packaged_space(language: str) -> Space:
    """Load a packaged embedding space.

    Args:
        language: A key of `LANGUAGES`.

    Returns:
        The space, which is cached in memory.
    """
    return load_space(get_packaged_path(language))


def load_packaged_entries() -> list[Entry]:
    """Return the entries of every packaged index, cached in memory."""
    return [entry for name in INDEX_NAMES for entry in load_index(get_packaged_path(name))]


@cache
def load_space(path: Path) -> Space:
    """Load an embedding space.

    Args:
        path: A file that `save_space` wrote.

    Returns:
        The space, which is cached in memory.
    """
    header, arrays = _load_archive(path)
    words = np.array(header["words"], dtype=object)
    lexicon = Lexicon(words, arrays.pop("mean_frequencies"), arrays.pop("weights"))
    return Space(lexicon, {name: array.astype(np.float32) for name, array in arrays.items()})


def save_space(space: Space, path: Path) -> None:
    """Write an embedding space.

    Args:
        space: The lexicon and the parameters.
        path: The .npz file to write.
    """
    arrays = space.lexicon._asdict() | dict(space.parameters)
    _save_archive(path, {"words": arrays.pop("words").tolist()}, arrays)


@cache
def load_index(path: Path) -> list[Entry]:
    """Load an index.

    Args:
        path: A file that `save_index` wrote.

    Returns:
        The entries, which are cached in memory.
    """
    header, arrays = _load_archive(path)
    vectors = {name: normalize_rows(arrays[name].astype("f4")) for name in header["components"]}
    keywords = np.array(header["keywords"], dtype=object)[arrays["keyword_ids"]]
    keyword_counts = (arrays["keyword_ids"] >= 0).sum(-1).tolist()
    fingerprints = np.split(
        arrays["fingerprints"].astype(np.int64), arrays["fingerprint_ends"][:-1]
    )
    return [
        Entry(
            **metadata,
            fingerprint=fingerprints[row],
            embedding=BookEmbedding(
                combined,
                {facet: vectors[facet][row] for facet in FACETS},
                {f: keywords[row, i, : keyword_counts[row][i]] for i, f in enumerate(FACETS)},
            ),
        )
        for row, (metadata, combined) in enumerate(
            zip(header["books"], combine_components(vectors), strict=True)
        )
    ]


def save_index(entries: Sequence[Entry], vectors: Mapping[str, np.ndarray], path: Path) -> None:
    """Write an index. It holds hashes and single words, and no passage of any book.

    Args:
        entries: The books. Their own vectors are not read.
        vectors: For each component, one row an entry. They are quantized to int8.
        path: The .npz file to write.
    """
    vocabulary: dict[str, int] = {}
    keyword_ids = np.full((len(entries), len(FACETS), MAX_KEYWORDS), -1, dtype=np.int16)
    for row, entry in enumerate(entries):
        for column, facet in enumerate(FACETS):
            words = entry.embedding.keywords[facet][:MAX_KEYWORDS]
            ids = [vocabulary.setdefault(word, len(vocabulary)) for word in words]
            keyword_ids[row, column, : len(ids)] = ids
    header = {
        "books": [{name: getattr(entry, name) for name in METADATA_FIELDS} for entry in entries],
        "components": list(vectors),
        "keywords": list(vocabulary),
    }
    arrays = {
        name: (rows * 127 / np.abs(rows).max(1, keepdims=True).clip(min=1e-9)).round().astype("i1")
        for name, rows in vectors.items()
    }
    arrays["keyword_ids"] = keyword_ids
    arrays["fingerprints"] = np.hstack([entry.fingerprint for entry in entries]).astype(np.uint32)
    arrays["fingerprint_ends"] = np.cumsum([len(entry.fingerprint) for entry in entries])
    _save_archive(path, header, arrays)


def _save_archive(path: Path, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    encoded = json.dumps({"format_version": FORMAT_VERSION, **header}).encode()
    # Decompression would be the slowest step of a search.
    np.savez(path, allow_pickle=False, header=np.frombuffer(encoded, "u1"), **arrays)


def _load_archive(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    header = json.loads(arrays.pop("header").tobytes())
    if header["format_version"] != FORMAT_VERSION:
        raise InputError(f"{path} is from another release: reinstall hf-likeability")
    return header, arrays
