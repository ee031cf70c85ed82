from types import SimpleNamespace

import numpy as np
import tiny
import torch
from datasets import Dataset

from hf_likeability.loading import load_model
from hf_likeability.tasks.likeability import embeddings
from hf_likeability.tasks.likeability.second_stage import fitting


def test_calibration_fits_the_threshold(segments_directory):
    model = load_model(segments_directory)
    assert model.is_calibrated
    model.config.threshold = 0.99
    books = list(tiny.books(0, 6, 0))
    texts, labels = ([book[key] for book in books] for key in ("text", "label"))
    model.calibrate(texts, labels)
    assert [result["liked"] for result in model.predict(texts)] == labels


def test_only_the_first_source_calibrates_a_model(monkeypatch):
    book = {"rating": 3.0, "genre": "", "author": None, "unrepeated_words": 500}
    rows = [("user", 1), ("user", 0), ("writingprompts", 1)]
    validation = Dataset.from_list([book | {"source": s, "label": label} for s, label in rows])
    calls = []
    model = SimpleNamespace(fit_calibration=lambda *args: calls.append(args), mark_calibrated=list)
    monkeypatch.setattr(embeddings, "iterate_cached_outputs", lambda *_, **__: "abc")
    embeddings.calibrate_on_inputs(model, validation, [])
    assert calls == [(["a", "b"], [1, 0])]


def test_a_head_keeps_the_weights_of_its_best_epoch(
    train_tiny, segments_directory, tmp_path, monkeypatch
):
    losses = iter([0.5, 0.1, 0.9])
    monkeypatch.setattr(fitting, "_compute_calibrated_loss", lambda *_: next(losses))
    log_odds, outputs = [], []
    monkeypatch.setattr(fitting, "roc_auc_score", lambda _, scores: log_odds.append(scores) or 0)
    fit_network = fitting.fit_network

    def fit_and_predict(head, train, validation, **kwargs):
        best_epoch = fit_network(head, train, validation, **kwargs | {"bf16": False})
        with torch.no_grad():
            outputs.append(head(validation.inputs).logits.numpy())
        return best_epoch

    monkeypatch.setattr(
        "hf_likeability.tasks.likeability.second_stage.training.fit_network", fit_and_predict
    )
    options = ["--head", "shallow", "--head_epochs", 3, "--head_learning_rate", 0.1, "--skip_test"]
    train_tiny(tmp_path, "--first_stage", segments_directory, *options)
    assert [np.allclose(outputs[0], epoch, atol=1e-5) for epoch in log_odds] == [False, True, False]
