"""The speed benchmark's results as Markdown."""

from typing import Any

from benchmarks import docs
from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.evaluation.tables import format_interval, format_markdown_table
from hf_likeability.tasks.likeability.baselines import GENRE_AND_LENGTH

Results = dict[str, Any]


def format_default_model(results: Results) -> str:
    """Tabulate warm scoring of one novel."""
    part = results["default"]
    rows = _create_rows(part, f"A novel of {part['novel_words']:,} words", "novel")
    return f"{_format_comparison(rows)}\n\n{_format_hardware(part)}."


def format_transformer(results: Results) -> str:
    """Tabulate the encoder's scoring and training."""
    part = results["transformer"]
    rows = _create_rows(part, "30 segments of 512 tokens", "segments")
    rows += _create_rows(part, "A novel, up to 30 segments", "book")
    rows += _create_rows(part, f"A training step in {part['training_precision']}", "step")
    return (
        f"{_format_comparison(rows)}\n\n"
        f"{_format_hardware(part)}, where the model scores in {part['scoring_precision']}."
    )


def format_commands(results: Results) -> str:
    """Tabulate cold starts, the large directory and the file formats."""
    part = results["default"]
    cold_rows = [
        [name, f"{usage['seconds']:.2f}", f"{usage['megabytes']:,.0f}"]
        for name, usage in part["cold"].items()
    ]
    usage = part["directory"]
    blocks = [
        format_markdown_table(["One novel, from a cold start", "Seconds", "Peak MB"], cold_rows),
        f"A directory of 1,000 books takes {usage['seconds']:.1f} s on {usage['cores']:.1f} "
        f"cores, with a peak of {usage['megabytes']:,.0f} MB for all processes together.",
    ]
    for book, by_format in part["formats"].items():
        rows = [
            [name, *(f"{1000 * seconds[name]:,.0f}" for seconds in by_format.values())]
            for name in next(iter(by_format.values()))
        ]
        blocks.append(format_markdown_table([f"Warm, in ms: {book}", *by_format], rows))
    return "\n\n".join(blocks)


def format_agreement(results: Results) -> str:
    """Describe how closely the fast paths follow fp32."""
    part = results["agreement"]
    return (
        f"On the {part['books']} validation books, the probability in {part['precision']} differs "
        f"from that in fp32 by at most {part['max_difference']:.4f}. With early stopping too, "
        f"{part['fraction_read']:.0%} of the segments are encoded, and `liked` agrees with fp32 "
        f"over all segments for {part['label_agreement']:.1%} of the books."
    )


def format_quality(results: Results) -> str:
    """Tabulate the validation AUC of both ways of training, by seed."""
    rows = [
        [seed, format_interval(run["package"]), format_interval(run["stock"])]
        for seed, run in results["seeds"].items()
    ]
    header = [f"Validation AUC on {results['dataset']}, by seed", "This package", "Stock model"]
    return format_markdown_table(header, rows)


def format_default_run(evaluation: Results) -> str:
    """Describe the run of bare `train.py`."""
    run = evaluation["training"]
    rows = [
        [f"{split.capitalize()} books", name]
        + [format_interval(protocol["rows"][name][metric]) for metric in ("auc", "weighted_f1")]
        for split, protocol in evaluation["protocols"].items()
        for name in (MODEL_ROW, GENRE_AND_LENGTH)
    ]
    return (
        f"{format_markdown_table(['', '', 'AUC', 'Weighted F1'], rows)}\n\n"
        f"The run took {run['seconds'] / 60:.1f} minutes on {run['threads']} cores in "
        f"{run['precision']}."
    )


def _create_rows(part: Results, work: str, key: str) -> list[list[str]]:
    """One row for each contender that has `key`. The package's own comes first."""
    timings = [(name, timing) for name, timing in part["contenders"].items() if key in timing]
    return [
        [
            "" if index else work,
            name if index else f"**{name}**",
            f"{timing[key]:.3g}",
            f"{timing[key] / timings[0][1][key]:.2f}x" if index else "",
        ]
        for index, (name, timing) in enumerate(timings)
    ]


def _format_comparison(rows: list[list[str]]) -> str:
    return format_markdown_table(["Work", "Contender", "Seconds", "Speedup over it"], rows)


def _format_hardware(part: Results) -> str:
    return (
        f"Measured on {part['threads']} cores of an {part['processor']} ({part['instruction_set']})"
    )


SECTIONS: docs.Sections = {
    "speed-default-model": (docs.RESULTS / "speed.json", format_default_model),
    "speed-transformer": (docs.RESULTS / "speed.json", format_transformer),
    "speed-commands": (docs.RESULTS / "speed.json", format_commands),
    "speed-agreement": (docs.RESULTS / "speed.json", format_agreement),
    "speed-quality": (docs.RESULTS / "quality.json", format_quality),
    "default-run": (docs.RESULTS / "default-run.json", format_default_run),
}
