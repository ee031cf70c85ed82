import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional

from hf_likeability.loading import load_model
from hf_likeability.models import modeling_negative_sampling as module
from hf_likeability.models.modeling_negative_sampling import (
    fit_embeddings,
    fit_word_vectors,
    infer_document_vector,
)

SAVED_MODELS = Path(__file__).parents[1] / "saved_models"
TOPIC_SIZE = 100
DEVICE = torch.accelerator.current_accelerator(check_available=True) or "cpu"


def make_document(seed, topic, length=2000):
    return topic * TOPIC_SIZE + np.random.default_rng(seed).integers(TOPIC_SIZE, size=length)


def fit_documents(documents, **options):
    defaults = {"vocabulary_size": 3 * TOPIC_SIZE, "dimension": 16, "epochs": 3, "device": DEVICE}
    return fit_embeddings(documents, objective="pv-dm", **defaults | options)


@pytest.mark.parametrize("subwords", [False, True])
@pytest.mark.parametrize("objective", ["cbow", "skipgram"])
def test_nearest_word_shares_its_contexts(objective, subwords):
    rng = np.random.default_rng(0)
    spellings = ["".join(rng.choice(list("abcdefghij"), 6)) for _ in range(2 * TOPIC_SIZE)]
    texts = [[spellings[i] for i in make_document(seed, seed % 2, 1000)] for seed in range(40)]
    words, vectors = fit_word_vectors(
        [*texts, ["rare"]],
        dimension=16,
        epochs=2,
        objective=objective,
        subwords=subwords,
        device=DEVICE,
    )
    assert set(words) == set(spellings)
    topics = torch.tensor([spellings.index(word) // TOPIC_SIZE for word in words])
    vectors = functional.normalize(vectors - vectors.mean(0))
    assert (topics[(vectors @ vectors.T).fill_diagonal_(-1).argmax(1)] == topics).all()


def test_fasttext_relates_words_by_spelling():
    texts = [["lighthouse", "lighthouses", "quizzically"]]
    _, vectors = fit_word_vectors(texts, dimension=64, epochs=1, subwords=True, min_count=1)
    related, unrelated = functional.cosine_similarity(vectors[:1], vectors[1:])
    assert related > unrelated + 0.5


def test_inferred_vector_is_nearest_to_its_topic_and_changes_no_parameter():
    embeddings, vectors = fit_documents([make_document(seed, seed % 2) for seed in range(8)])
    parameters = [tensor.clone() for tensor in vars(embeddings).values()]
    inferred = infer_document_vector(make_document(9, 1), embeddings, epochs=10)
    assert set((functional.normalize(vectors).numpy() @ inferred).argsort()[4:]) == {1, 3, 5, 7}
    assert (infer_document_vector(make_document(9, 1), embeddings, epochs=10) == inferred).all()
    assert all(map(torch.equal, parameters, vars(embeddings).values()))
    assert not infer_document_vector(make_document(9, 2), embeddings, epochs=10).any()


def test_seed_determines_the_result():
    documents = [make_document(seed, 0) for seed in range(3)]
    first, same, other = (fit_documents(documents, seed=seed, epochs=1)[1] for seed in (1, 1, 2))
    assert torch.equal(first, same) and not torch.equal(first, other)


@pytest.mark.parametrize("objective", ["cbow", "skipgram", "pv-dm"])
def test_update_matches_autograd(objective):
    torch.manual_seed(0)
    inputs, outputs = (torch.randn(rows, 4).div(2).requires_grad_() for rows in (21, 20))
    tokens, negatives = [3, 5, 3, 7, 9], torch.randint(20, (1, module.NEGATIVES_PER_SPAN))
    loss = 0
    for index, target in enumerate(tokens):
        context = [token for i, token in enumerate(tokens) if 0 < abs(i - index) <= 2]
        hidden = inputs[context + [20] * (objective == "pv-dm")]
        if objective != "skipgram":
            hidden = (hidden.sum(0) + (hidden.mean(0) - hidden.sum(0)).detach())[None]
        noise = functional.logsigmoid(-hidden @ outputs[negatives[0]].T).mean(1)
        loss -= (functional.logsigmoid(hidden @ outputs[target]) + 5 * noise).sum()
    loss.backward()

    token_ids = torch.full((1, module.SPAN_LENGTH + 2 * module.WINDOW), -1)
    token_ids[0, module.WINDOW :][: len(tokens)] = torch.tensor(tokens)
    window_sizes = torch.full((1, module.SPAN_LENGTH, 1), 2)
    model = module._Model(inputs.detach().clone(), outputs.detach().clone(), objective)
    model.update(module.Batch(token_ids, torch.tensor([[0]]), window_sizes, negatives), 0.1)
    torch.testing.assert_close(model.inputs, inputs - 0.1 * inputs.grad)
    torch.testing.assert_close(model.outputs, outputs - 0.1 * outputs.grad)


@settings(max_examples=15)
@given(st.lists(st.lists(st.integers(0, 299), max_size=40), max_size=4))
def test_any_corpus_gives_finite_vectors_and_exact_counts(documents):
    embeddings, vectors = fit_documents([np.array(d, dtype=int) for d in documents], epochs=1)
    assert vectors.shape == (len(documents), 16) and vectors.isfinite().all()
    assert embeddings.counts.sum() == sum(map(len, documents))


def test_model_trained_with_gensim_gives_its_recorded_probability(tmp_path):
    with tarfile.open(SAVED_MODELS / "doc2vec-format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    expected = json.loads((tmp_path / "result.json").read_text())["probability"]
    model, text = load_model(tmp_path / "model"), (SAVED_MODELS / "story.txt").read_text()
    assert model.predict(text)[0]["probability"] == pytest.approx(expected, abs=0.02)
    model.get_buffer("head.features.doc2vec.output_vectors").zero_()
    assert abs(model.predict(text)[0]["probability"] - expected) > 0.1
