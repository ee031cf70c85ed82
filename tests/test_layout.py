import ast
import sys
from pathlib import Path

import hf_likeability

PACKAGE = Path(hf_likeability.__file__).parent
SOURCE_FILES = sorted(PACKAGE.rglob("*.py"))
# A layer imports only itself and the layers after it.
LAYERS = (
    *("__main__", "__init__", "cli", "app", "report", "similarity", "inference", "tasks"),
    *("publishing", "training", "evaluation", "corpora", "reading", "loading", "packaged"),
    *("argument_parser", "exits", "outputs", "caching", "cores", "models"),
)


def list_imports(file):
    """Relative imports keep their leading dots."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or "")


def test_imports_point_down_the_layers():
    violations = [
        (file, module)
        for file in SOURCE_FILES
        for module in list_imports(file)
        if module.startswith("hf_likeability.")
        and LAYERS.index(module.split(".")[1])
        < LAYERS.index(file.relative_to(PACKAGE).parts[0].removesuffix(".py"))
    ]
    assert violations == []


def test_saved_models_code_imports_only_transformers_and_its_dependencies():
    modules = {module for file in PACKAGE.glob("models/*.py") for module in list_imports(file)}
    siblings = {f".{file.stem}" for file in PACKAGE.glob("models/*.py")}
    libraries = {module.partition(".")[0] for module in modules - siblings}
    assert libraries - sys.stdlib_module_names <= {"numpy", "safetensors", "torch", "transformers"}
