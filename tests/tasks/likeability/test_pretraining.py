import json

import pytest
import spacy
import tiny
import torch
from transformers import DistilBertForTokenClassification

from hf_likeability.loading import load_model
from hf_likeability.models.errors import InputError
from hf_likeability.models.processing_masking import CHARACTER, CharacterMasker
from hf_likeability.tasks.likeability import pretraining


@pytest.fixture(scope="module")
def spacy_directory(tmp_path_factory):
    pipeline = spacy.blank("en")
    patterns = [{"label": "PERSON", "pattern": "stranger"}, {"label": "LOC", "pattern": "river"}]
    pipeline.add_pipe("entity_ruler").add_patterns(patterns)
    directory = tmp_path_factory.mktemp("spacy")
    pipeline.to_disk(directory)
    return str(directory)


def test_spacy_masks_people_and_nothing_else(spacy_directory):
    masked = CharacterMasker(spacy_directory)(["stranger, a river and a stranger", "no one"])
    assert masked == [f"{CHARACTER}, a river and a {CHARACTER}", "no one"]


def test_a_transformers_model_masks_beyond_its_window(tmp_path):
    config = tiny.encoder_config()
    config.id2label = {0: "O", 1: "B-PER"}
    model = DistilBertForTokenClassification(config)
    with torch.no_grad():
        model.classifier.bias[1] = 100
    model.save_pretrained(tmp_path)
    tokenizer = tiny.tokenizer()
    tokenizer.model_max_length = 48
    tokenizer.save_pretrained(tmp_path)
    assert CharacterMasker(str(tmp_path))(["friend " * 100]) == [f"{CHARACTER} " * 100]


def test_a_missing_pipeline_error_names_the_install_command():
    with pytest.raises(InputError, match="python -m spacy download en_core_web_xl"):
        CharacterMasker("en_core_web_xl")(["A text."])


def test_the_thesis_pretrains_within_budget_and_never_on_held_out_books(
    train_tiny, spacy_directory, tmp_path, monkeypatch
):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    held_out = [book["text"] for book in tiny.books() if book["split"] != "train"]
    unseen = [tiny.story(seed, words=2000) for seed in (500, 501)]
    for index, text in enumerate([held_out[0], held_out[-1], *unseen]):
        (corpus / f"{index}.txt").write_text(text)
    corpora = []
    original = pretraining.load_pretraining_corpus
    monkeypatch.setattr(
        pretraining,
        "load_pretraining_corpus",
        lambda *arguments: corpora.append(original(*arguments)) or corpora[0],
    )

    arguments = ["--recipe", "thesis", "--masking", spacy_directory, "--pretraining_corpus", corpus]
    budget = ["--pretraining_tokens", 3 * 8 * 48, "--max_steps", 5, "--keep_checkpoints"]
    directory = train_tiny(tmp_path / "model", *arguments, *budget)

    assert len(corpora[0]) == 2 and min(corpora[0]["words"]) > 1500
    for stage in ("in-domain", "within-task"):
        state = directory / "stages" / stage / "checkpoint-3" / "trainer_state.json"
        assert json.loads(state.read_text())["max_steps"] == 3
    model = load_model(directory)
    (segment,) = model.processor.segmenter("the stranger waited").input_ids
    assert model.tokenizer.convert_ids_to_tokens(segment)[1:-1] == ["the", CHARACTER, "waited"]
    assert "python -m spacy download" in (directory / "README.md").read_text()
