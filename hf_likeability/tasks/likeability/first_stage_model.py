"""Creates the segments model that a run starts from."""

import copy

import numpy as np

from hf_likeability.evaluation.outcomes import BookMetadata
from hf_likeability.loading import load_model
from hf_likeability.models.configuration_segments import SegmentsConfig
from hf_likeability.models.errors import InputError
from hf_likeability.models.modeling_segments import SegmentsForSequenceClassification
from hf_likeability.tasks.likeability.arguments import SEGMENTING_ARGUMENTS
from hf_likeability.tasks.likeability.loss_inputs import get_book_targets
from hf_likeability.tasks.likeability.targets import get_regression_target
from hf_likeability.training.context import TrainingContext
from hf_likeability.training.encoders import (
    get_dropout_overrides,
    get_max_segment_length,
    load_encoder,
)


def create_segments_model(context: TrainingContext) -> SegmentsForSequenceClassification:
    """Load `--model_name_or_path`, or else put a new head on `--encoder`.

    Args:
        context: The run.

    Returns:
        The model to fine-tune.
    """
    if context.settings.model_name_or_path:
        return _load_for_training(context)
    settings, train = context.settings, context.splits["train"]
    encoder, tokenizer = load_encoder(settings, add_character_token=bool(settings.masking))
    shared_fields = context.get_config_fields()
    has_genres = len(shared_fields["genres"]) > 1
    if not has_genres and (settings.genre_first or settings.alpha == 0):
        raise InputError("training on the genre needs training books of two genres or more")
    ratings = get_book_targets(train, [])["rating_targets"].numpy()
    ratings = ratings[~np.isnan(ratings)].tolist()
    targets = {
        "label": True,
        "genre": has_genres and (settings.alpha < 1 or settings.genre_first),
        "rating": has_usable_ratings(context) and settings.rating_weight > 0,
    }
    config = SegmentsConfig(
        **shared_fields,
        **{name: getattr(settings, name) for name in SEGMENTING_ARGUMENTS},
        encoder_config=encoder.config,
        segment_length=min(settings.segment_length, get_max_segment_length(encoder, tokenizer)),
        targets=[target for target, is_trained in targets.items() if is_trained],
        alpha=settings.alpha,
        rating_weight=settings.rating_weight,
        rating_mean=float(np.mean(ratings or 0)),
        rating_spread=float(np.std(ratings or 0)) or 1.0,
    )
    model = SegmentsForSequenceClassification(config)
    model.encoder.load_state_dict(encoder.state_dict(), strict=False)
    model.tokenizer = tokenizer
    return model


def has_usable_ratings(context: TrainingContext) -> bool:
    """Check whether the training books' ratings can be a regression target.

    Args:
        context: The run.

    Returns:
        Whether the first source's ratings are mostly present, agree with the labels and are
        not skewed.
    """
    metadata = BookMetadata.from_dataset(context.splits["train"])
    return get_regression_target(metadata[metadata.source == metadata.source[0]])[1]


def _load_for_training(context: TrainingContext) -> SegmentsForSequenceClassification:
    """The saved model keeps its genres, targets and segmenting."""
    settings = context.settings
    saved = load_model(settings.model_name_or_path)
    if not isinstance(saved, SegmentsForSequenceClassification):
        raise InputError(f"{settings.model_name_or_path} is not a model of --head segments")
    config = copy.deepcopy(saved.config)
    config.encoder_config.update(get_dropout_overrides(config.encoder_config, settings))
    config.alpha, config.calibration_fingerprints = settings.alpha, None
    config.rating_weight = settings.rating_weight if has_usable_ratings(context) else 0.0
    config.library_version = context.get_config_fields()["library_version"]
    model = SegmentsForSequenceClassification(config)
    model.load_state_dict(saved.state_dict())
    model.tokenizer = saved.tokenizer
    return model
