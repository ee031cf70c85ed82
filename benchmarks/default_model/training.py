"""How the method adapts to a new source, and how its cost grows with the number of books."""

import resource
import time
from typing import Any

import numpy as np
from datasets import Dataset
from scipy.stats import spearmanr

from benchmarks.default_model.data import load_prepared
from hf_likeability.corpora import BENCHMARK, PG_RATED, WRITINGPROMPTS
from hf_likeability.evaluation.outcomes import BookMetadata
from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.tasks.likeability.bag_of_words.training import (
    create_bag_of_words_estimators,
    fit_bag_of_words,
)
from hf_likeability.training.preprocessing import predict_books

BOOK_COUNTS = (50, 100, 300)
DRAWS = 5
ROW_COUNTS = (10_000,)


def measure_adaptation() -> dict[str, Any]:
    """Adapt a model of `pg-rated` to the benchmark, a source that it has not seen."""
    base_books = load_prepared(PG_RATED, "train", "validation")
    base_model = fit_bag_of_words(base_books)
    books = load_prepared(BENCHMARK, "train", "validation")
    base_authors = set(base_books["author"])
    books = books.select(
        [row for row, name in enumerate(books["author"]) if name not in base_authors]
    )
    metadata = BookMetadata.from_dataset(books)
    base_scores = np.array([row["probability"] for row in predict_books(base_model, books)])
    estimators = {
        "scratch": create_bag_of_words_estimators(books)[MODEL_ROW],
        "adapted": create_bag_of_words_estimators(books, base_model)[MODEL_ROW],
    }
    results: dict[str, Any] = {"books": len(books), "draws": DRAWS, "spearman": {}}
    for book_count in BOOK_COUNTS:
        correlations = []
        for seed in range(DRAWS):
            author_order = np.random.default_rng(seed).permutation(metadata.author.max() + 1)
            train = np.sort(np.argsort(author_order[metadata.author])[:book_count])
            test = np.flatnonzero(~np.isin(metadata.author, metadata.author[train]))
            scores = [estimator(train, test).probability for estimator in estimators.values()]
            correlations.append(
                [spearmanr(s, metadata.rating[test])[0] for s in (base_scores[test], *scores)]
            )
        means = np.mean(correlations, axis=0)
        results["spearman"][book_count] = dict(zip(("base", *estimators), means, strict=True))
    return results


def measure_scaling() -> dict[str, Any]:
    """Fit the book head on repeated WritingPrompts stories, with 300 words a row."""
    stories = load_prepared(WRITINGPROMPTS, "train").to_pandas()
    stories["prose"] = [" ".join(prose.split(" ")[:300]) for prose in stories.prose]
    stories["source"], stories["words"], stories["unrepeated_words"] = "scaling", 300, 300
    results = {}
    for row_count in ROW_COUNTS:
        rows = stories.sample(row_count, replace=True, random_state=0, ignore_index=True)
        start = time.process_time()
        model = fit_bag_of_words(Dataset.from_pandas(rows))
        results[str(row_count)] = {
            "buckets": model.config.num_buckets,
            "cpu_seconds": time.process_time() - start,
            "peak_gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
        }
    return results
