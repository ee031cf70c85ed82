"""`--head counted`."""

from functools import partial
from typing import Any

from datasets import concatenate_datasets

from hf_likeability.evaluation.protocols import FIRST_SEED, REPEATS
from hf_likeability.loading import load_model
from hf_likeability.models.errors import InputError
from hf_likeability.tasks.likeability.bag_of_words.training import (
    create_bag_of_words_estimators,
    fit_bag_of_words,
)
from hf_likeability.tasks.likeability.evaluation import evaluate_refitted
from hf_likeability.training.context import TrainingContext, TrainingResult
from hf_likeability.training.preprocessing import predict_books

# The model is calibrated on leave-one-author-out scores, so it needs no validation split.
FITTED_ON = ("train", "validation")


def train_bag_of_words(context: TrainingContext) -> TrainingResult:
    """Fit the model, or adapt `--model_name_or_path`, and run the `--protocol` evaluations.

    Args:
        context: The run's settings and splits.

    Returns:
        The model and its evaluations.
    """
    settings, config_fields = context.settings, context.get_config_fields()
    base_model: Any = None
    if settings.model_name_or_path:
        base_model = load_model(settings.model_name_or_path)
        if base_model.config.language == "en" and config_fields["language"] != "en":
            raise InputError(
                f"{settings.model_name_or_path} reads English, and the training books are not in "
                "English: train without --model_name_or_path"
            )
    books = concatenate_datasets([context.splits[split] for split in FITTED_ON])
    model = fit_bag_of_words(books, base_model, **config_fields)
    create_estimators = partial(create_bag_of_words_estimators, base_model=base_model)
    protocols = {
        name: evaluate_refitted(
            context.splits, name, create_estimators, repeats=REPEATS, seed=FIRST_SEED
        )
        for name in settings.protocol or ()
    }
    return TrainingResult(
        model=model, predict=partial(predict_books, model), fitted_on=FITTED_ON, protocols=protocols
    )
