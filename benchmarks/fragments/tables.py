"""The tables of docs/results/authorship.md and docs/results/complexity.md."""

from benchmarks import docs
from hf_likeability.evaluation.record import MODEL_ROW, Record
from hf_likeability.evaluation.tables import format_interval, format_markdown_table, format_value
from hf_likeability.tasks.fragments.baselines import DELTA, SVM
from hf_likeability.tasks.fragments.tables import format_sweep

METHOD_TITLES = {MODEL_ROW: "N-grams (the default)", SVM: "Frequent-word SVM", DELTA: DELTA}
# Each model's title, and its accuracy on 16 authors in Khatun et al. (2020), tables 5.3 and 6.1.
MODELS = {
    "ngrams": (METHOD_TITLES[MODEL_ROW], ""),
    "char-cnn": ("Character CNN", ""),
    "char-cnn-pretrained": ("The same, pretrained embeddings", "0.863"),
    "cnn-lstm-word2vec": ("CNN-LSTM, Word2Vec", ""),
    "cnn-lstm-fasttext": ("CNN-LSTM, fastText", "0.938"),
    "ulmfit-words": ("ULMFiT, words", "0.997"),
    "ulmfit-subwords": ("ULMFiT, subwords", "0.998"),
    "ulmfit-characters": ("ULMFiT, characters", "0.986"),
    "mbert": ("Multilingual BERT", "0.948"),
}
CROSS_VALIDATION_TITLES = {
    "bangla-fragments": "Bangla, fragments at random",
    "bangla-works": "Bangla, works held out",
    "english-works": "English, works held out",
}


def format_novels(results: Record) -> str:
    groups = [result for step, result in results.items() if step.startswith("novels/")]
    rows = []
    for method, title in METHOD_TITLES.items():
        cells = [title]
        for group in groups:
            metrics, work_count = group["rows"][method], group["works"]
            correct_count = round(metrics["work_accuracy"]["value"] * work_count)
            cells += [f"{correct_count} of {work_count}", format_value(metrics["accuracy"])]
        rows.append(cells)
    header = [
        f"{unit}, group {n + 1}" for n in range(len(groups)) for unit in ("Novels", "Fragments")
    ]
    rejected_count = sum(group["resembles_none"] for group in groups)
    return (
        f"{format_markdown_table(['', *header], rows)}\n\n"
        f"Held-out novels that `attribute` says resemble no candidate: {rejected_count}."
    )


def format_cross_validations(results: Record) -> str:
    rows = []
    for step, corpus in CROSS_VALIDATION_TITLES.items():
        for method, title in _get_method_titles(results[step]["rows"]).items():
            metrics = results[step]["rows"][method]
            rows.append(
                [
                    f"{corpus} ({results[step]['authors']} authors)" * (method == MODEL_ROW),
                    title,
                    format_interval(metrics["accuracy"]),
                    format_value(metrics["macro_f1"]),
                    format_value(metrics["work_accuracy"]) * step.endswith("works"),
                ]
            )
    header = ["", "Method", "Fragment accuracy", "Macro F1", "Work accuracy"]
    return format_markdown_table(header, rows)


def format_author_counts(results: Record) -> str:
    by_count = results["number-of-authors"]
    rows = [
        [title, *(f"{accuracies[method]:.3f}" for accuracies in by_count.values())]
        for method, title in _get_method_titles(by_count["2"]).items()
    ]
    return format_markdown_table(["Bangla authors", *by_count], rows)


def format_unknown_authors(results: Record) -> str:
    keys = [f"{name}, {unit}" for name in ("unknown", "known") for unit in ("works", "fragments")]
    rows = [
        [language.title(), *(f"{results[f'{language}-unknown-authors'][key]:.0%}" for key in keys)]
        for language in ("bangla", "english")
    ]
    header = ["Unknown authors' works", "Their fragments", "Candidates' works", "Their fragments"]
    return format_markdown_table(["`resembles_none`", *header], rows)


def format_networks(results: Record) -> str:
    def get_runs(name: str) -> list[Record]:
        return [results[f"{name}/{split_by}"] for split_by in ("fragments", "works")]

    rows = [
        [title, paper, *(_format_test(run, MODEL_ROW, "accuracy") for run in get_runs(name))]
        for name, (title, paper) in MODELS.items()
    ]
    rows.append([DELTA, "", *(_format_test(run, DELTA, "accuracy") for run in get_runs("ngrams"))])
    return format_markdown_table(["Model", "Paper", "Fragments at random", "Works held out"], rows)


def format_levels(results: Record) -> str:
    rows = []
    for step, corpus, metric in (("clear", "CLEAR", "rmse"), ("russian", "Plain Russian", "mae")):
        default_run = results[step]
        mean_row, formula_row, _ = default_run["protocols"]["test"]["rows"]
        entries = [(default_run, mean_row, mean_row), (default_run, formula_row, formula_row)]
        if step == "clear":
            entries.append((results["clear-ngrams"], MODEL_ROW, "`--head ngrams`"))
        encoder = default_run["training"]["encoder"]
        entries.append((default_run, MODEL_ROW, f"the default, over `{encoder}`"))
        rows += [
            [
                f"{corpus}, {metric.upper()}" * (row == mean_row),
                title,
                _format_test(run, row, metric),
                f"{run['seconds']:,}" * (row == MODEL_ROW),
            ]
            for run, row, title in entries
        ]
    return format_markdown_table(["", "Model", "Test error", "CPU seconds"], rows)


def _get_method_titles(rows: Record) -> dict[str, str]:
    return {method: title for method, title in METHOD_TITLES.items() if method in rows}


def _format_test(run: Record, row: str, metric: str) -> str:
    return format_interval(run["protocols"]["test"]["rows"][row][metric])


AUTHORSHIP, COMPLEXITY = docs.RESULTS / "authorship.json", docs.RESULTS / "complexity.json"
SECTIONS: docs.Sections = {
    "authorship-novels": (AUTHORSHIP, format_novels),
    "authorship": (AUTHORSHIP, format_cross_validations),
    "authorship-counts": (AUTHORSHIP, format_author_counts),
    "authorship-unknown-authors": (AUTHORSHIP, format_unknown_authors),
    "authorship-networks": (AUTHORSHIP, format_networks),
    "complexity": (COMPLEXITY, format_levels),
    "complexity-sweep": (COMPLEXITY, lambda results: format_sweep(results["sweep"])),
}
