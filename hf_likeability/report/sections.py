"""The sections that a report charts: chapters, with short or very numerous ones merged."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hf_likeability.inference.scorer import Model
from hf_likeability.models.book import Book
from hf_likeability.models.prose import extract_prose
from hf_likeability.reading import Manuscript, split_chapters
from hf_likeability.reading.numbering import parse_numbering

# In a shorter section, a measure's sampling error exceeds the differences between sections.
_MIN_WORDS = 500
# More bars than this cannot be distinguished on a phone.
_MAX_SECTIONS = 150
_MAX_PREFACE_FRACTION = 0.15


@dataclass(frozen=True, kw_only=True)
class Section:
    """One or more consecutive chapters.

    Attributes:
        titles: The chapters' titles.
        start: The offset of its first character in the prose.
        end: The offset after its last character.
        word_count: Its number of words.
        is_opening: Whether it is a short text before the first heading, such as a preface.
    """

    titles: tuple[str, ...]
    start: int
    end: int
    word_count: int
    is_opening: bool = False

    @property
    def title(self) -> str:
        """The chapter's title, or a range such as "Chapter 3 – 5"."""
        if len(self.titles) == 1:
            return self.titles[0]
        first, last = self.titles[0], self.titles[-1]
        first_word, space, _ = first.partition(" ")
        prefix = first_word + space if space and parse_numbering(first) else ""
        return f"{first.rstrip('.')} – {last.removeprefix(prefix)}"

    def merge_with(self, following: "Section") -> "Section":
        """Merge two adjacent sections.

        Args:
            following: The section after this one.

        Returns:
            A section that spans both.
        """
        return Section(
            titles=self.titles + following.titles,
            start=self.start,
            end=following.end,
            word_count=self.word_count + following.word_count,
        )


def get_written_prose(model: Model, manuscript: Manuscript, book: Book) -> str:
    """Return the cleaned prose with its repeats, whose removal can splice chapters.

    Args:
        model: The model that prepared `book`.
        manuscript: The manuscript.
        book: The result of `model.prepare` for its text.

    Returns:
        The prose.
    """
    has_repeats = book.words != book.unrepeated_words
    return extract_prose(manuscript.text, model.config.trimming) if has_repeats else book.prose


def is_slice(title: str) -> bool:
    """Recognize the titles that `split_chapters` generates for a text without chapters.

    Args:
        title: A chapter's title.

    Returns:
        Whether it is such a title.
    """
    return bool(re.fullmatch(r"Slice \d+ of \d+", title))


def split_sections(prose: str, headings: Sequence[str] = ()) -> list[Section]:
    """Split a book into chapters, merging short ones.

    Args:
        prose: The cleaned text.
        headings: The headings that the file marks.

    Returns:
        The sections, in order.
    """
    chapters = []
    end = 0
    for chapter in split_chapters(prose, headings):
        start = prose.index(chapter.text, end)
        end = start + len(chapter.text)
        chapters.append(
            Section(
                titles=(chapter.title,),
                start=start,
                end=end,
                word_count=len(chapter.text.split()),
                is_opening=chapter.title == "Opening" and end < _MAX_PREFACE_FRACTION * len(prose),
            )
        )
    sections = _merge_short_chapters(chapters, _MIN_WORDS)
    if len(sections) > _MAX_SECTIONS:
        total_words = sum(chapter.word_count for chapter in chapters)
        return _merge_short_chapters(chapters, total_words / _MAX_SECTIONS)
    return sections


def _merge_short_chapters(chapters: list[Section], min_words: float) -> list[Section]:
    sections: list[Section] = []
    for chapter in chapters:
        if sections and sections[-1].word_count < min_words and not sections[-1].is_opening:
            chapter = sections.pop().merge_with(chapter)
        sections.append(chapter)
    if len(sections) > 1 and sections[-1].word_count < min_words:
        sections[-2:] = [sections[-2].merge_with(sections[-1])]
    return sections
