"""Finding every cache directory that can hold manuscripts or values derived from them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import datasets
import pyarrow as pa
from huggingface_hub import constants

from hf_likeability.caching import CACHE_NAME
from hf_likeability.corpora.storage import DOWNLOADS_NAME


def find_cache_paths(*, include_downloads: bool = False) -> list[Path]:
    """List the package's cached files and directories, including those of version 0.1.

    Args:
        include_downloads: Whether to list the downloaded archives and books of public datasets.

    Returns:
        The existing paths, in the order in which to delete them.
    """
    root = Path(datasets.config.HF_DATASETS_CACHE, CACHE_NAME)
    entries = [p for p in sorted(root.glob("*")) if include_downloads or p.name != DOWNLOADS_NAME]
    # Version 0.1 used both spellings.
    assets = [Path(constants.HF_ASSETS_CACHE, name) for name in (CACHE_NAME, "hf-likeability")]
    return [path for path in (*_find_shared_copies(root), *entries, *assets) if path.exists()]


def _find_shared_copies(root: Path) -> Iterator[Path]:
    """Yield the copies that version 0.1 left among other programs' `datasets` and Hub caches.

    A prepared dataset is such a copy if its first text is one that version 0.1 has read.
    """
    text_hashes = {
        hash(text)
        for path in root.glob("texts-*-v1/texts.arrow")
        for batch in _read_batches(path)
        for text in batch["text"].to_pylist()
    }
    if not text_hashes:
        return
    for info in sorted(root.parent.glob("*/*/*/*/dataset_info.json")):
        dataset_name = info.parts[-5]
        first_batches = (next(_read_batches(path), None) for path in info.parent.glob("*.arrow"))
        rows = (row for batch in first_batches if batch for row in batch.slice(0, 1).to_pylist())
        values = (value for row in rows for value in row.values() if isinstance(value, str))
        if dataset_name != CACHE_NAME and not text_hashes.isdisjoint(map(hash, values)):
            yield info.parent
            for repository in Path(constants.HF_HUB_CACHE).glob("datasets--*--*"):
                _, owner, name = repository.name.split("--", 2)
                if f"{owner}___{datasets.naming.camelcase_to_snakecase(name)}" == dataset_name:
                    yield repository


def _read_batches(path: Path) -> Iterator[pa.RecordBatch]:
    with suppress(OSError, pa.ArrowException), pa.memory_map(str(path)) as file:
        yield from pa.ipc.open_stream(file)
