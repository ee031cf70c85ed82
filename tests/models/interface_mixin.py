"""The transformers interface that every model must have. It never imports the package."""

import copy
import json
import runpy
import sys
import tempfile
import traceback
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from datasets import Dataset
from peft import AutoPeftModelForSequenceClassification, LoraConfig, PeftModel, get_peft_model
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    AutoProcessor,
    Trainer,
    TrainingArguments,
    pipeline,
)

REMOTE = {"trust_remote_code": True}
EXAMPLE = Path(__file__).parents[2] / "examples" / "finetune_with_peft.py"
TEXTS = [
    tiny.story(seed, words=120 + 70 * seed, liked=seed % 2 == 1, genre=genre)
    for seed, genre in enumerate(["Mystery", "Poetry", "Poetry", "Mystery"])
]


def flatten(value):
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return [leaf for part in parts for leaf in flatten(part)]
    return [value]


def assert_results_close(actual, expected, tolerance=1e-4):
    assert flatten(actual) == pytest.approx(flatten(expected), abs=tolerance)


class ModelInterfaceMixin:
    """Each `check_*` method tests the saved model in `directory`."""

    def __init__(self, directory, temporary_directory):
        self.directory, self.output_directory = directory, Path(temporary_directory)
        self.loaded = AutoModelForSequenceClassification.from_pretrained(directory, **REMOTE)
        self.processor = AutoProcessor.from_pretrained(directory, **REMOTE)
        self.config = self.loaded.config
        self.is_regression = self.config.num_labels == 1
        self.labels = [
            index / 2 if self.is_regression else index % self.config.num_labels
            for index in range(len(TEXTS))
        ]
        self.inputs = self.processor(TEXTS, return_tensors="pt")
        self.results = self.loaded.predict(TEXTS)

    @cached_property
    def features(self):
        rows = Dataset.from_dict({"text": TEXTS, "label": self.labels})
        return rows.map(lambda batch: self.processor(batch["text"]), batched=True, batch_size=3)

    def copy_model(self):
        return copy.deepcopy(self.loaded)

    def reload(self, model, **options):
        model.save_pretrained(self.output_directory / "saved")
        return type(model).from_pretrained(self.output_directory / "saved", **options)

    def train(self, model, **options):
        arguments = TrainingArguments(
            self.output_directory / "trainer",
            **{"max_steps": 2, "per_device_train_batch_size": 2, "learning_rate": 0.01} | options,
            per_device_eval_batch_size=3,
            save_strategy="no",
            disable_tqdm=True,
        )
        trainer = Trainer(
            model, arguments, train_dataset=self.features, processing_class=self.processor
        )
        trainer.train()
        model.cpu().eval()
        return trainer

    @torch.no_grad()
    def compute_logits(self, model):
        return model(**self.inputs).logits

    def check_forward(self):
        model = self.copy_model()
        outputs = model(**self.inputs, labels=torch.tensor(self.labels))
        assert outputs.logits.shape == (len(TEXTS), len(self.config.id2label))
        assert not any(name.startswith("LABEL_") for name in self.config.id2label.values())
        assert all(tensor.dtype != torch.float64 for tensor in outputs.values())
        outputs.loss.backward()
        assert any(p.grad is not None and p.grad.any() for p in model.parameters())
        if hasattr(model, "encoder") and "frozen" not in self.config.model_type:
            assert model.get_input_embeddings().weight.grad.any()
        assert torch.allclose(model(**self.inputs, return_dict=False)[0], outputs.logits)
        alone = [model(**self.processor(text, return_tensors="pt")).logits for text in TEXTS]
        torch.testing.assert_close(torch.cat(alone), outputs.logits, atol=1e-4, rtol=1e-4)

    def check_hidden_states_and_attentions(self):
        outputs = self.loaded(**self.inputs, output_hidden_states=True, output_attentions=True)
        torch.testing.assert_close(
            outputs.logits, self.compute_logits(self.loaded), atol=1e-4, rtol=1e-4
        )
        assert outputs.hidden_states
        for tensor in (*outputs.hidden_states, *(outputs.attentions or ())):
            assert len(tensor) == len(TEXTS)
        if hasattr(self.loaded, "encoder"):
            assert len(outputs.attentions) >= self.config.encoder_config.num_hidden_layers
            assert outputs.attentions[0][0, 0].sum(-1).allclose(torch.tensor(1.0))

    def check_encoder_returns_every_token(self):
        assert isinstance(self.loaded.get_input_embeddings(), torch.nn.Module)
        if hasattr(self.loaded, "encoder"):
            tokens = self.loaded.tokenizer(["the old house"], return_tensors="pt")
            states = self.loaded.encoder(tokens["input_ids"]).last_hidden_state
            assert states.shape[:2] == tokens["input_ids"].shape
            token_type_ids = torch.zeros_like(self.inputs["input_ids"])
            self.loaded(**self.inputs, token_type_ids=token_type_ids)

    def check_from_config_and_save(self):
        config = AutoConfig.from_pretrained(self.directory, **REMOTE)
        model = AutoModel.from_config(config, **REMOTE).eval()
        assert not model.is_calibrated
        model.load_state_dict(self.loaded.state_dict())
        model.tokenizer = self.loaded.tokenizer
        assert_results_close(self.reload(model).predict(TEXTS), self.results)

    def check_predict(self):
        assert_results_close(self.loaded.predict(iter(TEXTS), batch_size=3), self.results)
        assert self.loaded.predict(TEXTS[1]) == self.results[1:2]
        assert self.loaded.predict([]) == []
        for function in (self.loaded.predict, self.processor):
            with pytest.raises(ValueError, match=r"^texts\[1\]: .*empty"):
                function([TEXTS[0], " "])
        if self.config.task == "likeability":
            options = [{"genre": "Poetry"}, {"full_words": 50_000}]
            assert self.loaded.predict(
                TEXTS[:2], genre=["Poetry", None], full_words=[None, 50_000]
            ) == [self.loaded.predict(TEXTS[i], **options[i])[0] for i in range(2)]

    def check_encode(self):
        embeddings = self.loaded.encode(TEXTS)
        assert embeddings.dtype == np.float32
        assert len(np.unique(embeddings, axis=0)) == len(TEXTS)
        assert np.allclose(self.loaded.encode(TEXTS, batch_size=4), embeddings, atol=1e-4)

    def check_pipelines(self):
        options = {"model": str(self.directory), "device": "cpu", **REMOTE}
        book_pipeline = pipeline(f"book-{self.config.task}", **options)
        classifier = pipeline("text-classification", **options)
        batch_sizes = []
        classifier.model.register_forward_hook(
            lambda module, inputs, outputs: batch_sizes.append(len(outputs.logits))
        )
        scores = classifier(TEXTS, batch_size=3, top_k=None)
        assert batch_sizes == [3, 1]
        column = Dataset.from_dict({"text": TEXTS})["text"]
        for texts in (TEXTS, column, (text for text in TEXTS)):
            assert_results_close(list(book_pipeline(texts, batch_size=2)), self.results)
        assert book_pipeline(TEXTS[0]) == self.results[0]
        assert_results_close(classifier(column), [ranking[0] for ranking in scores])
        from_object = pipeline("text-classification", model=self.loaded, device="cpu")
        assert_results_close(from_object(TEXTS[0]), scores[0][:1])
        for ranking, result in zip(scores, self.results, strict=True):
            by_label = {row["label"]: row["score"] for row in ranking}
            assert set(by_label) == set(self.config.id2label.values())
            if self.config.task == "likeability":
                assert by_label["liked"] == pytest.approx(result["probability"], abs=1e-4)

    def check_trainer_and_calibration(self):
        model = self.copy_model()
        smoothing = {} if self.is_regression else {"label_smoothing_factor": 0.1}
        trainer = self.train(model, **smoothing)
        model.to(trainer.args.device)
        assert np.isfinite(trainer.evaluate(self.features)["eval_loss"])
        predictions = trainer.predict(self.features).predictions
        assert np.allclose(predictions, self.compute_logits(model.cpu()), atol=1e-2)
        assert not np.allclose(predictions, self.compute_logits(self.loaded))

        model = self.reload(model)
        assert not model.is_calibrated
        (result,) = model.predict(TEXTS[0])
        assert any("uncalibrated" in warning for warning in result["warnings"])
        if self.config.task == "likeability":
            raw = self.compute_logits(model)[0].softmax(-1)[1].item()
            assert result["probability"] == pytest.approx(raw, abs=1e-4)
        labels = self.labels
        if self.config.task == "authorship":
            labels = [self.config.id2label[label] for label in labels]
        model.calibrate(TEXTS, labels)
        assert not self.reload(model).predict(TEXTS[0])[0]["warnings"]

    def check_casts_keep_the_calibration(self):
        assert self.reload(self.loaded, dtype=torch.bfloat16).is_calibrated
        model = self.copy_model().half().float()
        assert model.is_calibrated
        next(model.parameters()).data.add_(0.01)
        assert not model.is_calibrated

    def check_peft(self):
        adapter = LoraConfig(task_type="SEQ_CLS", r=2, target_modules="all-linear")
        model = get_peft_model(self.copy_model(), adapter)
        self.train(model)
        logits = self.compute_logits(model)
        assert not torch.allclose(logits, self.compute_logits(self.loaded))
        assert torch.allclose(model(**self.inputs).logits, logits, atol=1e-5)
        assert not model.is_calibrated

        name = f"reader/{self.directory.name}-adapter"
        model.push_to_hub(name)
        model.save_pretrained(self.output_directory / "adapter")
        self.processor.save_pretrained(self.output_directory / "adapter")
        pushed = PeftModel.from_pretrained(self.copy_model(), name, torch_device="cpu")
        assert not pushed.is_calibrated
        assert torch.allclose(self.compute_logits(pushed), logits, atol=1e-5)
        merged = self.reload(pushed.merge_and_unload())
        assert not merged.is_calibrated
        assert torch.allclose(self.compute_logits(merged), logits, atol=1e-3)


def check_adapter_directory(mixin):
    """It reads what `check_peft` saved."""
    directory = mixin.output_directory / "adapter"
    processor = AutoProcessor.from_pretrained(directory, **REMOTE)
    assert torch.equal(processor(TEXTS, return_tensors="pt").input_ids, mixin.inputs.input_ids)
    results = [
        auto_class.from_pretrained(directory, **REMOTE).cpu().predict(TEXTS[0])
        for auto_class in (AutoPeftModelForSequenceClassification, AutoModel)
    ]
    assert_results_close(*results)
    assert "uncalibrated" in results[0][0]["warnings"][0]


def check_example_script(mixin):
    table = tiny.write_table(mixin.output_directory / "books.jsonl", tiny.books(4, 4, 0))
    directory = mixin.output_directory / "example"
    runpy.run_path(str(EXAMPLE))["main"](str(mixin.directory), str(table), str(directory))
    model = type(mixin.loaded).from_pretrained(directory)
    assert model.is_calibrated
    assert not torch.allclose(mixin.compute_logits(model), mixin.compute_logits(mixin.loaded))


MIXIN_CHECKS = {
    name: check for name, check in vars(ModelInterfaceMixin).items() if name.startswith("check_")
}
# These do not depend on the model's class, so they run for one model.
SINGLE_MODEL = "format-1-segments"
SINGLE_CHECKS = {check.__name__: check for check in (check_adapter_directory, check_example_script)}


def run_checks(directory):
    """Return each check's traceback, or None if it passed."""
    checks = MIXIN_CHECKS | (SINGLE_CHECKS if directory.name == SINGLE_MODEL else {})
    failures = dict.fromkeys(checks)
    with tempfile.TemporaryDirectory() as temporary_directory:
        mixin = None
        for name, check in checks.items():
            try:
                torch.manual_seed(0)
                mixin = mixin or ModelInterfaceMixin(directory, temporary_directory)
                check(mixin)
            except (Exception, pytest.fail.Exception):
                failures[name] = traceback.format_exc()
    return failures


def main():
    print(json.dumps({Path(name).name: run_checks(Path(name)) for name in sys.argv[1:]}))
