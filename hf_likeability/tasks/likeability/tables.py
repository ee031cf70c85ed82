"""A likeability evaluation as Markdown, for the terminal, the docs and the cards."""

from hf_likeability.evaluation.record import MODEL_ROW, Record
from hf_likeability.evaluation.tables import (
    escape_markdown,
    format_difference,
    format_interval,
    format_markdown_table,
    format_metric_table,
)
from hf_likeability.tasks.likeability.baselines import GENRE_AND_LENGTH
from hf_likeability.tasks.likeability.comparison import GENRE_PREFIX

METRIC_NAMES = {
    "weighted_f1": "Weighted F1",
    "auc": "AUC",
    "auc_within_genres": "AUC within genres",
    "rank_correlation": "Rank correlation",
    "calibration_error": "Calibration error",
}
# In order of how well they predict performance on books by new authors.
PROTOCOL_TITLES = {
    "authors": "Cross-validation, new authors",
    "test": "Test books",
    "random": "Cross-validation, random folds",
    "lib2vec": "Random 70/30 splits of all books",
    "validation": "Validation books, which also chose the calibration and threshold",
}


def format_evaluation(evaluation: Record) -> str:
    """Format every protocol's tables, and then a conclusion.

    Args:
        evaluation: The contents of `evaluation.json`.

    Returns:
        Markdown text.
    """
    protocols = evaluation["protocols"]
    if not protocols:
        return "No held-out book was scored."
    parts = [format_protocol(name, protocol) for name, protocol in protocols.items()]
    name = next(name for name in PROTOCOL_TITLES if name in protocols)
    protocol, title = protocols[name], PROTOCOL_TITLES[name].lower()
    has_gains = MODEL_ROW in protocol["gains"]
    if has_gains and protocol["books_by_genre"]:
        parts += [f"**AUC in each genre** ({title})", format_genres(protocol)]
    parts.append("Brackets hold 95% intervals.")
    if has_gains:
        parts.append(_format_conclusion(protocol, title))
    elif not protocol["gains"]:
        parts.append("There are no baselines, as the dataset has no training books to fit them on.")
    return "\n\n".join(parts)


def format_protocol(name: str, protocol: Record) -> str:
    """Format one protocol's table, and those of its unseen authors and its sources.

    Args:
        name: A key of `PROTOCOL_TITLES`.
        protocol: The output of `compare_estimators`.

    Returns:
        Markdown text.
    """
    title = PROTOCOL_TITLES[name]
    parts = [_format_subset(title, protocol)]
    if unseen := protocol.get("unseen_authors"):
        parts.append(
            _format_subset(f"{title}: unseen authors only", unseen)
            if unseen["books"]
            else "Every one of these books shares an author with training, which inflates scores."
        )
    for source, subset in protocol.get("by_source", {}).items():
        parts.append(_format_subset(f"{title}: {escape_markdown(source)}", subset))
    return "\n\n".join(parts)


def format_genres(protocol: Record) -> str:
    """Format the AUC of the model and of genre + length in each genre.

    Args:
        protocol: The output of `compare_estimators`, with baselines and the row `MODEL_ROW`.

    Returns:
        A Markdown table with one row per genre.
    """
    rows = []
    for genre, book_count in protocol["books_by_genre"].items():
        metric = GENRE_PREFIX + genre
        estimates = [protocol["rows"][row][metric] for row in (GENRE_AND_LENGTH, MODEL_ROW)]
        gain = protocol["gains"][MODEL_ROW][metric]
        is_better = "yes" if gain and gain["low"] > 0 else "no"
        rows.append(
            [escape_markdown(genre), str(book_count), *map(format_interval, estimates), is_better]
        )
    return format_markdown_table(
        ["Genre", "Books", GENRE_AND_LENGTH, MODEL_ROW, "Significantly better"], rows
    )


def _format_subset(title: str, subset: Record) -> str:
    repeats = f", mean of {subset['repeats']} repeats" if subset["repeats"] > 1 else ""
    parts = [
        f"**{title}** ({subset['books']} books{repeats})",
        format_metric_table(subset["rows"], METRIC_NAMES),
    ]
    if "differences" in subset:
        parts.append(f"Paired differences from {escape_markdown(subset['reference'])}:")
        parts.append(format_metric_table(subset["differences"], METRIC_NAMES, format_difference))
    return "\n\n".join(parts)


def _format_conclusion(protocol: Record, title: str) -> str:
    # Books by training authors would overstate the gain on a new manuscript.
    if protocol.get("unseen_authors", {}).get("books"):
        protocol, title = protocol["unseen_authors"], f"{title}, unseen authors"
    gain = protocol["gains"][MODEL_ROW]["auc"]
    if gain is None:
        return (
            f"There are too few held-out books ({title}) to tell whether the model beats "
            f"{GENRE_AND_LENGTH}."
        )
    if gain["low"] > 0:
        comparison = "beats"
    else:
        comparison = "does worse than" if gain["high"] < 0 else "does not measurably beat"
    return (
        f"The model {comparison} {GENRE_AND_LENGTH} on held-out books ({title}): "
        f"its AUC differs by {format_difference(gain)}."
    )
