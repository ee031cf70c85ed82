"""Runs `interface_mixin` on every registered model, in one process without the package."""

import os
import threading
from pathlib import Path

import pytest
import torch
from hub_double import Hub
from isolated_process import run_without_package
from models.interface_mixin import MIXIN_CHECKS, SINGLE_CHECKS, SINGLE_MODEL
from transformers import AutoModel, AutoModelForSequenceClassification, AutoProcessor, pipeline
from transformers.pipelines import TextClassificationPipeline

from hf_likeability.loading import load_model
from hf_likeability.models.registry import MODELS
from hf_likeability.packaged import DEFAULT_MODEL

TESTS = Path(__file__).parents[1]
FIXTURES = {
    f"{path.parent.name}-{path.name}": path
    for path in sorted(TESTS.glob("saved_models/format-*/*/"))
}


@pytest.fixture(scope="module")
def saved_directories(tmp_path_factory):
    root = tmp_path_factory.mktemp("interface")
    for name, path in FIXTURES.items():
        model = load_model(path, task=None)
        model.config.precision, model.config.min_words = "fp32", 50
        model.save_pretrained(root / name)
    return [root / name for name in FIXTURES]


@pytest.fixture(scope="module")
def failures(saved_directories):
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        code = f"sys.path.append({str(TESTS)!r})\nfrom models.interface_mixin import main\nmain()"
        try:
            return run_without_package(code, *saved_directories, env=os.environ | hub.environment)
        finally:
            hub.shutdown()


def test_every_registered_model_has_a_fixture(saved_directories):
    assert {type(load_model(path, task=None)) for path in saved_directories} == set(MODELS)


@pytest.mark.parametrize("check", MIXIN_CHECKS)
@pytest.mark.parametrize("name", FIXTURES)
def test_interface(failures, name, check):
    assert failures[name][check] is None, failures[name][check]


@pytest.mark.parametrize("check", SINGLE_CHECKS)
def test_workflow(failures, check):
    assert failures[SINGLE_MODEL][check] is None, failures[SINGLE_MODEL][check]


def test_a_saved_model_has_no_other_models_code(saved_directories):
    modules = {f"{model.__module__.rpartition('.')[2]}.py" for model in MODELS}
    for directory in saved_directories:
        assert len(modules & {path.name for path in directory.glob("*.py")}) == 1, directory


@pytest.mark.parametrize("directory", [TESTS / "saved_models/format-1/tobert", DEFAULT_MODEL])
def test_registered_classes_need_no_remote_code(directory):
    text = (TESTS.parent / "examples/the-ferry-bell.txt").read_text("utf-8")
    model = AutoModelForSequenceClassification.from_pretrained(directory)
    inputs = AutoProcessor.from_pretrained(directory)([text], return_tensors="pt")
    assert torch.equal(
        model(**inputs).logits, AutoModel.from_pretrained(directory)(**inputs).logits
    )
    (result,) = model.predict(text)
    assert pipeline("book-likeability", str(directory), device="cpu")(text) == result
    (top,) = pipeline("text-classification", str(directory), device="cpu")(text)
    assert top["score"] == max(result["probability"], 1 - result["probability"])


def test_other_models_keep_the_stock_pipeline(tiny_encoder):
    classifier = pipeline("text-classification", str(tiny_encoder))
    assert type(classifier) is TextClassificationPipeline
    assert classifier("the old house")[0]["label"].startswith("LABEL_")
