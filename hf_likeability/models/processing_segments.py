"""Splits prose into an encoder's token sequences. It imports neither torch nor transformers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

import numpy as np

from .errors import InputError
from .sentences import sentence_spans

SEGMENTERS = ("windows", "sentences")
SELECTIONS = ("spread", "start", "sampled")
# A sampled segment takes one sentence from each of this many parts of the book.
SAMPLED_PARTS = 50
# Tokenizers run in parallel over a batch, and are slow on one long string.
WORDS_PER_CHUNK = 2000


def chunk_words(words: Sequence[str]) -> list[str]:
    """Join words into inputs for batched tokenization.

    Args:
        words: The text, split at whitespace.

    Returns:
        Strings of up to `WORDS_PER_CHUNK` words.
    """
    return [" ".join(chunk) for chunk in batched(words, WORDS_PER_CHUNK)]


def split_windows(tokens: Sequence[int], size: int, overlap: int) -> list[list[int]]:
    """Split a sequence into sliding windows.

    Args:
        tokens: The token ids.
        size: The maximum tokens per window.
        overlap: Tokens that adjacent windows share.

    Returns:
        Windows that cover every token.
    """
    starts = range(0, max(len(tokens) - overlap, 1), size - overlap)
    return [list(tokens[start : start + size]) for start in starts] if tokens else []


def pack_sentences(sentences: Sequence[Sequence[int]], size: int) -> list[list[int]]:
    """Pack whole sentences greedily. One that is longer than a segment is split.

    Args:
        sentences: Token ids, one sequence per sentence.
        size: The maximum tokens per segment.

    Returns:
        The segments.
    """
    segments: list[list[int]] = []
    for sentence in sentences:
        if segments and len(segments[-1]) + len(sentence) <= size:
            segments[-1].extend(sentence)
        else:
            segments.extend(split_windows(sentence, size, 0))
    return segments


def get_evenly_spaced_indices(last: int, count: int) -> list[int]:
    """Sample a range of indices at equal intervals.

    Args:
        last: The inclusive end of the range, which starts at 0.
        count: The number of indices.

    Returns:
        The indices, in ascending order.
    """
    return np.linspace(0, last, count).round().astype(int).tolist()


def sample_passages(prose: str, count: int) -> list[list[str]]:
    """Sample sentences without replacement, one from each part of the book for each passage.

    Args:
        prose: The cleaned text.
        count: The maximum number of passages.

    Returns:
        Each passage's words.
    """
    spans = sentence_spans(prose)
    # A fixed seed, so that a book always gets the same result. This generator's stream is frozen.
    random = np.random.RandomState(0)
    parts = [random.permutation(part) for part in np.array_split(range(len(spans)), SAMPLED_PARTS)]
    passages = [[spans[part[i]] for part in parts if i < len(part)] for i in range(count)]
    return [" ".join(prose[a:b] for a, b in passage).split() for passage in passages if passage]


@dataclass(frozen=True)
class Segments:
    """A book's selected segments."""

    input_ids: list[list[int]]  # with the encoder's special tokens
    words_read: int  # estimated from the tokens when part of the book is left out


@dataclass(kw_only=True)
class Segmenter:
    """Splits prose into `Segments`. `EncoderConfig` describes the options."""

    tokenizer: Any
    method: str = "windows"
    length: int = 512  # special tokens included
    overlap: int = 0
    max_segments: int = 0  # 0: the whole book
    selection: str = "spread"
    rewrite: Callable[[list[str]], list[str]] | None = None  # sees only the passages that are read

    def __post_init__(self) -> None:
        encoded = self.tokenizer("a", return_special_tokens_mask=True)
        special = encoded["special_tokens_mask"]
        self.prefix = encoded["input_ids"][: special.index(0)]
        self.suffix = encoded["input_ids"][len(special) - special[::-1].index(0) :]
        self.size = self.length - len(self.prefix) - len(self.suffix)
        if self.size < 1:
            raise InputError(f"a segment of {self.length} tokens has no room for text")
        if not 0 <= self.overlap < self.size:
            raise InputError(
                f"the overlap ({self.overlap}) must be at least 0 and less than the "
                f"{self.size} tokens of text in a segment"
            )
        if self.max_segments < 0:
            raise InputError("max_segments must be positive, or 0 for the whole book")
        if self.selection == "sampled" and not self.max_segments:
            raise InputError("sampled segments cannot cover the whole book: set max_segments")

    def __call__(self, prose: str) -> Segments:
        words = prose.split()
        # A word is at least one token, so this many words always fill `max_segments`.
        max_words = (self.max_segments + 1) * self.size
        is_long = self.max_segments > 0 and len(words) > max_words
        if self.selection == "sampled":
            passages = sample_passages(prose, self.max_segments)
            groups = [self._split_words(passage, starts_mid_sentence=False) for passage in passages]
            selected = [segment for group in groups for segment in group[:1]]
        elif is_long and self.selection == "spread":
            starts = get_evenly_spaced_indices(len(words) - self.size, self.max_segments)
            passages = [words[start : start + self.size] for start in starts]
            groups = [
                self._split_words(passage, starts_mid_sentence=start > 0)
                for start, passage in zip(starts, passages, strict=True)
            ]
            selected = [segment for group in groups for segment in group[:1]]
        else:
            passages = [words[:max_words] if is_long else words]
            groups = [self._split_words(passages[0], starts_mid_sentence=False)]
            selected = self._select_segments(groups[0])
        if not selected:
            raise InputError("the encoder's tokenizer finds no text in the book")
        fraction = sum(map(len, selected)) / sum(
            len(segment) for group in groups for segment in group
        )
        return Segments(
            input_ids=[self.prefix + segment + self.suffix for segment in selected],
            words_read=round(fraction * sum(map(len, passages))),
        )

    def _select_segments(self, segments: list[list[int]]) -> list[list[int]]:
        if not 0 < self.max_segments < len(segments):
            return segments
        if self.selection == "start":
            return segments[: self.max_segments]
        return [
            segments[index]
            for index in get_evenly_spaced_indices(len(segments) - 1, self.max_segments)
        ]

    def _split_words(self, words: list[str], *, starts_mid_sentence: bool) -> list[list[int]]:
        if self.method == "windows":
            tokens = [token for chunk in self._tokenize(chunk_words(words)) for token in chunk]
            return split_windows(tokens, self.size, self.overlap)
        text = " ".join(words)
        sentences = [text[start:end].strip() for start, end in sentence_spans(text)]
        if starts_mid_sentence and len(sentences) > 1:
            del sentences[0]
        return pack_sentences(self._tokenize(sentences), self.size)

    def _tokenize(self, texts: list[str]) -> list[list[int]]:
        if not texts:
            return []
        # Byte-level tokenizers mark the start of a word by the space before it.
        spaced = [" " + text for text in (self.rewrite(texts) if self.rewrite else texts)]
        return self.tokenizer(
            spaced, add_special_tokens=False, return_attention_mask=False, verbose=False
        )["input_ids"]
