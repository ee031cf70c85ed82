"""Resolving a dataset argument (a table, a directory or a Hub id) to its records."""

import logging
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import datasets
from datasets import Dataset, DatasetDict
from huggingface_hub import constants

from hf_likeability.corpora import PUBLIC_DATASETS
from hf_likeability.corpora.splits import SPLIT_NAMES
from hf_likeability.corpora.storage import BATCH_ROWS, get_cache_root
from hf_likeability.corpora.user_data.arrow_tables import read_arrow_batches
from hf_likeability.corpora.user_data.columns import Columns
from hf_likeability.corpora.user_data.directories import read_directory
from hf_likeability.corpora.user_data.records import Record
from hf_likeability.corpora.user_data.tables import TABLE_SUFFIXES, read_table
from hf_likeability.models.errors import InputError, get_first_line
from hf_likeability.reading import SUFFIXES

logger = logging.getLogger(__name__)

# Called once per pass, since the texts of a large dataset do not fit in memory.
RecordSource = Callable[[], Iterator[Record]]

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_FILE_SUFFIXES = {*TABLE_SUFFIXES, *SUFFIXES, ".zip", ".gz", ".xz"}


def open_source(
    dataset: str, config: str | None, columns: Columns, target: str | None
) -> RecordSource:
    """Open a user's dataset.

    Args:
        dataset: A table, a directory or a Hub id.
        config: The config of a dataset that has a card.
        columns: The columns to read.
        target: The column that the subdirectories of a directory of manuscripts fill.

    Returns:
        A function that iterates over the records.
    """
    path = Path(dataset).expanduser()
    if not path.exists():
        if not _is_hub_id(dataset):
            names = ", ".join(PUBLIC_DATASETS)
            raise InputError(f"no such file or directory, and not {names} or a Hub id (owner/name)")
        return _open_dataset(partial(_load_privately, dataset, config), columns)
    # An absolute path cannot be taken for a Hub id or a packaged builder such as "text".
    load_directory = partial(_load_privately, str(path.resolve()), config)
    if _has_configs(path) or next(path.glob("data/*.parquet"), None):
        return _open_dataset(load_directory, columns)
    if config:
        raise InputError(f"has no config {config!r}; only datasets with a card have configs")
    if not path.is_dir():
        return partial(read_table, path, columns)
    if (path / "dataset_dict.json").exists() or (path / "state.json").exists():
        return _open_dataset(partial(datasets.load_from_disk, str(path)), columns)
    if next(path.glob("*.parquet"), None):
        return _open_dataset(load_directory, columns)
    return partial(read_directory, path, columns, target)


def _is_hub_id(name: str) -> bool:
    path = Path(name)
    looks_local = path.suffix.lower() in _FILE_SUFFIXES or path.parent.exists()
    return bool(_HUB_ID.fullmatch(name)) and not looks_local


def _has_configs(directory: Path) -> bool:
    card = directory / "README.md"
    return card.is_file() and bool(re.search(rb"(?m)^configs:", card.read_bytes()))


def _load_privately(name: str, config: str | None) -> Dataset | DatasetDict:
    """Call `load_dataset` with its downloads and Arrow copies in the private cache."""
    # `cache_dir` does not apply to files from the Hub, and no other argument does.
    shared_hub_cache = constants.HF_HUB_CACHE
    constants.HF_HUB_CACHE = str(get_cache_root() / "hub")
    try:
        return datasets.load_dataset(name, config, cache_dir=str(get_cache_root() / "datasets"))
    finally:
        constants.HF_HUB_CACHE = shared_hub_cache


def _open_dataset(load: Callable[[], Dataset | DatasetDict], columns: Columns) -> RecordSource:
    try:
        dataset = load()
    except Exception as error:  # Hub, network, card and Arrow errors have no common base class.
        message = get_first_line(error)
        raise InputError(f"cannot be opened as a directory or on the Hub: {message}") from error
    parts = dict(dataset) if isinstance(dataset, DatasetDict) else {"train": dataset}
    standard_parts = {name: parts[name] for name in parts if str(name).lower() in SPLIT_NAMES}
    if standard_parts and (skipped := parts.keys() - standard_parts.keys()):
        logger.warning("Skipping the split %s.", ", ".join(sorted(map(str, skipped))))
    return partial(_read_dataset, standard_parts or parts, columns)


def _read_dataset(parts: dict[str, Dataset], columns: Columns) -> Iterator[Record]:
    for name, part in parts.items():
        batches = part.with_format("arrow").iter(BATCH_ROWS)
        for record in read_arrow_batches(batches, part.features, columns, f"{name} row"):
            # A third party's dataset must not cause this machine's files to be read.
            record.cells.pop("path", None)
            if len(parts) > 1:
                record.cells["split"] = SPLIT_NAMES.get(str(name).lower())
            yield record
