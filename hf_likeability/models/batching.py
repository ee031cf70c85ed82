"""Runs a model over a stream of books in batches, overlapping preprocessing with the device."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import batched
from typing import Any

import torch

from .book import Book
from .errors import InputError
from .modeling_outputs import BookOutput

ACCELERATOR_BATCH_SIZE = 32
PREPROCESSING_THREADS = 4

# A book's index for error messages, the book, and its features.
FeaturizedBook = tuple[int | None, Book, dict[str, Any]]


def iterate_outputs(
    model: Any,
    items: Iterable[Any],
    featurize: Callable[[Any], FeaturizedBook],
    batch_size: int | None = None,
    **forward_options: Any,
) -> Iterator[BookOutput]:
    """Featurize items and run `model.forward` on them, in evaluation mode.

    Args:
        model: A `TextPreTrainedModel`.
        items: The inputs of `featurize`, consumed lazily.
        featurize: Converts one item.
        batch_size: Books per batch. By default 1 on a CPU, where larger batches are no faster.
        **forward_options: Further keyword arguments of `forward`.

    Returns:
        An iterator of one output per item, in order.
    """
    is_cpu = model.device.type == "cpu"
    if batch_size is None:
        batch_size = 1 if is_cpu else ACCELERATOR_BATCH_SIZE
    if batch_size < 1:
        raise InputError(f"batch_size must be at least 1, not {batch_size}")
    books = map(featurize, items) if is_cpu else _prefetch(featurize, items, 2 * batch_size)
    processor = model.processor
    for batch in batched(books, batch_size):
        inputs = processor.pad([features for *_, features in batch]).to(model.device)
        outputs = _run_forward(model, {**inputs, **forward_options})
        is_calibrated = model.is_calibrated
        for row, (index, book, features) in enumerate(batch):
            yield BookOutput(
                book=book,
                features=features,
                outputs={name: values[row] for name, values in outputs.items()},
                is_calibrated=is_calibrated,
                index=index,
            )


@torch.no_grad()
def _run_forward(model: Any, inputs: Any) -> dict[str, Any]:
    training_modules = [module for module in model.modules() if module.training]
    if training_modules:
        model.eval()
    try:
        outputs = model(**inputs, scoring=True, return_dict=True)
    finally:
        for module in training_modules:
            module.training = True
    return {
        name: (values.float() if values.is_floating_point() else values).cpu().numpy()
        for name, values in outputs.items()
        if isinstance(values, torch.Tensor)
    }


def _prefetch(function: Callable[[Any], Any], items: Iterable[Any], depth: int) -> Iterator[Any]:
    """`map`, computed in threads up to `depth` items ahead of the consumer."""
    pending: deque[Future] = deque()
    with ThreadPoolExecutor(PREPROCESSING_THREADS) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
