"""Trains the bag-of-words model, and refits it for cross-validation."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from scipy.special import expit

from hf_likeability.evaluation.outcomes import Estimator, Predictions
from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.models.configuration_bag_of_words import BagOfWordsConfig
from hf_likeability.models.modeling_bag_of_words import BagOfWordsForSequenceClassification
from hf_likeability.models.modeling_bag_of_words_head import FORMAT_1_FIELDS
from hf_likeability.models.preparation import MIN_WORDS
from hf_likeability.models.results import DEFAULT_THRESHOLD
from hf_likeability.tasks.likeability.bag_of_words import diagnostics
from hf_likeability.tasks.likeability.bag_of_words.data import Corpus, extract_corpus
from hf_likeability.tasks.likeability.bag_of_words.fitting import fit_book_head
from hf_likeability.tasks.likeability.bag_of_words.genres import list_genre_aliases
from hf_likeability.tasks.likeability.bag_of_words.inference import predict_rows
from hf_likeability.tasks.likeability.bag_of_words.stories import fit_router, fit_story_head
from hf_likeability.tasks.likeability.evaluation import GIVEN_GENRE_ROW


def fit_bag_of_words(
    books: Dataset,
    base_model: BagOfWordsForSequenceClassification | None = None,
    **config_fields: Any,
) -> BagOfWordsForSequenceClassification:
    """Fit and calibrate a model, in time linear in the number of books.

    Args:
        books: Preprocessed books. Probabilities are calibrated on the source of the first.
        base_model: A trained model to adapt, instead of starting from scratch.
        **config_fields: Fields of `LikeabilityConfig`.

    Returns:
        The model, in evaluation mode.
    """
    corpus = extract_corpus(books, base_model)
    head = fit_book_head(corpus, np.flatnonzero(~corpus.is_story))
    weights, genres = head.weights | {"word_rates": corpus.word_rates}, head.problem.genres
    extractor_fields = {name: getattr(corpus.vocabulary.config, name) for name in FORMAT_1_FIELDS}
    fitted_fields: dict[str, Any] = extractor_fields | {
        "genres": genres,
        "genre_aliases": list_genre_aliases(genres),
        "threshold": head.threshold,
        "num_buckets": len(weights["buckets"]),
        "num_axes": weights["axis_weights"].shape[1],
        "num_experts": len(weights["landmarks"]),
        "has_ratings": head.problem.has_ratings,
        "has_word_rates": True,
        "has_stories": bool(corpus.is_story.any()),
        "norms": diagnostics.measure_norms(books, head),
        "norm_quantiles": diagnostics.NORM_QUANTILES,
        "reliability": diagnostics.measure_reliability(head),
    }
    config = BagOfWordsConfig(**config_fields | fitted_fields)
    if config.has_ratings:
        config.excerpt_scales = diagnostics.fit_excerpt_scales(config, head)
    if config.has_fluency:
        thresholds = diagnostics.fit_rejection_thresholds(corpus, config.min_words)
        weights["rejection_thresholds"] = thresholds
    if config.has_stories:
        # The stories outnumber the books, and must not lower the minimum length.
        config.min_words = MIN_WORDS
        rows = np.flatnonzero(corpus.is_story)
        story_head, stories = fit_story_head(corpus, rows, rows[:0]), corpus.metadata[rows]
        weights |= story_head.weights | fit_router(corpus)
        config.story_reliability = {
            "stories": len(rows),
            "auc": diagnostics.compute_rounded_auc(
                stories.label, story_head.held_out, stories.author
            ),
            "length_auc": diagnostics.compute_rounded_auc(
                stories.label, stories.words, stories.author
            ),
        }
    model = BagOfWordsForSequenceClassification(config)
    model.load_state_dict({name: torch.tensor(weights[name]) for name in model.state_dict()})
    model.mark_calibrated()
    return model.eval()


def create_bag_of_words_estimators(
    books: Dataset, base_model: BagOfWordsForSequenceClassification | None = None
) -> Mapping[str, Estimator]:
    """Create estimators that refit the model on subsets of some books.

    The feature extractor is fitted once, on the texts of all the books and none of their labels.

    Args:
        books: Preprocessed books.
        base_model: A trained model to adapt in each fit.

    Returns:
        The estimator from text alone and, if there are genres, the one given the true genre.
    """
    corpus = extract_corpus(books, base_model)
    # Both estimators get the same folds, and a fold's predictions are far smaller than its model.
    cache: dict[tuple[bytes, bytes], dict[str, Predictions]] = {}

    def estimate(name: str, train: np.ndarray, held_out: np.ndarray) -> Predictions:
        key = train.tobytes(), held_out.tobytes()
        if key not in cache:
            cache[key] = _predict_fold(corpus, train, held_out)
        return cache[key][name]

    names = [MODEL_ROW, GIVEN_GENRE_ROW] if any(corpus.metadata.genre) else [MODEL_ROW]
    return {name: partial(estimate, name) for name in names}


def _predict_fold(
    corpus: Corpus, train: np.ndarray, held_out: np.ndarray
) -> dict[str, Predictions]:
    head = fit_book_head(corpus, train[~corpus.is_story[train]])
    is_story = corpus.is_story[held_out]
    story_log_odds = np.zeros(0)
    if is_story.any():
        story_rows = train[corpus.is_story[train]]
        story_log_odds = fit_story_head(corpus, story_rows, held_out[is_story]).test_log_odds
    ids_by_genre = {genre: index for index, genre in enumerate(head.problem.genres)}
    true_ids = np.array([ids_by_genre.get(genre, -1) for genre in corpus.metadata.genre[held_out]])
    predictions = {}
    for name, genre_ids in ((MODEL_ROW, None), (GIVEN_GENRE_ROW, true_ids)):
        config = corpus.vocabulary.config
        log_odds = predict_rows(config, head.weights, corpus, held_out, genre_ids=genre_ids)[
            "log_odds"
        ]
        log_odds[is_story] = story_log_odds
        thresholds = np.where(is_story, DEFAULT_THRESHOLD, head.threshold)
        predictions[name] = Predictions(expit(log_odds), expit(log_odds) >= thresholds)
    return predictions
