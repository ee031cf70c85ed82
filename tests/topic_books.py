"""Synthetic books that differ in one facet at a time, in English and German."""

import random

FUNCTION_WORDS = {
    "en": "the the the and of to in was he she it that with for had at but not on they by his her",
    "de": "und und der die das nicht ich sie ist ein zu sich mit auf dem von auch aber war er",
}
TOPICS = {
    "sea": "sea island harbour shore coast beach bay ocean",
    "city": "london street hotel theatre paris station office park",
    "gloom": "dark gloomy dreadful ghastly cold grim horrible pale",
    "cheer": "merry bright sweet happy gay sunny lovely cheerful",
    "meer": "meer ufer strand insel see sturm schiff wasser",
    "stadt": "stadt straße theater markt gasse berlin wagen geld",
}


def make_text(seed, *topics, words=400, language="en"):
    rng = random.Random(seed)
    vocabulary = " ".join([FUNCTION_WORDS[language], *(TOPICS[topic] for topic in topics)]).split()
    sentences = (" ".join(rng.choices(vocabulary, k=10)).capitalize() for _ in range(words // 10))
    return ". ".join(sentences) + "."


def write_text(path, seed, *topics, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(make_text(seed, *topics, **options), "utf-8")
    return path


def write_library(directory):
    pairs = [(location, mood) for location in ("sea", "city") for mood in ("gloom", "cheer")]
    for seed, topics in enumerate(pairs, 1):
        write_text(directory / f"{'-'.join(topics)}.txt", seed, *topics)
    return directory
