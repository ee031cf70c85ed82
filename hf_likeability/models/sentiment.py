"""Word-level sentiment, from the VADER lexicon (Hutto and Gilbert 2014)."""

from functools import cache
from importlib.resources import files

import numpy as np

from .import_utils import require_module
from .tokens import Words, split_words

# The lexicon was rated for social media. In books these are mostly similes, titles and speech tags.
_NEUTRAL_IN_BOOKS = frozenset(["like", "well", "miss", "yes", "kind", "pretty", "cried"])
_NEGATIONS = """
    not no never neither nor without hardly scarcely cannot can't couldn't don't doesn't didn't
    isn't aren't wasn't weren't won't wouldn't shouldn't hasn't haven't hadn't ain't
"""
# VADER's constants: a negation scales the valence of the next three words.
_NEGATION_WINDOW = 3
_NEGATION_FACTOR = -0.74


def compute_sentiment(prose: str) -> dict[str, float]:
    """Compute the sentiment of a text.

    Args:
        prose: An English text.

    Returns:
        The mean `valence` of all words, and their `positive_share` and `negative_share`.
    """
    valences = compute_word_valences(split_words(prose))
    count = max(len(valences), 1)
    return {
        "valence": float(valences.sum()) / count,
        "positive_share": int((valences > 0).sum()) / count,
        "negative_share": int((valences < 0).sum()) / count,
    }


def compute_word_valences(words: Words) -> np.ndarray:
    """Look up valences in VADER's lexicon. Punctuation ends the scope of a negation.

    Args:
        words: The result of `split_words`.

    Returns:
        One value per word, from -4 to 4; 0 for a word outside the lexicon.
    """
    hashes, lexicon_valences = _load_lexicon()
    indices = np.searchsorted(hashes, words.hashes).clip(max=len(hashes) - 1)
    valences = np.where(hashes[indices] == words.hashes, lexicon_valences[indices], 0.0)

    is_negation = np.isin(words.hashes, _hash_negations())
    is_adjacent = words.starts[1:] - words.ends[:-1] == 1
    is_negated = np.zeros(len(words), dtype=bool)
    for _ in range(_NEGATION_WINDOW):
        is_negated[1:] = (is_negation | is_negated)[:-1] & is_adjacent
    valences[is_negated] *= _NEGATION_FACTOR
    return valences


@cache
def _hash_negations() -> np.ndarray:
    return split_words(_NEGATIONS).hashes


@cache
def _load_lexicon() -> tuple[np.ndarray, np.ndarray]:
    """The sorted hashes of the lexicon's words, without its emoticons, and their valences."""
    lines = (files(require_module("vaderSentiment")) / "vader_lexicon.txt").read_text("utf-8")
    entries = {
        word: float(valence)
        for word, valence, *_ in (line.split("\t") for line in lines.splitlines())
        if word.isalpha() and word.islower() and len(word) > 2 and word not in _NEUTRAL_IN_BOOKS
    }
    hashes = split_words(" ".join(entries)).hashes
    order = hashes.argsort()
    return hashes[order], np.array(list(entries.values()))[order]
