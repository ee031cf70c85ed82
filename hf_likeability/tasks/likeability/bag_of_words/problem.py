"""The regression problem that some of a corpus's books define."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hf_likeability.evaluation.outcomes import BookMetadata
from hf_likeability.models.errors import InputError
from hf_likeability.models.fluency_bag_of_words import FLUENCY_MEASURES
from hf_likeability.tasks.likeability.bag_of_words.data import Corpus, list_genres
from hf_likeability.tasks.likeability.bag_of_words.regression import INTERCEPT_VARIANCE
from hf_likeability.tasks.likeability.bag_of_words.sharding import LinearFit
from hf_likeability.tasks.likeability.targets import get_regression_target

# Beyond about this many ratings, more do not make a book's mean rating easier to predict.
SATURATING_RATING_COUNT = 200
# With fewer authors, too little is left when one is held out, so single books are held out.
MIN_AUTHORS = 5
# How much a doubling of each fluency measure lowers a score, in standard deviations of the target,
# for books and for stories. Readers' votes on stories follow fluency more than books' ratings do.
FLUENCY_PENALTIES = {
    "ungrammatical sequences": (0.09, 0.14),
    "improbable word pairs": (0.08, 0.13),
    "unknown words": (0.22, 0.2),
    "overused words": (0.04, 0.07),
    "unpunctuated runs": (0.035, 0.055),
    "missing apostrophes": (0.06, 0.04),
    "unquoted dialogue": (0.06, 0.1),
    "irregular capitalization": (0.025, 0.04),
    "lack of cohesion": (0.06, 0.1),
    "padding": (0.1, 0.16),
}


@dataclass(frozen=True, kw_only=True)
class Problem:
    """One entry a book."""

    corpus: Corpus
    rows: np.ndarray  # indices into `corpus`
    metadata: BookMetadata
    genres: list[str]
    one_hot_genres: np.ndarray  # a single column of ones for a corpus without genres
    log_lengths: np.ndarray
    targets: np.ndarray
    has_ratings: bool
    noise: np.ndarray
    groups: np.ndarray
    source_covariates: np.ndarray  # one column for each source but the first

    @classmethod
    def from_corpus(cls, corpus: Corpus, rows: np.ndarray) -> Self:
        """Select the books with indices `rows`.

        Args:
            corpus: The features.
            rows: Indices into `corpus`.

        Returns:
            The problem.
        """
        metadata = corpus.metadata[rows]
        if len(set(metadata.label)) < 2:
            raise InputError("training needs both liked books and others")
        genres = list_genres(metadata)
        targets, has_ratings = get_regression_target(metadata)
        source_ids = corpus.source_ids[rows]
        has_authors = len(set(metadata.author)) >= MIN_AUTHORS
        return cls(
            corpus=corpus,
            rows=rows,
            metadata=metadata,
            genres=genres,
            one_hot_genres=(metadata.genre[:, None] == np.array(genres or [""])).astype(float),
            log_lengths=np.log(metadata.words),
            targets=targets,
            has_ratings=has_ratings,
            noise=_compute_rating_noise(corpus.num_ratings[rows]),
            groups=metadata.author if has_authors else np.arange(len(rows)),
            source_covariates=(source_ids[:, None] == np.unique(source_ids)[1:])
            * np.sqrt(INTERCEPT_VARIANCE),
        )

    @property
    def measures(self) -> np.ndarray:
        """The books' fluency measures."""
        return self.corpus.texts.measures[self.rows]

    def get_vectors(self, indices: np.ndarray) -> np.ndarray:
        """Return the feature vectors of the books with some indices into `rows`.

        Args:
            indices: Indices into `rows`.

        Returns:
            One float32 row a book.
        """
        return self.corpus.texts.vectors[self.rows[indices]].astype(np.float32)

    def get_source_offsets(self, fit: LinearFit) -> np.ndarray:
        """Return each book's offset, in a fit whose last covariates are `source_covariates`.

        Args:
            fit: The fitted regression.

        Returns:
            One offset a book.
        """
        first = len(fit.covariate_weights) - self.source_covariates.shape[1]
        return self.source_covariates @ fit.covariate_weights[first:, 0]


def fit_fluency_terms(
    measures: np.ndarray, targets: np.ndarray, *, are_stories: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return the means and the weights of the fluency measures.

    The weights are fixed, and negative: in undamaged books the measures mostly indicate verse or
    dialect, so a regression would not learn that damage is bad. The word weights are then fitted
    to the remainder of the target, which offsets the penalty for such books.

    Args:
        measures: The measures, on the last axis.
        targets: The regression targets.
        are_stories: Whether to use the penalties for stories.

    Returns:
        Two arrays, with one value a measure.
    """
    penalties = np.array([FLUENCY_PENALTIES[name][are_stories] for name in FLUENCY_MEASURES])
    return measures.mean(0), -penalties / np.log(2) * targets.std()


def _compute_rating_noise(num_ratings: np.ndarray) -> np.ndarray:
    """The relative variance of each mean rating, which decreases with the number of ratings."""
    is_known = num_ratings > 0
    default_count = np.median(num_ratings[is_known]) if is_known.any() else 1
    noise = 1 / np.where(is_known, num_ratings, default_count) + 1 / SATURATING_RATING_COUNT
    return noise / noise.mean()
