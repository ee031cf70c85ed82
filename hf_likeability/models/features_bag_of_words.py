"""From a text's token ids to the inputs of the bag-of-words model's arithmetic, in NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .fluency_bag_of_words import FLUENCY_MEASURES, Fluency, Weights, measure_fluency
from .frequencies import to_feature_vectors
from .mechanics_bag_of_words import remove_quotes
from .stories_bag_of_words import (
    MAX_STORY_WORDS,
    STORY_MEASURES,
    extract_story_ngrams,
    measure_story,
)
from .tokens_bag_of_words import to_buckets

# The token counts at which `length_shifts` is defined.
SHIFT_KNOTS = 400 * 3 ** np.arange(7)


@dataclass(frozen=True, kw_only=True)
class TextFeatures:
    """What the model extracts from one text."""

    token_ids: np.ndarray  # without padding
    retained_fraction: float  # of the tokens, once padding is removed
    counts: np.ndarray  # of each bucket in the vocabulary
    vector: np.ndarray
    fluency: Fluency | None

    @property
    def measures(self) -> np.ndarray:
        """The fluency measures; zeros for a model without them."""
        return self.fluency.measures if self.fluency else np.zeros(len(FLUENCY_MEASURES))


def count_buckets(config: Any, buckets: np.ndarray, token_ids: np.ndarray) -> np.ndarray:
    """Count the tokens in each bucket of a vocabulary.

    Args:
        config: Provides `bucket_bits`.
        buckets: The vocabulary.
        token_ids: Ids from `encode_tokens`.

    Returns:
        One float32 count a bucket.
    """
    counts = np.bincount(to_buckets(token_ids, config.bucket_bits), minlength=buckets[-1] + 1)
    return counts.take(buckets).astype(np.float32)


def compute_vector(
    config: Any, weights: Weights, counts: np.ndarray, token_count: int
) -> np.ndarray:
    """Compute a feature vector whose expectation does not depend on the amount of text.

    Args:
        config: Provides `normalizes_by_vocabulary`, `saturation` and `has_length_shifts`.
        weights: Provides `length_shifts`.
        counts: The output of `count_buckets`.
        token_count: The number of tokens, including those outside the vocabulary.

    Returns:
        One float32 value a bucket.
    """
    total = int(counts.sum()) if config.normalizes_by_vocabulary else token_count
    vector = to_feature_vectors(counts / max(total, 1), config.saturation)
    if config.has_length_shifts:
        knot_indices = np.arange(len(SHIFT_KNOTS))
        position = np.interp(np.log(max(token_count, 1)), np.log(SHIFT_KNOTS), knot_indices)
        basis = (1 - np.abs(position - knot_indices)).clip(0).astype(np.float32)
        vector -= basis @ weights["length_shifts"]
    return vector


def extract_text_features(config: Any, weights: Weights, token_ids: np.ndarray) -> TextFeatures:
    """Measure a text's fluency, remove its padding and count its words.

    Args:
        config: The model's configuration.
        weights: The model's weights.
        token_ids: Ids from `encode_tokens`.

    Returns:
        The features.
    """
    fluency = measure_fluency(weights, token_ids) if config.has_fluency else None
    retained_ids = token_ids
    if fluency and fluency.is_padding.any() and not fluency.is_padding.all():
        retained_ids = token_ids[~fluency.is_padding]
    counts = count_buckets(config, weights["buckets"], retained_ids)
    return TextFeatures(
        token_ids=retained_ids,
        retained_fraction=len(retained_ids) / len(token_ids) if len(token_ids) else 1.0,
        counts=counts,
        vector=compute_vector(config, weights, counts, len(retained_ids)),
        fluency=fluency,
    )


def compute_length(features: TextFeatures, word_count: int, full_words: int | None) -> int:
    """Return the whole book's word count: `full_words`, or else `word_count` without padding.

    Args:
        features: The text's features.
        word_count: The text's number of words.
        full_words: The whole book's number of words, if the text is an excerpt.

    Returns:
        A positive word count.
    """
    return full_words or max(round(word_count * features.retained_fraction), 1)


def build_inputs(
    config: Any, weights: Weights, texts: Sequence[TextFeatures], lengths: Sequence[int]
) -> dict[str, np.ndarray]:
    """Stack texts' features, and route modern short stories to their own head.

    Args:
        config: The model's configuration.
        weights: The model's weights.
        texts: The features of each text.
        lengths: The output of `compute_length` for each text.

    Returns:
        The `inputs` of `compute_outputs`, except for `genre_ids`.
    """
    inputs = {
        "vectors": np.stack([text.vector for text in texts]),
        "measures": np.array([text.measures for text in texts], dtype=np.float32),
        "log_lengths": np.log(lengths).astype(np.float32),
        "is_story": np.zeros(len(texts), dtype=bool),
    }
    if not config.has_stories:
        return inputs
    is_modern = inputs["vectors"] @ weights["router_weights"] + weights["router_bias"] > 0
    inputs["is_story"] = is_modern & (np.array(lengths) <= MAX_STORY_WORDS)
    story_rows = np.flatnonzero(inputs["is_story"]).tolist()
    stories = {row: remove_quotes(texts[row].token_ids) for row in story_rows}
    shape = len(texts), 2, max(map(len, stories.values()), default=0)
    buckets, values = np.zeros(shape, np.int64), np.zeros(shape, np.float32)
    measures = np.zeros((len(texts), len(STORY_MEASURES)), np.float32)
    for row, token_ids in stories.items():
        span = row, slice(None), slice(len(token_ids))
        buckets[span], values[span] = extract_story_ngrams(token_ids)
        measures[row] = measure_story(token_ids)
    return inputs | {"story_buckets": buckets, "story_values": values, "story_measures": measures}
