"""A cleaned text, and a likeability model's prediction for it."""

from dataclasses import dataclass

import numpy as np

from .prose import extract_prose
from .repeats import drop_repeats
from .tokens import to_code_points


@dataclass(frozen=True, kw_only=True)
class Book:
    """A cleaned text with its word counts and the metadata that the user provided."""

    prose: str  # without repeated passages, so that padding cannot change a score
    words: int  # including repeated passages
    unrepeated_words: int
    full_words: int | None = None  # the whole book's word count, when the text is an excerpt
    genre: str | None = None  # only when the user provides it

    @classmethod
    def from_text(cls, text: str, *, trimming: str) -> "Book":
        """Clean a raw text.

        Args:
            text: The book's text, with or without boilerplate.
            trimming: How to remove front matter; one of `prose.TRIMMINGS`.

        Returns:
            The book, without `genre` and `full_words`.
        """
        full_prose = extract_prose(text, trimming)
        prose = drop_repeats(full_prose)
        words = _count_words(full_prose)
        unrepeated_words = words if prose == full_prose else _count_words(prose)
        return cls(prose=prose, words=words, unrepeated_words=unrepeated_words)

    @property
    def length(self) -> int:
        """The whole book's word count: `full_words` if provided, else `unrepeated_words`."""
        return self.full_words or self.unrepeated_words


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """A likeability prediction. Fields that a model does not predict are None."""

    probability: float
    rating: float | None = None
    rating_range: list[float] | None = None  # the 80% prediction interval
    genre: str | None = None
    percentile: float | None = None  # 0 to 100, among training books of that genre
    typical_probability: float | None = None  # for a typical book of that genre and length
    typical_rating: float | None = None
    prose_effect: float | None = None  # rating - typical_rating
    words_read: int


def _count_words(prose: str) -> int:
    """Extracted prose has one space between words, and one blank line between paragraphs."""
    codes = to_code_points(prose)
    spaces, newlines = (int(np.count_nonzero(codes == ord(delimiter))) for delimiter in " \n")
    return spaces + newlines // 2 + bool(prose)
