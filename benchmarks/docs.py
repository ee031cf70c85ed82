"""Regenerates the docs' tables from the saved results: `python -m benchmarks.docs`.

Each `benchmarks/<subject>/tables.py` defines `SECTIONS`, which maps a section's name to its results
file and to the function that renders the file's JSON as Markdown.
"""

import json
import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "benchmarks" / "results"
GENERATED_SECTION = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)

Sections = dict[str, tuple[Path, Callable[[Any], str]]]


def collect_sections() -> Sections:
    """Return the `SECTIONS` of every subject."""
    subjects = [path.parent.name for path in ROOT.glob("benchmarks/*/tables.py")]
    modules = [import_module(f"benchmarks.{subject}.tables") for subject in subjects]
    return {name: section for module in modules for name, section in module.SECTIONS.items()}


def list_pages() -> list[Path]:
    """Return the README and every page of the docs."""
    return [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def render_page(page: str) -> str:
    """Return the Markdown of `page` with each generated section rendered from its results."""
    sections = collect_sections()

    def render_section(match: re.Match[str]) -> str:
        results_path, render = sections[match[2]]
        return f"{match[1]}{render(json.loads(results_path.read_bytes()))}\n{match[3]}"

    return GENERATED_SECTION.sub(render_section, page)


def write_pages() -> None:
    """Rewrite the generated sections of every page."""
    for page in list_pages():
        page.write_text(render_page(page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    write_pages()
