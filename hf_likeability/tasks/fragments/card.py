"""The card fields of an authorship or reading-level model."""

from hf_likeability.evaluation.record import Record
from hf_likeability.evaluation.tables import escape_markdown
from hf_likeability.models.pipeline_book import get_pipeline_name
from hf_likeability.models.registry import FRAGMENT_HEADS
from hf_likeability.publishing.cards import CardFields
from hf_likeability.tasks.fragments.tables import METRIC_NAMES, format_fragment_evaluation


def get_card_fields(config: Record, evaluation: Record) -> CardFields:
    """Collect the values of a model card.

    Args:
        config: The contents of `config.json`.
        evaluation: The contents of `evaluation.json`.

    Returns:
        The template's name, metadata and variables.
    """
    training, pipeline = evaluation["training"], get_pipeline_name(config["task"])
    return CardFields(
        template="fragments.md",
        title=config["model_type"],
        results=format_fragment_evaluation(evaluation),
        metadata={
            "tags": [pipeline, "hf-likeability", "custom_code"],
            "base_model": training["encoder"],
        },
        metric_titles=METRIC_NAMES,
        variables={
            "pipeline": pipeline,
            "summary": str(FRAGMENT_HEADS[training["head"]].__doc__).splitlines()[0],
            "authors": escape_markdown("; ".join(config["authors"])),
        },
    )
