import math
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC
from torch.nn.functional import selu

from hf_likeability.loading import load_model
from hf_likeability.models.modeling_tobert import compute_position_encodings
from hf_likeability.models.processing_base import UNKNOWN_GENRE
from hf_likeability.models.registry import HEADS
from hf_likeability.tasks.likeability.second_stage.arguments import HEAD_DEFAULTS
from hf_likeability.tasks.likeability.second_stage.fitting import Examples, fit_network, fit_svm

ENCODER = tiny.encoder_config()


def make_config(name, **options):
    sizes = {"head_width": 8, "head_layers": 2, "head_attention_heads": 6, "genre_width": 4}
    return HEADS[name].config_class(
        encoder_config=ENCODER,
        genres=["Drama", "Poetry"],
        features=["bert", "readability"],
        **sizes | options,
    )


def make_head(name, **options):
    torch.manual_seed(0)
    if name == "svm":
        return fit_svm(make_config(name), make_examples(12))
    return HEADS[name].head_class(make_config(name, **options)).eval()


def make_book(segments, shift=0.0):
    vectors = torch.randn(segments, ENCODER.dim) + shift
    return {"segments": vectors, "bert": vectors.mean(0), "readability": torch.randn(7)}


def make_examples(count):
    labels = torch.arange(count) % 2
    targets = {"labels": labels, "genre_targets": labels, "sample_weights": torch.ones(count)}
    return Examples([make_book(3, shift=label / 2) for label in labels], targets)


@pytest.fixture(scope="module")
def heads():
    return [make_head(name) for name in HEAD_DEFAULTS]


@given(lengths=st.lists(st.integers(1, 9), min_size=1, max_size=4), copies=st.sampled_from([1, 12]))
@torch.no_grad()
def test_padding_and_batch_order_change_no_result(heads, lengths, copies):
    books = [make_book(length) for length in lengths]
    for head in heads:
        alone = torch.cat([head([book]).logits for book in books]).repeat(copies)
        assert torch.allclose(head(books * copies).logits, alone, atol=1e-5)
        assert torch.allclose(head(books[::-1] * copies).logits, alone.flip(0), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "options", "sees_order"),
    [("robert", {}, True), ("tobert", {}, True), ("tobert", {"head_positions": False}, False)],
)
def test_only_positions_or_recurrence_show_the_order_of_segments(name, options, sees_order):
    head, book = make_head(name, **options), make_book(5)
    first, second = head([book, {"segments": book["segments"].flip(0)}]).logits
    assert (abs(first - second) > 1e-5) == sees_order


def test_positions_follow_equation_5_1():
    angle = 3 / 10000 ** (4 / 6)
    assert compute_position_encodings(4, 6)[3, 4:].tolist() == pytest.approx(
        [math.sin(angle), math.cos(angle)]
    )


def test_the_svm_as_tensors_decides_as_scikit_learn_does():
    train, new = make_examples(30), make_examples(5)
    train_vectors, new_vectors = (
        np.array([book["bert"] for book in part.inputs]) for part in (train, new)
    )
    expected = SVC(C=6).fit(train_vectors, train.targets["labels"]).decision_function(new_vectors)
    head = fit_svm(make_config("svm", svm_c=6.0), train)
    assert head(new.inputs).logits.tolist() == pytest.approx(expected, abs=1e-4)


def test_genre_aware_follows_equations_5_2_with_the_genre_concatenated():
    head, book = make_head("genre-aware"), make_book(2)
    features = zip(head.projections, ["bert", "readability"], strict=True)
    h = [selu(head.hidden(project(book[name]))) for project, name in features]
    g = head.genre_embedding.weight[:, 1]
    scores = torch.stack([head.score.weight[0] @ selu(head.attention(h_i) + g) for h_i in h])
    alpha = scores.exp() / scores.exp().sum()
    expected = head.output.label(torch.cat([alpha[0] * h[0] + alpha[1] * h[1], g]))

    output = head([book], torch.tensor([1]))
    assert torch.allclose(output.feature_weights[0], alpha, atol=1e-6)
    assert torch.allclose(output.logits, expected, atol=1e-6)


def test_genre_aware_predicts_only_the_genres_that_are_missing():
    head, book = make_head("genre-aware"), make_book(2)
    predicted = head([book]).genre_logits.argmax().item()
    logits = head([book] * 3, torch.tensor([UNKNOWN_GENRE, predicted, 1 - predicted])).logits
    assert logits[0].item() == pytest.approx(logits[1].item()) != logits[2].item()


def test_tobert_follows_appendix_c_4():
    head, book = make_head("tobert"), make_book(5)
    states = (book["segments"] + compute_position_encodings(5, ENCODER.dim))[None]
    for layer in head.layers:
        reference = torch.nn.TransformerEncoderLayer(ENCODER.dim, 4, 8, batch_first=True).eval()
        reference.load_state_dict(layer.state_dict())
        states = reference(states)
    expected = head.output.label(head.hidden[0](states.mean(1)).relu())
    torch.testing.assert_close(head([book]).logits, expected[0])


@pytest.mark.parametrize("name", ["segments", *HEAD_DEFAULTS])
def test_cached_embeddings_give_the_end_to_end_logits(name):
    model = load_model(Path(__file__).parents[1] / "saved_models/format-1" / name).cpu()
    model.config.max_segments = 0
    inputs = dict(model.processor([tiny.story(1), tiny.story(2, words=600)], return_tensors="pt"))
    expected = model(**inputs).logits
    encoding = model.encode_segments(inputs.pop("input_ids"), inputs.pop("attention_mask"))
    cached = model(**inputs, segment_embeddings=encoding.embeddings, segment_mask=encoding.mask)
    torch.testing.assert_close(cached.logits, expected)


def test_the_final_weights_are_those_of_the_best_epoch():
    torch.manual_seed(1)
    train, validation = make_examples(8), make_examples(20)

    def fit(epochs):
        head = make_head("shallow")
        options = {"batch_size": 4, "learning_rate": 0.05, "device": torch.device("cpu")}
        best = fit_network(head, train, validation, epochs=epochs, bf16=False, **options)
        return best, head(validation.inputs).logits

    best, logits = fit(25)
    assert best < 25
    assert torch.equal(fit(best)[1], logits)
