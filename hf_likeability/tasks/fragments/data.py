"""Works split into labeled fragments, for authorship and reading level."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from datasets import Dataset, Features, Value, concatenate_datasets

from hf_likeability.corpora import BENCHMARK, SPLITS
from hf_likeability.corpora.splits import SPLIT_FRACTIONS
from hf_likeability.corpora.user_data.records import prefix_errors
from hf_likeability.corpora.user_data.works import read_works
from hf_likeability.models import book, processing_fragments
from hf_likeability.models.errors import InputError
from hf_likeability.models.language import is_english
from hf_likeability.models.processing_fragments import count_words, split_fragments
from hf_likeability.training.dataset_arguments import DatasetArguments
from hf_likeability.training.preprocessing import map_books

TARGET_COLUMNS = {"authorship": "author", "complexity": "level"}
LANGUAGE_SAMPLE_SIZE = 50

Fold = tuple[np.ndarray, np.ndarray]  # the indices of the training and of the held-out rows


@dataclass(frozen=True)
class Fragments:
    """Columns with one row per fragment. A work's fragments are adjacent and in order."""

    id: np.ndarray  # of the work
    source: np.ndarray  # shared by works that must stay in one split
    target: np.ndarray  # the author's name, or the level
    words: np.ndarray
    text: np.ndarray

    @classmethod
    def from_splits(cls, *splits: Dataset) -> Self:
        """Concatenate splits.

        Args:
            *splits: Values of the result of `load_fragments`.

        Returns:
            Their rows, in order.
        """
        columns = concatenate_datasets([split for split in splits if len(split)] or splits[:1])[:]
        texts = np.array(columns.pop("text"), dtype=object)
        return cls(text=texts, **{name: np.array(values) for name, values in columns.items()})

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, indices: Any) -> Self:
        return type(self)(*(getattr(self, column.name)[indices] for column in fields(self)))

    def group_by_work(self) -> list[np.ndarray]:
        """Return the row indices of each work, in order."""
        return np.split(np.arange(len(self)), np.flatnonzero(self.id[1:] != self.id[:-1]) + 1)

    def group_by_source(self) -> list[np.ndarray]:
        """Return the row indices of each source."""
        order = np.argsort(self.source, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.source[order])) + 1)

    def is_english(self, min_fraction: float = 0.8) -> bool:
        """Detect the language of a sample of the fragments.

        Args:
            min_fraction: The required fraction of English fragments.

        Returns:
            Whether the sample reaches that fraction.
        """
        sample = self.text[:: max(1, len(self) // LANGUAGE_SAMPLE_SIZE)]
        return sum(map(is_english, sample)) >= min_fraction * len(sample)


def load_fragments(dataset_arguments: DatasetArguments, options: Any) -> dict[str, Dataset]:
    """Read a dataset of works, and split each into fragments.

    Args:
        dataset_arguments: Selects the dataset.
        options: A model's config or a run's arguments, which provide `task`, `trimming`,
            `fragment_words` and `max_fragments`.

    Returns:
        Each split, with the columns of `Fragments`.
    """
    target, dataset = TARGET_COLUMNS[options.task], dataset_arguments.get_single_dataset()
    if dataset == BENCHMARK or dataset_arguments.add_benchmark:
        raise InputError(
            f"--task {options.task} requires a --dataset: a table with the columns {target} and "
            f"text or path, or a directory with one subdirectory per {target}"
        )
    if dataset_arguments.liked or dataset_arguments.liked_from is not None:
        raise InputError("--liked and --liked_from are for --task likeability")
    columns = dataset_arguments.get_column_mapping()
    with prefix_errors(dataset):
        works = read_works(
            dataset,
            target,
            config=dataset_arguments.dataset_config,
            columns=columns,
            seed=dataset_arguments.split_seed,
        )
    work_features = works["train"].features
    features = Features(
        id=work_features["id"],
        source=work_features["source"],
        target=work_features[target],
        words=Value("int64"),
        text=work_features["text"],
    )
    split_options = {
        "target": target,
        "trimming": options.trimming,
        "max_words": options.fragment_words,
        "max_fragments": options.max_fragments,
    }
    return {
        name: map_books(
            split,
            _split_work,
            depends_on=[book, processing_fragments],
            desc="Splitting into fragments",
            batched=True,
            batch_size=1,
            remove_columns=split.column_names,
            features=features,
            fn_kwargs=split_options,
        )
        if len(split)
        else Dataset.from_dict({column: [] for column in features}, features=features)
        for name, split in works.items()
    }


def split_at_random(splits: Mapping[str, Dataset], seed: int) -> dict[str, Dataset]:
    """Reassign fragments to splits at random, as the papers do, so that works leak.

    Args:
        splits: The result of `load_fragments`.
        seed: Determines the permutation.

    Returns:
        New splits, in which each fragment has its own `id` and `source`.
    """
    rows = concatenate_datasets([split for split in splits.values() if len(split)])
    ids = [f"{work_id}#{index}" for index, work_id in enumerate(rows["id"][:], 1)]
    rows = rows.remove_columns(["id", "source"]).add_column("id", ids)
    rows = rows.add_column("source", list(range(len(rows))))
    ends = np.cumsum([SPLIT_FRACTIONS[split] for split in SPLITS[:-1]]) * len(rows)
    indices = np.split(np.random.default_rng(seed).permutation(len(rows)), ends.round().astype(int))
    return dict(zip(SPLITS, map(rows.select, map(np.sort, indices)), strict=True))


def create_folds(fragments: Fragments, fold_count: int, seed: int = 0) -> list[Fold]:
    """Create cross-validation folds that are grouped by source and stratified by target.

    Args:
        fragments: The rows to divide.
        fold_count: The maximum number of folds.
        seed: The random seed.

    Returns:
        The non-empty folds. An author's only source is never held out.
    """
    sources, first_rows, source_indices = np.unique(
        fragments.source, return_index=True, return_inverse=True
    )
    tiebreakers = np.random.default_rng(seed).random(len(sources))
    fold_ids = np.lexsort((tiebreakers, fragments.target[first_rows])).argsort() % fold_count
    folds = []
    for fold_id in range(fold_count):
        is_held_out = fold_ids[source_indices] == fold_id
        if fragments.target.dtype.kind == "U":
            is_held_out &= np.isin(fragments.target, fragments.target[~is_held_out])
        if is_held_out.any() and not is_held_out.all():
            folds.append((np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)))
    return folds


def _split_work(
    work: Mapping[str, list[Any]], target: str, trimming: str, max_words: int, max_fragments: int
) -> dict[str, list[Any]]:
    prose = book.Book.from_text(work["text"][0], trimming=trimming).prose
    texts = split_fragments(prose, max_words, max_fragments)
    if not texts:
        raise InputError(f"{work['id'][0]} contains no prose")
    return {
        "id": work["id"] * len(texts),
        "source": work["source"] * len(texts),
        "target": work[target] * len(texts),
        "words": list(map(count_words, texts)),
        "text": texts,
    }
