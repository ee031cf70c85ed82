"""Selects the words of each component of the fast method's `Space`."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from hf_likeability.similarity import FACETS
from hf_likeability.similarity.counting import TokenCounts
from hf_likeability.similarity.space import AUTHORSHIP, COMPONENT_WEIGHTS, GENRE, SUBJECT, Lexicon
from hf_likeability.similarity.tagging import Descriptors, Token, get_facets

# The maximum rank by document frequency of each component's words.
MAX_RANKS = {"raw": 8000, GENRE: 4000, SUBJECT: 4000}
MAX_FACET_RANK = 12_000
AUTHORSHIP_WORD_COUNT = 1000
MIN_BOOKS = 4
PLACE_NAME_WEIGHT = 3
_MAX_PUNCTUATION_RANK = 4000
_MIN_NAME_VOTES = 4
# WordNet or spaCy labels these as locations or times, which in books they seldom are.
_FALSE_POSITIVES = """end ends place places side sides front top middle midst state states
    seat seats spot
    spots scene scenes edge edges position direction directions bottom post base source centre
    center hell corner corners ground none leaves grave graves pause stage speed rate pace delay
    catholic catholics christian christians christianity protestant jew jews jewish satan new
    tip tips tops posts positions snug dive tack geese esq contraction dem dans trans reptilian
    belle charlotte georgiana marguerite marian penelope cecilia evelina therese yvonne octavia
    wilhelmina candida iphigenia biddy sukey marcus julian jude olaf etienne hercules achilles
    hermes hebe artemis merlin newton dryden hawthorne dawson talleyrand corneille bardolph"""
_EXCLUDED_WORDS = frozenset(_FALSE_POSITIVES.split())


def fit_lexicon(
    books: Iterable[TokenCounts], tokens: Counter[Token], descriptors: Descriptors
) -> Lexicon:
    """Assign each word to the facets of most of its occurrences. Person names are excluded.

    Args:
        books: The training books.
        tokens: How often each tagged token occurs in their openings.
        descriptors: The words that extend the facets.

    Returns:
        The words, their mean frequencies, and their weights in each component.
    """
    book_counts: Counter[str] = Counter()
    frequencies: Counter[str] = Counter()
    book_count = 0
    for book in books:
        book_count += 1
        book_counts.update(book.words)
        book_frequencies = (book.counts / book.counts.sum()).tolist()
        frequencies.update(dict(zip(book.words, book_frequencies, strict=True)))
    votes = _count_votes(tokens, descriptors)

    def has_majority(word: str, *labels: str) -> bool:
        return 2 * sum(votes[word, label] for label in labels) > votes[word, "raw"]

    words = [
        word
        for word, count in book_counts.items()
        if count >= MIN_BOOKS and not has_majority(word, "PERSON", "PER")
    ]
    frequent_words = set(sorted(words, key=frequencies.__getitem__)[-AUTHORSHIP_WORD_COUNT:])
    rows = {}
    for rank, word in enumerate(sorted(words, key=lambda w: (-book_counts[w], -frequencies[w], w))):
        row = {facet: int(rank < MAX_FACET_RANK and has_majority(word, facet)) for facet in FACETS}
        row |= {component: int(rank < max_rank) for component, max_rank in MAX_RANKS.items()}
        row[AUTHORSHIP] = int(word in frequent_words)
        is_reliable = votes[word, "name"] >= _MIN_NAME_VOTES or (word, "NOUN") in descriptors
        if has_majority(word, "name") and is_reliable:
            row["location"] = PLACE_NAME_WEIGHT
        elif not has_majority(word, "descriptor"):
            row["location"] = 0
        if word in _EXCLUDED_WORDS:
            row["location"] = row["time"] = 0
        # spaCy does not tag punctuation and contractions as words.
        if not word.isalnum() and rank < _MAX_PUNCTUATION_RANK:
            row |= {"style": 1, "atmosphere": 0, "plot": 0}
        if any(row.values()):
            rows[word] = [row[component] for component in COMPONENT_WEIGHTS]
    means = np.array([frequencies[word] / book_count for word in rows], dtype=np.float32)
    return Lexicon(np.array(list(rows), dtype=object), means, np.array([*rows.values()], "u1").T)


def _count_votes(tokens: Counter[Token], descriptors: Descriptors) -> Counter[tuple[str, str]]:
    """Count each word's occurrences by facet, by entity type, and as a location's name or noun."""
    votes: Counter[tuple[str, str]] = Counter()
    for token, count in tokens.items():
        labels = get_facets(token, descriptors) | {token.entity}
        if (token.lemma, token.tag) in descriptors:
            labels |= {"descriptor"} if "location" in labels else set()
        elif token.entity == "NORP" or ("location" in labels and token.tag == "PROPN"):
            labels.add("name")  # "French" indicates the setting, as "Paris" does
        votes.update({(token.word, label): count for label in labels})
    return votes
