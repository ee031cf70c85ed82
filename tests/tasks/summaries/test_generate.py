import json
import shutil

import pytest
import torch
from tasks.summaries import ideas
from tasks.summaries.fixtures import get_trained_directory, inputs

from hf_likeability.cli import main
from hf_likeability.tasks.summaries.generator import SummaryGenerator


@pytest.fixture
def generate(capsys):
    def run(*arguments, model=None):
        model = model or get_trained_directory()
        capsys.readouterr()
        status = main(["generate", "--model", str(model), *map(str, arguments)])
        output = capsys.readouterr()
        return output.err if status else output.out

    return run


def generate_summaries(generate, *arguments):
    results = json.loads(generate("--genre", "mystery", "--format", "json", *arguments))
    assert all(result["genres"] == ["Mystery"] for result in results)
    return [result["summary"] for result in results]


def test_summaries_depend_only_on_the_seed(generate):
    first = generate_summaries(generate)
    assert len(set(first)) == 3
    assert generate_summaries(generate) == first != generate_summaries(generate, "--seed", 1)
    assert generate("--genre", "Mystery").split() == " ".join(first).split()


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        (["--count", 33, "--max-tokens", 9], 33),
        (["--decoding", "paper"], 3),
        (["--no-sample", "--beams", 2], 2),
        (["--guidance", 2, "--max-tokens", 9999], 3),
    ],
)
def test_every_decoding_ends_on_a_complete_sentence_in_the_genre(generate, arguments, count):
    generated = generate_summaries(generate, *arguments)
    assert len(generated) == count
    assert all(summary.endswith(".") for summary in generated)
    text = " ".join(generated)
    other_count, genre_count = (sum(map(text.count, nouns)) for nouns in ideas.NOUNS.values())
    assert genre_count >= 2 * other_count


def test_a_summary_without_a_complete_sentence_is_marked(generate, caplog):
    assert [summary[-1] for summary in generate_summaries(generate, "--max-tokens", 2)] == ["…"] * 3
    assert "3 summaries have no complete sentence" in caplog.text


def test_the_genres_can_be_listed(generate):
    assert sorted(generate("--list-genres").splitlines()) == sorted(ideas.NOUNS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--genre", "sci-fi"], "the nearest are Science Fiction, Mystery"),
        (["--count", 0], "--count must be"),
        (["--temperature", "nan"], "--temperature must be"),
        (["--no-sample", "--count", 2], "one summary per beam"),
        (["--beams", 2, "--guidance", 2], "does not work with --beams"),
    ],
)
def test_invalid_arguments_are_rejected(generate, arguments, message):
    assert message in generate("--genre", "Mystery", *arguments)


def test_other_models_are_rejected(generate, tmp_path):
    assert "not trained with --task summaries" in generate("--list-genres", model=inputs() / "gpt2")
    assert "finished model" in generate("--list-genres", model=tmp_path)
    config = shutil.copytree(get_trained_directory(), tmp_path / "later") / "config.json"
    config.write_text(config.read_text().replace('"format_version": 1', '"format_version": 2'))
    assert "needs a later release" in generate("--list-genres", model=config.parent)


def test_the_bf16_copy_matches_and_does_not_modify_the_model(monkeypatch):
    monkeypatch.setattr("hf_likeability.tasks.summaries.generator.has_fast_bf16", lambda _: True)
    generator = SummaryGenerator.open(get_trained_directory())
    input_ids = torch.arange(1, 20, device=generator.model.device)[None]
    expected = generator.model(input_ids).logits.softmax(-1)
    logits = generator._inference_model(input_ids).logits
    assert logits.dtype == torch.bfloat16
    assert (logits.float().softmax(-1) - expected).abs().max() < 0.05
    assert generator.model(input_ids).logits.softmax(-1).equal(expected)


def test_without_a_model_the_training_command_is_printed(capsys):
    assert main(["generate", "--genre", "Mystery"]) == 1
    assert "likeability train --recipe summaries-lora" in capsys.readouterr().err
