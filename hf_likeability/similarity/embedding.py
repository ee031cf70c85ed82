"""`hf_likeability.embed`."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from hf_likeability.models.errors import InputError
from hf_likeability.reading import find_manuscripts, read_manuscript
from hf_likeability.similarity import FACETS, METHODS
from hf_likeability.similarity.library import Indexer, list_library_files
from hf_likeability.similarity.methods import FastMethod, check_choice, create_method

logger = logging.getLogger(__name__)


def embed(
    paths: str | Path | Iterable[str | Path],
    facet: str | None = None,
    *,
    model: Any = None,
    method: str = METHODS[0],
    library: str | Path | None = None,
    cache: bool = True,
    **options: Any,
) -> np.ndarray:
    """Embed manuscripts.

    Args:
        paths: Files and directories. A directory's manuscripts are sorted by path.
        facet: One of `FACETS`, or None for the whole book.
        model: A loaded model, a directory or a Hub id. If provided, the rows are those of
            `model.encode`, and `facet`, `method` and `library` do not apply.
        method: "fast" or "lib2vec".
        library: The directory that "lib2vec" trains on; by default it trains on `paths`.
        cache: Whether `method` reads and writes cached records.
        **options: For "lib2vec": `max_words`, `wordnet`, `min_books` and `combine`.

    Returns:
        A float32 array with one row a book, in order. Without `model`, rows have unit length.

    Raises:
        ValueError: If an argument is invalid, or a file cannot be used. The message names it.
    """
    check_choice("facet", facet, FACETS)
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = [file for path in paths for file in find_manuscripts([path])]
    if not files:
        raise InputError("no books were given")
    if model is None:
        return _embed_with_method(
            files, facet, Indexer(create_method(method, **options), cache), library
        )
    if facet or method != METHODS[0] or library or options:
        raise InputError("model cannot be combined with facet, method, library or their options")
    return _embed_with_model(files, model)


def _embed_with_model(files: list[Path], model: Any) -> np.ndarray:
    from hf_likeability.loading import load_model  # imports torch

    if isinstance(model, str | os.PathLike):
        model = load_model(Path(model) if isinstance(model, os.PathLike) else model, task=None)
    rows = []
    for file in files:
        try:
            rows.append(model.encode(read_manuscript(file).text))
        except InputError as error:
            raise InputError(f"{file}: {error}") from error
    return np.concatenate(rows)


def _embed_with_method(
    files: list[Path], facet: str | None, indexer: Indexer, library: str | Path | None
) -> np.ndarray:
    records = indexer.read_files(files)
    for record in records:
        if "error" in record:
            raise InputError(f"{record['path']}: {record['error']}")
        if record["language"] != records[0]["language"]:
            raise InputError(f"{record['path']} and {files[0]} are in different languages")
    if library is None or isinstance(indexer.method, FastMethod):
        entries = indexer.create_entries(records, [], library)
    else:
        training = indexer.read_library(list_library_files(library), records[0]["language"])
        for failure in training.failures:
            logger.warning("%s: %s", failure["path"], failure["error"])
        entries = indexer.create_entries(training.records, records, library)[-len(records) :]
    return np.array([entry.embedding.get_vector(facet) for entry in entries], dtype=np.float32)
