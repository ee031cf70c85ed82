"""Fits the experts' gates: principal components and k-means centroids. No rating is used."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from hf_likeability.models.modeling_bag_of_words_head import compute_rbf_kernel

AXES = 24
EXPERTS = 64
# The variance of the books' coordinates that comes from their words, and from their lengths.
WORD_VARIANCE, LENGTH_VARIANCE = 0.7, 0.1
# Lengths that hardly differ must not be scaled up until they do.
_MIN_LOG_LENGTH_STD = 0.5
# Keeps the experts' weights small enough for float32.
_JITTER = 1e-3
_MAX_SAMPLE_ROWS = 3000
_BOOKS_PER_AXIS = 10


@dataclass(frozen=True, kw_only=True)
class Projection:
    """Maps feature vectors to scaled words, and to the Nyström features of an RBF kernel."""

    mean_profile: np.ndarray
    bucket_scales: np.ndarray
    axis_weights: np.ndarray
    length_scale: np.ndarray
    landmarks: np.ndarray

    @property
    def whitening(self) -> np.ndarray:
        """The matrix that makes the inner products of gates approximate the RBF kernel."""
        kernel = compute_rbf_kernel(np, self.landmarks, self.landmarks).astype(float)
        eigenvalues, eigenvectors = np.linalg.eigh(kernel)
        return eigenvectors / np.sqrt(eigenvalues + _JITTER)

    def transform(self, vectors: np.ndarray, log_lengths: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the books' centered and scaled vectors, and their whitened gates.

        Args:
            vectors: One feature vector a book.
            log_lengths: The logarithm of each book's word count.

        Returns:
            The word features and the gates.
        """
        words = vectors - self.mean_profile
        coordinates = np.column_stack([words @ self.axis_weights, log_lengths * self.length_scale])
        words *= self.bucket_scales
        gates = compute_rbf_kernel(np, coordinates, self.landmarks) @ self.whitening
        return words, gates.astype(np.float32)


def sample_rows(row_count: int) -> np.ndarray:
    """Return the indices of a bounded random sample of rows.

    Args:
        row_count: The number of rows.

    Returns:
        Row indices.
    """
    return np.sort(np.random.default_rng(0).permutation(row_count)[:_MAX_SAMPLE_ROWS])


def fit_projection(
    vectors: np.ndarray, log_lengths: np.ndarray, genres: np.ndarray | None
) -> Projection:
    """Fit a projection on a sample of books.

    Args:
        vectors: Their feature vectors.
        log_lengths: The logarithms of their word counts.
        genres: One-hot rows, or zeros where unknown. If provided, each bucket is weighted by the
            fraction of its variance that lies between genres.

    Returns:
        The projection.
    """
    mean_profile = vectors.mean(0, dtype=np.float32)
    words = vectors - mean_profile
    scales = compute_bucket_scales(words, genres)
    words *= scales
    axis_count = int(np.clip(len(words) // _BOOKS_PER_AXIS, 5, AXES))
    _, singular_values, axes = randomized_svd(words, axis_count, random_state=0)
    axes = axes.T * np.sqrt(
        WORD_VARIANCE * len(words) / max(np.square(singular_values).sum(), 1e-6)
    )
    length_scale = np.sqrt(LENGTH_VARIANCE) / max(log_lengths.std(), _MIN_LOG_LENGTH_STD)
    coordinates = np.column_stack([words @ axes, log_lengths * length_scale])
    expert_count = min(EXPERTS, len(np.unique(coordinates.round(3), axis=0)))
    return Projection(
        mean_profile=mean_profile,
        bucket_scales=scales,
        axis_weights=(axes * scales[:, None]).astype(np.float32),
        length_scale=np.array(length_scale),
        landmarks=KMeans(expert_count, random_state=0).fit(coordinates).cluster_centers_,
    )


def compute_bucket_scales(words: np.ndarray, genres: np.ndarray | None) -> np.ndarray:
    """Return the factors that give centered vectors a total variance of 1; see `fit_projection`.

    Args:
        words: The centered vectors, one row a book.
        genres: The books' genres, as in `fit_projection`, or None.

    Returns:
        One scale a bucket.
    """
    variances = np.einsum("ij,ij->j", words, words) / len(words) + 1e-12
    weights = np.ones(len(variances))
    if genres is not None:
        sums = genres.T.astype(np.float32) @ words
        weights = (1 / genres.sum(0).clip(1)) @ np.square(sums) / len(words) / variances + 1e-3
    return np.sqrt(weights / (weights @ variances)).astype(np.float32)
