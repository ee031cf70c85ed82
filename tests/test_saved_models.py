"""Models that released versions saved must keep loading, with their recorded results."""

import json
from pathlib import Path

import pytest

from hf_likeability.loading import load_model
from hf_likeability.models.preparation import FORMAT_VERSION
from hf_likeability.tasks.summaries import generator
from hf_likeability.tasks.summaries.decoding import DecodingConfig

SAVED = Path(__file__).parent / "saved_models"


def test_every_format_has_saved_models():
    directories = {directory.name for directory in SAVED.glob("format-*")}
    assert directories == {f"format-{version + 1}" for version in range(FORMAT_VERSION)}


@pytest.mark.parametrize("directory", sorted(SAVED.glob("format-*/*/")), ids=lambda path: path.name)
def test_a_saved_model_gives_its_recorded_result(directory):
    expected = json.loads((directory.parent / "results.json").read_text())[directory.name]
    model = load_model(directory, task=None)
    model.config.precision = "fp32"
    (result,) = model.predict((SAVED / "story.txt").read_text())
    result |= {
        candidate["author"]: candidate["probability"] for candidate in result.get("candidates", ())
    }
    assert {key: result[key] for key in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("version", range(1, generator.FORMAT_VERSION + 1))
def test_a_saved_generator_gives_its_recorded_summary(version, monkeypatch):
    monkeypatch.setattr(generator, "has_fast_bf16", lambda device: False)
    saved = generator.SummaryGenerator.open(SAVED / f"writer-format-{version}")
    summaries = saved.generate_summaries(
        ["Mystery"], 1, DecodingConfig(do_sample=False, max_new_tokens=16), 0
    )
    assert summaries == ["The butler leaves a knife."]
