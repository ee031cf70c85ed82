import json
import re
import shutil

import pytest
import torch
from hub_double import serve_hub  # noqa: F401
from hypothesis import given
from hypothesis import strategies as st
from isolated_process import run_without_package
from safetensors.torch import load_file
from tasks.summaries import ideas
from tasks.summaries.fixtures import get_trained_directory, inputs, train_generator
from transformers import LlamaConfig, LlamaForCausalLM

from hf_likeability.models.errors import InputError
from hf_likeability.tasks.parsing import parse_arguments
from hf_likeability.tasks.summaries.data import LengthBucketSampler
from hf_likeability.tasks.summaries.decoding import PAPER_DECODING, DecodingConfig
from hf_likeability.tasks.summaries.generator import SummaryGenerator
from hf_likeability.training.recipes import list_recipes
from hf_likeability.training.trainer import BookTrainer


def load_weights(directory):
    return load_file(directory / "model.safetensors")


def test_training_lowers_perplexity_and_raises_genre_adherence():
    test = json.loads((get_trained_directory() / "evaluation.json").read_bytes())["protocols"][
        "test"
    ]
    tuned, untuned, real = test["rows"].values()
    assert tuned["perplexity"]["summary_tokens"] == untuned["perplexity"]["summary_tokens"]
    assert tuned["perplexity"]["summary"] < 6 < 100 < untuned["perplexity"]["summary"]
    assert real["adherence"]["value"] == 1
    assert tuned["adherence"]["value"] > 0.8


def test_lora_is_merged_and_resumes_where_it_stopped(tmp_path, monkeypatch):
    arguments = ["--lora_rank", 2, "--activation_checkpointing", "--bf16", "--save_steps", 2]
    train_generator(tmp_path / "uninterrupted", *arguments)
    uninterrupted, base = load_weights(tmp_path / "uninterrupted"), load_weights(inputs() / "gpt2")
    assert uninterrupted.keys() == base.keys()
    changed = {
        name.split(".")[-2] for name in base if not torch.equal(uninterrupted[name], base[name])
    }
    assert changed == {"c_attn", "c_proj", "c_fc"}

    shutil.copytree(tmp_path / "uninterrupted/checkpoint-2", tmp_path / "checkpoint-2")
    steps, step = [], BookTrainer.training_step
    monkeypatch.setattr(BookTrainer, "training_step", lambda *a: steps.append(1) or step(*a))
    train_generator(
        tmp_path / "resumed", *arguments, "--resume_from_checkpoint", tmp_path / "checkpoint-2"
    )
    assert len(steps) == 2 * 2
    torch.testing.assert_close(load_weights(tmp_path / "resumed"), uninterrupted)


def test_another_architecture_trains_on_the_cmu_file_and_is_pushed_without_secrets(tmp_path, hub):
    tokenizer = ideas.create_tokenizer(bos_token=ideas.END, add_bos_token=True)  # and no end token
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 48}
    config = LlamaConfig(
        vocab_size=len(tokenizer), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    SummaryGenerator(LlamaForCausalLM(config), tokenizer).save_pretrained(tmp_path / "llama")
    (tmp_path / "booksummaries.txt").write_text("".join(ideas.cmu_lines()))
    train_generator(
        tmp_path / "run",
        *("--encoder", tmp_path / "llama", "--dataset", tmp_path / "booksummaries.txt"),
        *("--lora_rank", 2, "--push_to_hub", "--hub_model_id", "ideas"),
    )
    repository = hub.model("ideas")
    assert repository.private
    assert set(repository.files()) == {
        *("README.md", "config.json", "evaluation.json", "generation_config.json"),
        *("model.safetensors", "tokenizer.json", "tokenizer_config.json"),
    }
    pushed = b"".join(repository.files().values())
    assert str(tmp_path).encode() not in pushed
    assert not any(row["text"][:25].encode() in pushed for row in ideas.rows())
    [tokens] = SummaryGenerator.open(tmp_path / "run").encode_summaries(
        [["Mystery"]], ["The clue."], 48
    )
    assert (tokens.input_ids[0], tokens.input_ids.count(0)) == (0, 1)


def test_the_lstm_learns_and_both_cards_work_without_the_package(tmp_path, tiny_encoder):
    lstm = ["--recipe", "summaries-lstm", "--per_device_train_batch_size", 4, "--max_steps", 8]
    bertscore = ["--bertscore_encoder", tiny_encoder, "--bertscore_layer", 1]
    rows = train_generator(tmp_path, *lstm, *bertscore)["protocols"]["validation"]["rows"]
    assert list(rows) == ["model", "real summaries"]
    assert rows["model"]["perplexity"]["summary"] < 25
    assert 0 < rows["model"]["bertscore"]["f1"] < 1
    assert str(tiny_encoder) not in (tmp_path / "README.md").read_text()

    generator = SummaryGenerator.open(tmp_path)
    prompt = torch.tensor([[300, 301, 302]], device=generator.model.device)
    beams = {"num_beams": 3, "do_sample": False, "max_new_tokens": 8, "min_new_tokens": 8}
    cached, uncached = (
        generator.model.generate(prompt, use_cache=c, **beams) for c in (True, False)
    )
    assert torch.equal(cached, uncached)
    for decoding in (PAPER_DECODING, DecodingConfig(guidance_scale=2, max_new_tokens=20)):
        assert len(generator.generate_summaries(["Mystery"], 2, decoding, 0)) == 2

    usages = [
        re.findall(r"```python\n(.*?)```", (directory / "README.md").read_text(), re.DOTALL)[0]
        .replace("path/to/this/directory", str(directory))
        .replace("print(", "texts.append(")
        for directory in (get_trained_directory(), tmp_path)
    ]
    assert "trust_remote_code" not in usages[0]
    code = f"import json, torch; torch.manual_seed(0); texts = []\n{''.join(usages)}"
    for text in run_without_package(f"{code}print(json.dumps(texts))"):
        assert re.match(r"Generate a book summary with genres [\w ]+:\n\s*\S", text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--segment_length", 4], "leaves no tokens after the prompt"),
        (["--head", "lstm", "--lora_rank", 2], "takes neither --lora_rank"),
        (["--summaries_read", 0], "must be at least 1"),
        (["--encoder", "."], "cannot load the model"),
    ],
)
def test_invalid_arguments_are_rejected(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        train_generator(tmp_path, *arguments)


def test_a_bidirectional_model_is_rejected(tmp_path):
    from transformers import BertConfig, BertForMaskedLM

    tokenizer = ideas.create_tokenizer()
    sizes = {"hidden_size": 16, "intermediate_size": 16, "initializer_range": 0.2}
    config = BertConfig(
        vocab_size=len(tokenizer), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    SummaryGenerator(BertForMaskedLM(config), tokenizer).save_pretrained(tmp_path / "bert")
    with pytest.raises(InputError, match="not a causal language model"):
        train_generator(tmp_path / "run", "--encoder", tmp_path / "bert")


@pytest.mark.parametrize(
    "recipe", [name for name in list_recipes() if name.startswith("summaries")]
)
def test_every_recipe_is_of_the_task(recipe):
    settings, _ = parse_arguments(["--recipe", recipe, "--threads", "1"])
    assert (settings.task, settings.dataset) == ("summaries", "cmu-book-summaries")


@given(st.lists(st.integers(1, 50), min_size=1, max_size=60), st.integers(1, 8))
def test_an_epoch_has_each_summary_once_in_batches_of_similar_length(lengths, size):
    order = list(LengthBucketSampler(lengths, size, seed=0))
    assert sorted(order) == list(range(len(lengths)))
    batches = [
        [lengths[i] for i in order[start : start + size]] for start in range(0, len(order), size)
    ]
    full = [batch for batch in batches if len(batch) == size]
    assert sum(max(batch) - min(batch) for batch in full) <= max(lengths) - min(lengths)
