import numpy as np
import pytest
import tiny
import torch
from datasets import Dataset
from safetensors.torch import load_file

from hf_likeability.corpora import load_books
from hf_likeability.loading import load_model
from hf_likeability.models import modeling_precision
from hf_likeability.tasks.likeability import embeddings, pretraining
from hf_likeability.tasks.likeability.loss_inputs import get_book_targets
from hf_likeability.training.preprocessing import prepare_books

WEIGHT = "transformer.layer.1.ffn.lin1.weight"
ONE_TINY_STEP = ["--max_steps", 1, "--warmup_steps", 0, "--learning_rate", 1e-6, "--skip_test"]


def read_encoder_weight(directory, name=WEIGHT):
    weights = load_file(directory / "model.safetensors")
    return weights.get(f"encoder.{name}", weights.get(f"distilbert.{name}"))


def test_fine_tuning_starts_from_the_pretrained_encoder(train_tiny, tiny_encoder, tmp_path):
    train_tiny(tmp_path, *ONE_TINY_STEP, "--frozen_layers", 1)
    trained, pretrained = map(read_encoder_weight, (tmp_path, tiny_encoder))
    assert 0 < (trained - pretrained).abs().max() < 1e-5
    frozen_name = WEIGHT.replace("layer.1", "layer.0")
    assert torch.equal(*(read_encoder_weight(d, frozen_name) for d in (tmp_path, tiny_encoder)))


def test_fine_tuning_starts_from_the_further_pretrained_encoder(
    train_tiny, tiny_encoder, tmp_path, monkeypatch
):
    fit = pretraining.MaskedTokenTrainer.fit
    snapshots = []

    def fit_and_record(trainer):
        trainer.args.learning_rate = 0.01
        fit(trainer)
        snapshots.append(trainer.model.base_model.get_parameter(WEIGHT).detach().cpu())

    monkeypatch.setattr(pretraining.MaskedTokenTrainer, "fit", fit_and_record)
    train_tiny(tmp_path, *ONE_TINY_STEP, "--pretrain_within_task", "--pretraining_tokens", 3000)
    assert (snapshots[0] - read_encoder_weight(tiny_encoder)).abs().max() > 1e-3
    assert (snapshots[0] - read_encoder_weight(tmp_path)).abs().max() < 1e-5


def test_training_continues_from_a_saved_model(train_tiny, segments_directory, tmp_path):
    train_tiny(tmp_path, *ONE_TINY_STEP, "--model_name_or_path", segments_directory)
    difference = read_encoder_weight(tmp_path) - read_encoder_weight(segments_directory)
    assert 0 < difference.abs().max() < 1e-5
    results = load_model(tmp_path).predict([tiny.story(90), tiny.story(91, liked=False)])
    assert [(row["liked"], row["warnings"]) for row in results] == [(True, []), (False, [])]


@pytest.mark.parametrize(
    ("inaccurate", "expected"), [((), "int8"), (("int8",), "bf16"), (("int8", "bf16"), "fp32")]
)
def test_an_inaccurate_precision_is_not_selected(
    segments_directory, book_table, monkeypatch, inaccurate, expected
):
    def get_encoder(self, encoder, precision):
        def encode(**inputs):
            outputs = encoder(**inputs)
            outputs.last_hidden_state *= 0.1 if precision in inaccurate else 1
            return outputs

        return encode

    monkeypatch.setattr(modeling_precision.InferenceCopy, "get_encoder", get_encoder)
    monkeypatch.setattr(embeddings, "get_fastest_precision", lambda device, lowest: lowest)
    monkeypatch.setattr(embeddings, "compute_fingerprint", lambda encoder: expected)
    model = load_model(segments_directory)
    embeddings.select_precision(
        model, prepare_books(load_books(str(book_table))["validation"], "cautious")
    )
    assert model.config.precision == expected
    assert model.is_calibrated


def test_other_sources_are_aligned_with_the_first_and_weighted_by_ratings():
    books = Dataset.from_dict(
        {
            "source": ["books"] * 2 + ["stories"] * 4,
            "label": [0, 1, 0, 1, 1, 1],
            "rating": [3.0, 4.0, 0.1, 0.1, 0.9, 0.9],
            "num_ratings": [16, 48, None, None, None, None],
            "genre": ["Drama", "Other", None, None, None, None],
        }
    )
    targets = get_book_targets(books, ["Drama"], weight_by_ratings=True)
    assert targets["rating_targets"].tolist() == pytest.approx([3, 4, 3, 3, 4, 4])
    assert targets["log_odds_offsets"].tolist() == pytest.approx([0, 0, *[np.log(2)] * 4])
    weights = targets["sample_weights"]
    assert (weights / weights[-1]).tolist() == pytest.approx([0.5, 0.75, 1, 1, 1, 1])
    assert targets["genre_targets"].tolist() == [0, *[-100] * 5]


def test_the_head_learns_a_label_that_only_the_length_reveals(train_tiny, tmp_path):
    rows = [
        book | {"text": tiny.story(index), "full_words": 90_000 if book["label"] else 900}
        for index, book in enumerate(tiny.books())
    ]
    table = tiny.write_table(tmp_path / "books.jsonl", rows)
    model = load_model(train_tiny(tmp_path / "model", *ONE_TINY_STEP, "--dataset", table))
    short, long = model.predict([tiny.story(99)] * 2, full_words=[900, 90_000])
    assert short["probability"] < 0.3 < 0.7 < long["probability"]
    assert [short["rating"], long["rating"]] == pytest.approx([3.1, 4.1], abs=0.2)
    assert (long["words_assumed"], long["warnings"]) == (90_000, [])


def test_the_first_dataset_sets_the_rating_scale(train_tiny, book_table, tmp_path):
    rows = [
        book
        | {"id": f"other-{index}", "author": f"Other {index}", "rating": book["rating"] + 0.6}
        | {"text": tiny.story(200 + index, liked=book["label"], genre=book["genre"])}
        for index, book in enumerate(tiny.books())
    ]
    datasets = ["--dataset", book_table, tiny.write_table(tmp_path / "other.jsonl", rows)]
    model = load_model(train_tiny(tmp_path / "model", *datasets, "--num_train_epochs", 2))
    results = model.predict([book["text"] for book in tiny.books()])
    assert np.mean([result["rating"] for result in results]) == pytest.approx(3.6, abs=0.1)
