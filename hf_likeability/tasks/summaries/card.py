"""A summary generator's metrics as Markdown, and its card fields. Neither contains a summary."""

from collections.abc import Mapping
from typing import Any

from hf_likeability.evaluation.record import MODEL_ROW, Record
from hf_likeability.evaluation.tables import escape_markdown, format_interval, format_markdown_table
from hf_likeability.publishing.cards import CardFields
from hf_likeability.tasks.summaries.prompt import build_prompt

UNTUNED_ROW = "untuned"
REAL_ROW = "real summaries"
MAX_CARD_GENRES = 20
# Each column's formatter, followed by the keys that lead to its value.
_COLUMNS: dict[str, tuple[Any, ...]] = {
    "Perplexity": ("{:.1f}".format, "perplexity", "summary"),
    "With the prompt": ("{:.1f}".format, "perplexity", "with_prompt"),
    "Genre adherence": (format_interval, "adherence"),
    "BERTScore F1": ("{:.3f}".format, "bertscore", "f1"),
    "Repeated pairs": ("{:.1%}".format, "repeated_pairs"),
    "Distinct pairs": ("{:.0%}".format, "distinct_pairs"),
    "Words": ("{:.0f}".format, "words"),
}


def format_evaluation(evaluation: Record) -> str:
    """Format a run's metrics.

    Args:
        evaluation: The contents of `evaluation.json`.

    Returns:
        Markdown, with one table per split.
    """
    return "\n\n".join(_format_split(*split) for split in evaluation["protocols"].items())


def format_rows(rows: Record) -> str:
    """Format one split's metrics.

    Args:
        rows: The metrics, by row name.

    Returns:
        A Markdown table without empty columns.
    """
    cells = {
        title: [_format_cell(row, *column) for row in rows.values()]
        for title, column in _COLUMNS.items()
    }
    cells = {title: column for title, column in cells.items() if any(column)}
    return format_markdown_table(["", *cells], list(zip(rows, *cells.values(), strict=True)))


def _format_split(split: str, protocol: Record) -> str:
    rows = protocol["rows"]
    notes = [
        f"Perplexity is over the first {protocol['length']} tokens of {protocol['read']} prompted "
        f"summaries, without padding or EOS tokens: on their "
        f"{rows[MODEL_ROW]['perplexity']['summary_tokens']:,} tokens, and with the prompts.",
        f"Each model generated {protocol['written']} summaries.",
    ]
    if rows[MODEL_ROW].get("adherence"):
        notes.append(
            "Genre adherence is model-labelled, among "
            f"{escape_markdown(', '.join(protocol['genres']))}. "
            f"Chance is {1 / len(protocol['genres']):.3f}, brackets are 95% intervals, and the "
            f"last row is the classifier's balanced accuracy on {protocol['judged_real']} texts."
        )
    if scorer := protocol.get("bertscore"):
        notes.append(
            f"BERTScore uses layer {scorer['layer']} of {escape_markdown(scorer['encoder'])}."
        )
    return f"**{split.capitalize()} summaries**\n\n{format_rows(rows)}\n\n" + "\n".join(notes)


def _format_cell(row: Mapping[str, Any], formatter: Any, *keys: str) -> str:
    value: Any = row
    for key in keys:
        value = (value or {}).get(key)
    return "" if value is None else formatter(value)


def get_card_fields(config: Record, evaluation: Record) -> CardFields:
    """Collect the values of a model card.

    Args:
        config: The contents of `config.json`.
        evaluation: The contents of `evaluation.json`.

    Returns:
        The template's name, metadata and variables.
    """
    training, genres = evaluation["training"], config["summaries"]["genres"]
    is_lstm, is_cmu = training["head"] == "lstm", training["is_cmu"]
    example = next((name for name in genres if name.replace(" ", "").isalnum()), "GENRE")
    return CardFields(
        template="summaries.md",
        title=f"Book summaries by genre ({config['model_type']})",
        results=format_evaluation(evaluation),
        metadata={
            "pipeline_tag": "text-generation",
            "tags": ["book-summaries", "hf-likeability"],
            "language": "en" if is_cmu else None,
            "base_model": None if is_lstm else training["encoder"],
        },
        variables={
            "is_lstm": is_lstm,
            "is_cmu": is_cmu,
            "example": example,
            "prompt": build_prompt([example]).replace("\n", "\\n"),
            "genre_count": len(genres),
            "genres": escape_markdown(", ".join(genres[:MAX_CARD_GENRES])),
        },
    )
