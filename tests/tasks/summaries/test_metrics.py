import math

import pytest
import torch
from tasks.summaries import ideas
from tasks.summaries.fixtures import get_trained_directory

from hf_likeability.tasks.summaries.bertscore import BertScorer
from hf_likeability.tasks.summaries.data import IGNORE_INDEX, collate_examples
from hf_likeability.tasks.summaries.evaluation import compute_perplexity, compute_repetition
from hf_likeability.tasks.summaries.generator import SummaryGenerator
from hf_likeability.tasks.summaries.genre_classifier import GenreClassifier, select_distinct_genres


def test_perplexity_is_the_stock_loss_without_padding_or_prompt():
    generator = SummaryGenerator.open(get_trained_directory())
    texts = ["The clue.", ideas.create_summary(2, "Mystery")]
    short, long = summaries = generator.encode_summaries(
        [["Mystery"], ["Science Fiction"]], texts, 24
    )
    assert generator.tokenizer.decode(short.input_ids[short.prompt_length :]) == texts[0]
    assert (short.is_complete, long.is_complete, len(long.input_ids)) == (True, False, 24)

    metrics = compute_perplexity(generator.model, summaries)
    batch = collate_examples([summary.input_ids for summary in summaries])
    batch = {name: tensor.to(generator.model.device) for name, tensor in batch.items()}
    with torch.no_grad():
        assert metrics["with_prompt"] == pytest.approx(
            math.exp(generator.model(**batch).loss), 1e-4
        )
        for labels, summary in zip(batch["labels"], summaries, strict=True):
            labels[: summary.prompt_length] = IGNORE_INDEX
        assert metrics["summary"] == pytest.approx(math.exp(generator.model(**batch).loss), 1e-4)


def test_the_classifier_ignores_genre_names():
    rows = ideas.rows(20)
    texts = [f"{row['genre']}. {row['text']}" for row in rows]
    classifier = GenreClassifier([[row["genre"]] for row in rows], texts)
    copied_prompt = "Mystery mystery mystery mystery. The robot."
    metrics = classifier.compute_adherence(
        {"Mystery": ["A clue.", copied_prompt], "Science Fiction": ["A moon."]}
    )
    assert metrics["by_genre"] == {"Mystery": 0.5, "Science Fiction": 1}
    assert metrics["low"] < metrics["value"] == 0.75


def test_adherence_is_undefined_for_one_genre():
    assert (
        GenreClassifier([["Novel"]], ["A clue."]).compute_adherence({"Novel": ["A clue."]}) is None
    )


def test_selected_genres_are_not_subsets_of_one_another():
    genres = [["Fiction", "Mystery", "Suspense"]] * 3 + [["Mystery"], ["Horror"], ["Fiction"]]
    assert select_distinct_genres(genres) == ["Mystery", "Horror"]


def test_repetition_counts_word_bigrams():
    metrics = compute_repetition(["a b a b a", "A b.", ""])
    assert metrics == pytest.approx(
        {"words": 7 / 3, "repeated_pairs": 0.5 / 3, "distinct_pairs": 2 / 5}
    )


def test_bertscore_distinguishes_precision_from_recall(tiny_encoder):
    scorer = BertScorer(str(tiny_encoder), 0)
    scores = scorer.compute_scores(["the house"], ["the house by the river"])
    assert scores["precision"] == pytest.approx(1)
    assert scores["recall"] < scores["f1"] < 0.95
    assert scorer.compute_scores([""], ["the house"])["f1"] == 0
