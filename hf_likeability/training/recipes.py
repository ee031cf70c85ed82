"""Recipes: YAML files of argument names and values."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from hf_likeability.models.errors import InputError

RECIPES = Path(__file__).parent / "recipe_files"


def list_recipes() -> dict[str, Path]:
    """Return the packaged recipes' files by name."""
    return {path.stem: path for path in sorted(RECIPES.glob("*.yaml"))}


def read_recipe(name_or_path: str) -> dict[str, Any]:
    """Read a recipe, merged over the packaged recipe that its key `extends` names.

    Args:
        name_or_path: A packaged recipe's name, or a YAML file.

    Returns:
        The values as unparsed strings, or None where they are empty.

    Raises:
        InputError: If the recipe is missing or malformed.
    """
    packaged = list_recipes()
    path = packaged.get(name_or_path, Path(name_or_path))
    if not path.is_file():
        raise InputError(
            f"no recipe {name_or_path}: give a YAML file or one of {', '.join(packaged)}"
        )
    try:
        # Values stay strings: YAML would convert `eval_strategy: no` to False.
        recipe = yaml.load(path.read_bytes(), Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(recipe, dict):
        raise InputError(f"{path} must hold lines of the form `argument_name: value`")
    base = recipe.pop("extends", None)
    if base is not None and str(base) not in packaged:
        raise InputError(f"{path} can extend only one of {', '.join(packaged)}")
    values = {name: None if value in ("", "null") else value for name, value in recipe.items()}
    return (read_recipe(base) if base else {}) | values


def convert_to_argv(recipe: Mapping[str, Any]) -> list[str]:
    """Convert a recipe to a command line, so that the parser checks its names and values.

    Args:
        recipe: The output of `read_recipe`.

    Returns:
        The command-line tokens. Arguments whose value is None are omitted.
    """
    argv = []
    for name, value in recipe.items():
        if isinstance(value, list):
            argv += [f"--{name}", *map(str, value)]
        elif value is not None:
            argv.append(f"--{name}={json.dumps(value) if isinstance(value, dict) else value}")
    return argv
