"""The regression target that separates liked books from the others."""

import numpy as np
from scipy.stats import rankdata, skew

from hf_likeability.evaluation import metrics
from hf_likeability.evaluation.outcomes import BookMetadata

# Ratings whose AUC for the labels is below this measure something else.
MIN_RATING_AUC = 0.8
# Beyond this, as with sales, a few outliers would dominate the fit.
MAX_SKEWNESS = 2.0


def get_regression_target(metadata: BookMetadata) -> tuple[np.ndarray, bool]:
    """Choose what a regression is fitted to.

    Args:
        metadata: The training books. Stories' ranks are rescaled to the books' ratings.

    Returns:
        The ratings, or their ranks if they are skewed, or else the labels; and whether the target
        is on the ratings' scale.
    """
    is_rated = ~np.isnan(metadata.rating)
    rated = metadata[is_rated]
    weights = np.ones((1, len(rated)))
    rating_auc = metrics.compute_auc(rated.label, rated.rating, rated.source, weights).item()
    if is_rated.mean() <= 0.5 or not rating_auc >= MIN_RATING_AUC:
        return metadata.label.astype(float), False
    ratings = _rescale_story_ranks(rated)
    is_symmetric = bool(abs(skew(ratings)) <= MAX_SKEWNESS)
    values = ratings if is_symmetric else rankdata(ratings) / len(ratings)
    # A book without a rating gets the mean of the books with its label.
    target = np.array([values[rated.label == label].mean() for label in (0, 1)])[metadata.label]
    target[is_rated] = values
    return target, is_symmetric and not rated.is_story.all()


def _rescale_story_ranks(rated: BookMetadata) -> np.ndarray:
    ratings, is_story = rated.rating.copy(), rated.is_story
    if is_story.any() and not is_story.all():
        ranks, stars = ratings[is_story], ratings[~is_story]
        ratings[is_story] = stars.mean() + stars.std() * (ranks - ranks.mean()) / (ranks.std() or 1)
    return ratings
