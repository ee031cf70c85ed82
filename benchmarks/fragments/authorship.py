"""Evaluates every authorship model on Bangla works, and the default on English ones too."""

import json
import lzma
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from datasets import concatenate_datasets

from benchmarks.runner import BenchmarkContext, run_steps
from hf_likeability.corpora import load_books
from hf_likeability.corpora.authors import get_author_keys
from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.loading import load_model
from hf_likeability.tasks.fragments.arguments import FragmentArguments
from hf_likeability.tasks.fragments.data import Fold, Fragments, create_folds
from hf_likeability.tasks.fragments.evaluation import evaluate_folds
from hf_likeability.tasks.fragments.ngrams import fit_calibrated_ngram_model, fit_ngram_model
from hf_likeability.tasks.fragments.scoring import concatenate_scores, score_fragments
from hf_likeability.tasks.fragments.task import FRAGMENT_TASK, compute_config_fields

FOLD_COUNT, REPEAT_COUNT, AUTHOR_SET_COUNT, UNKNOWN_AUTHOR_FOLDS = 3, 3, 4, 4
MIN_BOOKS_PER_AUTHOR = 4
FRAGMENTS_PER_BOOK = 15
MIN_NOVEL_WORDS = 40_000
NON_NOVEL_GENRES = {"nonfiction", "poetry", "drama", "short_stories"}
NOVEL_SPLITS = ("train", "train", "test")
NOVEL_GROUP_COUNT = 2

# The recipes' batch and layer sizes are meant for 18,000 fragments and a GPU.
_CNN = "--per_device_train_batch_size 16 --segment_length 1000 --max_segments 3"
_ULMFIT = (
    "--embedding_size 96 --hidden_size 128 --segment_length 256 --per_device_train_batch_size 16 "
    "--pretraining_tokens 700000 --language_model_epochs 0.1 --unfreezing_epochs 0.1 "
    "--num_train_epochs 4 --dropout 0.2"
)
_LSTM = "--embedding_size 100 --segment_length 125 --max_segments 0"
MODELS = {
    "ngrams": "--task authorship",
    "char-cnn": f"--recipe char-cnn {_CNN}",
    "char-cnn-pretrained": f"--recipe char-cnn-pretrained {_CNN} --pretraining_epochs 3",
    "cnn-lstm-word2vec": f"--recipe cnn-lstm {_LSTM} --embeddings word2vec-skipgram",
    "cnn-lstm-fasttext": f"--recipe cnn-lstm {_LSTM}",
    "ulmfit-words": f"--recipe ulmfit-words {_ULMFIT} --vocabulary_size 5000",
    "ulmfit-subwords": f"--recipe ulmfit-subwords {_ULMFIT} --vocabulary_size 4000",
    "ulmfit-characters": f"--recipe ulmfit-characters {_ULMFIT} --max_segments 5",
    "mbert": "--recipe mbert --segment_length 128 --unfreezing_epochs 0.2 --num_train_epochs 1",
}

TableWriter = Callable[[BenchmarkContext], Path]


def write_bangla_table(context: BenchmarkContext) -> Path:
    with lzma.open(context.data_directory / "bangla_authors" / "works.jsonl.xz") as lines:
        return context.write_table("bangla", map(json.loads, lines))


def write_english_table(context: BenchmarkContext) -> Path:
    """Write the benchmark's training and validation books by authors who have several."""
    splits = load_books()
    books = concatenate_datasets([splits["train"], splits["validation"]])
    counts = Counter(books["author"])
    indices = [
        index
        for index, author in enumerate(books["author"])
        if counts[author] >= MIN_BOOKS_PER_AUTHOR and get_author_keys(author)
    ]
    rows = books.select(indices).select_columns(["author", "title", "text"])
    return context.write_table("english", rows)


def attribute_novels(group: int, context: BenchmarkContext) -> dict[str, Any]:
    """Train on two novels by each author of one `group`, and attribute each one's third."""
    novels = defaultdict(list)
    with lzma.open(context.data_directory / "pg_rated" / "books.jsonl.xz") as lines:
        books = sorted(map(json.loads, lines), key=lambda b: sha256(str(b["id"]).encode()).digest())
    for book in books:
        is_novel = book["full_words"] >= MIN_NOVEL_WORDS and book["genre"] not in NON_NOVEL_GENRES
        if is_novel and ";" not in book["author"]:
            novels[book["author"]].append(book)
    authors = sorted(author for author in novels if len(novels[author]) >= len(NOVEL_SPLITS))
    rows = [
        {"author": author, "title": book["title"], "text": book["text"], "split": split}
        for author in authors[group::NOVEL_GROUP_COUNT]
        for book, split in zip(novels[author], NOVEL_SPLITS, strict=False)
    ]
    name = f"novels-{group}"
    run = context.train_model(name, context.write_table(name, rows), MODELS["ngrams"])
    test_rows = [row for row in rows if row["split"] == "test"]
    model = load_model(context.runs_directory / name, "authorship")
    results = model.predict(row["text"] for row in test_rows)
    return {
        "seconds": run["seconds"],
        **run["protocols"]["test"],
        "resembles_none": sum(result["resembles_none"] for result in results),
    }


def cross_validate(
    write_table: TableWriter, context: BenchmarkContext, **overrides: Any
) -> dict[str, Any]:
    settings, pool = _load_pool(write_table(context), **overrides)
    seeds = range(100, 100 + REPEAT_COUNT)
    folds = [fold for seed in seeds for fold in create_folds(pool, FOLD_COUNT, seed)]
    result = _evaluate_ngram_folds(settings, pool, folds)
    return {"authors": len(set(pool.target)), **result, "fragments": len(pool)}


def vary_author_count(context: BenchmarkContext) -> dict[str, Any]:
    """Return each method's fragment accuracy, pooled over random sets of authors of each size."""
    settings, fragments = _load_pool(write_bangla_table(context))
    authors, rng, accuracies = np.unique(fragments.target), np.random.default_rng(0), {}
    for count in range(2, len(authors) + 1, 2):
        results = []
        for seed in range(200, 200 + AUTHOR_SET_COUNT):
            pool = fragments[np.isin(fragments.target, rng.choice(authors, count, replace=False))]
            folds = create_folds(pool, FOLD_COUNT, seed)
            results.append(_evaluate_ngram_folds(settings, pool, folds))
        weights = [result["fragments"] for result in results]
        accuracies[str(count)] = {
            row: np.average([r["rows"][row]["accuracy"]["value"] for r in results], 0, weights)
            .round(4)
            .item()
            for row in results[0]["rows"]
        }
    return accuracies


def evaluate_unknown_authors(
    write_table: TableWriter, context: BenchmarkContext, **overrides: Any
) -> dict[str, Any]:
    """Return how often held-out texts resemble no candidate, with some authors left out."""
    settings, pool = _load_pool(write_table(context), **overrides)
    authors = np.unique(pool.target)
    rejections: dict[str, list[Any]] = defaultdict(list)
    for index, (train, held_out) in enumerate(create_folds(pool, UNKNOWN_AUTHOR_FOLDS, 300)):
        is_unknown = np.isin(pool.target, authors[index::UNKNOWN_AUTHOR_FOLDS])
        training = pool[train[~is_unknown[train]]]
        model, _ = fit_calibrated_ngram_model(training, compute_config_fields(settings, training))
        queries = {"unknown": pool[is_unknown], "known": pool[held_out[~is_unknown[held_out]]]}
        for name, fragments in queries.items():
            scores = score_fragments(model, fragments)
            work_words = [fragments.words[indices].sum() for indices in fragments.group_by_work()]
            for unit, words in (("fragments", fragments.words), ("works", work_words)):
                _, resembles_any = model.compute_probabilities(getattr(scores, unit), words)
                rejections[f"{name}, {unit}"].extend(~resembles_any)
    return {name: round(float(np.mean(values)), 4) for name, values in rejections.items()}


def train_on_bangla(name: str, split_by: str, context: BenchmarkContext) -> dict[str, Any]:
    arguments = f"{MODELS[name]} --split_by {split_by}"
    return context.train_model(f"{name}-{split_by}", write_bangla_table(context), arguments)


def _load_pool(table: Path, **overrides: Any) -> tuple[FragmentArguments, Fragments]:
    settings = FragmentArguments(task="authorship", head="ngrams", dataset=str(table), **overrides)
    return settings, Fragments.from_splits(*FRAGMENT_TASK.load_splits(settings).values())


def _evaluate_ngram_folds(
    settings: FragmentArguments, pool: Fragments, folds: list[Fold]
) -> dict[str, Any]:
    """The models are not calibrated, which does not affect their predicted authors."""
    scores = []
    for train, held_out in folds:
        model = fit_ngram_model(pool[train], compute_config_fields(settings, pool[train]))
        scores.append(score_fragments(model, pool[held_out]))
    return evaluate_folds({MODEL_ROW: (model, concatenate_scores(scores))}, pool, folds)


STEPS: dict[str, Callable[[BenchmarkContext], Any]] = {
    "bangla-works": partial(cross_validate, write_bangla_table),
    "bangla-fragments": partial(cross_validate, write_bangla_table, split_by="fragments"),
    "english-works": partial(cross_validate, write_english_table, max_fragments=FRAGMENTS_PER_BOOK),
    **{f"novels/{group}": partial(attribute_novels, group) for group in range(NOVEL_GROUP_COUNT)},
    "number-of-authors": vary_author_count,
    "bangla-unknown-authors": partial(evaluate_unknown_authors, write_bangla_table),
    "english-unknown-authors": partial(
        evaluate_unknown_authors, write_english_table, max_fragments=FRAGMENTS_PER_BOOK
    ),
    **{
        f"{name}/{split_by}": partial(train_on_bangla, name, split_by)
        for split_by in ("works", "fragments")
        for name in MODELS
    },
}

if __name__ == "__main__":
    run_steps("authorship", STEPS, __doc__)
