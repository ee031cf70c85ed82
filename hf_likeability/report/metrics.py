"""The labels and number formats of the estimate and of the style measures."""

from typing import NamedTuple

from hf_likeability.report.axis import NumberFormat


class Metric(NamedTuple):
    """How a value is shown: its label, its format, and the unit that follows it."""

    label: str
    number_format: NumberFormat
    unit: str


METRICS = {
    "probability": Metric("Chance of being liked", NumberFormat(0, "%", 100), ""),
    "rating": Metric("Estimated rating", NumberFormat(2), ""),
    "reading_grade": Metric("Readability", NumberFormat(1), "school grade"),
    "sentence_length": Metric("Sentence length", NumberFormat(1), "words"),
    "dialogue_share": Metric("Dialogue", NumberFormat(0, "%", 100), "of words"),
    "vocabulary": Metric("Vocabulary", NumberFormat(1, factor=100), "in 100"),
}
