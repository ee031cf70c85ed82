"""From the bag-of-words model's outputs to a result. It imports neither torch nor transformers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .book import Book, Prediction
from .calibration import sigmoid
from .fluency_bag_of_words import Weights
from .modeling_bag_of_words_head import SCORE_QUANTILES
from .results import DEFAULT_THRESHOLD, MAX_REPEATED_FRACTION, build_likeability_result

BOOKS, STORIES = "books", "modern short stories"
MIN_BOOKS_FOR_PERCENTILE = 10
SHORT_EXCERPT_WORDS = 8000


@dataclass(frozen=True, kw_only=True)
class BagOfWordsPrediction(Prediction):
    """A prediction, with the population that its probability and percentile refer to."""

    relative_to: str = BOOKS


def build_prediction(
    config: Any, weights: Weights, book: Book, outputs: Mapping[str, Any], is_calibrated: bool
) -> BagOfWordsPrediction:
    """Convert one book's outputs.

    Args:
        config: The model's configuration.
        weights: The model's weights.
        book: The scored book.
        outputs: Its row of `compute_outputs`, and of `retained_fractions`.
        is_calibrated: If False, everything that was fitted on held-out scores is left out.

    Returns:
        The prediction.
    """

    def compute_probability(log_odds: float) -> float:
        if is_calibrated:
            log_odds = config.calibration_slope * log_odds + config.calibration_intercept
        return float(sigmoid(log_odds))

    def compute_percentile(quantiles: np.ndarray, peer_count: int | None) -> float | None:
        if not is_calibrated or (peer_count or 0) < MIN_BOOKS_FOR_PERCENTILE:
            return None
        return float(np.interp(score, quantiles, np.linspace(0, 100, SCORE_QUANTILES)))

    score, probability = float(outputs["scores"]), compute_probability(float(outputs["log_odds"]))
    words_read = max(round(book.unrepeated_words * float(outputs["retained_fractions"])), 1)
    if outputs["is_story"]:
        story_count = config.story_reliability.get("stories")
        return BagOfWordsPrediction(
            probability=probability,
            genre=book.genre,
            percentile=compute_percentile(weights["story_quantiles"], story_count),
            words_read=words_read,
            relative_to=STORIES,
        )

    genre_id, typical_score = int(outputs["genre_ids"]), float(outputs["typical_scores"])
    genre = config.genres[genre_id] if config.genres else ""
    book_count = config.reliability.get(genre, {}).get("books")
    ratings: dict[str, Any] = {}
    if config.has_ratings and is_calibrated:
        errors = _compute_error_quantiles(config, weights, words_read, book.full_words)
        ratings = {
            "rating": score,
            "rating_range": (score + errors).clip(*weights["score_bounds"]).tolist(),
            "typical_rating": typical_score,
            "prose_effect": score - typical_score,
        }
    return BagOfWordsPrediction(
        probability=probability,
        genre=genre or None,
        percentile=compute_percentile(weights["score_quantiles"][genre_id], book_count),
        typical_probability=compute_probability(float(outputs["typical_log_odds"])),
        words_read=words_read,
        **ratings,
    )


def build_result(
    config: Any, book: Book, prediction: BagOfWordsPrediction, is_calibrated: bool
) -> dict[str, Any]:
    """Build the dictionary that `predict` returns.

    Args:
        config: The model's configuration.
        book: The scored book.
        prediction: The output of `build_prediction`.
        is_calibrated: Whether the calibration was applied.

    Returns:
        A dictionary of JSON values.
    """
    warnings, is_story = [], prediction.relative_to == STORIES
    padding_fraction = 1 - prediction.words_read / book.unrepeated_words
    if padding_fraction > MAX_REPEATED_FRACTION:
        warnings.append(
            f"{padding_fraction:.0%} of the text is scrambled or rewords earlier passages, "
            "and was left out"
        )
    if not is_story and book.unrepeated_words < min(SHORT_EXCERPT_WORDS, book.length / 2):
        warnings.append(
            f"an excerpt of under {SHORT_EXCERPT_WORDS:,} words says little about a whole "
            "book, or its genre"
        )
    result = build_likeability_result(
        book,
        prediction,
        threshold=DEFAULT_THRESHOLD if is_story else config.threshold,
        uses_genre=True,
        uses_length=True,
        is_calibrated=is_calibrated,
        extra_warnings=warnings,
    )
    return result | {"words_assumed": book.full_words or prediction.words_read}


def describe_reliability(config: Any, genre: str | None, relative_to: str = BOOKS) -> str:
    """State how well the model ranks one genre, from `config.reliability`.

    Args:
        config: The model's configuration.
        genre: One of `config.genres`, or None for a model without genres.
        relative_to: The value of that key in a result.

    Returns:
        Plain-text sentences.
    """
    if relative_to == STORIES:
        metrics = config.story_reliability
        count, baseline = metrics.get("stories"), metrics.get("length_auc")
        population, item = "stories written for unseen prompts", "a higher-voted story"
    else:
        metrics = config.reliability.get(genre or "", {})
        count, baseline = metrics.get("books"), metrics.get("genre_and_length_auc")
        population, item = "books by unseen authors", "a liked book"
        population += f" in the genre {genre}" if genre else ""
    auc = metrics.get("auc")
    if auc is None or baseline is None:
        return f"The model's accuracy on {population} has not been measured."
    # Two standard errors of a random ranking's AUC, with balanced labels.
    lower_bound = auc - 2 / math.sqrt(3 * count)
    if lower_bound <= 0.5:
        conclusion = "not measurably better than chance"
    elif lower_bound <= baseline:
        conclusion = "better than chance, but not measurably better than length alone"
    else:
        conclusion = "better than length alone"
    return (
        f"On {count:,} {population}, the model ranked {item} above another {auc:.0%} of the time, "
        f"and length alone {baseline:.0%}. That is {conclusion}."
    )


def _compute_error_quantiles(
    config: Any, weights: Weights, words_read: int, full_words: int | None
) -> np.ndarray:
    length = full_words or words_read
    curves, knots = weights["error_quantiles"], weights["log_lengths"]
    errors = np.array([np.interp(np.log(length), knots, curve) for curve in curves])
    if config.excerpt_scales:
        word_counts, scales = np.array(config.excerpt_scales).T
        scale = np.interp(np.log(words_read), np.log(word_counts), scales)
        errors *= 1 + (scale - 1) * (1 - words_read / length)
    return errors
