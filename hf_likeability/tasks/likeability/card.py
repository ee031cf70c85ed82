"""The card fields of a likeability model."""

from pathlib import Path

from hf_likeability.corpora import BENCHMARK
from hf_likeability.evaluation.record import Record
from hf_likeability.models.features_registry import get_feature_requirements
from hf_likeability.models.pipeline_book import get_pipeline_name
from hf_likeability.models.processing_masking import CharacterMasker
from hf_likeability.models.registry import HEADS
from hf_likeability.publishing.cards import CardFields
from hf_likeability.tasks.likeability import tables


def get_card_fields(config: Record, evaluation: Record) -> CardFields:
    """Collect the likeability-specific parts of a model card.

    Args:
        config: The contents of `config.json`.
        evaluation: The contents of `evaluation.json`.

    Returns:
        The input of `render_card`.
    """
    training, pipeline = evaluation["training"], get_pipeline_name("likeability")
    is_benchmark = evaluation["dataset"] == BENCHMARK and not training.get("is_external")
    return CardFields(
        template="likeability.md",
        title=config["model_type"],
        results=tables.format_evaluation(evaluation),
        metadata={
            "tags": [pipeline, "hf-likeability", "custom_code"],
            "language": config["language"],
            # Users who train on their own books choose the license.
            "license": "apache-2.0" if is_benchmark else None,
            "base_model": training["encoder"] if "encoder_config" in config else None,
        },
        metric_titles=tables.METRIC_NAMES,
        variables={
            "pipeline": pipeline,
            "summary": str(HEADS[training["head"]].__doc__).splitlines()[0],
            "is_benchmark": is_benchmark,
            "requirements": _get_masking_requirements(config.get("masking"))
            + get_feature_requirements(config.get("features", [])),
        },
    )


def _get_masking_requirements(recognizer: str | None) -> list[str]:
    if not recognizer:
        return []
    name = Path(recognizer).name if Path(recognizer).is_dir() else recognizer
    if CharacterMasker(recognizer).uses_spacy:
        return [
            f"spaCy, to mask characters: `pip install spacy && python -m spacy download {name}`"
        ]
    return [f"the NER model `{name}`, to mask characters"]
