"""Synthetic works in three scripts, whose vocabulary depends on their author or level."""

import random

import tiny

# Each script's syllables, word separator and sentence terminator.
SCRIPTS = {
    "latin": ([c + v for c in "bdklmnprst" for v in "aeiou"], " ", "."),
    "bangla": ([c + v for c in "কগতদনপবমরল" for v in "ািীুে"], " ", "।"),
    "chinese": ([chr(0x4E00 + 7 * index) for index in range(50)], "", "。"),
}
AUTHORS = ["Ada", "Ben", "Cy"]


def create_work(author, seed, *, script="bangla", words=400):
    syllables, space, period = SCRIPTS[script]
    shared_words = [a + b for a, b in zip(syllables, reversed(syllables), strict=True)]
    author_words = random.Random(author).sample([a + b for a in syllables for b in syllables], 8)
    rng = random.Random(f"{author} {seed}")
    sentences = [
        space.join(rng.choices(shared_words + author_words * 4, k=10)) + period
        for _ in range(words // 10)
    ]
    return "\n\n".join(space.join(sentences[i : i + 5]) for i in range(0, len(sentences), 5))


def create_author_rows(script="bangla", each=5, authors=AUTHORS, first_seed=0):
    """Return the rows of an authorship table, with `each` works per author."""
    return [
        {
            "author": author,
            "title": f"Work {seed}",
            "text": create_work(author, seed, script=script),
        }
        for author in authors
        for seed in range(first_seed, first_seed + each)
    ]


def create_article(level, seed, words=200):
    """The frequency of `tiny.DISLIKED_WORDS` increases from level 1 to level 3."""
    rng = random.Random(f"{level} {seed}")
    vocabulary = tiny.WORDS + tiny.WORDS[:12] + tiny.DISLIKED_WORDS * 8 * (level - 1)
    return " ".join(
        " ".join(rng.choices(vocabulary, k=10)).capitalize() + "." for _ in range(words // 10)
    )


def create_level_rows(seeds=range(14)):
    """Return the rows of a reading-level table, with three levels per seed."""
    return [
        {"level": level, "title": f"Article {seed}", "text": create_article(level, seed)}
        for seed in seeds
        for level in (1, 2, 3)
    ]
