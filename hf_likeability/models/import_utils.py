"""Lazy imports of the optional dependencies."""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from .errors import InputError


def require_module(module: str, *, extra: str | None = None) -> ModuleType:
    """Import an optional dependency by name, so that transformers does not require it on loading.

    Args:
        module: The module's name.
        extra: The package's extra that installs it.

    Returns:
        The module.

    Raises:
        InputError: If it is not installed.
    """
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        extra_hint = (
            f'`pip install ".[{extra}]"` in the hf-likeability checkout, or ' if extra else ""
        )
        raise InputError(
            f"this needs {module}: run {extra_hint}`pip install {module.partition('.')[0]}`"
        ) from error


@cache
def load_spacy_pipeline(name_or_path: str, components: tuple[str, ...]) -> Any:
    """Load a spaCy pipeline, once.

    Args:
        name_or_path: An installed pipeline's name, or its directory.
        components: The components to enable.

    Returns:
        The pipeline.
    """
    spacy = require_module("spacy", extra="thesis")
    try:
        pipeline = spacy.load(name_or_path)
    except OSError as error:
        raise InputError(
            f"this needs the spaCy pipeline {name_or_path}: "
            f"run `python -m spacy download {name_or_path}`"
        ) from error
    pipeline.select_pipes(enable=[name for name in components if name in pipeline.pipe_names])
    return pipeline
