"""`--task likeability`."""

from collections.abc import Callable
from dataclasses import replace

from datasets import Dataset

from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.tasks.base import Task
from hf_likeability.tasks.likeability.arguments import LikeabilityArguments
from hf_likeability.tasks.likeability.bag_of_words.run import train_bag_of_words
from hf_likeability.tasks.likeability.card import get_card_fields
from hf_likeability.tasks.likeability.evaluation import evaluate_held_out, predict_result_rows
from hf_likeability.tasks.likeability.first_stage import train_first_stage
from hf_likeability.tasks.likeability.second_stage.arguments import HEAD_DEFAULTS
from hf_likeability.tasks.likeability.second_stage.run import train_second_stage
from hf_likeability.tasks.likeability.tables import format_evaluation
from hf_likeability.training.context import TrainingContext, TrainingResult
from hf_likeability.training.preprocessing import prepare_splits

TRAINERS: dict[str, Callable[[TrainingContext], TrainingResult]] = {
    "segments": train_first_stage,
    "counted": train_bag_of_words,
    **dict.fromkeys(HEAD_DEFAULTS, train_second_stage),
}


def _load_splits(settings: LikeabilityArguments) -> dict[str, Dataset]:
    return prepare_splits(settings.load(), settings.trimming)


def _train(context: TrainingContext) -> TrainingResult:
    result = TRAINERS[context.settings.head](context)
    assert result.predict is not None
    protocols, predictions = {}, []
    for split in context.held_out:
        books = context.splits[split]
        if split in result.fitted_on or not len(books):
            continue
        rows = predict_result_rows(result.model, books, result.predict)
        protocols[split] = evaluate_held_out(context.splits, split, rows)
        targets = zip(books["id"], books["label"], books["rating"], rows[MODEL_ROW], strict=True)
        predictions += [
            {"id": book_id, "split": split, "true_label": label, "true_rating": rating, **row}
            for book_id, label, rating, row in targets
        ]
    return replace(result, protocols=protocols | result.protocols, predictions=predictions)


LIKEABILITY = Task(
    heads=TRAINERS,
    arguments_class=LikeabilityArguments,
    load_splits=_load_splits,
    train=_train,
    format_evaluation=format_evaluation,
    get_card_fields=get_card_fields,
)
