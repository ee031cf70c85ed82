"""The default model's sections of the docs."""

import json
from typing import Any

from benchmarks import docs
from benchmarks.default_model.damage import UNSEEN_DAMAGE
from hf_likeability.corpora import BENCHMARK, PG_RATED, WRITINGPROMPTS
from hf_likeability.evaluation.record import EVALUATION_FILE
from hf_likeability.evaluation.tables import format_interval, format_markdown_table
from hf_likeability.packaged import DEFAULT_MODEL
from hf_likeability.tasks.likeability.tables import format_evaluation

Results = dict[str, Any]

HELD_OUT, REFITTED, BEHAVIOR, ADAPTATION, SCALING = (
    docs.RESULTS / f"default-model-{name}.json"
    for name in ("held-out", "benchmark", "behavior", "adaptation", "scaling")
)
STORY_SOURCES = {
    WRITINGPROMPTS: "r/WritingPrompts, unseen prompts",
    "storyer_wp200": "StoryER's rated stories, never trained on",
    "scp_tales": "SCP Wiki tales, never trained on",
}


def format_headline(results: Results) -> str:
    """Format the accuracy on new authors and new sources."""
    books, refitted = results[PG_RATED], json.loads(REFITTED.read_bytes())["with_pg_rated"]
    rows: list[list[Any]] = [
        ["Rated books by new authors", books["books"], "Spearman", books["spearman"]],
        ["The same, within genres", books["books"], "Spearman", books["spearman_within_genres"]],
        [
            "Goodreads benchmark, cross-validated by author",
            refitted["books"],
            "AUC",
            refitted["auc"],
        ],
        *(
            [title, results[name]["stories"], "Spearman", results[name]["spearman"]]
            for name, title in STORY_SOURCES.items()
        ),
    ]
    return format_markdown_table(
        ["Held-out texts", "Count", "Metric", "Value [95% interval]"],
        [
            [title, f"{count:,}", metric, format_interval(value)]
            for title, count, metric, value in rows
        ],
    )


def format_benchmark(results: Results) -> str:
    """Format the results on the benchmark's test books."""
    models = {
        "The packaged model": json.loads(HELD_OUT.read_bytes())[BENCHMARK],
        "The same method, trained on the benchmark alone": results["alone"],
    }
    rows = [
        [
            title,
            *(format_interval(row[name]) for name in ("weighted_f1", "auc", "spearman")),
            *(f"{row[name]:.2f}" for name in ("mean_probability", "liked_fraction")),
        ]
        for title, row in models.items()
    ]
    header = ["From text alone", "Weighted F1", "AUC", "Spearman", "Mean probability", "Liked"]
    baseline = format_interval(results["genre_and_length"]["auc"])
    return (
        f"{format_markdown_table(header, rows)}\n\nIn the README's cross-validation by author, "
        f"true genre + length has an AUC of {baseline}."
    )


def format_ranges(results: Results) -> str:
    """Format the coverage of the 80% range."""
    rows = []
    for source in (BENCHMARK, PG_RATED):
        parts = {"All test books": results[source]["ranges"]}
        for size, row in results[source]["excerpts"].items():
            parts[
                "Long books, whole" if size == "whole" else f"Their first {int(size):,} words"
            ] = row
        rows += [
            [f"`{source}`", title, str(row["books"]), f"{row['coverage']:.0%}"]
            + [f"{row[name]:.2f}" for name in ("width", "spearman")]
            for title, row in parts.items()
        ]
    header = ["Source", "Text read", "Books", "Coverage", "Width, stars", "Spearman"]
    return format_markdown_table(header, rows)


def format_stories(results: Results) -> str:
    """Format the baselines on stories."""
    rows = [
        [title, f"{results[name]['scored_as_stories']:,} of {results[name]['stories']:,}"]
        + [format_interval(results[name][key]) for key in ("length_spearman", "passage_spearman")]
        for name, title in STORY_SOURCES.items()
    ]
    header = ["Source", "Routed to the story head", "Length alone", "Book head, as a passage"]
    return format_markdown_table(header, rows)


def format_damage(results: Results) -> str:
    """Format the behavioral tests."""
    header, rows = ["Change"], []
    for name in ("books", "stories"):
        header += [f"{results[name]['count']} {name}: mean change", "Higher", "Rejected"]
    for title in results["books"]["changes"]:
        row = [title + " †" * (title in UNSEEN_DAMAGE)]
        for name in ("books", "stories"):
            change = results[name]["changes"][title]
            mean = "" if change["mean"] is None else f"{change['mean']:+.3f}"
            row += [mean, f"{change['higher']:.0%}", f"{change['rejected']:.0%}"]
        rows.append(row)
    return format_markdown_table(header, rows)


def format_rejection(results: Results) -> str:
    """Format the rejection rates of real books and stories, and of other texts."""
    titles = {name: f"`{name}`, test books" for name in (BENCHMARK, PG_RATED)} | STORY_SOURCES
    held_out = json.loads(HELD_OUT.read_bytes())
    counts = {
        title: (
            held_out[name]["rejected"],
            held_out[name].get("books") or held_out[name]["stories"],
        )
        for name, title in titles.items()
    } | {title: (row["rejected"], row["count"]) for title, row in results["other_texts"].items()}
    rows = [[title, f"{rejected} of {total:,}"] for title, (rejected, total) in counts.items()]
    return format_markdown_table(["Texts", "Rejected"], rows)


def format_adaptation(results: Results) -> str:
    """Format the comparison of adaptation with training from scratch."""
    rows = [
        [count, *(f"{row[name]:.3f}" for name in ("base", "scratch", "adapted"))]
        for count, row in results["spearman"].items()
    ]
    return format_markdown_table(["New books", "Base model", "From scratch", "Adapted"], rows)


def format_scaling(results: Results) -> str:
    """Format the cost of fitting."""
    rows = [
        [f"{int(count):,}", f"{row['cpu_seconds']:.0f}", f"{row['peak_gigabytes']:.1f}"]
        for count, row in results.items()
    ]
    return format_markdown_table(["Rows", "CPU seconds", "Peak memory, GB"], rows)


SECTIONS: docs.Sections = {
    "headline": (HELD_OUT, format_headline),
    "default-model": (DEFAULT_MODEL / EVALUATION_FILE, format_evaluation),
    "default-model-benchmark": (REFITTED, format_benchmark),
    "default-model-ranges": (HELD_OUT, format_ranges),
    "default-model-stories": (HELD_OUT, format_stories),
    "default-model-damage": (BEHAVIOR, format_damage),
    "default-model-rejection": (BEHAVIOR, format_rejection),
    "default-model-adaptation": (ADAPTATION, format_adaptation),
    "default-model-scaling": (SCALING, format_scaling),
}
