import math

import pytest
import tiny
import torch
from torch.nn import functional
from transformers import AutoConfig, AutoModel

from hf_likeability.models import modeling_precision as precision
from hf_likeability.models.configuration_segments import SegmentsConfig
from hf_likeability.models.modeling_backbone import encode_cls, pad_token_ids
from hf_likeability.models.modeling_segments import (
    SegmentsForSequenceClassification,
    pool_log_odds,
)
from hf_likeability.models.processing_base import UNKNOWN_GENRE

SEGMENTS = [[2, *range(5, 35), 3], [2, 9, 8, 3], [2, *range(40, 50), 3]]


def build_model(family="distilbert", hidden_size=16, **options):
    torch.manual_seed(0)
    encoder_config = AutoConfig.for_model(
        family,
        vocab_size=100,
        hidden_size=hidden_size,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=hidden_size,
        initializer_range=0.5 / hidden_size**0.5,
        **({"hidden_dim": hidden_size} if family == "distilbert" else {}),
    )
    model = SegmentsForSequenceClassification(
        SegmentsConfig(encoder_config=encoder_config, **options)
    ).eval()
    model.tokenizer = tiny.tokenizer()
    return model


def compute_stock_embeddings(model):
    config = AutoConfig.for_model(**model.config.encoder_config.to_dict())
    stock = AutoModel.from_config(config, attn_implementation="eager").eval()
    stock.load_state_dict(model.encoder.state_dict(), strict=False)
    return torch.cat([stock(torch.tensor([ids])).last_hidden_state[:, 0] for ids in SEGMENTS])


@pytest.mark.parametrize("family", ["distilbert", "bert", "roberta", "electra"])
def test_padded_batches_give_the_stock_encoders_vectors(family):
    model = build_model(family, precision="fp32", segment_length=32)
    torch.testing.assert_close(model.embed_segments(SEGMENTS), compute_stock_embeddings(model))


@pytest.mark.parametrize("features", [(), ("avx512_vnni",), ("avx512_bf16",), None])
def test_every_precision_stays_near_fp32(features, monkeypatch):
    if features is not None:
        monkeypatch.setattr(precision, "_has_cpu_feature", lambda device, name: name in features)
    model = build_model(hidden_size=256, segment_length=32)
    reference, vectors = compute_stock_embeddings(model), model.embed_segments(SEGMENTS)
    assert ((vectors - reference).norm(dim=1) / reference.norm(dim=1)).max() < 0.03
    assert torch.equal(vectors, model.embed_segments(SEGMENTS))
    assert {weight.dtype for weight in model.state_dict().values()} == {torch.float32}


def test_the_inference_copy_follows_new_weights():
    model = build_model()
    before = model.embed_segments(SEGMENTS)
    model.load_state_dict({name: 2 * weight for name, weight in model.state_dict().items()})
    assert not torch.allclose(model.embed_segments(SEGMENTS), before)


def test_training_in_bf16_gives_the_gradients_of_fp32():
    def compute_gradient(enabled):
        model = build_model()
        with torch.autocast("cpu", torch.bfloat16, enabled=enabled):
            encode_cls(model.encoder, *pad_token_ids(SEGMENTS, 0))[:, 0].sum().backward()
        return model.encoder.transformer.layer[0].attention.k_lin.weight.grad.flatten()

    assert torch.cosine_similarity(compute_gradient(True), compute_gradient(False), dim=0) > 0.99


def test_the_three_poolings_ignore_padding():
    log_odds, mask = torch.tensor([6.0, -1.0, -2.0, 9.0]), torch.tensor([True, True, True, False])
    assert pool_log_odds(log_odds, mask, "logits") == 1
    probability = pool_log_odds(log_odds, mask, "probabilities").sigmoid().item()
    assert probability == pytest.approx(0.4619, abs=1e-4)
    assert pool_log_odds(log_odds, mask, "vote").sigmoid() == pytest.approx(1.5 / 4)


def test_alpha_weighs_the_label_against_the_genre():
    model = build_model(targets=["label", "genre", "rating"], genres=["a", "b"], alpha=0.3)
    inputs = pad_token_ids(SEGMENTS, 0)
    labels, genres = torch.tensor([1, 0, 1]), torch.tensor([0, 1, 1])
    output = model(*inputs, labels=labels, genre_targets=genres)
    label_loss = functional.cross_entropy(output.logits, labels)
    genre_loss = functional.cross_entropy(output.genre_logits, genres)
    torch.testing.assert_close(output.loss, 0.3 * label_loss + 0.7 * genre_loss)

    model.config.rating_weight = 1.0
    unknown = {
        "genre_targets": torch.full([3], UNKNOWN_GENRE),
        "rating_targets": torch.full([3], math.nan),
    }
    torch.testing.assert_close(model(*inputs, labels=labels, **unknown).loss, 0.3 * label_loss)


def test_the_loss_applies_weights_and_offsets():
    model, inputs, labels = build_model(), pad_token_ids(SEGMENTS, 0), torch.tensor([1, 0, 1])
    options = {"sample_weights": torch.tensor([3.0, 0, 0]), "log_odds_offsets": torch.ones(3)}
    output = model(*inputs, labels=labels, **options)
    torch.testing.assert_close(output.loss, -functional.logsigmoid(output.logits[0, 1] + 1))


def test_gradient_checkpointing_gives_the_same_gradients():
    def compute_gradient(enabled):
        model = build_model().train()
        if enabled:
            model.activation_checkpointing_enable()
        model(*pad_token_ids(SEGMENTS, 0), labels=torch.tensor([1, 0, 1])).loss.backward()
        return model.get_input_embeddings().weight.grad

    torch.testing.assert_close(compute_gradient(True), compute_gradient(False))


def test_scoring_stops_early_only_far_from_the_threshold():
    model = build_model(segment_length=32, max_segments=30, precision="fp32")
    model.mark_calibrated()
    text = tiny.story(words=3000)
    (full,) = model.predict(text)
    model.config.stop_early, model.config.threshold = True, 0.9
    (early,) = model.predict(text)
    assert model.predict_book(model.prepare(text)) == early
    assert early["words_read"] == pytest.approx(full["words_read"] / 3, abs=1)

    # An accelerator encodes every segment, and then masks those after convergence.
    inputs = model.processor(text, return_tensors="pt")
    embeddings = model.encode_segments(inputs.input_ids, inputs.attention_mask).embeddings
    cached = model(segment_embeddings=embeddings, stop_early=True)
    assert cached.logits.softmax(-1)[0, 1].item() == pytest.approx(early["probability"], abs=1e-6)

    model.config.threshold = full["probability"]
    assert model.predict(text)[0]["words_read"] == full["words_read"]
