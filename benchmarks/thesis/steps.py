"""The steps that compute the thesis's table, plots and cards. Quoted scores are its test F1."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from benchmarks.thesis import baselines
from benchmarks.thesis.study import Metrics, Study
from benchmarks.thesis.word2vec_rnn import Word2VecRnn
from hf_likeability.evaluation.outcomes import Predictions
from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.tasks.likeability import plots
from hf_likeability.tasks.likeability.baselines import GENRE_AND_LENGTH
from hf_likeability.tasks.likeability.embeddings import pool_book_embeddings
from hf_likeability.tasks.likeability.evaluation import GIVEN_GENRE_ROW
from hf_likeability.tasks.registry import build_card

ALL_FEATURES = "--recipe thesis-all-features"
# The book of the thesis's figure 6.2.
TRIMMED_TITLE = "Shadow of the Glen"

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Step:
    """A resumable unit of work, which returns any number of table rows."""

    run: Callable[[Study], Rows]
    budget_fields: tuple[str, ...] = ()  # the `BudgetArguments` that it depends on
    uses_first_stage: bool = False


def _create_baseline_step(
    title: str, thesis_f1: float | None, evaluate: Callable[[Study], Metrics], *budget_fields: str
) -> Step:
    return Step(
        lambda study: [{"title": title, "thesis": thesis_f1, **evaluate(study)}], budget_fields
    )


def _create_head_step(
    title: str, thesis_f1: float | None, command: str, *, uses_first_stage: bool = True
) -> Step:
    def run(study: Study) -> Rows:
        is_deterministic = study.create_context(command).settings.head == "svm"
        seeds = study.seeds[:1] if is_deterministic else study.seeds
        runs = [study.predict_with_head(command, seed, study.split) for seed in seeds]
        labels = {MODEL_ROW: (title, thesis_f1)}
        if GIVEN_GENRE_ROW in runs[0]:
            # The thesis gives its models the true genre.
            labels = {
                GIVEN_GENRE_ROW: (title, thesis_f1),
                MODEL_ROW: ("The same, genre predicted", None),
            }
        return [
            {"title": row_title, "thesis": quoted_f1}
            | study.compute_metrics([Predictions.from_results(results[row]) for results in runs])
            for row, (row_title, quoted_f1) in labels.items()
        ]

    return Step(run, ("seeds",), uses_first_stage)


def _evaluate_stratified(study: Study) -> Metrics:
    predict = partial(baselines.predict_stratified, study.splits, study.split)
    return study.compute_metrics([predict(seed=seed) for seed in study.seeds])


def _evaluate_bag_of_words(study: Study, *, tf_idf: bool) -> Metrics:
    predictions = baselines.predict_bag_of_words(study.splits, study.split, tf_idf=tf_idf)
    return study.compute_metrics([predictions])


def _evaluate_doc2vec_svm(study: Study) -> Metrics:
    options = {"words": study.budget.doc2vec_words, "epochs": study.budget.doc2vec_epochs}
    return study.compute_metrics(
        [baselines.predict_doc2vec_svm(study.splits, study.split, **options)]
    )


def _evaluate_word2vec_rnn(study: Study) -> Metrics:
    budget = study.budget
    rnn = Word2VecRnn(study.splits, words=budget.word2vec_words, epochs=budget.word2vec_epochs)
    predict = partial(rnn.predict, study.split, epochs=budget.rnn_epochs)
    return study.compute_metrics([predict(seed=seed) for seed in study.seeds])


def _evaluate_one_chunk(study: Study) -> Metrics:
    argv = [
        "--encoder",
        study.budget.chunk_encoder,
        "--num_train_epochs",
        study.budget.chunk_epochs,
    ]
    return study.read_metrics(study.train_model("one-chunk", ["--recipe", "one-chunk", *argv]))


def _evaluate_first_stage(study: Study) -> Rows:
    metrics = study.read_metrics(study.first_stage_directory)
    return [{"title": "First stage: multitask DistilBERT", "thesis": 0.7215, **metrics}]


def _embed_splits(study: Study) -> Rows:
    for split in ("train", "validation", study.split):
        study.embed(study.splits[split])
    return []


def _write_plots(study: Study) -> Rows:
    directory = study.root / "docs" / "plots"
    directory.mkdir(parents=True, exist_ok=True)
    # The encoder is fitted to its training books, whose embeddings would separate too well.
    held_out = [study.splits[split] for split in dict.fromkeys(["validation", study.split])]
    vectors = pool_book_embeddings([book for split in held_out for book in study.embed(split)])
    labels, genres = ([v for split in held_out for v in split[name]] for name in ("label", "genre"))
    plots.plot_pca(vectors, labels, directory / "pca.png")
    plots.plot_tsne(vectors, genres, directory / "tsne.png")
    results = study.predict_with_head(ALL_FEATURES, study.seeds[0], "validation")[GIVEN_GENRE_ROW]
    plots.plot_attention([result["attention"] for result in results], directory / "attention.png")
    books = [book for split in study.settings.load().values() for book in split]
    book = next((book for book in books if TRIMMED_TITLE in (book["title"] or "")), books[0])
    plots.plot_trimming(book["text"], book["title"] or book["id"], directory / "trimming.png")
    return []


def _write_cards(study: Study) -> Rows:
    """A card describes a saved model, so two heads are trained again and saved."""
    directories = {"multitask": study.first_stage_directory}
    for head in ("tobert", "genre-aware"):
        argv = ["--recipe", "thesis", "--head", head, "--first_stage", study.first_stage_directory]
        directories[head] = study.train_model(head, argv)
    for name, directory in directories.items():
        build_card(directory).save(study.root / "model_cards" / f"likeability-{name}.md")
    return []


STEPS = {
    "most-frequent": _create_baseline_step(
        "Most frequent", 0.506, partial(Study.compute_baseline_metrics, name="most frequent")
    ),
    "stratified": _create_baseline_step("Stratified", 0.542, _evaluate_stratified, "seeds"),
    "genre": _create_baseline_step(
        "True genre alone", None, partial(Study.compute_baseline_metrics, name="genre alone")
    ),
    "genre-length": _create_baseline_step(
        "True genre + length", None, partial(Study.compute_baseline_metrics, name=GENRE_AND_LENGTH)
    ),
    "bag-of-words": _create_baseline_step(
        "Bag of words", 0.665, partial(_evaluate_bag_of_words, tf_idf=False)
    ),
    "tf-idf": _create_baseline_step("TF-IDF", 0.670, partial(_evaluate_bag_of_words, tf_idf=True)),
    "word2vec": _create_baseline_step(
        "Word2Vec RNN",
        0.686,
        _evaluate_word2vec_rnn,
        "seeds",
        "word2vec_words",
        "word2vec_epochs",
        "rnn_epochs",
    ),
    "doc2vec": _create_baseline_step(
        "Doc2Vec SVM", 0.691, _evaluate_doc2vec_svm, "doc2vec_words", "doc2vec_epochs"
    ),
    "one-chunk": _create_baseline_step(
        "One randomised chunk", 0.660, _evaluate_one_chunk, "chunk_encoder", "chunk_epochs"
    ),
    "handcrafted": _create_head_step(
        "Genre-aware: all features but BERT",
        0.6677,
        "--recipe thesis-handcrafted",
        uses_first_stage=False,
    ),
    "first-stage": Step(_evaluate_first_stage, uses_first_stage=True),
    "embedding": Step(_embed_splits, uses_first_stage=True),
    "shallow": _create_head_step("Shallow network", 0.7132, "--recipe thesis --head shallow"),
    "shallow-multitask": _create_head_step(
        "Shallow network, multitask", 0.7090, "--recipe thesis-shallow"
    ),
    "svm": _create_head_step("SVM", 0.7363, "--recipe thesis --head svm"),
    "robert": _create_head_step("RoBERT", 0.7041, "--recipe thesis --head robert"),
    "tobert": _create_head_step("ToBERT", 0.6994, "--recipe thesis --head tobert"),
    "tobert-unordered": _create_head_step(
        "ToBERT without positions", None, "--recipe thesis --head tobert --head_positions false"
    ),
    "concat": _create_head_step("Concatenation: BERT, sentiment", 0.7278, "--recipe thesis-concat"),
    "genre-aware": _create_head_step(
        "Genre-aware: BERT, sentiment, readability", 0.7357, "--recipe thesis --head genre-aware"
    ),
    "all-features": _create_head_step("Genre-aware: all features", 0.7139, ALL_FEATURES),
    "plots": Step(_write_plots, uses_first_stage=True),
    "cards": Step(_write_cards, uses_first_stage=True),
}
