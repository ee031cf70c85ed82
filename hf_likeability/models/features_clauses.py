"""The fractions of the Penn Treebank's five clause types, approximated from a dependency parse."""

from collections import Counter
from typing import Any

import numpy as np

from .book import Book
from .features_base import Feature
from .import_utils import load_spacy_pipeline
from .sentences import sentence_spans

CLAUSE_TYPES = ("S", "SBAR", "SBARQ", "SINV", "SQ")
PIPELINE = "en_core_web_sm"
SAMPLE_WORDS = 1000
# Verse can run for pages without a full stop.
MAX_SENTENCE_CHARACTERS = 1000

_SUBJECTS = {"nsubj", "nsubjpass", "csubj", "csubjpass", "expl"}
_AUXILIARIES = {"aux", "auxpass"}
_CLAUSES = {"ROOT", "ccomp", "xcomp", "pcomp", "advcl", "relcl", "csubj", "parataxis"}


class Clauses(Feature):
    """The fraction of each of `CLAUSE_TYPES` in a sample of the book."""

    requirement = f"spaCy, for clauses: `pip install spacy && python -m spacy download {PIPELINE}`"

    def __init__(self) -> None:
        super().__init__(len(CLAUSE_TYPES))

    def compute(self, book: Book) -> np.ndarray:
        counts = count_clauses(sample_sentences(book))
        return np.array([counts[name] for name in CLAUSE_TYPES]) / max(counts.total(), 1)


def sample_sentences(book: Book) -> list[str]:
    """Sample evenly spaced sentences.

    Args:
        book: The cleaned text.

    Returns:
        Sentences of about `SAMPLE_WORDS` words in all.
    """
    spans = sentence_spans(book.prose)
    step = max(book.unrepeated_words / SAMPLE_WORDS, 1)
    sampled = [spans[int(index)] for index in np.arange(0, len(spans) - 0.5, step)]
    return [
        " ".join(book.prose[start:end][:MAX_SENTENCE_CHARACTERS].split()) for start, end in sampled
    ]


def count_clauses(sentences: list[str]) -> Counter[str]:
    """Count clauses with spaCy's dependency parser.

    Args:
        sentences: The English texts to parse.

    Returns:
        The count of each of `CLAUSE_TYPES`.
    """
    parser = load_spacy_pipeline(PIPELINE, ("tok2vec", "tagger", "parser"))
    return Counter(
        name
        for parsed in parser.pipe(sentences)
        for word in parsed
        for name in _get_clause_types(word)
    )


def _get_clause_types(verb: Any) -> tuple[str, ...]:
    """The clauses that `verb` heads. As in the Treebank, SBAR contains an S, and SBARQ an SQ."""
    if not verb.tag_.startswith(("VB", "MD")):
        return ()
    subject = next((child for child in verb.children if child.dep_ in _SUBJECTS), None)
    if subject is None and verb.dep_ not in _CLAUSES:
        return ()
    tensed = next((child for child in verb.lefts if child.dep_ in _AUXILIARIES), verb)
    is_inverted = subject is not None and tensed.i < subject.i
    first_words = [child.left_edge for child in verb.lefts if child.dep_ not in _CLAUSES]
    has_wh_word = any(word.tag_.startswith("W") for word in first_words)
    is_question = any(word.text == "?" for word in verb.doc[verb.i : verb.sent.end])
    if is_question and has_wh_word and (is_inverted or verb.dep_ == "ROOT"):
        return "SBARQ", "SQ"
    if is_inverted:
        return ("SQ",) if is_question else ("SINV",)
    is_reported = verb.dep_ == "ccomp" and subject is not None and verb.head.i < verb.i
    is_subordinate = has_wh_word or any(child.dep_ == "mark" for child in verb.lefts)
    return ("SBAR", "S") if is_subordinate or is_reported or verb.dep_ == "relcl" else ("S",)
