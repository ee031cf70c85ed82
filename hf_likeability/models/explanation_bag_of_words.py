"""Splits a bag-of-words score into the contributions of a manuscript's words and measures."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .features_bag_of_words import TextFeatures
from .fluency_bag_of_words import FLUENCY_MEASURES, Weights
from .mechanics_bag_of_words import find_quotes
from .modeling_bag_of_words_head import RESIDUAL_WEIGHT, compute_fluency_terms, compute_story_terms
from .stories_bag_of_words import STORY_MEASURES
from .tokens_bag_of_words import PUNCTUATION, encode_tokens, has_flag, split_tokens, to_buckets

ABSENT_WORDS = "common words that it does not use"
KIND_AND_LENGTH = "kind of book and length"


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Contributions that add up, with `baseline`, to the score: in stars, or ranks for a story.

    Args:
        baseline: The model's intercept.
        words: The contribution of each of the manuscript's words, in lower case.
        measures: The contribution of everything else, by a readable name.
    """

    baseline: float
    words: dict[str, float]
    measures: dict[str, float]


def get_word_weights(weights: Weights, gates: np.ndarray) -> np.ndarray:
    """Return each bucket's weight for a book with these gates.

    Args:
        weights: The model's weights.
        gates: One book's gates, from `compute_outputs`.

    Returns:
        One weight a bucket.
    """
    return weights["expert_weights"] @ gates + weights[RESIDUAL_WEIGHT][0]


def explain_score(
    config: Any,
    weights: Weights,
    prose: str,
    features: TextFeatures,
    inputs: Mapping[str, np.ndarray],
    outputs: Mapping[str, np.ndarray],
) -> Explanation:
    """Attribute one book's score. The model stores no words, so they are looked up in `prose`.

    Args:
        config: The model's configuration.
        weights: The model's weights.
        prose: The book's text.
        features: Its features.
        inputs: The batch of one that `compute_outputs` received.
        outputs: The book's row of its outputs.

    Returns:
        The explanation.
    """
    tokens = split_tokens(prose)
    positions = np.arange(len(tokens))
    if features.fluency and features.retained_fraction < 1:
        positions = positions[~features.fluency.is_padding]
    all_token_ids = encode_tokens(tokens)
    if outputs["is_story"]:
        positions = positions[~find_quotes(all_token_ids[positions])]
    token_ids = all_token_ids[positions]
    if outputs["is_story"]:
        baseline = float(weights["story_bias"])
        token_terms, *terms = (terms[0] for terms in compute_story_terms(np, weights, inputs))
        measures = dict(zip(STORY_MEASURES + FLUENCY_MEASURES, np.hstack(terms), strict=True))
    else:
        baseline = float(weights["mean_score"])
        bucket_terms = outputs["embeddings"] * get_word_weights(weights, outputs["gates"])
        buckets = to_buckets(token_ids, config.bucket_bits)
        # Words in one bucket share its term in proportion to their counts.
        terms_by_bucket = np.zeros(1 << config.bucket_bits)
        terms_by_bucket[weights["buckets"]] = bucket_terms
        token_terms = terms_by_bucket[buckets] / np.bincount(buckets)[buckets]
        measures = {ABSENT_WORDS: bucket_terms.sum() - token_terms.sum()}
        if config.has_fluency:
            fluency_terms = compute_fluency_terms(weights, features.measures)
            measures |= dict(zip(FLUENCY_MEASURES, fluency_terms, strict=True))
        attributed = baseline + token_terms.sum() + sum(measures.values())
        measures[KIND_AND_LENGTH] = outputs["scores"] - attributed

    is_mark = has_flag(token_ids, PUNCTUATION)
    if token_terms[is_mark].any():
        measures["punctuation"] = token_terms[is_mark].sum()
    positions, token_terms = positions[~is_mark], token_terms[~is_mark]
    _, firsts, inverse = np.unique(tokens.hashes[positions], return_index=True, return_inverse=True)
    words = {}
    for position, term in zip(positions[firsts], np.bincount(inverse, token_terms), strict=True):
        if term:
            words[prose[tokens.starts[position] : tokens.ends[position]].lower()] = float(term)
    return Explanation(
        baseline=baseline,
        words=words,
        measures={name: float(term) for name, term in measures.items()},
    )
