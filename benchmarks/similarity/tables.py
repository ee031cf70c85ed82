"""The tables of docs/results/similarity.md."""

from collections.abc import Iterable, Mapping
from typing import Any

from benchmarks import docs
from hf_likeability.evaluation.tables import format_markdown_table
from hf_likeability.similarity import FACETS

RESULTS_PATH = docs.RESULTS / "lib2vec.json"

Results = dict[str, Any]


def format_novels(results: Results) -> str:
    """Return the table of retrieval on pg-rated, from `results`."""
    novels = results["novels"]
    header = ["", "Nearest, samples", "Nearest, pools", "NDCG, pools", "Genre"]
    rows = {
        name: [
            row["samples"]["accuracy"],
            row["pools"]["accuracy"],
            row["pools"]["ndcg"],
            row["genre"]["precision"],
        ]
        for name, row in novels["rows"].items()
    }
    pools, samples = (" and ".join(map(str, novels[key])) for key in ("pool_sizes", "sample_sizes"))
    note = f"The two pools hold {pools} novels, and their samples {samples}."
    return f"{_format_table(header, rows)}\n\n{note}"


def format_lengths(results: Results) -> str:
    """Return the table of the best match's similarity by the query's length, from `results`."""
    header = ["Query", "Reported similarity", "Whole-book similarity", "Close", "Same author"]
    return _format_table(header, {name: row.values() for name, row in results["lengths"].items()})


def format_neighbors(results: Results) -> str:
    """Return the table of retrieval on the benchmark, from `results`."""
    rows = results["benchmark"]["rows"]
    header = ["", "Author", "NDCG", "Bands", "Test", "Genre", "NDCG", "Bands", "Test", "Test only"]
    values = {
        name: [
            *_get_retrieval_scores(row["author"]),
            *_get_retrieval_scores(row["genre"]),
            row["genre"]["test_only"]["precision"],
        ]
        for name, row in rows.items()
    }
    best = next(iter(rows.values()))["author"]["all"]["best_precision"]
    return (
        f"{_format_table(header, values)}\n\nThe highest possible author precision is {best:.3f}."
    )


def format_classes(results: Results) -> str:
    """Return the table of classification on the benchmark, from `results`."""
    header = ["", "Genre, test", "Genre, random", "Rating, test", "Rating, random"]
    rows = {
        name: [*row["genre_f1"].values(), *row["rating_f1"].values()]
        for name, row in results["benchmark"]["rows"].items()
    }
    return _format_table(header, rows)


def format_ablation(results: Results) -> str:
    """Return the table of the facet ablation, from `results`."""
    rows = {
        f"{name}, {setting}": [*row[setting].values(), row["all"]]
        for name, row in results["benchmark"]["ablation"].items()
        for setting in ("alone", "without")
    }
    return _format_table(["", *map(str.title, FACETS), "All six"], rows)


def format_boco(results: Results) -> str:
    """Return the table of agreement with the BoCo survey, from `results`."""
    header = ["", *map(str.title, next(iter(results["boco"].values())))]
    return _format_table(header, {name: row.values() for name, row in results["boco"].items()})


def format_german(results: Results) -> str:
    """Return the table of retrieval on ELTeC, from `results`."""
    header = ["", "Nearest", "Precision", "NDCG", "Highest possible precision"]
    return _format_table(header, {name: row.values() for name, row in results["eltec"].items()})


def format_times(results: Results) -> str:
    """Return the table of the time to index the benchmark, from `results`."""
    seconds, opening = results["benchmark"]["seconds"], f"First {results['words']:,} words"
    rows = [
        [step, text, f"{seconds[key]:.0f}"]
        for step, text, key in (
            ("lib2vec: tagging with spaCy", opening, "tagging"),
            (f"lib2vec: training on `{results['device']}`", opening, "training"),
            ("Fast", opening, "fast"),
            ("Fast", "Whole books", "fast_whole_books"),
        )
    ]
    return format_markdown_table(["", "Text", "CPU seconds"], rows)


SECTIONS: docs.Sections = {
    render.__name__.replace("format_", "similar-"): (RESULTS_PATH, render)
    for render in (
        format_novels,
        format_lengths,
        format_neighbors,
        format_classes,
        format_ablation,
        format_boco,
        format_german,
        format_times,
    )
}


def _get_retrieval_scores(by_setting: Results) -> list[float]:
    overall, bands, test = (by_setting[setting] for setting in ("all", "bands", "test"))
    return [overall["precision"], overall["ndcg"], bands["precision"], test["precision"]]


def _format_table(header: list[str], rows: Mapping[str, Iterable[float]]) -> str:
    cells = [[name, *(f"{value:.3f}" for value in values)] for name, values in rows.items()]
    return format_markdown_table(header, cells)
