import re
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.thesis import baselines
from benchmarks.thesis.word2vec_rnn import Word2VecRnn, embed_sentences
from hf_likeability.models import modeling_negative_sampling
from hf_likeability.models.errors import InputError
from hf_likeability.models.processing_segments import SAMPLED_PARTS, Segmenter, sample_passages
from hf_likeability.tasks.parsing import parse_arguments
from hf_likeability.training.dataset_arguments import DatasetArguments
from hf_likeability.training.preprocessing import prepare_splits

PAGE = Path(__file__).parents[2] / "docs" / "thesis.md"


@pytest.fixture(scope="module")
def splits(book_table):
    return prepare_splits(DatasetArguments(dataset=str(book_table)).load(), "cautious")


def hide_test_labels(splits):
    return splits | {"test": splits["test"].remove_columns(["label", "rating", "genre"])}


def compute_accuracy(predictions, splits):
    return np.mean(predictions.liked == np.array(splits["test"]["label"]))


@pytest.mark.parametrize("tf_idf", [False, True])
def test_bag_of_words_predicts_the_label(splits, tf_idf):
    assert (
        compute_accuracy(
            baselines.predict_bag_of_words(hide_test_labels(splits), "test", tf_idf=tf_idf), splits
        )
        == 1
    )


def test_doc2vec_svm_and_word2vec_rnn_predict_the_label(splits, monkeypatch):
    monkeypatch.setattr(modeling_negative_sampling, "SPAN_STRIDE", 16)
    svm = baselines.predict_doc2vec_svm(hide_test_labels(splits), "test", words=1000, epochs=40)
    rnn = Word2VecRnn(hide_test_labels(splits), words=1000, epochs=40).predict(
        "test", epochs=15, seed=0
    )
    assert compute_accuracy(svm, splits) > 0.8 and compute_accuracy(rnn, splits) > 0.8


def test_stratified_predictions_follow_the_label_frequency():
    splits = {"train": {"label": [1, 1, 1]}, "validation": {"label": [0]}, "test": range(4000)}
    predictions = baselines.predict_stratified(splits, "test", seed=0)
    assert predictions.liked.mean() == pytest.approx(0.75, abs=0.03)


def test_sentence_vector_is_the_mean_of_its_known_words():
    word_ids, vectors = {"cat": 0, "sat": 1}, torch.tensor([[2.0], [4.0]])
    assert embed_sentences("Cat sat down. Nothing. A cat.", word_ids, vectors).tolist() == [
        [3],
        [0],
        [2],
    ]


@given(st.integers(1, 260), st.integers(1, 4))
def test_sampled_passages_cover_each_part_without_repeats(sentences, count):
    prose = " ".join(f"S{number}." for number in range(sentences))
    passages = [[int(word[1:-1]) for word in words] for words in sample_passages(prose, count)]
    parts = np.array_split(range(sentences), SAMPLED_PARTS)
    assert all(number in part for number, part in zip(passages[0], parts, strict=False))
    sampled = [number for passage in passages for number in passage]
    assert len(set(sampled)) == len(sampled) == min(sentences, count * SAMPLED_PARTS)


def test_one_chunk_is_deterministic_and_requires_a_cap():
    options = {"tokenizer": tiny.tokenizer(), "length": 32, "selection": "sampled"}
    segmenter, prose = Segmenter(**options, max_segments=1), tiny.story(words=3000)
    assert segmenter(prose) == segmenter(prose) and list(map(len, segmenter(prose).input_ids)) == [
        32
    ]
    with pytest.raises(InputError, match="set max_segments"):
        Segmenter(**options)


def test_recipe_extends_a_packaged_recipe(tmp_path):
    settings, _ = parse_arguments(
        ["--recipe", "thesis-concat", "--masking", "none", "--threads", "1"]
    )
    assert (settings.head, settings.overlap, settings.masking) == ("concat", 25, None)
    (tmp_path / "loop.yaml").write_text(f"extends: {tmp_path / 'loop.yaml'}")
    with pytest.raises(InputError, match="can extend only one of"):
        parse_arguments(["--recipe", str(tmp_path / "loop.yaml")])


def test_every_documented_ablation_changes_the_recipe():
    section = PAGE.read_text().partition("## Ablations")[2].partition("\n## ")[0]
    rows = "".join(line for line in section.splitlines() if line.startswith("| 7."))
    ablations, recipe = re.findall(r"`(--[^`]+)`", rows), ["--recipe", "thesis", "--threads", "1"]
    assert len(ablations) > 10
    assert all(
        parse_arguments([*recipe, *ablation.split()])[0] != parse_arguments(recipe)[0]
        for ablation in ablations
    )
