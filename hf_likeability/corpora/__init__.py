"""Training data: the public datasets, and users' own tables and directories."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hf_likeability.corpora.loading import load_books, load_texts

BENCHMARK = "goodreads-maharjan"
PG_RATED = "pg-rated"
WRITINGPROMPTS = "writingprompts"
PUBLIC_DATASETS = (BENCHMARK, PG_RATED, WRITINGPROMPTS)
SPLITS = ("train", "validation", "test")
LABELS = ("not liked", "liked")

__all__ = [
    "BENCHMARK",
    "LABELS",
    "PG_RATED",
    "PUBLIC_DATASETS",
    "SPLITS",
    "WRITINGPROMPTS",
    "load_books",
    "load_texts",
]


def __getattr__(name: str) -> Any:
    # Importing `datasets` takes a second, which would delay scoring and --help.
    if name in __all__:
        return getattr(import_module("hf_likeability.corpora.loading"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
