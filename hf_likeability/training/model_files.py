"""Finds the files that belong to a saved model, so that its replacement leaves none behind."""

import json
import re
from collections.abc import Callable, Collection
from pathlib import Path

from transformers.dynamic_module_utils import get_relative_imports
from transformers.utils import CONFIG_NAME

WEIGHTS_OR_TOKENIZER_FILE = re.compile(
    r"model[\w-]*\.safetensors(\.index\.json)?|(pytorch_model|training_args)\.bin|tokenizer\w*\.json"
    r"|vocab\.(txt|json)|merges\.txt|(special_tokens_map|added_tokens)\.json"
    r"|(generation|processor)_config\.json"
)


def find_model_files(names: Collection[str], get_path: Callable[[str], Path]) -> set[str]:
    """Find a saved model's weights, tokenizer and code, whichever release wrote it.

    The code is what the config refers to, with its transitive imports. Any other Python file is
    the owner's.

    Args:
        names: The files of a directory or a repository.
        get_path: Returns a local copy of one of them.

    Returns:
        A subset of `names`.
    """
    code_files: set[str] = set()
    modules = _read_entry_modules(get_path(CONFIG_NAME)) if CONFIG_NAME in names else []
    while modules:
        name = f"{modules.pop()}.py"
        if name in names and name not in code_files:
            code_files.add(name)
            modules += get_relative_imports(get_path(name))
    return code_files.union(filter(WEIGHTS_OR_TOKENIZER_FILE.fullmatch, names))


def _read_entry_modules(config_file: Path) -> list[str]:
    try:
        config = json.loads(config_file.read_bytes())
    except ValueError:
        return []
    # Without either key, the model and its code are not this package's.
    if not isinstance(config, dict) or config.keys().isdisjoint({"format_version", "summaries"}):
        return []
    references = [
        *config.get("auto_map", {}).values(),
        *(pipeline["impl"] for pipeline in config.get("custom_pipelines", {}).values()),
    ]
    return [str(reference).rpartition(".")[0] for reference in references]
