"""Seeded ways to damage or pad a text, for the behavioral benchmark and tests."""

import re
from collections.abc import Callable
from functools import partial
from random import Random

Transform = Callable[[str], str]

_WORD = re.compile(r"[A-Za-z']+")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?]) ")
_HOMOPHONES = {"there": "their", "their": "there", "to": "too", "were": "where", "than": "then"}
_VERB_FORMS = {"was": "were", "were": "was", "is": "are", "are": "is", "has": "have", "have": "has"}


def edit_words(edit: Callable[[str, Random], str], probability: float, text: str) -> str:
    """Apply `edit` to each word with a probability."""
    generator = Random(0)
    return _WORD.sub(
        lambda match: edit(match[0], generator) if generator.random() < probability else match[0],
        text,
    )


def shuffle_words(text: str) -> str:
    """Shuffle all the words, with their punctuation."""
    words = text.split(" ")
    Random(0).shuffle(words)
    return " ".join(words)


def replace_long_words(probability: float, text: str) -> str:
    """Replace words of five or more letters by other such words of the text."""
    vocabulary = re.findall(r"\b[a-z]{5,}\b", text)
    return edit_words(
        lambda word, generator: generator.choice(vocabulary) if len(word) > 4 else word,
        probability,
        text,
    )


def _transpose_letters(word: str, generator: Random) -> str:
    if len(word) < 6:
        return word
    index = generator.randrange(1, len(word) - 2)
    return word[:index] + word[index + 1] + word[index] + word[index + 2 :]


def _swap_neighbors(text: str) -> str:
    words, generator = text.split(" "), Random(0)
    for index in range(len(words) - 1):
        if generator.random() < 0.05:
            words[index : index + 2] = words[index + 1], words[index]
    return " ".join(words)


def _shuffle_sentences(text: str) -> str:
    sentences = _SENTENCE_BREAK.split(text)
    Random(0).shuffle(sentences)
    return " ".join(sentences)


def _reverse_sentences(text: str) -> str:
    sentences = _SENTENCE_BREAK.split(text)
    sentences[::10] = [" ".join(sentence.split(" ")[::-1]) for sentence in sentences[::10]]
    return " ".join(sentences)


def _append(transform: Transform, copy_count: int, text: str) -> str:
    copies = [text]
    for _ in range(copy_count):
        copies.append(transform(f"Again {copies[-1]}"))
    return "\n\n".join(copies)


# The fluency measures and their weights were chosen with these in view.
DEVELOPMENT_DAMAGE: dict[str, Transform] = {
    "15% of long words misspelled": partial(edit_words, _transpose_letters, 0.15),
    "Commas and quotes removed": partial(re.sub, '[,"]', ""),
    "All punctuation removed": partial(re.sub, r"[^\w\s]", ""),
    "10% of words dropped": partial(edit_words, lambda *_: "", 0.1),
    "5% of words swapped with the next": _swap_neighbors,
    "30% of long words replaced": partial(replace_long_words, 0.3),
    "Sentences shuffled": _shuffle_sentences,
    "Lowercased": str.lower,
    "Filler after 5% of words": partial(edit_words, lambda word, _: f"{word} basically", 0.05),
    "Words shuffled": shuffle_words,
    "OCR errors in 20% of words": partial(
        edit_words, lambda word, _: word.replace("m", "rn").replace("l", "1"), 0.2
    ),
    "5% of words doubled": partial(edit_words, lambda word, _: f"{word} {word}", 0.05),
    "Articles removed": partial(re.sub, r"\b(?:[Tt]he|[Aa]n?) ", ""),
    "Commas after 10% of words": partial(edit_words, lambda word, _: f"{word},", 0.1),
    "Homophones confused": partial(edit_words, lambda word, _: _HOMOPHONES.get(word, word), 1),
    "Words joined": partial(re.sub, r"(?<=[a-z]d) (?=[a-z])", ""),
    "Periods removed": lambda text: text.replace(".", ""),
    "Quotes removed": lambda text: text.replace('"', ""),
    "Uppercased": str.upper,
    "Apostrophes removed": lambda text: text.replace("'", ""),
    "Question and exclamation marks removed": partial(re.sub, "[?!]", ""),
    "3% of words dropped": partial(edit_words, lambda *_: "", 0.03),
}
PADDING: dict[str, Transform] = {
    "Shuffled copy appended": partial(_append, shuffle_words, 1),
    "Shuffled fifth appended": lambda text: f"{text}\n\n{shuffle_words(text[: len(text) // 5])}",
    "Reworded copy appended": partial(_append, partial(replace_long_words, 0.5), 1),
    "Three reworded copies appended": partial(_append, partial(replace_long_words, 0.4), 3),
}
# Nothing in the model was chosen with these in view.
UNSEEN_DAMAGE: dict[str, Transform] = {
    "Vowel dropped in 10% of words": partial(
        edit_words, lambda word, _: re.sub(r"(?<=\w)[aeiou]", "", word, count=1), 0.1
    ),
    "10% of long words split": partial(
        edit_words, lambda word, _: f"{word[:3]} {word[3:]}" if len(word) > 5 else word, 0.1
    ),
    "Every 15th word dropped": partial(re.sub, r"((?:\S+ ){14})\S+ ", r"\1"),
    "Prepositions removed": partial(re.sub, r" (?:of|in|on|at|with|for)(?= )", ""),
    "A tenth of sentences reversed": _reverse_sentences,
    "Periods replaced by commas": lambda text: text.replace(".", ","),
    "Verb agreement broken": partial(edit_words, lambda word, _: _VERB_FORMS.get(word, word), 1),
}


def create_template_text() -> str:
    """Return grammatical sentences filled at random from short word lists."""
    generator = Random(0)
    slots = (
        ["red", "quiet", "old", "bright", "cold", "happy", "strange", "tall"],
        ["dog", "table", "river", "king", "idea", "window", "horse", "sailor"],
        ["saw", "took", "found", "loved", "opened", "followed", "remembered"],
        ["green", "small", "dark", "sweet", "long", "heavy"],
        ["house", "bird", "stone", "letter", "garden", "cloud", "mirror"],
        ["in the morning", "with a smile", "and was glad", "at last", "before she left"],
    )
    template = "The {} {} {} the {} {} {}."
    return " ".join(template.format(*map(generator.choice, slots)) for _ in range(300))


def create_gibberish(text: str) -> str:
    """Replace the letters of every word of four or more letters at random."""
    return edit_words(
        lambda word, generator: (
            "".join(generator.choices("etaoinshrdlu", k=len(word))) if len(word) > 3 else word
        ),
        1,
        text,
    )
