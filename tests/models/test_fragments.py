"""What is specific to the authorship and reading-level models; see also test_interface.py."""

from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_works import AUTHORS, create_article, create_work
from transformers import AutoModelForSequenceClassification, AutoProcessor

from hf_likeability.loading import load_model
from hf_likeability.models.configuration_vocabulary import SPECIAL_TOKEN_COUNT, UNKNOWN_ID
from hf_likeability.models.errors import InputError
from hf_likeability.models.processing_fragments import count_words, split_fragments
from hf_likeability.models.processing_vocabulary import hash_token
from hf_likeability.models.registry import FRAGMENT_HEADS

SAVED_MODELS = Path(__file__).parents[1] / "saved_models" / "format-1"
STORY = (SAVED_MODELS.parent / "story.txt").read_text()


@given(st.text("ab কি漢字。ไม่\n", max_size=200), st.integers(1, 20))
def test_fragments_lose_no_text_and_have_similar_lengths(text, max_words):
    fragments = split_fragments(text, max_words)
    assert "".join("".join(fragments).split()) == "".join(text.split())
    lengths = list(map(count_words, fragments)) or [max_words]
    assert max(lengths) <= max_words
    assert max(lengths) - min(lengths) <= 1


def test_a_limited_number_of_fragments_is_evenly_spaced():
    assert split_fragments(" ".join(map(str, range(10))), 2, 3) == ["0 1", "4 5", "8 9"]


def test_a_word_is_split_into_its_most_probable_subwords():
    subwords = {"▁un": -1.0, "▁u": -1.0, "n": -5.0, "do": -2.0, "ndo": -4.0}
    model_class = FRAGMENT_HEADS["cnn-lstm"]
    size = SPECIAL_TOKEN_COUNT + len(subwords)
    model = model_class(model_class.config_class(tokens="subwords", vocabulary_size=size))
    model.keys = torch.tensor(list(map(hash_token, subwords)))
    model.log_chances = torch.tensor(list(subwords.values()))
    assert model.processor.encode_text("undo undox") == [2, 5, 2, 5, UNKNOWN_ID]


@pytest.mark.parametrize("head", FRAGMENT_HEADS)
def test_a_texts_logits_are_the_mean_of_its_fragments_in_any_batch(head):
    model = load_model(SAVED_MODELS / head, None).cpu()
    model.config.precision = "fp32"
    texts = [STORY, create_article(1, 0, 70)]
    batch = AutoProcessor.from_pretrained(SAVED_MODELS / head)(texts, return_tensors="pt")
    for logits, text in zip(model(**batch).logits.detach(), texts, strict=True):
        fragments = model.processor.split_book(model.prepare(text))
        expected = model.score_passages([fragment] for fragment in fragments).mean(0)
        np.testing.assert_allclose(logits, expected, atol=1e-5)


@pytest.mark.parametrize("head", ["ngrams", "ulmfit"])
def test_a_processor_saved_alone_keeps_its_vocabulary(tmp_path, head):
    processor = AutoProcessor.from_pretrained(SAVED_MODELS / head)
    processor.save_pretrained(tmp_path)
    actual = type(processor).from_pretrained(tmp_path)(STORY)
    np.testing.assert_equal(dict(actual), dict(processor(STORY)))


@pytest.mark.parametrize("head", ["ngrams", "char-cnn", "ulmfit"])
def test_id2label_replaces_the_authors(head):
    model = AutoModelForSequenceClassification.from_pretrained(
        SAVED_MODELS / head, id2label={0: "Yan", 1: "Zoe"}, ignore_mismatched_sizes=True
    )
    (result,) = model.predict(STORY)
    assert {candidate["author"] for candidate in result["candidates"]} == {"Yan", "Zoe"}
    assert 0.01 < result["candidates"][0]["probability"] < 0.99
    assert not model.is_calibrated


def test_calibrate_fits_levels_on_the_labels_scale_until_the_weights_change():
    model = load_model(SAVED_MODELS / "frozen", None)
    texts = [create_article(level, 0) for level in (1, 2, 3)]
    raw_levels = [result["level"] for result in model.predict(texts)]
    expected = [10 * level + 5 for level in raw_levels]
    model.calibrate(texts, expected)
    assert [result["level"] for result in model.predict(texts)] == pytest.approx(expected, 1e-4)
    model.output.bias.data += 1e-3
    assert [result["level"] for result in model.predict(texts)] == pytest.approx(raw_levels, 1e-2)


def test_calibrate_takes_names_or_class_ids_and_rejects_unknown_authors():
    model = load_model(SAVED_MODELS / "ngrams", None)
    texts = [create_work(author, 0, script="latin") for author in AUTHORS]
    model.calibrate(texts, AUTHORS)
    expected = model.config.calibration_scales
    assert (model.config.doubt, model.config.calibration_words) == (1 / 5, [6, 50, 200])
    model.calibrate(texts, torch.arange(3))
    assert model.config.calibration_scales == expected
    with pytest.raises(InputError, match="no work by Dee"):
        model.calibrate(texts, ["Ada", "Ben", "Dee"])
