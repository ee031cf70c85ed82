"""Pointwise mutual information between words and labels (Guarro 2022, equation 3.4)."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from datasets import Dataset, Features, List, Value

from hf_likeability.models import processing_masking, processing_segments, tokens
from hf_likeability.training.preprocessing import map_books

SMOOTHING = 10

Ranking = list[tuple[str, float]]


def compute_smoothed_pmi(counts: np.ndarray) -> np.ndarray:
    """Compute the PMI of classes and words, with `SMOOTHING` added to every count.

    Args:
        counts: Occurrences, of shape `(classes, words)`.

    Returns:
        The PMI in bits, of the same shape.
    """
    joint = (counts + SMOOTHING) / (counts + SMOOTHING).sum()
    return np.log2(joint / (joint.sum(0) * joint.sum(1, keepdims=True)))


def rank_words_by_pmi(counters: Sequence[Counter[str]], top: int) -> list[Ranking]:
    """Rank each class's words.

    Args:
        counters: The word counts of each class.
        top: The maximum length of a ranking.

    Returns:
        For each class, its words and their PMI, highest first.
    """
    words = sorted(set().union(*counters))
    counts = np.array([[counter[word] for word in words] for counter in counters])
    rankings = []
    for class_counts, scores in zip(counts, compute_smoothed_pmi(counts), strict=True):
        # In the smaller class, smoothing alone would rank words that it never uses highly.
        order = np.argsort(-scores, kind="stable")
        indices = order[class_counts[order] > 0][:top]
        rankings.append([(words[index], float(scores[index])) for index in indices])
    return rankings


def count_words(
    prepared: Dataset, *, max_words: int = 0, recognizer: str | None = None
) -> list[Counter[str]]:
    """Count the words of each label.

    Args:
        prepared: Preprocessed books.
        max_words: The number of words to read from the start of each book; 0 reads all.
        recognizer: An NER model, whose person names are excluded.

    Returns:
        The counts for label 0 and for label 1.
    """
    book_counts = map_books(
        prepared,
        _count_book_words,
        depends_on=[processing_masking, processing_segments, tokens],
        desc="Counting words",
        recognizer=recognizer,
        input_columns="prose",
        remove_columns=prepared.column_names,
        features=Features(distinct=List(Value("string")), counts=List(Value("int64"))),
        fn_kwargs={"max_words": max_words, "recognizer": recognizer},
    )
    counters: list[Counter[str]] = [Counter(), Counter()]
    for label, row in zip(prepared["label"], book_counts, strict=True):
        counters[label].update(dict(zip(row["distinct"], row["counts"], strict=True)))
    return counters


def _count_book_words(prose: str, *, max_words: int, recognizer: str | None) -> dict[str, Any]:
    chunks = processing_segments.chunk_words(prose.split()[: max_words or None])
    if recognizer:
        chunks = processing_masking.CharacterMasker(recognizer)(chunks)
    distinct, ids = tokens.split_words(
        " ".join(chunks).replace(processing_masking.CHARACTER, " ")
    ).distinct()
    return {"distinct": distinct, "counts": np.bincount(ids, minlength=len(distinct))}
