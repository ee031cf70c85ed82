"""Synthetic summaries and a tiny GPT-2, so that tests need no download."""

import json
import random
from functools import cache

import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

from hf_likeability.tasks.summaries.prompt import build_prompt

NOUNS = {
    "Science Fiction": ["robot", "planet", "ship", "alien", "laser", "moon"],
    "Mystery": ["inspector", "clue", "butler", "corpse", "alibi", "knife"],
}
VERBS = ["finds", "hides", "follows", "fears", "loses", "meets", "wants", "leaves"]
END = "<|endoftext|>"


def create_summary(seed, genre):
    rng, nouns = random.Random(seed), NOUNS[genre]
    return " ".join(
        f"The {rng.choice(nouns)} {rng.choice(VERBS)} a {rng.choice(nouns)}."
        for _ in range(3 + seed % 3)
    )


def rows(count=80):
    genres = [list(NOUNS)[index % 2] for index in range(count)]
    return [
        {"genre": genre, "text": create_summary(seed, genre)} for seed, genre in enumerate(genres)
    ]


def cmu_lines(count=80):
    for index, row in enumerate(rows(count)):
        genres = json.dumps({"/m/01": row["genre"], "/m/02": "Novel"}) if index % 8 != 7 else ""
        yield f"{index}\t/m/0{index}\tBook {index}\t\t1950\t{genres}\t {row['text']}\n"


def create_tokenizer(**special_tokens):
    return PreTrainedTokenizerFast(tokenizer_object=_train_bpe()._tokenizer, **special_tokens)


@cache
def _train_bpe():
    bpe = ByteLevelBPETokenizer()
    texts = [build_prompt([row["genre"], "Novel"]) + row["text"] for row in rows()]
    bpe.train_from_iterator(texts, 500, show_progress=False, special_tokens=[END])
    return bpe


def write_gpt2(directory):
    """Save a GPT-2 whose tokenizer has neither a padding token nor a BOS token."""
    tokenizer = create_tokenizer(eos_token=END)
    torch.manual_seed(0)
    sizes = {"n_embd": 32, "n_layer": 1, "n_head": 2, "n_positions": 64}
    config = GPT2Config(vocab_size=len(tokenizer), bos_token_id=0, eos_token_id=0, **sizes)
    GPT2LMHeadModel(config).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return directory
