"""Result dictionaries and their warnings. It imports neither torch nor transformers."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from .book import Book, Prediction

# Refrains and stock phrases stay below this fraction of a book.
MAX_REPEATED_FRACTION = 0.1
DEFAULT_THRESHOLD = 0.5
UNCALIBRATED_WARNING = (
    "the model's weights changed after it was calibrated, so this result is uncalibrated: "
    "call model.calibrate(texts, labels)"
)


def collect_warnings(book: Book, *, is_calibrated: bool = True) -> list[str]:
    """List the warnings that apply to every task.

    Args:
        book: The scored book.
        is_calibrated: Whether the model's calibration was applied.

    Returns:
        The messages.
    """
    warnings = [] if is_calibrated else [UNCALIBRATED_WARNING]
    repeated_fraction = 1 - book.unrepeated_words / book.words
    if repeated_fraction > MAX_REPEATED_FRACTION:
        warnings.append(f"{repeated_fraction:.0%} of the text repeats itself and was left out")
    return warnings


def build_likeability_result(
    book: Book,
    prediction: Prediction,
    *,
    threshold: float,
    uses_genre: bool,
    uses_length: bool,
    is_calibrated: bool = True,
    extra_warnings: Sequence[str] = (),
) -> dict[str, Any]:
    """Build the result that `predict` returns for one book.

    Args:
        book: The scored book.
        prediction: The model's prediction. Fields of a subclass become keys too.
        threshold: The probability from which a book is `liked`; part of the calibration.
        uses_genre: Whether `book.genre` affects the model.
        uses_length: Whether `book.full_words` affects the model.
        is_calibrated: Whether the model's calibration was applied.
        extra_warnings: The model's own warnings.

    Returns:
        A dictionary of JSON values.
    """
    warnings = collect_warnings(book, is_calibrated=is_calibrated)
    if book.genre and not uses_genre:
        warnings.append("this model does not use the genre given")
    if book.full_words and not uses_length:
        warnings.append("this model does not use the full length given")
    return {
        "words": book.words,
        "liked": prediction.probability >= (threshold if is_calibrated else DEFAULT_THRESHOLD),
        **asdict(prediction),
        "words_assumed": book.length if uses_length else None,
        "warnings": [*warnings, *extra_warnings],
    }
