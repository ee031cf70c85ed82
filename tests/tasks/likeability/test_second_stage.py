import json
import shutil

import pytest
import tiny
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from hf_likeability.evaluation.record import MODEL_ROW
from hf_likeability.loading import load_model
from hf_likeability.models.errors import InputError
from hf_likeability.models.features_registry import Readability
from hf_likeability.tasks.likeability.embeddings import embed_books
from hf_likeability.tasks.likeability.evaluation import GIVEN_GENRE_ROW
from hf_likeability.tasks.likeability.second_stage import cross_validation
from hf_likeability.tasks.likeability.second_stage.training import fit_head
from hf_likeability.tasks.parsing import parse_arguments
from hf_likeability.training.context import TrainingContext
from hf_likeability.training.preprocessing import prepare_splits

TEST_BOOKS = [book for book in tiny.books() if book["split"] == "test"]
# Batches of other shapes round differently in bf16.
TOLERANCE = 5e-3
QUICK = ["--head_epochs", 4, "--head_batch_size", 8, "--head_learning_rate", 0.01]
HEAD_ARGUMENTS = {
    "shallow": [*QUICK, "--head_multitask", "--head_epochs", 10],
    "svm": [],
    "robert": QUICK,
    "tobert": [*QUICK, "--head_width", 8],
    "concat": [*QUICK, "--features", "words", "density", "doc2vec", "--doc2vec_epochs", 2],
    "genre-aware": [*QUICK, "--report_to", "tensorboard"],
}


def read_json(directory, name):
    return json.loads((directory / f"{name}.json").read_text())


@pytest.fixture(scope="module")
def directories(train_tiny, segments_directory, tmp_path_factory):
    first_stage = ["--first_stage", segments_directory]
    return {
        head: train_tiny(tmp_path_factory.mktemp(head), *first_stage, "--head", head, *arguments)
        for head, arguments in HEAD_ARGUMENTS.items()
    }


@pytest.fixture(scope="module")
def fit(book_table, segments_directory):
    argv = ["--dataset", str(book_table), "--threads", "1", "--head", "genre-aware"]
    settings, arguments = parse_arguments([*argv, "--head_epochs", "1"])
    books = prepare_splits(settings.load(), settings.trimming)
    context = TrainingContext(settings=settings, arguments=arguments, splits=books)
    first = load_model(segments_directory)
    embeddings = {split: embed_books(first, books[split]) for split in ("train", "validation")}
    return lambda seed: (fit_head(context, first, embeddings, seed=seed), first)


def test_every_head_learns_and_scores_after_reloading_as_in_training(directories):
    for head, directory in directories.items():
        results = load_model(directory).predict([book["text"] for book in TEST_BOOKS])
        recorded = read_json(directory, "predictions")[-len(TEST_BOOKS) :]
        for result, row in zip(results, recorded, strict=True):
            for key, value in result.items():
                assert value == pytest.approx(row[key], abs=TOLERANCE), (head, key)
        assert [row["liked"] for row in results] == [book["label"] for book in TEST_BOOKS], head


def test_a_saved_head_contains_no_pickle_word_or_path(directories, segments_directory):
    for directory in directories.values():
        files = [path for path in directory.iterdir() if path.is_file()]
        assert {file.suffix for file in files} == {".py", ".json", ".md", ".safetensors"}
        assert not [file for file in files if bytes(segments_directory.parent) in file.read_bytes()]
    # The tiny encoder's own vocabulary has the books' words, so look where there is no encoder.
    assert not [file for file in directories["concat"].iterdir() if b"dreary" in file.read_bytes()]


def test_a_head_without_bert_contains_no_encoder_and_its_card_names_its_dependencies(directories):
    weights = load_file(directories["concat"] / "model.safetensors")
    assert all(name.startswith("head.") for name in weights)
    assert "pip install vaderSentiment" in (directories["genre-aware"] / "README.md").read_text()
    (result,) = load_model(directories["concat"]).predict(tiny.story(), full_words=9000)
    assert (result["words_assumed"], result["warnings"]) == (9000, [])


def test_only_a_multitask_head_predicts_the_genre(directories):
    assert {row["genre"] for row in read_json(directories["shallow"], "predictions")} <= {
        *tiny.GENRE_WORDS
    }
    assert {row["genre"] for row in read_json(directories["robert"], "predictions")} == {None}


def test_genre_aware_reports_attention_and_uses_a_provided_genre(directories):
    model, text = load_model(directories["genre-aware"]), tiny.story(99, genre="Poetry")
    alone, poetry, mystery = (model.predict(text, genre=g)[0] for g in (None, "Poetry", "Mystery"))
    assert alone == poetry
    assert mystery["genre"] == "Mystery"
    assert mystery["probability"] != alone["probability"]
    assert list(alone["attention"]) == ["bert", "sentiment", "readability"]
    assert sum(alone["attention"].values()) == pytest.approx(1)
    rows = read_json(directories["genre-aware"], "evaluation")["protocols"]["test"]["rows"]
    assert {MODEL_ROW, GIVEN_GENRE_ROW} <= set(rows)


def test_a_head_trains_its_own_first_stage(train_tiny, tmp_path):
    train_tiny(tmp_path, "--head", "svm", "--max_steps", 2, "--max_segments", 3)
    assert read_json(tmp_path, "evaluation")["training"]["steps"] == 2
    assert load_model(tmp_path).config.max_segments == 3


def test_a_saved_first_stage_determines_the_preprocessing_json(
    train_tiny, segments_directory, tmp_path
):
    first = shutil.copytree(segments_directory, tmp_path / "first")
    overrides = {"trimming": "cusum", "max_segments": 2, "selection": "start", "precision": "fp32"}
    (first / "config.json").write_text(json.dumps(read_json(first, "config") | overrides))
    directory = train_tiny(
        tmp_path / "svm", "--head", "svm", "--first_stage", first, "--overlap", 4
    )
    assert read_json(directory, "config").items() >= (overrides | {"overlap": 0}).items()


def test_a_first_stage_of_another_split_is_rejected(train_tiny, segments_directory, tmp_path):
    other = {"train": "test", "validation": "validation", "test": "train"}
    rows = [book | {"split": other[book["split"]]} for book in tiny.books()]
    table = tiny.write_table(tmp_path / "books.jsonl", rows)
    with pytest.raises(InputError, match="another split"):
        train_tiny(
            tmp_path, "--head", "svm", "--first_stage", segments_directory, "--dataset", table
        )


def test_seeds_repeat_over_one_encoder_and_cached_features(fit, monkeypatch):
    def fit_weights(seed):
        model, first = fit(seed)
        assert model.encoder is first.encoder
        return model.head.hidden.weight

    once = fit_weights(1)
    monkeypatch.delattr(Readability, "compute")
    assert torch.equal(once, fit_weights(1))
    assert not torch.equal(once, fit_weights(2))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--first_stage somewhere", "--first_stage does not apply to --head segments"),
        ("--head svm --features bert", "--features does not apply to --head svm"),
        ("--head svm --svm_c 0", "--svm_c must be a number above 0"),
        ("--head robert --head_dropout 1", "below 1"),
        ("--head shallow --head_alpha 0.5", "needs --head_multitask"),
        ("--head concat --features words words", "each of them once"),
        ("--head concat --doc2vec_words 10001", "10000 at most"),
        ("--protocol authors", "does not apply to --head segments"),
        ("--head svm --protocol authors --first_stage model", "has not seen the labels"),
        ("--head svm --first_stage nowhere", "not a directory that contains a finished model"),
    ],
)
def test_bad_arguments_are_rejected(arguments, cause, train_tiny, tmp_path):
    with pytest.raises(InputError, match=cause):
        train_tiny(tmp_path, *arguments.split())


def test_a_head_is_rejected_as_first_stage(directories, train_tiny, tmp_path):
    with pytest.raises(InputError, match="takes a model of --head segments"):
        train_tiny(tmp_path, "--head", "svm", "--first_stage", directories["svm"])


def test_genre_aware_needs_genres_before_any_training(train_tiny, tmp_path):
    rows = [book | {"genre": "Mystery"} for book in tiny.books()]
    table = tiny.write_table(tmp_path / "books.jsonl", rows)
    with pytest.raises(InputError, match="two genres or more"):
        train_tiny(tmp_path, "--head", "genre-aware", "--dataset", table, "--encoder", "missing")


def test_cross_validation_holds_out_authors_over_the_pretrained_encoder(
    train_tiny, tiny_encoder, tmp_path, monkeypatch
):
    rows = [book | {"author": f"Author {index // 2}"} for index, book in enumerate(tiny.books())]
    table = tiny.write_table(tmp_path / "books.jsonl", rows)
    fold_authors = []

    def record_authors(context, *arguments):
        fold_authors.append([set(books["author"]) for books in context.splits.values()])
        return fit_head(context, *arguments)

    monkeypatch.setattr(cross_validation, "fit_head", record_authors)
    monkeypatch.setattr(cross_validation, "REPEATS", 1)
    arguments = ["--head", "svm", "--protocol", "authors", "--dataset", table, "--skip_test"]
    directory = train_tiny(tmp_path / "model", *arguments)
    assert len(fold_authors) == 5
    assert all(not train & validation for train, validation in fold_authors)
    assert not set.intersection(*(train | validation for train, validation in fold_authors))
    assert MODEL_ROW in read_json(directory, "evaluation")["protocols"]["authors"]["rows"]
    pretrained = load_file(tiny_encoder / "model.safetensors")
    for name, weight in load_model(directory).encoder.state_dict().items():
        assert torch.equal(weight.cpu(), pretrained[f"distilbert.{name}"])


@pytest.mark.parametrize("head", ["tobert", "concat"])
def test_a_saved_head_continues_from_its_weights(directories, train_tiny, tmp_path, head):
    options = ["--head_epochs", 1, "--head_learning_rate", 1e-5, "--seed", 7]
    train_tiny(tmp_path, "--model_name_or_path", directories[head], *options)
    before, after = (
        load_file(path / "model.safetensors") for path in (directories[head], tmp_path)
    )
    torch.testing.assert_close(after, before, atol=1e-3, rtol=0)
    assert not torch.equal(after["head.output.label.weight"], before["head.output.label.weight"])
    assert load_model(tmp_path).is_calibrated


def test_each_epoch_of_a_head_is_logged(directories):
    (event_file,) = directories["genre-aware"].rglob("events.out.tfevents.*")
    events = EventAccumulator(str(event_file)).Reload()
    for tag in ("train/head_loss", "eval/head_loss", "eval/head_auc"):
        assert [event.step for event in events.Scalars(tag)] == [1, 2, 3, 4]
