import numpy as np
import pytest

from hf_likeability.evaluation.outcomes import BookMetadata
from hf_likeability.tasks.likeability.targets import get_regression_target

LABELS = np.repeat([0, 1], 10)


def compute_target(ratings):
    zeros = np.zeros(len(LABELS))
    return get_regression_target(
        BookMetadata(LABELS, np.array(ratings, float), zeros, zeros, zeros)
    )


def test_a_missing_rating_takes_the_mean_of_its_label():
    target, is_rating = compute_target([np.nan, *range(1, 20)])
    assert is_rating
    assert target.tolist() == [5, *range(1, 20)]


def test_skewed_ratings_become_ranks():
    target, is_rating = compute_target([*range(19), 1_000_000])
    assert not is_rating
    assert target == pytest.approx(np.arange(1, 21) / 20)


@pytest.mark.parametrize("ratings", [[4] * 20, [np.nan] * 20, [*range(10)] * 2])
def test_labels_replace_uninformative_ratings(ratings):
    target, is_rating = compute_target(ratings)
    assert not is_rating
    assert target.tolist() == LABELS.tolist()


def test_story_ranks_are_rescaled_to_the_ratings_of_books():
    stars, ranks, zeros = np.linspace(3, 4, 20), np.linspace(0, 1, 20), np.zeros(40)
    sources = np.repeat(["user", "writingprompts"], 20)
    metadata = BookMetadata(np.tile(LABELS, 2), np.r_[stars, ranks], zeros, zeros, zeros, sources)
    target, is_rating = get_regression_target(metadata)
    assert is_rating
    assert target == pytest.approx(np.tile(stars, 2))
    assert not get_regression_target(metadata[np.arange(20, 40)])[1]
