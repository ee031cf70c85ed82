"""Evaluates saved likeability models on a dataset."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from hf_likeability.corpora import BENCHMARK
from hf_likeability.evaluation.protocols import REFITTING_PROTOCOLS
from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.models.errors import InputError
from hf_likeability.models.modeling_bag_of_words import BagOfWordsForSequenceClassification
from hf_likeability.tasks.likeability.bag_of_words.training import create_bag_of_words_estimators
from hf_likeability.tasks.likeability.evaluation import (
    evaluate_held_out,
    evaluate_refitted,
    predict_result_rows,
)
from hf_likeability.training.dataset_arguments import DatasetArguments
from hf_likeability.training.preprocessing import predict_books, prepare_splits
from hf_likeability.training.text_digests import reject_trained_texts


def evaluate_models(
    models: Mapping[str, Any],
    dataset_arguments: DatasetArguments,
    protocols: Sequence[str] | None,
    *,
    repeats: int,
    seed: int,
) -> dict[str, Any]:
    """Evaluate one model, or compare several on the same books.

    Args:
        models: The models, by their value of `--model`.
        dataset_arguments: The dataset.
        protocols: The protocols. By default "test", and cross-validation too for a single
            bag-of-words model on the benchmark.
        repeats: The number of repeats of cross-validation.
        seed: The seed of the first repeat.

    Returns:
        The results, by protocol.

    Raises:
        InputError: If a protocol does not apply, or a model was trained on a held-out book.
    """
    is_bag_of_words = [isinstance(m, BagOfWordsForSequenceClassification) for m in models.values()]
    can_refit = is_bag_of_words == [True]
    if not protocols:
        is_benchmark = dataset_arguments.dataset == BENCHMARK
        protocols = ["test", *(["random", "authors"] if can_refit and is_benchmark else [])]
    if not can_refit and set(protocols) & set(REFITTING_PROTOCOLS):
        raise InputError("only a single counted model can be refitted here: use --protocol test")
    if any(is_bag_of_words) and "validation" in protocols:
        raise InputError("a counted model is fitted on the validation books: use --protocol test")

    dataset = dataset_arguments.load(for_training=False)
    held_out_splits = [protocol for protocol in protocols if protocol in dataset]
    for split in held_out_splits:
        if not len(dataset[split]):
            raise InputError(
                f"the dataset has no {split} books: name some in a column called split"
            )
    splits = {
        name: prepare_splits(dataset, model.config.trimming) for name, model in models.items()
    }
    for name in models:
        reject_trained_texts(name, [splits[name][split] for split in held_out_splits])

    reference_splits = next(iter(splits.values()))
    results = {}
    for protocol in protocols:
        if protocol in REFITTING_PROTOCOLS:
            results[protocol] = evaluate_refitted(
                reference_splits,
                protocol,
                create_bag_of_words_estimators,
                repeats=repeats,
                seed=seed,
            )
        elif len(models) == 1:
            [model] = models.values()
            books = reference_splits[protocol]
            rows = predict_result_rows(model, books, partial(predict_books, model))
            results[protocol] = evaluate_held_out(reference_splits, protocol, rows)
        else:
            # A directory called `model` must not be taken for the row of a single model.
            rows = {
                f"./{name}" if name == MODEL_ROW else name: predict_books(
                    model, splits[name][protocol]
                )
                for name, model in models.items()
            }
            results[protocol] = evaluate_held_out(
                reference_splits, protocol, rows, paired_names=list(rows)
            )
    return results
