"""`likeability plot`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hf_likeability.argument_parser import argument
from hf_likeability.cli import create_parser
from hf_likeability.corpora import SPLITS
from hf_likeability.loading import load_model
from hf_likeability.models.errors import InputError
from hf_likeability.models.modeling_genre_aware import GenreAwareForSequenceClassification
from hf_likeability.reading import read_manuscript
from hf_likeability.tasks.likeability import plots
from hf_likeability.tasks.likeability.embeddings import (
    embed_books,
    pool_book_embeddings,
    predict_cached,
)
from hf_likeability.training.dataset_arguments import DatasetArguments
from hf_likeability.training.preprocessing import prepare_books


@dataclass
class PlotArguments(DatasetArguments):
    """Selects the model and the books of a plot."""

    model: str | None = argument(None, "a saved model's directory or Hub id")
    split: list[str] | None = argument(
        None, "the books to plot; by default validation", choices=list(SPLITS)
    )


def run(argv: Sequence[str]) -> None:
    """Write a plot.

    Args:
        argv: The arguments after the subcommand.
    """
    parser = create_parser("plot", PlotArguments)
    parser.usage = "%(prog)s {pca,tsne,attention} --model M [options] | trimming PATH"
    parser.add_argument("plot_type", choices=["pca", "tsne", "attention", "trimming"])
    parser.add_argument("path", nargs="?", metavar="PATH", help="for trimming, a manuscript")
    parser.add_argument("--output", required=True, type=Path, help="a .png, .svg or .pdf file")
    values = vars(parser.parse(argv))
    plot_type, path, output = (values.pop(name) for name in ("plot_type", "path", "output"))
    arguments = PlotArguments(**values)
    plots.check_output(output)
    if plot_type == "trimming":
        if not path or arguments.model:
            raise InputError("trimming takes a manuscript's PATH, and no --model")
        text = read_manuscript(path).text
        if output.exists() and output.samefile(path):
            raise InputError("--output is the manuscript itself")
        plots.plot_trimming(text, Path(path).name, output)
    elif path or not arguments.model:
        raise InputError(f"{plot_type} takes a --model, and no PATH: --dataset names the books")
    else:
        _plot_model(plot_type, arguments, output)


def _plot_model(plot_type: str, arguments: PlotArguments, output: Path) -> None:
    model = load_model(arguments.model)
    if plot_type == "attention" and not isinstance(model, GenreAwareForSequenceClassification):
        raise InputError(f"{arguments.model} has no attention: it is not of --head genre-aware")
    if plot_type != "attention" and not hasattr(model, "encoder"):
        raise InputError(f"{arguments.model} has no encoder, and so no book embeddings")
    dataset = arguments.load()
    # Each split is processed separately, as in training, so that its caches are reused.
    splits = [
        prepare_books(dataset[name], model.config.trimming)
        for name in dict.fromkeys(arguments.split or ["validation"])
    ]
    if plot_type == "attention":
        results = [result for split in splits for result in predict_cached(model, split)]
        plots.plot_attention([result["attention"] for result in results], output)
        return
    vectors = pool_book_embeddings([book for split in splits for book in embed_books(model, split)])
    if plot_type == "pca":
        plots.plot_pca(vectors, [label for split in splits for label in split["label"]], output)
    else:
        plots.plot_tsne(vectors, [genre for split in splits for genre in split["genre"]], output)
