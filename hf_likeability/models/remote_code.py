"""Saves the source files that let a model load where the package is not installed."""

import inspect
import shutil
from pathlib import Path

from transformers.dynamic_module_utils import get_relative_import_files

HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")


def get_class_reference(cls: type) -> str:
    """Name a class as `auto_map` does.

    Args:
        cls: A class defined in this directory.

    Returns:
        "module.Class".
    """
    return f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}"


def save_source_files(cls: type, output_directory: str | Path) -> None:
    """Copy a class's module, and the sibling modules that it imports.

    Args:
        cls: A class defined in this directory.
        output_directory: An existing directory.
    """
    module_file = inspect.getfile(cls)
    for source in {module_file, *get_relative_import_files(module_file)}:
        destination = Path(output_directory, Path(source).name)
        if destination.resolve() != Path(source).resolve():
            shutil.copyfile(source, destination)
