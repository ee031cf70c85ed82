"""Estimate whether readers will like a book, from its text."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hf_likeability.inference.scoring import score
    from hf_likeability.loading import load_model
    from hf_likeability.similarity.embedding import embed

__all__ = ["embed", "load_model", "score"]

_EXPORT_MODULES = {
    "embed": "similarity.embedding",
    "load_model": "loading",
    "score": "inference.scoring",
}


def __getattr__(name: str) -> Any:
    # Exports are imported lazily, because every command and worker imports this module.
    if name in _EXPORT_MODULES:
        return getattr(import_module(f"{__name__}.{_EXPORT_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
