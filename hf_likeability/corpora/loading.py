"""Loading books for training and evaluation."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from datasets import Dataset, DatasetDict

from hf_likeability.corpora import BENCHMARK, LABELS, PG_RATED, PUBLIC_DATASETS, SPLITS
from hf_likeability.corpora.builders import goodreads, pg_rated, writingprompts
from hf_likeability.corpora.builders.dataset_directory import get_built_name
from hf_likeability.corpora.duplicates import find_duplicate_pairs, group_duplicates
from hf_likeability.corpora.mixing import combine_collections
from hf_likeability.corpora.splits import assign_splits
from hf_likeability.corpora.storage import get_cached_directory
from hf_likeability.corpora.user_data.collection import BookCollection, read_collection, read_splits
from hf_likeability.corpora.user_data.columns import Columns
from hf_likeability.corpora.user_data.records import Problems, prefix_errors
from hf_likeability.corpora.user_data.sources import open_source
from hf_likeability.corpora.user_data.texts import TextReader, get_fingerprints
from hf_likeability.models.errors import InputError

logger = logging.getLogger(__name__)

USER_SOURCE = "user"


def load_books(
    dataset: str | Path | Sequence[str | Path] = BENCHMARK,
    *,
    config: str | None = None,
    columns: Mapping[str, str] | None = None,
    liked: str | None = None,
    liked_from: float | None = None,
    add_benchmark: bool = False,
    seed: int = 0,
    for_training: bool = True,
) -> DatasetDict:
    """Load labeled books from one dataset or several.

    Args:
        dataset: A public dataset's name, a table, a directory or a Hub id, or a list of these.
        config: The dataset's config. In a list, that of the first dataset.
        columns: Maps standard column names to those of the user's datasets.
        liked: The label of a liked book in the user's datasets, or several, comma-separated.
        liked_from: The minimum rating of a liked book in the user's datasets.
        add_benchmark: Whether to add the benchmark to `dataset`.
        seed: Draws the splits that a dataset does not provide.
        for_training: Whether to reject a dataset that leaves a split without one of the labels.

    Returns:
        The splits train, validation and test, with the columns of `storage.BOOK_FEATURES`.

    Raises:
        InputError: If a dataset is missing or invalid. The message names every invalid row.
    """
    if liked and liked_from is not None:
        raise InputError("give --liked for labels or --liked_from for ratings, not both")
    datasets = [dataset] if isinstance(dataset, str | Path) else dataset
    names = list(dict.fromkeys(map(str, [*datasets, *([BENCHMARK] if add_benchmark else [])])))
    if not names:
        raise InputError("dataset is an empty list")
    has_options = bool(columns or liked or liked_from is not None)
    if has_options and set(names) <= set(PUBLIC_DATASETS) and not Path(names[0]).exists():
        raise InputError(f"{names[0]} has its own columns and labels; name your own dataset")
    if names == [BENCHMARK]:
        return goodreads.load_benchmark(config)

    collections: list[BookCollection] = []
    user_count = 0
    for name in names:
        dataset_config = config if name == names[0] else None
        if name == BENCHMARK:
            collections.insert(0, _read_benchmark(dataset_config))
            continue
        with prefix_errors(name):
            location = _resolve_name(name)
            source = get_built_name(Path(location).expanduser())
            # Among several datasets, the options describe the user's own.
            use_options = len(names) == 1 or source not in PUBLIC_DATASETS
            if source not in PUBLIC_DATASETS:
                # A path may be private, and sources are saved with models.
                user_count += 1
                source = USER_SOURCE if user_count == 1 else f"{USER_SOURCE}-{user_count}"
            collection = read_collection(
                location,
                source=str(source),
                config=dataset_config,
                columns=columns if use_options else None,
                liked=liked if use_options else None,
                liked_from=liked_from if use_options else None,
                genres=pg_rated.GENRES if len(names) > 1 else (),
            )
            _warn_of_split_duplicates(collection)
            if len(names) == 1:
                splits = assign_splits(collection.items, seed)
                if for_training:
                    _check_splits(collection, splits)
                return DatasetDict(collection.select_splits(splits))
        collections.append(collection)
    return DatasetDict(combine_collections(collections, seed))


def load_texts(dataset: str, *, held_out: Iterable[Dataset] = ()) -> Dataset:
    """Load unlabeled books for pretraining, without validation or test books.

    Args:
        dataset: A public dataset's name, a table, a directory or a Hub id.
        held_out: More books to exclude, with their near-duplicates.

    Returns:
        A dataset with the one column `text`.
    """
    with prefix_errors(dataset):
        texts, splits = _read_unlabeled(str(dataset))
        held_out_fingerprints = [book for books in held_out for book in get_fingerprints(books)]
        groups = group_duplicates([*get_fingerprints(texts), *held_out_fingerprints])
        excluded = set(groups[len(texts) :])
        excluded.update(groups[row] for row, s in enumerate(splits) if s not in (None, "train"))
        rows = [row for row in range(len(texts)) if groups[row] not in excluded]
        if not rows:
            raise InputError("every book is a validation or test book, or a duplicate of one")
    if dropped_count := len(texts) - len(rows):
        logger.warning("Not pretraining on %d held-out books and duplicates.", dropped_count)
    return texts.select_columns("text").select(rows)


def _resolve_name(name: str) -> str:
    """Replace a public dataset's name with its cached build, unless a local path has that name."""
    if name not in PUBLIC_DATASETS or Path(name).exists():
        return name
    builder = pg_rated if name == PG_RATED else writingprompts
    return str(get_cached_directory(name, builder.build_dataset))


def _read_benchmark(config: str | None) -> BookCollection:
    return BookCollection.from_dataset(*goodreads.load_joined(config))


def _read_unlabeled(dataset: str) -> tuple[Dataset, Sequence[str | None]]:
    """Return a dataset's texts, with the provided split of each."""
    if dataset == BENCHMARK:
        return goodreads.load_joined()
    problems = Problems()
    reader = TextReader(
        open_source(_resolve_name(dataset), None, Columns(["split"]), None), problems
    )
    splits = read_splits(reader.records, problems)
    return reader.load_texts(), splits


def _warn_of_split_duplicates(collection: BookCollection) -> None:
    splits = [item.split for item in collection.items]
    if len(set(splits) - {None}) < 2:
        return
    pairs = find_duplicate_pairs([item.fingerprint for item in collection.items])
    leaks = [(a, b) for a, b in pairs if splits[a] and splits[b] and splits[a] != splits[b]]
    if leaks:
        locations = collection.locations
        examples = "; ".join(f"{locations[a]} and {locations[b]}" for a, b in leaks[:3])
        message = "The provided splits separate %d pairs of duplicates, which inflates scores: %s."
        logger.warning(message, len(leaks), examples)


def _check_splits(collection: BookCollection, splits: Sequence[str]) -> None:
    labels = collection.metadata["label"]
    if len(set(labels)) == 1:
        raise InputError(f"every book is {LABELS[labels[0]]}; training needs both labels")
    provided_splits = {item.split for item in collection.items} - {"train"}
    present = set(zip(splits, labels, strict=True))
    for split in SPLITS:
        for label, label_name in enumerate(LABELS):
            if split not in provided_splits and (split, label) not in present:
                raise InputError(
                    f"too few books: {split} would have none that is {label_name}. Each split "
                    "needs both labels, and books that share an author, a work or a text stay "
                    "together. Add books, use --add_benchmark, or choose the splits in a column "
                    "called split"
                )
