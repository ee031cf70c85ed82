"""The model card builder. A task provides `CardFields`; no training text enters a card."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData
from jinja2 import Environment, PackageLoader

from hf_likeability.evaluation.record import MODEL_ROW, Record
from hf_likeability.evaluation.tables import escape_markdown


@dataclass(frozen=True, kw_only=True)
class CardFields:
    """The task-specific parts of a model card.

    Args:
        template: A file in `templates/` that extends `base.md`.
        title: The card's heading, unless the model has a repository id.
        results: The evaluation as Markdown.
        metadata: Arguments of `ModelCardData`, such as `tags`, `language` and `base_model`.
        metric_titles: The titles of the metrics to list in `model-index`, by name.
        variables: Further variables of the template.
    """

    template: str
    title: str
    results: str
    metadata: Mapping[str, Any]
    metric_titles: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, Any] = field(default_factory=dict)


def render_card(
    fields: CardFields,
    config: Record,
    evaluation: Record,
    *,
    repo_id: str | None = None,
    revision: str | None = None,
) -> ModelCard:
    """Build a model card.

    Args:
        fields: The task-specific parts.
        config: The contents of the model's `config.json`.
        evaluation: The contents of its `evaluation.json`.
        repo_id: The Hub repository that the examples load.
        revision: The branch that the examples load.

    Returns:
        The card, with its metadata.
    """
    title = repo_id or fields.title
    card_data = ModelCardData(
        **{
            "model_name": title,
            "library_name": "transformers",
            "pipeline_tag": "text-classification",
            "eval_results": _build_eval_results(evaluation, fields.metric_titles) or None,
            **fields.metadata,
        }
    )
    environment = Environment(loader=PackageLoader(__package__), keep_trailing_newline=True)
    environment.filters["escape_markdown"] = lambda value: escape_markdown(str(value))
    content = environment.get_template(fields.template).render(
        card_data=card_data.to_yaml(),
        title=title,
        location=repo_id or "path/to/this/directory",
        revision_argument=f", revision={revision!r}" if revision else "",
        config=config,
        training=evaluation["training"],
        dataset=evaluation["dataset"],
        results=fields.results,
        has_results=bool(evaluation["protocols"]),
        **fields.variables,
    )
    return ModelCard(content)


def _build_eval_results(evaluation: Record, metric_titles: Mapping[str, str]) -> list[EvalResult]:
    return [
        EvalResult(
            task_type="text-classification",
            task_name=f"Book {evaluation['task']}",
            dataset_type=(evaluation["dataset"] or "private").replace(" + ", "_"),
            dataset_name=evaluation["dataset"] or "Private books",
            dataset_config=evaluation["dataset_config"],
            dataset_split=name,
            metric_type=metric,
            metric_name=title,
            metric_value=protocol["rows"][MODEL_ROW][metric]["value"],
        )
        for name, protocol in evaluation["protocols"].items()
        for metric, title in metric_titles.items()
        if protocol["rows"][MODEL_ROW].get(metric)
    ]
