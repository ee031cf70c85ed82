"""The papers' figures: book embeddings, attention, the trimming point and fragment lengths."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from hf_likeability.models.errors import InputError
from hf_likeability.models.gutenberg import strip_licenses
from hf_likeability.models.import_utils import require_module
from hf_likeability.models.trimming import cusum
from hf_likeability.outputs import check_output_file, replace_atomically

FORMATS = (".png", ".svg", ".pdf")
# Okabe and Ito's colorblind-safe palette.
COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000", "#999999")
MARKERS = "os^Dv<>PX"
STYLE = {
    "text.parse_math": False,  # a $ in a user's genre is literal
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
}
MIN_BOOKS = 3
PERPLEXITY = 30


def check_output(path: Path) -> None:
    """Validate a plot's output path.

    Args:
        path: The output file, with a suffix in `FORMATS`.

    Raises:
        InputError: If `path` cannot be written, or is an existing file that is not a plot.
    """
    require_module("matplotlib", extra="thesis")
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"cannot write {path}: its name must end in {', '.join(FORMATS)}")
    # A PDF could be a manuscript. Matplotlib writes its URL into every format.
    check_output_file(path, "plot", lambda file: b"matplotlib.org" in file.read_bytes())


def plot_pca(vectors: np.ndarray, labels: Sequence[int], path: Path) -> None:
    """Plot the first two principal components of book embeddings.

    Args:
        vectors: One embedding a book.
        labels: 1 for each liked book, and otherwise 0.
        path: The output file, with a suffix in `FORMATS`.
    """
    _check_book_count(vectors)
    pca = PCA(2, random_state=0)
    points = pca.fit_transform(vectors)
    x_variance, y_variance = pca.explained_variance_ratio_
    with _open_axes(path, f"The vectors of {len(vectors)} books, by PCA") as axes:
        _scatter_groups(axes, points, ["liked" if label else "not liked" for label in labels])
        axes.set_xlabel(f"First component ({x_variance:.0%} of the variance)")
        axes.set_ylabel(f"Second component ({y_variance:.0%})")


def plot_tsne(vectors: np.ndarray, genres: Sequence[str | None], path: Path) -> None:
    """Plot a t-SNE projection of book embeddings.

    Args:
        vectors: One embedding a book.
        genres: Each book's genre, if known.
        path: The output file, with a suffix in `FORMATS`.
    """
    _check_book_count(vectors)
    perplexity = min(PERPLEXITY, len(vectors) / 3)
    points = TSNE(perplexity=perplexity, random_state=0).fit_transform(vectors)
    with _open_axes(path, f"The vectors of {len(vectors)} books, by t-SNE") as axes:
        _scatter_groups(axes, points, [genre or "no genre" for genre in genres])
        axes.set(xticks=[], yticks=[])


def plot_attention(books: Sequence[Mapping[str, float]], path: Path) -> None:
    """Plot the mean attention weight of each feature.

    Args:
        books: Each book's weights by feature name.
        path: The output file, with a suffix in `FORMATS`.
    """
    names = list(books[0])
    weights = np.array([[book[name] for name in names] for book in books])
    with _open_axes(path, f"Attention by feature, over {len(books)} books") as axes:
        axes.barh(names, weights.mean(0), xerr=weights.std(0), color=COLORS[4], capsize=3)
        axes.axvline(1 / len(names), color=COLORS[-1], linestyle=":", label="equal attention")
        axes.set_xlim(left=0)
        axes.invert_yaxis()
        axes.set_xlabel("Mean weight, with one standard deviation")
        _add_legend(axes)


def plot_trimming(text: str, name: str, path: Path) -> None:
    """Plot a book's CUSUM curve and trimming point.

    Args:
        text: The raw text.
        name: The book's name in the title.
        path: The output file, with a suffix in `FORMATS`.
    """
    result = cusum("".join(strip_licenses(text)))
    if len(result.curve) < 2:
        raise InputError(f"{name} has too few lines to show where it would be trimmed")
    with _open_axes(path, f"Where CUSUM trims {name}") as axes:
        axes.plot(result.curve, color=COLORS[0])
        axes.axvline(result.line, color=COLORS[5], label=f"{result.line} lines are trimmed")
        axes.set_xlabel("Line, in the first fifth of the text")
        axes.set_ylabel("Cumulative deviation from the mean line length")
        _add_legend(axes)


def plot_sweep(sweep: Mapping[str, Any], path: Path) -> None:
    """Plot error and training time by fragment length.

    Args:
        sweep: The `runs` and `correlations` of a sweep.
        path: The output file, with a suffix in `FORMATS`.
    """
    lengths = [run["words"] for run in sweep["runs"]]
    with _open_axes(path, "Error and training time by the length of fragments") as error_axes:
        lines = {
            "mae": (error_axes, "Mean absolute error"),
            "seconds": (error_axes.twinx(), "Training time"),
        }
        for (name, (axes, title)), color, marker in zip(
            lines.items(), COLORS, MARKERS, strict=False
        ):
            correlation = sweep["correlations"][name]
            label = title if correlation is None else f"{title}\nPearson's r = {correlation:.2f}"
            values = [run[name] for run in sweep["runs"]]
            axes.plot(lengths, values, color=color, marker=marker, label=label)
            axes.set_ylabel(title if name == "mae" else f"{title}, in seconds", color=color)
            axes.set_ylim(0, 1.1 * max(values) or 1)
        error_axes.spines["right"].set_visible(True)
        error_axes.set_xlabel("Maximum words in a fragment")
        _add_legend(error_axes)


def _check_book_count(vectors: np.ndarray) -> None:
    if len(vectors) < MIN_BOOKS:
        raise InputError(f"a plot of book vectors needs {MIN_BOOKS} books or more")


@contextmanager
def _open_axes(path: Path, title: str) -> Iterator[Any]:
    check_output(path)
    with require_module("matplotlib").rc_context(STYLE):
        figure = require_module("matplotlib.figure").Figure(figsize=(8, 4.8), layout="constrained")
        yield figure.add_subplot(title=title)
        with replace_atomically(path) as temporary_path:
            figure.savefig(temporary_path, dpi=100)


def _scatter_groups(axes: Any, points: np.ndarray, groups: list[str]) -> None:
    for group, color, marker in zip(sorted(set(groups)), cycle(COLORS), cycle(MARKERS)):
        group_points = points[np.array(groups) == group]
        axes.scatter(
            *group_points.T, s=18, c=color, marker=marker, alpha=0.75, linewidths=0, label=group
        )
    _add_legend(axes)


def _add_legend(axes: Any) -> None:
    axes.figure.legend(loc="outside right upper", frameon=False)
