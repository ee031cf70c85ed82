"""The bag-of-words model's weights and arithmetic, for NumPy and torch alike.

`xp` is the `numpy` or the `torch` module, and every array is of that library. This module imports
neither torch nor transformers.
"""

from collections.abc import Callable, Mapping
from typing import Any

from .features_bag_of_words import SHIFT_KNOTS
from .fluency_bag_of_words import FLUENCY_MEASURES, KEYWORD_RANKS, TABLE_SHAPES
from .frequencies import DEFAULT_SATURATION
from .rejection_bag_of_words import REJECTION_MESSAGES, TOPIC_COUNT, TOPIC_RANKS
from .stories_bag_of_words import STORY_BITS, STORY_MEASURES

Arrays = Mapping[str, Any]

# How far a genre that the user provides moves a score, from the predicted genre toward it.
PROVIDED_GENRE_WEIGHT = 0.5
RANGE_QUANTILES = (0.1, 0.9)
LENGTH_KNOTS = 17
SCORE_QUANTILES = 21
MAX_STORY_Z_SCORE = 2.0
RESIDUAL_WEIGHT = "residual.weight"
# The values of the config fields that a format-1 model lacks.
FORMAT_1_FIELDS: dict[str, Any] = {
    "bucket_bits": 16,
    "saturation": DEFAULT_SATURATION,
    "normalizes_by_vocabulary": False,
    "has_length_shifts": False,
    "has_word_rates": False,
    "has_fluency": False,
    "has_stories": False,
}


def get_weight_shapes(config: Any) -> dict[str, tuple[int, ...]]:
    """List a model's weights, except for `RESIDUAL_WEIGHT`.

    Args:
        config: The model's configuration. A model without genres has one unnamed genre.

    Returns:
        The shape of each weight, by name.
    """
    buckets, experts, genres = config.num_buckets, config.num_experts, len(config.genres) or 1
    shapes: dict[str, tuple[int, ...]] = {
        "buckets": (buckets,),
        "mean_profile": (buckets,),
        "axis_weights": (buckets, config.num_axes),
        "log_lengths": (LENGTH_KNOTS,),
        "length_scale": (),
        "landmarks": (experts, config.num_axes + 1),
        "expert_weights": (buckets, experts),
        "expert_biases": (experts,),
        "mean_score": (),
        "genre_weights": (buckets, genres),
        "genre_gate_weights": (experts, genres),
        "genre_biases": (genres,),
        "typical_scores": (genres, LENGTH_KNOTS),
        "score_quantiles": (genres, SCORE_QUANTILES),
        "platt": (2,),
        "error_quantiles": (len(RANGE_QUANTILES), LENGTH_KNOTS),
        "score_bounds": (2,),
    }
    if config.has_length_shifts:
        shapes["length_shifts"] = (len(SHIFT_KNOTS), buckets)
    if config.has_word_rates:
        # The mean and the standard deviation, for each genre and then for all books.
        shapes["word_rates"] = (len(config.genres) + 1, 2, buckets)
    if config.has_fluency:
        shapes |= TABLE_SHAPES | {
            "topic_rates": (TOPIC_COUNT, TOPIC_RANKS),
            "max_topic_rates": (KEYWORD_RANKS,),
            "rejection_thresholds": (len(REJECTION_MESSAGES),),
            "fluency_means": (len(FLUENCY_MEASURES),),
            "fluency_weights": (len(FLUENCY_MEASURES),),
        }
    if config.has_stories:
        shapes |= {
            "router_weights": (buckets,),
            "router_bias": (),
            "story_weights": (1 << STORY_BITS,),
            "story_bias": (),
            "story_measure_moments": (2, len(STORY_MEASURES)),  # means, standard deviations
            "story_measure_weights": (2, len(STORY_MEASURES)),  # linear, quadratic
            "story_fluency_means": (len(FLUENCY_MEASURES),),
            "story_fluency_weights": (len(FLUENCY_MEASURES),),
            "story_platt": (2,),
            "story_quantiles": (SCORE_QUANTILES,),
        }
    return shapes


def compute_outputs(
    xp: Any, config: Any, weights: Arrays, inputs: Arrays, residual: Callable[[Any], Any]
) -> dict[str, Any]:
    """Score a batch with a mixture of linear experts that has RBF gates.

    Args:
        xp: `numpy` or `torch`.
        config: Provides `has_fluency` and `has_stories`.
        weights: The arrays of `get_weight_shapes`.
        inputs: The output of `build_inputs`, and `genre_ids`, negative where none is provided.
        residual: The linear layer whose weight is `RESIDUAL_WEIGHT`.

    Returns:
        Arrays with the books on the first axis. `scores` are ratings, or labels for a model
        without ratings, or ranks from 0 to 1 where `is_story` is set.
    """
    centered = inputs["vectors"] - weights["mean_profile"]
    knots = weights["log_lengths"]
    # A length outside the training range is replaced by the nearest length inside it.
    log_lengths = inputs["log_lengths"].clip(knots[0], knots[-1])[:, None]
    coordinates = xp.concatenate(
        [centered @ weights["axis_weights"], log_lengths * weights["length_scale"]], axis=1
    )
    gates = compute_rbf_kernel(xp, coordinates, weights["landmarks"])
    expert_outputs = centered @ weights["expert_weights"] + weights["expert_biases"]
    scores = weights["mean_score"] + (gates * expert_outputs).sum(1) + residual(centered)[:, 0]
    if config.has_fluency:
        scores = scores + compute_fluency_terms(weights, inputs["measures"]).sum(1)

    genre_logits = centered @ weights["genre_weights"] + gates @ weights["genre_gate_weights"]
    genre_logits = genre_logits + weights["genre_biases"]
    odds = xp.exp(genre_logits - xp.amax(genre_logits, 1)[:, None])
    is_provided = inputs["genre_ids"] >= 0
    genre_ids = xp.where(is_provided, inputs["genre_ids"], genre_logits.argmax(1))
    basis = (1 - abs(log_lengths - knots) / (knots[1] - knots[0]).clip(min=1e-6)).clip(min=0)
    basis = basis / basis.sum(1)[:, None]
    typical_scores = (basis * weights["typical_scores"][genre_ids]).sum(1)
    expected_scores = (odds * (basis @ weights["typical_scores"].T)).sum(1) / odds.sum(1)
    scores = scores + PROVIDED_GENRE_WEIGHT * (typical_scores - expected_scores) * is_provided
    scores = scores.clip(weights["score_bounds"][0], weights["score_bounds"][1])
    slope, intercept = weights["platt"]
    log_odds = slope * scores + intercept

    if config.has_stories:
        story_terms = compute_story_terms(xp, weights, inputs)
        story_scores = weights["story_bias"] + sum(terms.sum(1) for terms in story_terms)
        story_log_odds = weights["story_platt"][0] * story_scores + weights["story_platt"][1]
        scores = xp.where(inputs["is_story"], story_scores, scores)
        log_odds = xp.where(inputs["is_story"], story_log_odds, log_odds)
    return {
        "log_odds": log_odds,
        "scores": scores,
        "typical_log_odds": slope * typical_scores + intercept,
        "typical_scores": typical_scores,
        "genre_ids": genre_ids,
        "is_story": inputs["is_story"],
        "embeddings": centered,
        "coordinates": coordinates,
        "gates": gates,
    }


def compute_fluency_terms(weights: Arrays, measures: Any, prefix: str = "") -> Any:
    """Return each fluency measure's term in the score; `prefix` is "story_" for stories.

    Args:
        weights: The model's weights.
        measures: The measures, on the last axis.
        prefix: "story_" for the story head, else "".

    Returns:
        An array with the shape of `measures`.
    """
    return (measures - weights[f"{prefix}fluency_means"]) * weights[f"{prefix}fluency_weights"]


def compute_story_terms(xp: Any, weights: Arrays, inputs: Arrays) -> tuple[Any, Any, Any]:
    """Return the terms of stories' scores: one a token, a story measure and a fluency measure.

    Args:
        xp: `numpy` or `torch`.
        weights: The model's weights.
        inputs: The output of `build_inputs`, with `genre_ids`.

    Returns:
        Three arrays, with the stories on the first axis.
    """
    ngram_terms = weights["story_weights"][inputs["story_buckets"]] * inputs["story_values"]
    basis = expand_story_measures(xp, inputs["story_measures"], weights["story_measure_moments"])
    return (
        ngram_terms.sum(1),
        (basis * weights["story_measure_weights"]).sum(1),
        compute_fluency_terms(weights, inputs["measures"], "story_"),
    )


def expand_story_measures(xp: Any, measures: Any, moments: Any) -> Any:
    """Return the clipped z-scores and their centered squares, of shape `(stories, 2, measures)`.

    Args:
        xp: `numpy` or `torch`.
        measures: The measures, on the last axis.
        moments: The measures' means and standard deviations.

    Returns:
        The linear and quadratic basis.
    """
    z_scores = ((measures - moments[0]) / moments[1]).clip(-MAX_STORY_Z_SCORE, MAX_STORY_Z_SCORE)
    return xp.stack([z_scores, z_scores**2 - 1], 1)


def compute_rbf_kernel(xp: Any, points: Any, centers: Any) -> Any:
    """Return `exp(-squared distance)`, of shape `(points, centers)`.

    Args:
        xp: `numpy` or `torch`.
        points: One row a point.
        centers: One row a center.

    Returns:
        The kernel matrix.
    """
    return xp.exp(-((points[:, None] - centers) ** 2).sum(-1))
