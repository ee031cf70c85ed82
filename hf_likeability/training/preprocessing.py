"""Prose extraction, and parallel maps over books that are cached by content."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from datasets import Dataset, DatasetDict
from datasets.fingerprint import Hasher
from transformers.dynamic_module_utils import get_relative_import_files

from hf_likeability.corpora.user_data.texts import BOOKS_PER_PROCESS
from hf_likeability.models import book
from hf_likeability.models.errors import InputError
from hf_likeability.models.modeling_likeability import LikeabilityPreTrainedModel
from hf_likeability.models.processing_masking import CharacterMasker
from hf_likeability.training.distributed import main_process_first, map_across_ranks

BOOKS_IN_MEMORY = 32
MASKED_BOOKS_PER_PROCESS = 20


def read_sources(modules: Sequence[ModuleType]) -> list[bytes]:
    """Read the code that a cached result depends on.

    Args:
        modules: Modules of `hf_likeability.models`.

    Returns:
        The content of their files, and of every sibling that they import.
    """
    files = {str(module.__file__) for module in modules}
    files.update(*map(get_relative_import_files, files))
    return [Path(file).read_bytes() for file in sorted(files)]


def map_books(
    books: Dataset,
    function: Callable[..., Any],
    *,
    depends_on: Sequence[ModuleType],
    desc: str,
    recognizer: str | None = None,
    key: Any = None,
    **kwargs: Any,
) -> Dataset:
    """Run `Dataset.map` in parallel, cached beside the dataset's own files.

    Args:
        books: The dataset. The results for one that is in memory are not cached.
        function: The function to map.
        depends_on: Modules whose source, and that of their relative imports, keys the cache.
        desc: The progress bar's title.
        recognizer: The NER model that `function` masks names with, if any.
        key: Replaces `kwargs` in the cache key, if they hold more than the result depends on.
        **kwargs: Passed to `Dataset.map`.

    Returns:
        The mapped dataset.
    """
    sources = read_sources(depends_on)
    fingerprint = Hasher.hash([books._fingerprint, function, key or kwargs, sources])
    with main_process_first(), _configure_workers(len(books), recognizer) as process_count:
        return books.map(
            function,
            desc=desc,
            num_proc=process_count,
            writer_batch_size=BOOKS_IN_MEMORY,
            new_fingerprint=fingerprint,
            **kwargs,
        )


def prepare_books(books: Dataset, trimming: str) -> Dataset:
    """Extract the prose of books, in parallel. The result is cached.

    Args:
        books: A dataset with the column `text`.
        trimming: How to remove front matter; one of `TRIMMINGS`.

    Returns:
        The dataset with `prose`, `words` and `unrepeated_words` instead of `text`.
    """
    return map_books(
        books,
        _extract_prose,
        depends_on=[book],
        desc="Extracting prose",
        input_columns="text",
        remove_columns="text",
        fn_kwargs={"trimming": trimming},
    )


def prepare_splits(dataset: DatasetDict, trimming: str) -> dict[str, Dataset]:
    """Apply `prepare_books` to every split.

    Args:
        dataset: Splits with the columns `id` and `text`.
        trimming: How to remove front matter; one of `TRIMMINGS`.

    Returns:
        The preprocessed books, by split.

    Raises:
        InputError: If a book has no prose.
    """
    splits = {name: prepare_books(split, trimming) for name, split in dataset.items()}
    empty_ids = [
        row["id"]
        for split in splits.values()
        if len(split)
        for row in split.select_columns(["id", "words"])
        if not row["words"]
    ]
    if empty_ids:
        raise InputError(f"these books hold no prose: {', '.join(empty_ids)}")
    return splits


def iterate_books(prepared: Dataset) -> Iterator[book.Book]:
    """Convert dataset rows to model inputs.

    Args:
        prepared: The output of `prepare_books`.

    Yields:
        One `Book` per row, whose genre comes from the optional column `given_genre`.
    """
    for row in prepared:
        yield book.Book(
            prose=row["prose"],
            words=row["words"],
            unrepeated_words=row["unrepeated_words"],
            full_words=row.get("full_words"),
            genre=row.get("given_genre"),
        )


def predict_books(model: LikeabilityPreTrainedModel, prepared: Dataset) -> list[dict[str, Any]]:
    """Score books in evaluation mode. Every rank must call this, and scores one shard.

    Args:
        model: A likeability model.
        prepared: The output of `prepare_books`.

    Returns:
        One result per book, in the dataset's order.
    """
    model.eval()

    def predict_shard(shard: Dataset) -> Iterator[dict[str, Any]]:
        for books in batched(iterate_books(shard), BOOKS_IN_MEMORY):
            yield from model.predict_books(books)

    return map_across_ranks(prepared, predict_shard, desc="Scoring")


@contextmanager
def _configure_workers(book_count: int, recognizer: str | None) -> Iterator[int | None]:
    """Yield the number of processes to fork, or None to work in this one."""
    threads = torch.get_num_threads()
    books_per_process = MASKED_BOOKS_PER_PROCESS if recognizer else BOOKS_PER_PROCESS
    process_count = min(threads, book_count // books_per_process)
    # A transformer uses threads or a GPU, and a forked process can use neither.
    if process_count < 2 or (recognizer and not CharacterMasker(recognizer).uses_spacy):
        yield None
        return
    # A forked process would deadlock on torch's thread pool, which it does not inherit.
    torch.set_num_threads(1)
    try:
        yield process_count
    finally:
        torch.set_num_threads(threads)


def _extract_prose(text: str, trimming: str) -> dict[str, Any]:
    cleaned = book.Book.from_text(text, trimming=trimming)
    return {name: getattr(cleaned, name) for name in ("prose", "words", "unrepeated_words")}
