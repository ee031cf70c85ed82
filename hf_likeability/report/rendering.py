"""Rendering of the templates to self-contained web pages."""

from functools import cache
from pathlib import PurePath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hf_likeability.inference.display import STORY_DEFINITION, format_percent
from hf_likeability.reading.files import GENERATOR
from hf_likeability.report import draft_tables
from hf_likeability.report.axis import Axis, NumberFormat
from hf_likeability.report.metrics import METRICS

FORMAT_VERSION = 1


def render_template(name: str, /, **context: Any) -> str:
    """Render one of the package's templates, with every value escaped."""
    page = _create_environment().get_template(name).render(context)
    # A file name can contain surrogates, which UTF-8 cannot encode.
    return page.encode(errors="replace").decode()


def render_comparison(comparison: dict[str, Any]) -> str:
    """Render a comparison of drafts as a web page.

    Args:
        comparison: The result of `compare_drafts`.

    Returns:
        The HTML document.
    """
    draft = comparison["drafts"][1]
    return render_template(
        "comparison.html",
        comparison=comparison,
        tables=draft_tables,
        title=get_display_title(draft["title"], draft["path"]),
        author=draft["author"],
        file_names=[PurePath(draft["path"]).name for draft in comparison["drafts"]],
    )


def get_display_title(title: str | None, path: str) -> str:
    """Choose a page's title.

    Args:
        title: The manuscript's own title, if it has one.
        path: The manuscript's file.

    Returns:
        `title`, or else one made from the file name.
    """
    return title or PurePath(path).stem.replace("_", " ")


@cache
def _create_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("hf_likeability.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "Axis": Axis,
        "NumberFormat": NumberFormat,
        "STORY_DEFINITION": STORY_DEFINITION,
        "METRICS": METRICS,
        "format_count": NumberFormat(0),
        "format_fraction": NumberFormat(0, "%", 100),
        "format_probability": format_percent,
        "generator": f"{GENERATOR} {FORMAT_VERSION}",
    }
    return environment
