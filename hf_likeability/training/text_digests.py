"""Digests of a model's training texts, so that it is never evaluated on them."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from datasets import Dataset

from hf_likeability.models.errors import InputError

# It could confirm that a manuscript was used, so it is never uploaded.
TEXT_DIGESTS_FILE = "learnt-texts.json"
FORMAT_VERSION = 1


def write_text_digests(
    directory: Path, splits: Iterable[Dataset], *, parent_model: str | None = None
) -> None:
    """Record the texts that a model was trained on.

    Args:
        directory: The model's directory.
        splits: The splits that it was fitted on.
        parent_model: The model that it continued from, or its first stage, whose texts count too.
    """
    digests = sorted(_read_digests(parent_model).union(_compute_digests(splits)))
    record = {"format_version": FORMAT_VERSION, "digests": digests}
    (directory / TEXT_DIGESTS_FILE).write_text(json.dumps(record) + "\n")


def reject_trained_texts(model: str | None, held_out: Iterable[Dataset]) -> None:
    """Check that a model was not trained on the texts that will evaluate it.

    Args:
        model: A model's directory. A Hub id or None has no record, and passes.
        held_out: The evaluation splits.

    Raises:
        InputError: If it was trained on any of them.
    """
    trained_digests = _read_digests(model)
    if trained_digests and (
        leak_count := sum(digest in trained_digests for digest in _compute_digests(held_out))
    ):
        raise InputError(
            f"{model} was trained on another split, with {leak_count} of these held-out texts, "
            "which would inflate the results: pass the dataset arguments and --split_seed of its "
            "run, or define the splits in a column called split"
        )


def _read_digests(model: str | None) -> set[str]:
    if not model or not (path := Path(model, TEXT_DIGESTS_FILE)).is_file():
        return set()
    return set(json.loads(path.read_bytes())["digests"])


def _compute_digests(splits: Iterable[Dataset]) -> Iterator[str]:
    for split in splits:
        for text in split["prose" if "prose" in split.features else "text"]:
            yield hashlib.sha256(text.encode()).hexdigest()[:16]
