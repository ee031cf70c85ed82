"""Splitting prose into its chapters or, without usable headings, into equal slices."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, takewhile
from statistics import median

from hf_likeability.models.processing_fragments import count_words
from hf_likeability.reading.manuscript import extract_letters
from hf_likeability.reading.numbering import Numbering, parse_numbering

_MAX_HEADING_LENGTH = 160
_MIN_CHAPTER_WORDS = 40
_MIN_OPENING_WORDS = 300
_MIN_UNNUMBERED_CHAPTER_WORDS = 800
_MAX_HEADNOTE_WORDS = 1000
_MIN_SLICE_WORDS = 1000
_MAX_SLICES = 20


@dataclass(frozen=True)
class Chapter:
    """A chapter or a slice. `text` begins with the heading, if there is one."""

    title: str
    text: str


def split_chapters(prose: str, headings: Sequence[str] = ()) -> list[Chapter]:
    """Split prose into chapters.

    Args:
        prose: Paragraphs separated by blank lines, as `extract_prose` returns them.
        headings: The headings that the file marks.

    Returns:
        Chapters, or equal slices, that together cover `prose`.
    """
    outline = _Outline(prose.split("\n\n"))
    explicit = outline.find_marked_headings(headings) | outline.find_division_headings()
    by_name = outline.select_starts(explicit)
    by_number = outline.select_starts(explicit | outline.find_number_sequences())
    # Bare numbers are chapters within a few named parts, or scenes within a chapter.
    options = [by_number, by_name] if len(by_number) >= 2 * len(by_name) else [by_name, by_number]
    for starts in (*options, outline.select_starts(outline.find_uppercase_headings())):
        if outline.is_divided_by(starts):
            return outline.build_chapters(starts)
    return _split_evenly(prose)


class _Outline:
    """Finds headings, each identified by the index of its paragraph."""

    def __init__(self, paragraphs: list[str]) -> None:
        self._paragraphs = paragraphs
        self._word_offsets = [0, *accumulate(map(count_words, paragraphs))]
        self._lines = {
            index: " ".join(text.split())
            for index, text in enumerate(paragraphs)
            if len(text) <= _MAX_HEADING_LENGTH and text.strip()
        }
        self._numberings: dict[int, Numbering] = {
            index: numbering
            for index, line in self._lines.items()
            if (numbering := parse_numbering(line))
        }

    def find_marked_headings(self, headings: Sequence[str]) -> set[int]:
        """Match by letters only, since the prose has normalized quotes and dashes."""
        expected = {extract_letters(heading) for heading in headings} - {""}
        return {
            index
            for index, line in self._lines.items()
            if extract_letters(line) in expected
            and (line[0] not in "\"'" or line[-2:-1] not in ".,!?")
        }

    def find_division_headings(self) -> set[int]:
        """Find "Chapter 4" and the like. A prologue counts only in a book with numbers."""
        if not any(numbering.number for numbering in self._numberings.values()):
            return set()
        return {index for index, numbering in self._numberings.items() if numbering.kind}

    def find_number_sequences(self) -> set[int]:
        """Find bare numbers that increase by one, with a chapter's text between them."""
        indices: set[int] = set()
        latest_indices: dict[int, int] = {}
        for index, (division, number, _) in self._numberings.items():
            if division:
                continue
            previous = latest_indices.pop(number - 1, index)
            if self._count_words(previous + 1, index) >= _MIN_CHAPTER_WORDS:
                indices |= {previous, index}
            latest_indices[number] = index
        return indices

    def find_uppercase_headings(self) -> set[int]:
        """Find uppercase lines, unless they repeat like a play's speakers or are too frequent."""
        counts = Counter(self._lines.values())
        indices = {
            index
            for index, line in self._lines.items()
            if line.isupper() and line[0].isalpha() and line[-1] not in ',!"' and counts[line] <= 2
        }
        lengths = [self._count_words(*span) for span in pairwise(self.select_starts(indices))]
        is_plausible = len(lengths) > 1 and median(lengths) >= _MIN_UNNUMBERED_CHAPTER_WORDS
        return indices if is_plausible else set()

    def select_starts(self, headings: set[int]) -> dict[int, str]:
        """Map each chapter's first paragraph to its title. Adjacent headings count once."""
        serial_numbers = self._find_serial_numbers(headings)
        starts = {}
        run: list[int] = []
        for index, next_index in pairwise([*sorted(headings), len(self._paragraphs)]):
            word_count = self._count_words(index + 1, next_index)
            if index in serial_numbers:
                # An anthology puts a number, then a headnote, before each title.
                run = [*run, index] if word_count < _MAX_HEADNOTE_WORDS else []
                continue
            run.append(index)
            if word_count >= _MIN_CHAPTER_WORDS:
                if not self._is_contents_list(run, next_index):
                    numbered = [
                        i for i in run[-2:] if i in self._numberings and i not in serial_numbers
                    ]
                    starts[run[0]] = self._get_title(numbered[-1] if numbered else index)
                run = []
        return self._drop_front_matter(starts)

    def is_divided_by(self, starts: dict[int, str]) -> bool:
        """Whether no chapter holds a disproportionate fraction of the book."""
        spans = pairwise([0, *starts, len(self._paragraphs)])
        max_length = max(self._count_words(*span) for span in spans)
        word_count = self._word_offsets[-1]
        return len(starts) > 1 and max_length <= max(0.5, 1.7 / len(starts)) * word_count

    def build_chapters(self, starts: dict[int, str]) -> list[Chapter]:
        """Text before the first heading is its own chapter if it is long enough."""
        first = min(starts)
        has_opening = self._count_words(0, first) >= _MIN_OPENING_WORDS
        titles = {0: "Opening"} | {
            start if has_opening or start != first else 0: title for start, title in starts.items()
        }
        return [
            Chapter(titles[start], "\n\n".join(self._paragraphs[start:end]))
            for start, end in pairwise([*titles, len(self._paragraphs)])
        ]

    def _count_words(self, start: int, end: int) -> int:
        return self._word_offsets[end] - self._word_offsets[start]

    def _find_serial_numbers(self, headings: set[int]) -> set[int]:
        """Find page or item numbers among titled headings: too high to count the chapters."""
        numbers = {
            index
            for index in headings & self._numberings.keys()
            if self._lines[index].isdigit() and self._numberings[index].number > len(headings)
        }
        return numbers if 2 * len(numbers) <= len(headings) else set()

    def _drop_front_matter(self, starts: dict[int, str]) -> dict[int, str]:
        """Drop very short leading sections: a title, or a part's name in a contents list."""
        lengths = [self._count_words(*span) for span in pairwise([*starts, len(self._paragraphs)])]
        min_length = min(median(lengths or [0]) / 6, _MIN_OPENING_WORDS)
        drop_count = sum(1 for _ in takewhile(lambda length: length < min_length, lengths))
        return dict(list(starts.items())[drop_count:])

    def _is_contents_list(self, run: list[int], next_index: int) -> bool:
        """A preface makes a list's last entry look like a chapter, but the count then restarts."""
        if len(run) < 3 or not all(index in self._numberings for index in run[-2:]):
            return False
        previous, last = (self._numberings[index].number for index in run[-2:])
        following = self._numberings.get(next_index)
        return last == previous + 1 and (following is None or following.number <= 1)

    def _get_title(self, index: int) -> str:
        title, next_line = self._lines[index], self._lines.get(index + 1, "")
        numbering = self._numberings.get(index)
        if numbering and not numbering.has_title and _is_title_line(next_line):
            title = f"{title.rstrip('.:')}: {next_line}"
        return title.strip("_*# ")


def _is_title_line(line: str) -> bool:
    is_unpunctuated = line[:1].isupper() and line[-1].isalpha() and len(line) < 60
    return is_unpunctuated or (line.isupper() and line[0].isalpha())


def _split_evenly(prose: str) -> list[Chapter]:
    word_count = count_words(prose)
    if not word_count:
        return []
    slice_count = min(max(word_count // _MIN_SLICE_WORDS, 1), _MAX_SLICES)
    length = len(prose) // slice_count
    offsets = [0]
    for target in range(length, length * slice_count, length):
        candidates = (prose.find(gap, target, target + length // 4) for gap in ("\n\n", " ", "\n"))
        offsets.append(next((offset for offset in candidates if offset >= 0), target))
    return [
        Chapter(f"Slice {number} of {slice_count}", prose[start:end].strip())
        for number, (start, end) in enumerate(pairwise([*offsets, len(prose)]), 1)
    ]
