"""The processor of the networks with a hashed vocabulary, which stores no training word."""

import math
import zlib
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar

from .configuration_vocabulary import PAD_ID, SPECIAL_TOKEN_COUNT, UNKNOWN_ID, VocabularyConfig
from .processing_fragment_base import NetworkProcessor
from .processing_segments import split_windows
from .tokens import split_words

WORD_START = "▁"  # as in SentencePiece
MAX_SUBWORD_LENGTH = 16
UNKNOWN_LOG_PROBABILITY = -30.0


def pre_tokenize(text: str, token_type: str) -> list[str]:
    """Split a text into the units that are looked up or split into subwords.

    Args:
        text: A passage of cleaned prose.
        token_type: One of `TOKEN_TYPES`.

    Returns:
        The characters if `token_type` is "characters", else the words and punctuation.
    """
    if token_type == "characters":
        return list(text)
    words = split_words(text, punctuation=True)
    spans = zip(words.starts.tolist(), words.ends.tolist(), strict=True)
    return [text[start:end] for start, end in spans]


def hash_token(token: str) -> int:
    """Compute a vocabulary key. Saved models depend on this function.

    Args:
        token: A word, subword or character.

    Returns:
        The CRC-32 of its UTF-8 encoding.
    """
    return zlib.crc32(token.encode(errors="surrogatepass"))


class VocabularyProcessor(NetworkProcessor):
    """Tokenizes fragments into words, characters, or the subwords of a unigram model."""

    config_class: ClassVar[Any] = VocabularyConfig
    vocabulary_names: ClassVar[tuple[str, ...]] = ("keys", "log_chances")

    def encode_text(self, text: str) -> list[int]:
        """Tokenize a text, without padding or truncation.

        Args:
            text: A passage of cleaned prose.

        Returns:
            Token ids, with `UNKNOWN_ID` for a token outside the vocabulary.
        """
        units = pre_tokenize(text, self.config.tokens)
        ids_by_unit = {unit: self._encode_unit(unit) for unit in set(units)}
        return [token_id for unit in units for token_id in ids_by_unit[unit]]

    def segment_fragment(self, fragment: str) -> tuple[Sequence[Sequence[int]], float]:
        token_ids = self.encode_text(fragment) or [UNKNOWN_ID]
        segments = split_windows(token_ids, self.config.segment_length, 0)
        segments = segments[: self.config.max_segments or None]
        return segments, sum(map(len, segments)) / len(token_ids)

    def _encode_unit(self, unit: str) -> Sequence[int]:
        if self.config.tokens == "subwords":
            return self._index.split_word(WORD_START + unit)
        return [self._index.entries.get(hash_token(unit), (UNKNOWN_ID,))[0]]

    @cached_property
    def _index(self) -> "_TokenIndex":
        return _TokenIndex(*(self.vocabulary[name].tolist() for name in self.vocabulary_names))


class _TokenIndex:
    """Maps each key to its token id and log-probability."""

    def __init__(self, keys: list[int], log_probabilities: list[float]) -> None:
        values = enumerate(log_probabilities, SPECIAL_TOKEN_COUNT)
        self.entries = dict(zip(keys, values, strict=True))

    @lru_cache(maxsize=200_000)  # noqa: B019 (the size limit releases discarded instances)
    def split_word(self, word: str) -> tuple[int, ...]:
        """Return the ids of the most probable subword sequence, by the Viterbi algorithm."""
        # For each prefix: its log-probability, and the start and id of its last subword.
        best = [(0.0, 0, PAD_ID)] + [(-math.inf, 0, UNKNOWN_ID)] * len(word)
        for end in range(1, len(word) + 1):
            best[end] = (best[end - 1][0] + UNKNOWN_LOG_PROBABILITY, end - 1, UNKNOWN_ID)
            for start in range(max(0, end - MAX_SUBWORD_LENGTH), end):
                if entry := self.entries.get(hash_token(word[start:end])):
                    token_id, log_probability = entry
                    best[end] = max(best[end], (best[start][0] + log_probability, start, token_id))
        token_ids, end = [], len(word)
        while end:
            _, end, token_id = best[end]
            token_ids.append(token_id)
        return tuple(reversed(token_ids))
