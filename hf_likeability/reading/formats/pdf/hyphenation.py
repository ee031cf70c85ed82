"""Distinguishing the typesetter's hyphens from the author's, by the book's own spellings."""

import re
from itertools import pairwise

import numpy as np

from hf_likeability.models.tokens import hash_ngrams, split_words, to_code_points

_WORD = re.compile(r"[^\W_]+")
_WORD_BEFORE_HYPHEN = re.compile(r"\b([^\W_]+)-$")

type _Halves = tuple[str, str]


class Dehyphenator:
    """Joins lines, removing only the hyphens that split a word.

    Args:
        lines: All lines of the book, in order.
    """

    def __init__(self, lines: list[str]) -> None:
        breaks = [
            halves
            for line, following in pairwise(lines)
            if line[-1] == "-" and (halves := _get_halves(line, following))
        ]
        self._split_words = _find_split_words(breaks, "\n".join(lines)) if breaks else set()

    def join_lines(self, lines: list[str]) -> str:
        """Join wrapped lines, removing the hyphens that only split a word.

        Args:
            lines: One paragraph's non-empty lines.

        Returns:
            The paragraph's text.
        """
        chunks = []
        for line, following in pairwise(lines):
            if line[-1] == "-" and (halves := _get_halves(line, following)):
                chunks.append(line[:-1] if halves in self._split_words else line)
            elif line.endswith(("—", "--")) or following[0] == "—":
                chunks.append(line)
            else:
                chunks.append(line + " ")
        return "".join(chunks) + lines[-1]


def _get_halves(line: str, following: str) -> _Halves | None:
    first, second = _WORD_BEFORE_HYPHEN.search(line.rpartition(" ")[2]), _WORD.match(following)
    return (first[1].lower(), second[0].lower()) if first and second else None


def _find_split_words(breaks: list[_Halves], text: str) -> set[_Halves]:
    """Select the breaks that are inside one word, rather than inside a compound."""
    words = split_words(text.replace("'", " ").replace("’", " "))
    is_hyphenated = to_code_points(text)[words.ends[:-1]] == ord("-")
    is_hyphenated &= words.starts[1:] - words.ends[:-1] == 1
    halves = split_words(" ".join(map(" ".join, breaks))).hashes
    joined = split_words(" ".join(map("".join, breaks))).hashes
    vocabulary = np.sort(words.hashes)
    compounds = np.sort(hash_ngrams(words.hashes, 2)[is_hyphenated])
    evidence = _count_in(vocabulary, joined) - _count_in(compounds, hash_ngrams(halves, 2)[::2])
    occurs_elsewhere = _count_in(vocabulary, halves) > _count_in(np.sort(halves), halves)
    is_long = np.array([len(half) > 2 for pair in breaks for half in pair])
    are_words = (occurs_elsewhere & is_long).reshape(-1, 2).all(axis=1)
    # Word processors break lines only at the author's hyphens, unless hyphenation is on.
    is_hyphenation_on = (evidence > 0).mean() > 0.25
    is_split = np.where(evidence, evidence > 0, is_hyphenation_on & ~are_words)
    return {pair for pair, selected in zip(breaks, is_split, strict=True) if selected}


def _count_in(sorted_hashes: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    return sorted_hashes.searchsorted(hashes, "right") - sorted_hashes.searchsorted(hashes)
