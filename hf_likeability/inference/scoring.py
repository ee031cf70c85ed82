"""Scoring of many files: from the cache where possible, and otherwise on every core."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from hf_likeability.cores import count_cores
from hf_likeability.inference.cache import ResultCache, map_with_cache
from hf_likeability.inference.results import Result, build_results
from hf_likeability.inference.saved_model import SavedModel
from hf_likeability.inference.scorer import (
    Model,
    Record,
    read_submission,
    score_batch,
    score_submission,
)
from hf_likeability.inference.submissions import Submission, find_submissions

MIN_BOOKS_FOR_WORKERS = 8
MAX_PROCESSES = 8
# On a CPU a batch is one book: larger ones are no faster, and delay each cached result.
ACCELERATOR_BATCH_SIZE = 32


def score(
    paths: str | Path | Iterable[str | Path],
    model: str | Path | Model | None = None,
    *,
    genre: str | None = None,
    full_words: int | None = None,
    as_one_book: bool = False,
    cache: bool = True,
) -> list[Result]:
    """Score manuscripts.

    Args:
        paths: Manuscripts, directories of them, and tables with a `path` column.
        model: A directory, a Hub id or a loaded model. By default, the packaged model.
        genre: The genre of each book whose table row has none. By default it is predicted.
        full_words: Likewise, the whole book's length, when a file is an excerpt.
        as_one_book: Whether each directory is one manuscript, with one file per chapter.
        cache: Whether to read and write cached results. A loaded model's are never cached.

    Returns:
        One dict per book, in order, with `path` and either `error` or the result.

    Raises:
        ValueError: For an invalid model, genre or table, or a directory without manuscripts.
    """
    submissions = find_submissions(
        [paths] if isinstance(paths, str | os.PathLike) else paths,
        genre=genre,
        full_words=full_words,
        as_one_book=as_one_book,
    )
    resolved = SavedModel.find(model) if model is None or isinstance(model, str | Path) else model
    check_genre(resolved, genre)
    return build_results(submissions, dict(score_submissions(resolved, submissions, cache=cache)))


def check_genre(model: SavedModel | Model, genre: str | None) -> None:
    """Validate a genre before any book is read.

    Args:
        model: A saved or loaded likeability model.
        genre: The user's spelling, or None to skip the check.

    Raises:
        InputError: If the model does not have that genre.
    """
    if genre is not None:
        _ensure_loaded(model).find_genre(genre)


def score_submissions(
    model: SavedModel | Model,
    submissions: Iterable[Submission],
    *,
    cache: bool,
    use_workers: bool = True,
) -> Iterator[tuple[Submission, Record]]:
    """Score each distinct submission once.

    Args:
        model: A saved or loaded likeability model.
        submissions: The books.
        cache: Whether to read and write a saved model's cached results.
        use_workers: Whether worker processes may be started.

    Yields:
        Each submission with its record, in any order.
    """
    distinct = dict.fromkeys(submissions)
    yield from ((item, {"error": item.error}) for item in distinct if item.error)
    yield from map_with_cache(
        ResultCache(model.digest) if cache and isinstance(model, SavedModel) else None,
        [item for item in distinct if not item.error],
        partial(_score_uncached, model, use_workers=use_workers),
        lambda item: (item.genre, item.full_words),
    )


def _score_uncached(
    model: SavedModel | Model, submissions: list[Submission], use_workers: bool
) -> Iterator[tuple[Submission, Record]]:
    if not use_workers or len(submissions) < MIN_BOOKS_FOR_WORKERS:
        return _score_in_batches(model, ((item, read_submission(item)) for item in submissions))
    from hf_likeability.inference.process_pool import map_in_processes

    map_in_workers = partial(
        map_in_processes, items=submissions, processes=min(count_cores(), MAX_PROCESSES), threads=1
    )
    if isinstance(model, SavedModel) and not model.has_encoder:
        return map_in_workers(partial(score_submission, model))
    # One copy of an encoder uses every core or the accelerator, so the workers only read.
    return _score_in_batches(model, map_in_workers(read_submission))


def _score_in_batches(
    model: SavedModel | Model, read_records: Iterable[tuple[Submission, Record]]
) -> Iterator[tuple[Submission, Record]]:
    pending: dict[Submission, Record] = {}

    def flush_batch() -> Iterator[tuple[Submission, Record]]:
        batch = [(record["manuscript"], item.options) for item, record in pending.items()]
        yield from zip(pending, score_batch(_ensure_loaded(model), batch), strict=True)
        pending.clear()

    for submission, record in read_records:
        if "error" in record:
            yield submission, record
            continue
        pending[submission] = record
        is_on_cpu = str(getattr(_ensure_loaded(model), "device", "cpu")) == "cpu"
        if is_on_cpu or len(pending) == ACCELERATOR_BATCH_SIZE:
            yield from flush_batch()
    if pending:
        yield from flush_batch()


def _ensure_loaded(model: SavedModel | Model) -> Model:
    return model.load() if isinstance(model, SavedModel) else model
