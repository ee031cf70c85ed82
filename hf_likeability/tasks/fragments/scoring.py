"""Runs a model on held-out fragments, and calibrates an authorship model on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from datasets import Dataset

from hf_likeability.models.calibration_authorship import ScoredPassages, score_calibration_passages
from hf_likeability.models.modeling_fragment import FragmentPreTrainedModel
from hf_likeability.tasks.fragments.data import Fragments
from hf_likeability.training.distributed import map_across_ranks


class Scores(NamedTuple):
    """Logits of authors, or a column of levels."""

    fragments: np.ndarray  # one row per fragment
    works: np.ndarray  # one row per entry of `Fragments.group_by_work`


def concatenate_scores(folds: Sequence[Scores]) -> Scores:
    """Join the scores of several folds.

    Args:
        folds: The scores of each fold's held-out fragments.

    Returns:
        Their rows, fold after fold.
    """
    return Scores(*map(np.concatenate, zip(*folds, strict=True)))


def compute_fragment_outputs(
    model: FragmentPreTrainedModel, fragments: Fragments, output_name: str = "logits"
) -> np.ndarray:
    """Run `forward` on each fragment, sharded over the ranks.

    Args:
        model: Any fragment model.
        fragments: The inputs.
        output_name: "logits" or "embeddings".

    Returns:
        One row per fragment, on every rank.
    """
    rows = map_across_ranks(
        Dataset.from_dict({"text": list(fragments.text)}),
        lambda shard: (
            output.outputs[output_name]
            for output in model.iterate_passage_outputs([text] for text in shard["text"][:])
        ),
        desc="Scoring",
        unit="fragment",
    )
    return np.stack(rows)


def score_fragments(model: FragmentPreTrainedModel, fragments: Fragments) -> Scores:
    """Score each fragment, and each work as a whole.

    Args:
        model: Any fragment model.
        fragments: The inputs.

    Returns:
        The authors' logits, or the results of `model.compute_levels`.
    """
    logits = compute_fragment_outputs(model, fragments).astype(np.float64)
    scores = Scores(logits, model.score_groups(fragments.text, fragments.group_by_work(), logits))
    if model.config.is_regression:
        return Scores(*(model.compute_levels(rows)[:, None] for rows in scores))
    return scores


def score_for_calibration(
    model: FragmentPreTrainedModel, fragments: Fragments, scores: Scores
) -> list[ScoredPassages]:
    """Score held-out works at each calibration length.

    Args:
        model: An authorship model.
        fragments: Rows that `model` was not trained on.
        scores: The result of `score_fragments` for them.

    Returns:
        One fold of `fit_authorship_calibration`.
    """
    groups = fragments.group_by_work()
    class_ids = model.encode_labels(fragments.target[indices[0]] for indices in groups)
    works = [fragments.text[indices].tolist() for indices in groups]
    return score_calibration_passages(model, works, class_ids.tolist(), scores.fragments)
