"""The words and measures that moved a book's estimate, as the model attributes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from hf_likeability.models.book import Book
from hf_likeability.models.explanation_bag_of_words import ABSENT_WORDS, KIND_AND_LENGTH
from hf_likeability.models.fluency_bag_of_words import FLUENCY_MEASURES
from hf_likeability.report.concordance import Concordance, Example, Occurrences

WORDS_PER_DIRECTION = 5
_MAX_MEASURES = 6
_MIN_CONTRIBUTION = 0.005
_CANDIDATE_SENTENCES = 32
# No single sentence shows these.
_WHOLE_TEXT_MEASURES = (
    ABSENT_WORDS,
    KIND_AND_LENGTH,
    "length",
    "paragraph length",
    "overused words",
    "unquoted dialogue",
    "lack of cohesion",
    "padding",
)


@dataclass(frozen=True)
class MeasureReason:
    """A measure's contribution, and the sampled sentence in which it is largest."""

    name: str
    contribution: float
    example: Example | None = None


@dataclass(frozen=True)
class WordReason:
    """A word's contribution, and its expected count in a book of this genre and length."""

    occurrences: Occurrences
    contribution: float
    expected_count: float | None


@dataclass(frozen=True, kw_only=True)
class Reasons:
    """An attribution: `baseline` and the contributions of `measures` add up to `score`."""

    baseline: float
    score: float
    measures: list[MeasureReason]
    positive_words: list[WordReason]
    negative_words: list[WordReason]


def find_reasons(
    model: Any, book: Book, concordance: Concordance, expected_counts: dict[str, float]
) -> Reasons | None:
    """Select the largest contributions to a book's score.

    Args:
        model: A loaded likeability model. Only some have the method `explain`.
        book: The prepared book.
        concordance: The index of its prose.
        expected_counts: Each word's expected count in a book of this genre and length.

    Returns:
        The reasons, or None if the model does not attribute its scores.
    """
    if not hasattr(model, "explain"):
        return None
    explanation = model.explain(book)
    vocabulary = set(concordance.vocabulary)
    ranked_words = sorted(explanation.words.keys() & vocabulary, key=explanation.words.__getitem__)

    def describe_words(words: Sequence[str], sign: int) -> list[WordReason]:
        return [
            WordReason(concordance.find_word(word), value, expected_counts.get(word))
            for word in words[:WORDS_PER_DIRECTION]
            if sign * (value := explanation.words[word]) > 0
        ]

    values = explanation.measures
    largest = sorted(values, key=lambda name: -abs(values[name]))[:_MAX_MEASURES]
    selected = {name: values[name] for name in largest if abs(values[name]) >= _MIN_CONTRIBUTION}
    examples = _find_examples(model, book, concordance, selected)
    measures = [
        MeasureReason(_format_label(name, value), value, examples.get(name))
        for name, value in selected.items()
    ]
    word_total = sum(explanation.words.values())
    measures.append(MeasureReason("the words that it uses", word_total))
    measures.sort(key=lambda measure: -measure.contribution)
    if abs(remainder := sum(values.values()) - sum(selected.values())) >= _MIN_CONTRIBUTION:
        measures.append(MeasureReason("all other measures", remainder))
    return Reasons(
        baseline=explanation.baseline,
        score=explanation.baseline + word_total + sum(values.values()),
        measures=measures,
        positive_words=describe_words(ranked_words[::-1], 1),
        negative_words=describe_words(ranked_words, -1),
    )


def _format_label(name: str, contribution: float) -> str:
    """A fluency measure is a penalty, so it adds to the score when it is below average."""
    if name not in FLUENCY_MEASURES:
        return name
    return f"{name}: {'below' if contribution > 0 else 'above'} average"


def _find_examples(
    model: Any, book: Book, concordance: Concordance, contributions: dict[str, float]
) -> dict[str, Example]:
    """Explain sampled sentences alone, and take for each measure the most extreme one."""
    names = [name for name in contributions if name not in _WHOLE_TEXT_MEASURES]
    candidates = {
        sentence: model.explain(replace(book, prose=sentence.text)).measures
        for sentence in (concordance.sample_sentences(_CANDIDATE_SENTENCES) if names else [])
    }
    examples: dict[str, Example] = {}
    for name in names:
        effects = {
            sentence: measures.get(name, 0) * contributions[name]
            for sentence, measures in candidates.items()
            if sentence not in examples.values()
        }
        if effects and max(effects.values()) > 0:
            examples[name] = max(effects, key=effects.__getitem__)
    return examples
