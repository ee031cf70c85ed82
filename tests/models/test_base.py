import itertools
import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel

from hf_likeability.loading import load_model
from hf_likeability.models.batching import _prefetch
from hf_likeability.models.calibration import fit_platt, sigmoid
from hf_likeability.models.errors import InputError
from hf_likeability.models.preparation import resolve_genre

GERMAN = "der Mann ging nach Hause und sah dort eine Frau mit ihrem Kind auf dem Weg zum Fluss"


@pytest.fixture(scope="module")
def model(segments_directory):
    return load_model(segments_directory)


def test_a_result_does_not_depend_on_the_other_texts(model):
    liked, disliked = tiny.story(100), tiny.story(101, liked=False, genre="Poetry", words=900)
    results = model.predict([liked, disliked])
    assert [(r["liked"], r["words"]) for r in results] == [(True, 400), (False, 900)]
    assert model.predict(disliked) == results[1:]


def test_padding_with_repeats_changes_only_the_warnings(model):
    text = tiny.story(100)
    plain, padded = model.predict([text, f"{text}\n\n{text}"])
    assert padded["probability"] == plain["probability"]
    assert padded["warnings"] == ["50% of the text repeats itself and was left out"]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (" \n", {}, "empty"),
        ("It was a dark night.", {}, "too short to score: 5 words"),
        (None, {}, "as a string"),
        (" ".join(random.Random(0).choices(GERMAN.split(), k=600)), {}, "not in English"),
        (tiny.story(), {"genre": "Western"}, "genres are: Mystery, Poetry"),
        (tiny.story(), {"full_words": 100}, "less than the text itself"),
        (tiny.story(), {"full_words": "long"}, "must be a number"),
        (tiny.story(), {"genre": ["Poetry", "Mystery"]}, "genre has 2 values"),
        (tiny.story(), {"batch_size": 0}, "batch_size must be at least 1"),
    ],
    ids=["empty", "short", "none", "german", "genre", "length", "type", "count", "batch"],
)
def test_invalid_input_is_rejected(model, text, options, cause):
    with pytest.raises(InputError, match=cause):
        model.predict([text], **options)


@pytest.mark.parametrize("name", [" SCIENCE_fiction", "sci", "Sci-Fi"])
def test_a_genre_is_resolved_from_a_name_prefix_or_alias(name):
    aliases = {"sci-fi": "Science fiction"}
    assert resolve_genre(name, ["Poetry", "Science fiction"], aliases) == "Science fiction"


def test_prefetching_is_ordered_lazy_and_raises_in_order():
    inverses = _prefetch(lambda value: 1 / (3 - value), itertools.count(), depth=8)
    assert list(itertools.islice(inverses, 3)) == [1 / 3, 1 / 2, 1]
    with pytest.raises(ZeroDivisionError):
        next(inverses)


def test_predict_disables_dropout_and_restores_training_mode(segments_directory, model):
    training = load_model(segments_directory).train()
    assert training.predict(tiny.story()) == model.predict(tiny.story())
    assert all(module.training for module in training.modules())


@pytest.mark.parametrize("labels", [[1, 1], [0, 2], [0], ["liked", "loved"]])
def test_calibration_rejects_invalid_labels(model, labels):
    with pytest.raises(InputError, match="labels"):
        model.calibrate([tiny.story(1), tiny.story(2)], labels)


@given(st.lists(st.floats(-5, 5), min_size=2, max_size=30), st.randoms())
def test_platt_scaling_is_increasing_and_finite(scores, generator):
    labels = np.array([0, 1, *(generator.randint(0, 1) for _ in scores[2:])])
    slope, intercept = fit_platt(np.round(scores, 3), labels)
    assert 0 < slope < np.inf
    assert np.isfinite(intercept)


def test_platt_scaling_recovers_a_known_curve():
    generator = np.random.default_rng(0)
    scores = generator.normal(size=5000)
    labels = (generator.random(5000) < sigmoid(2 * scores - 1)).astype(int)
    assert fit_platt(scores, labels) == pytest.approx((2, -1), abs=0.15)


def test_a_newer_format_is_rejected(segments_directory, tmp_path):
    config = shutil.copytree(segments_directory, tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="upgrade hf-likeability"):
        load_model(config.parent)


def test_a_damaged_or_missing_model_is_named(segments_directory, tmp_path):
    with pytest.raises(InputError, match="not a directory that contains a finished model"):
        load_model(tmp_path / "nothing")
    directory = shutil.copytree(segments_directory, tmp_path / "model")
    (directory / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot load the model"):
        load_model(directory)


def test_a_reinitialized_head_of_format_1_is_uncalibrated():
    directory = Path(__file__).parents[1] / "saved_models/format-1/robert"
    assert AutoModel.from_pretrained(directory).is_calibrated
    resized = AutoModel.from_pretrained(directory, head_width=3, ignore_mismatched_sizes=True)
    assert not resized.is_calibrated
