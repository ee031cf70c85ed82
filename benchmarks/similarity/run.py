"""Evaluates comparable titles: `python -m benchmarks.similarity.run`."""

import json
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from benchmarks import docs
from benchmarks.similarity.data import (
    BenchmarkArguments,
    Corpus,
    load_boco,
    load_boco_judgments,
    load_eltec,
)
from benchmarks.similarity.fitting import EnglishCorpora, extract_features, fit_german_space
from benchmarks.similarity.metrics import (
    ASPECTS,
    compute_cosines,
    evaluate_agreement,
    evaluate_classification,
    evaluate_retrieval,
)
from benchmarks.similarity.systems import Systems, shuffle_rows, sort_by_genre
from benchmarks.similarity.tables import RESULTS_PATH
from benchmarks.similarity.unseen_authors import FACETS_ROW, FAST_ROW, FOLD_COUNT, CrossFit
from hf_likeability.evaluation.protocols import make_lib2vec_splits
from hf_likeability.models.book import Book
from hf_likeability.outputs import write_atomically
from hf_likeability.similarity import COMBINATIONS, FACETS
from hf_likeability.similarity.lib2vec import combine_facets
from hf_likeability.similarity.methods import FastMethod
from hf_likeability.similarity.packaged import get_packaged_path, load_index, load_packaged_space
from hf_likeability.similarity.search import assign_length_bands
from hf_likeability.similarity.space import combine_components
from hf_likeability.similarity.tagging import truncate_words

RANDOM_SPLIT_COUNT = 20

Components = Mapping[str, np.ndarray]


def evaluate_english(english: EnglishCorpora, arguments: BenchmarkArguments) -> dict[str, Any]:
    """Evaluate every method on the benchmark, and the fast method on pg-rated.

    Args:
        english: Both corpora and their features.
        arguments: The word limits, the cache and the device.

    Returns:
        The `benchmark`, `novels` and `lengths` sections of the results.
    """
    corpus, entries = english.benchmark, load_index(get_packaged_path("benchmark"))
    systems, all_rows = Systems(corpus, arguments, min_books=5), np.arange(len(corpus))
    orders = {
        "shuffled": ("", shuffle_rows(all_rows)),
        "unseen": (", test books unseen", shuffle_rows(all_rows[english.is_training[all_rows]])),
        "sorted": (", sorted by genre", sort_by_genre(corpus)),
    }
    lib2vec = {name: systems.embed_lib2vec(name, rows) for name, (_, rows) in orders.items()}
    other_vectors: dict[str, np.ndarray] = {}
    for name, (suffix, _) in orders.items():
        other_vectors |= _combine_lib2vec(lib2vec[name][0], suffix)
    other_vectors |= systems.embed_baselines()

    openings = [truncate_words(text, arguments.words) for text in english.corpus.texts]
    on_openings = CrossFit(english, extract_features(english.facet_space, openings))
    on_books, block = CrossFit(english, english.features), np.ix_(all_rows, all_rows)
    facets = {facet: np.array([e.embedding.facets[facet] for e in entries]) for facet in FACETS}
    similarities = {
        FAST_ROW: compute_cosines(np.array([entry.embedding.combined for entry in entries])),
        f"{FAST_ROW}, unseen authors": on_books.compute_similarities()[block],
        FACETS_ROW: compute_cosines(combine_components(facets)),
        "Fast, unseen authors": on_openings.compute_similarities()[block],
    } | {name: compute_cosines(vectors) for name, vectors in other_vectors.items()}
    lib2vec_facets = _split_facets(lib2vec["shuffled"][0])
    benchmark = {
        "rows": {
            name: _evaluate_protocols(matrix, corpus) for name, matrix in similarities.items()
        },
        "ablation": {
            FAST_ROW: _ablate_facets(facets, combine_components, corpus),
            "lib2vec": _ablate_facets(lib2vec_facets, lambda c: np.mean([*c.values()], 0), corpus),
        },
        "seconds": {
            "tagging": systems.tagged[1],
            "training": lib2vec["shuffled"][1],
            "fast": _time_indexing(openings[: len(corpus)]),
            "fast_whole_books": _time_indexing(corpus.texts),
        },
    }
    return {
        "benchmark": benchmark,
        "novels": on_books.evaluate_novels(),
        "lengths": on_books.evaluate_lengths(),
    }


def evaluate_boco(corpus: Corpus, arguments: BenchmarkArguments) -> dict[str, Any]:
    """Evaluate every method's agreement with the BoCo survey.

    Args:
        corpus: The result of `load_boco`.
        arguments: The word limits, the cache and the device.

    Returns:
        Each method's metrics, from `evaluate_agreement`.
    """
    systems, space = Systems(corpus, arguments, min_books=2), load_packaged_space("en")
    fast = space.embed(extract_features(space, corpus.texts))
    lib2vec, _ = systems.embed_lib2vec("shuffled", shuffle_rows(np.arange(len(corpus))))
    combined = (
        {FAST_ROW: combine_components(fast)} | _combine_lib2vec(lib2vec) | systems.embed_baselines()
    )
    rows = {
        f"{FAST_ROW}, by facet": fast,
        "lib2vec, by facet": _split_facets(lib2vec),
        **{name: dict.fromkeys(ASPECTS, vectors) for name, vectors in combined.items()},
    }
    judgments = load_boco_judgments(arguments.data)
    return {
        name: evaluate_agreement({a: compute_cosines(vectors[a]) for a in ASPECTS}, judgments)
        for name, vectors in rows.items()
    }


def evaluate_eltec(corpus: Corpus, arguments: BenchmarkArguments) -> dict[str, Any]:
    """Evaluate German same-author retrieval. Each fast space excludes the query author.

    Args:
        corpus: The result of `load_eltec`.
        arguments: The word limits, the cache and the device.

    Returns:
        Each method's metrics, from `evaluate_retrieval`.
    """
    systems, authors = Systems(corpus, arguments, min_books=2), corpus.get_column("author")
    folds = np.unique(authors, return_inverse=True)[1] % FOLD_COUNT
    fast = np.zeros((len(corpus), len(corpus)))
    for fold in range(FOLD_COUNT):
        space = fit_german_space(corpus, np.flatnonzero(folds != fold), arguments)
        vectors = combine_components(space.embed(extract_features(space, corpus.texts)))
        fast[folds == fold] = compute_cosines(vectors)[folds == fold]
    lib2vec, _ = systems.embed_lib2vec("shuffled", shuffle_rows(np.arange(len(corpus))))
    other_vectors = _combine_lib2vec(lib2vec) | systems.embed_baselines()
    rows = {FAST_ROW: fast} | {name: compute_cosines(v) for name, v in other_vectors.items()}
    return {name: evaluate_retrieval(matrix, authors) for name, matrix in rows.items()}


def _evaluate_protocols(similarities: np.ndarray, corpus: Corpus) -> dict[str, Any]:
    is_test, lengths = corpus.get_column("split") == "test", corpus.get_column("words").tolist()
    genres, labels = corpus.get_column("genre"), corpus.get_column("label")
    settings: dict[str, dict[str, np.ndarray]] = {
        "all": {},
        "bands": {"groups": assign_length_bands(lengths, lengths)},
        "test": {"queries": is_test},
        "test_only": {"queries": is_test, "groups": is_test},
    }
    folds = {
        "test": [(np.flatnonzero(~is_test), np.flatnonzero(is_test))],
        "random": [f for (f,) in make_lib2vec_splits(len(corpus), seed=0)[:RANDOM_SPLIT_COUNT]],
    }
    kernel = (similarities + similarities.T) / 2  # cross-fitted similarities are not symmetric
    return {
        name: {key: evaluate_retrieval(similarities, targets, **v) for key, v in settings.items()}
        for name, targets in (("author", _get_author_labels(corpus)), ("genre", genres))
    } | {
        name: {key: evaluate_classification(kernel, targets, v) for key, v in folds.items()}
        for name, targets in (("genre_f1", genres), ("rating_f1", labels))
    }


def _ablate_facets(
    facets: Components, combine: Callable[[Components], np.ndarray], corpus: Corpus
) -> dict[str, Any]:
    def compute_ndcg(names: Sequence[str]) -> float:
        vectors = combine({name: facets[name] for name in names})
        return evaluate_retrieval(compute_cosines(vectors), _get_author_labels(corpus))["ndcg"]

    return {
        "all": compute_ndcg(FACETS),
        "alone": {facet: compute_ndcg([facet]) for facet in FACETS},
        "without": {facet: compute_ndcg([f for f in FACETS if f != facet]) for facet in FACETS},
    }


def _get_author_labels(corpus: Corpus) -> np.ndarray:
    """Books match if their whole credit does. An anonymous book matches none."""
    return np.array([book["author"] or book["id"] for book in corpus.metadata])


def _combine_lib2vec(vectors: np.ndarray, suffix: str = "") -> dict[str, np.ndarray]:
    return {f"lib2vec, {name}{suffix}": combine_facets(vectors, name) for name in COMBINATIONS}


def _split_facets(vectors: np.ndarray) -> Components:
    return dict(zip(FACETS, vectors.swapaxes(0, 1), strict=True))


def _time_indexing(texts: Sequence[str]) -> float:
    books = [Book(prose=text, words=(n := len(text.split())), unrepeated_words=n) for text in texts]
    start_time = time.process_time()
    for book in books:
        FastMethod().extract_record(book, "en")
    return time.process_time() - start_time


def main() -> None:
    """Evaluate every method, and write the results and the docs' tables."""
    arguments = BenchmarkArguments.parse(sys.argv[1:], __doc__)
    results = {
        **{name: getattr(arguments, name) for name in ("words", "other_words", "device")},
        **evaluate_english(EnglishCorpora(arguments), arguments),
        "boco": evaluate_boco(load_boco(arguments.data), arguments),
        "eltec": evaluate_eltec(load_eltec(arguments.data), arguments),
    }
    rounded = json.loads(json.dumps(results), parse_float=lambda text: round(float(text), 4))
    write_atomically(RESULTS_PATH, json.dumps(rounded, indent=1) + "\n")
    docs.write_pages()


if __name__ == "__main__":
    main()
