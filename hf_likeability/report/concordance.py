"""An index of a book's tokens, to locate words and phrases and to quote their sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hf_likeability.models.sentences import sentence_spans
from hf_likeability.models.tokens import split_words, to_code_points
from hf_likeability.report.sections import Section

_MAX_CANDIDATES = 12
_SENTENCE_LENGTHS = range(40, 161)  # characters
_CONTEXT_LENGTH = 80  # characters on each side, where no sentence is short enough


class Example(NamedTuple):
    """A sentence, split around the term, and the title of its section if there are several."""

    before: str
    term: str
    after: str
    location: str

    @property
    def text(self) -> str:
        """The whole sentence."""
        return self.before + self.term + self.after


@dataclass(frozen=True, kw_only=True)
class Occurrences:
    """Where a word or phrase occurs.

    Attributes:
        term: The word or phrase, in lower case.
        count: Its number of occurrences.
        positions: Each one's position in the book, from 0 to 1.
        locations: Each section's title and count, by descending count.
        example: One sentence that contains it.
    """

    term: str
    count: int
    positions: list[float]
    locations: list[tuple[str, int]]
    example: Example


class Concordance:
    """The tokens of a book, which are its words and punctuation marks.

    Args:
        prose: The cleaned prose.
        sections: Its sections.

    Attributes:
        vocabulary: The distinct tokens, in lower case.
        token_ids: Each token's index in `vocabulary`.
        token_hashes: Each token's hash.
        counts: The number of occurrences of each entry of `vocabulary`.
        word_count: The number of tokens that are words.
        is_word: Whether each entry starts with a letter.
        is_name: Whether each entry is nearly always capitalized.
    """

    def __init__(self, prose: str, sections: Sequence[Section]) -> None:
        self._prose, self._sections = prose, sections
        self._section_starts = np.array([section.start for section in sections[1:]])
        # Single and double quotes are one token, as they are for the model.
        self._tokens = split_words(prose.replace('"', "'"), punctuation=True)
        self.vocabulary, self.token_ids = self._tokens.distinct()
        self.token_hashes = self._tokens.hashes
        self.counts = np.bincount(self.token_ids)
        self.is_word = np.array([token[0].isalpha() for token in self.vocabulary])
        self.word_count = max(int(self.counts[self.is_word].sum()), 1)
        initials = to_code_points(prose)[self._tokens.starts]
        lower_initials = np.array([ord(token[0]) for token in self.vocabulary])
        capitalized_counts = np.bincount(self.token_ids, initials != lower_initials[self.token_ids])
        is_pronoun = np.array([token.partition("'")[0] == "i" for token in self.vocabulary])
        self.is_name = (capitalized_counts > 0.9 * self.counts) & ~is_pronoun

    def find_word(self, word: str) -> Occurrences:
        """Describe the occurrences of a word.

        Args:
            word: An entry of `vocabulary`.

        Returns:
            The result of `describe_spans`.
        """
        return self.describe_spans(np.flatnonzero(self.token_ids == self.vocabulary.index(word)), 1)

    def describe_spans(self, token_indices: np.ndarray, length: int) -> Occurrences:
        """Describe the occurrences of a phrase.

        Args:
            token_indices: The first token of each occurrence; at least one.
            length: The number of tokens in the phrase.

        Returns:
            The count, positions and sections of the occurrences, with an example sentence.
        """
        starts = self._tokens.starts[token_indices]
        ends = self._tokens.ends[token_indices + length - 1]
        counts = np.bincount(np.searchsorted(self._section_starts, starts, side="right"))
        # The middle occurrences are tried first, because the first may be in front matter.
        order = np.roll(np.arange(len(starts)), -(len(starts) // 2))[:_MAX_CANDIDATES]
        examples = (self._quote_sentence(starts[index], ends[index]) for index in order)
        first = next(examples)
        return Occurrences(
            term=" ".join(first.term.lower().split()),
            count=len(starts),
            positions=(starts / len(self._prose)).tolist(),
            locations=[
                (self._sections[index].title, int(counts[index]))
                for index in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
            ],
            example=first if _is_whole(first) else next(filter(_is_whole, examples), first),
        )

    def sample_sentences(self, count: int) -> list[Example]:
        """Sample distinct, whole sentences.

        Args:
            count: The maximum number of sentences.

        Returns:
            Examples that are evenly spaced through the book.
        """
        offsets = np.linspace(0, len(self._prose), 3 * count + 2, dtype=int)[1:-1]
        examples = filter(_is_whole, (self._quote_sentence(offset, offset) for offset in offsets))
        distinct = list({example.text: example for example in examples}.values())
        return distinct[:: -(-len(distinct) // count) or 1]

    def _quote_sentence(self, start: int, end: int) -> Example:
        section = self._sections[int(np.searchsorted(self._section_starts, start, side="right"))]
        location = section.title if len(self._sections) > 1 else ""
        offset = max(start - 2 * _SENTENCE_LENGTHS.stop, 0)
        window = self._prose[offset : end + 2 * _SENTENCE_LENGTHS.stop]
        start, end = start - offset, end - offset
        first, last = next(span for span in sentence_spans(window) if span[1] > start)
        before, after = window[first:start], window[end:last].rstrip()
        before = before if after or end > start else before.rstrip()
        if last - first >= _SENTENCE_LENGTHS.stop:
            if len(before) > _CONTEXT_LENGTH:
                before = "…" + before[-_CONTEXT_LENGTH:].partition(" ")[2]
            if len(after) > _CONTEXT_LENGTH:
                after = after[:_CONTEXT_LENGTH].rpartition(" ")[0] + "…"
        return Example(before, window[start:end], after, location)


def _is_whole(example: Example) -> bool:
    sentence = example.text
    return len(sentence) in _SENTENCE_LENGTHS and "…" not in sentence and not sentence[-1].isalnum()
