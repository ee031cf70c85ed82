"""Synthetic books and a tiny encoder, so that tests need no download."""

import json
import random
from itertools import chain

import torch
from transformers import BertTokenizer, DistilBertConfig, DistilBertForMaskedLM

_COMMON = """the a of and to in was he she it that with for had at but not on they by from his her
house river letter morning door road garden window friend stranger voice table night town ship
walked looked found opened heard left waited turned said knew old small quiet long cold"""
WORDS = _COMMON.split()
LIKED_WORDS = ["wonder", "bright", "laughed", "golden"]
DISLIKED_WORDS = ["ledger", "grey", "muttered", "dreary"]
GENRE_WORDS = {"Mystery": ["clue", "inspector"], "Poetry": ["moon", "rose"]}


def story(seed=0, *, words=400, liked=True, genre="Mystery"):
    """A text that passes the language check, with words that reveal its label and genre."""
    generator = random.Random(seed)
    cue_words = (LIKED_WORDS if liked else DISLIKED_WORDS) + GENRE_WORDS[genre]
    vocabulary = WORDS + WORDS[:12] + cue_words * 3
    sentences = [
        " ".join(generator.choices(vocabulary, k=10)).capitalize() + "." for _ in range(words // 10)
    ]
    return "\n\n".join(" ".join(sentences[i : i + 5]) for i in range(0, len(sentences), 5))


def books(train=24, validation=9, test=11):
    splits = ["train"] * train + ["validation"] * validation + ["test"] * test
    for index, split in enumerate(splits):
        liked, genre = index % 2 == 0, list(GENRE_WORDS)[index // 2 % 2]
        yield {
            "id": f"book-{index}",
            "author": f"Author {index}",
            "genre": genre,
            "label": int(liked),
            "rating": 3.0 + liked + index % 5 / 20,
            "split": split,
            "text": story(index, words=320 + 40 * (index % 7), liked=liked, genre=genre),
        }


def write_table(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def tokenizer():
    words = [*WORDS, *LIKED_WORDS, *DISLIKED_WORDS, *chain(*GENRE_WORDS.values())]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", ",", *words]
    return BertTokenizer(vocab={token: index for index, token in enumerate(tokens)})


def encoder_config():
    return DistilBertConfig(
        vocab_size=len(tokenizer()),
        dim=16,
        hidden_dim=32,
        n_layers=2,
        n_heads=2,
        max_position_embeddings=48,
    )


def write_encoder(directory):
    torch.manual_seed(0)
    DistilBertForMaskedLM(encoder_config()).save_pretrained(directory)
    tokenizer().save_pretrained(directory)
    return directory
