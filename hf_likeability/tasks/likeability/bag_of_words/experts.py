"""Fits the weights that produce a book's score: from scratch, or by adapting a trained model."""

from dataclasses import dataclass

import numpy as np

from hf_likeability.models.modeling_bag_of_words_head import RESIDUAL_WEIGHT, compute_fluency_terms
from hf_likeability.tasks.likeability.bag_of_words.inference import predict_rows
from hf_likeability.tasks.likeability.bag_of_words.problem import Problem, fit_fluency_terms
from hf_likeability.tasks.likeability.bag_of_words.projection import (
    Projection,
    compute_bucket_scales,
    fit_projection,
    sample_rows,
)
from hf_likeability.tasks.likeability.bag_of_words.sharding import Design, LinearFit, fit_sharded

# The prior standard deviation of the experts' biases, relative to their word weights.
_BIAS_STD = 0.7
# In nats a book: about 4% more unexplained variance.
_LOSS_TOLERANCE = 0.02
# The prior on the factor of a base model's score, in units of the two targets' deviations.
_BASE_SLOPE_MEAN, _BASE_SLOPE_STD, _MIN_BASE_SLOPE = 0.8, 1.0, 0.1


@dataclass(frozen=True, kw_only=True)
class Experts:
    """The score's weights, with what the other fits need."""

    weights: dict[str, np.ndarray]
    projection: Projection
    held_out: np.ndarray  # each book's score with its author left out, without a source's offset
    source_offsets: np.ndarray


def fit_experts(problem: Problem) -> Experts:
    """Fit the Gaussian process with the kernel `rbf(coordinates) * (bias + words @ words)`.

    Args:
        problem: The training books.

    Returns:
        The weights and held-out scores.
    """
    weights, penalties = {}, np.zeros(len(problem.rows))
    if problem.corpus.vocabulary.config.has_fluency:
        means, slopes = fit_fluency_terms(problem.measures, problem.targets)
        weights = {"fluency_means": means, "fluency_weights": slopes}
        penalties = compute_fluency_terms(weights, problem.measures).sum(1)
    sample = sample_rows(len(problem.rows))

    def fit_with(genres: np.ndarray | None) -> tuple[Projection, LinearFit]:
        projection = fit_projection(
            problem.get_vectors(sample), problem.log_lengths[sample], genres
        )

        def build_design(rows: np.ndarray) -> Design:
            words, gates = projection.transform(
                problem.get_vectors(rows), problem.log_lengths[rows]
            )
            covariates = np.hstack([_BIAS_STD * gates, problem.source_covariates[rows]])
            return Design(words=words, gates=gates, covariates=covariates)

        targets = (problem.targets - penalties)[:, None]
        return projection, fit_sharded(build_design, targets, problem.noise, problem.groups)

    projection, fit = fit_with(None)
    if len(problem.genres) > 1:
        # Words that separate genres are preferred, unless the likelihood is clearly lower.
        weighted = fit_with(problem.one_hot_genres[sample])
        if weighted[1].loss < fit.loss + _LOSS_TOLERANCE:
            projection, fit = weighted
    whitening, offsets = projection.whitening, problem.get_source_offsets(fit)
    weights |= {
        "expert_weights": fit.word_weights[..., 0]
        @ whitening.T
        * projection.bucket_scales[:, None],
        "expert_biases": _BIAS_STD * whitening @ fit.covariate_weights[: len(whitening), 0],
        "mean_score": fit.intercept[0],
        RESIDUAL_WEIGHT: np.zeros((1, len(projection.mean_profile))),
    }
    return Experts(
        weights=weights,
        projection=projection,
        held_out=fit.held_out[:, 0] + penalties - offsets,
        source_offsets=offsets,
    )


def adapt_experts(problem: Problem) -> Experts:
    """Fit a linear correction to the scaled score of the model that the corpus was extracted by.

    Args:
        problem: The training books.

    Returns:
        The weights and held-out scores.
    """
    vocabulary = problem.corpus.vocabulary
    base, sample = vocabulary.weights, sample_rows(len(problem.rows))
    centered = problem.get_vectors(sample) - base["mean_profile"]
    projection = Projection(
        bucket_scales=compute_bucket_scales(centered - centered.mean(0), None),
        **{
            name: base[name]
            for name in ("mean_profile", "axis_weights", "length_scale", "landmarks")
        },
    )
    # Without bounds, and at the new corpus's range of lengths, as the adapted model will run.
    knots = np.linspace(
        problem.log_lengths.min(), problem.log_lengths.max(), len(base["log_lengths"])
    )
    unbounded = base | {"score_bounds": np.array([-np.inf, np.inf]), "log_lengths": knots}
    base_scores = predict_rows(vocabulary.config, unbounded, problem.corpus, problem.rows)["scores"]
    base_std = max(np.ptp(base["error_quantiles"].mean(1)) / 2, base_scores.std(), 1e-6)
    standardized = (base_scores - base["mean_score"]) / base_std
    prior_slope = _BASE_SLOPE_MEAN * problem.targets.std()

    def fit_with(slope: float, slope_std: float) -> LinearFit:
        def build_design(rows: np.ndarray) -> Design:
            words, gates = projection.transform(
                problem.get_vectors(rows), problem.log_lengths[rows]
            )
            covariates = [_BIAS_STD * gates, slope_std * standardized[rows, None]]
            covariates.append(problem.source_covariates[rows])
            ones = np.ones((len(rows), 1), dtype=np.float32)
            return Design(words=words, gates=ones, covariates=np.hstack(covariates))

        targets = (problem.targets - slope * standardized)[:, None]
        return fit_sharded(build_design, targets, problem.noise, problem.groups)

    whitening = projection.whitening
    fit = fit_with(prior_slope, _BASE_SLOPE_STD)
    slope = prior_slope + _BASE_SLOPE_STD * fit.covariate_weights[len(whitening), 0]
    if slope < (min_slope := _MIN_BASE_SLOPE * problem.targets.std()):
        # A negative factor would turn the fluency penalties into rewards.
        slope = prior_slope = min_slope
        fit = fit_with(slope, 0.0)
    factor, offsets = slope / base_std, problem.get_source_offsets(fit)
    biases = _BIAS_STD * whitening @ fit.covariate_weights[: len(whitening), 0]
    correction = fit.word_weights[:, 0, 0] * projection.bucket_scales
    weights = {
        "expert_weights": factor * base["expert_weights"],
        "expert_biases": factor * base["expert_biases"] + biases,
        "mean_score": fit.intercept[0],
        RESIDUAL_WEIGHT: factor * base[RESIDUAL_WEIGHT] + correction,
    }
    if vocabulary.config.has_fluency:
        weights["fluency_weights"] = factor * base["fluency_weights"]
    return Experts(
        weights=weights,
        projection=projection,
        held_out=fit.held_out[:, 0] + prior_slope * standardized - offsets,
        source_offsets=offsets,
    )
