"""Sentiment and pace for each section, with a passage from the maximum and from the minimum."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from hf_likeability.models.sentences import sentence_spans
from hf_likeability.models.sentiment import compute_sentiment
from hf_likeability.models.tokens import split_words
from hf_likeability.reading import Manuscript
from hf_likeability.report.passages import find_passages, restore_typography
from hf_likeability.report.sections import Section


@dataclass(frozen=True, kw_only=True)
class Extremum:
    """A section's index, and the paragraphs of its most extreme passage, if any is quotable."""

    index: int
    paragraphs: list[str]


@dataclass(frozen=True, kw_only=True)
class Series:
    """One measure's value in each section, and their mean weighted by length."""

    values: list[float]
    mean: float
    maximum: Extremum
    minimum: Extremum


def compute_series(
    manuscript: Manuscript, prose: str, sections: list[Section]
) -> dict[str, Series]:
    """Measure each section.

    Args:
        manuscript: The book, from which passages are quoted.
        prose: Its cleaned prose.
        sections: The sections of `prose`.

    Returns:
        The series `sentiment` and `pace`.
    """
    body_indices = [index for index, section in enumerate(sections) if not section.is_opening]

    @cache
    def get_passages(index: int) -> list[str]:
        return find_passages(prose, sections[index], (manuscript.title or "", *manuscript.headings))

    def find_extremum(metric: Callable[[str], float], values: list[float], sign: int) -> Extremum:
        index = max(body_indices, key=lambda index: sign * values[index])
        passages = get_passages(index)
        # A book's only passage is neither a maximum nor a minimum.
        if len(passages) < (1 if len(body_indices) > 1 else 2):
            return Extremum(index=index, paragraphs=[])
        passage = max(passages, key=lambda text: sign * metric(text))
        return Extremum(index=index, paragraphs=restore_typography(passage, manuscript.text))

    series = {}
    for name, metric in {"sentiment": _compute_valence, "pace": _compute_pace}.items():
        values = [metric(prose[section.start : section.end]) for section in sections]
        series[name] = Series(
            values=values,
            mean=float(np.average(values, weights=[section.word_count for section in sections])),
            maximum=find_extremum(metric, values, 1),
            minimum=find_extremum(metric, values, -1),
        )
    return series


def _compute_valence(text: str) -> float:
    """Return the valence per 100 words."""
    return 100 * compute_sentiment(text)["valence"]


def _compute_pace(text: str) -> float:
    """Return the number of sentences per 100 words."""
    return 100 * len(sentence_spans(text)) / max(len(split_words(text)), 1)
