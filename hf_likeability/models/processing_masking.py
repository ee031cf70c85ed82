"""Masks person names, by which a model could otherwise memorize single books."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import transformers

from .errors import InputError
from .import_utils import load_spacy_pipeline

CHARACTER = "[CHARACTER]"
PERSON_LABELS = ("PERSON", "PER")
NER_STRIDE = 32

Span = tuple[int, int]


@dataclass(frozen=True)
class CharacterMasker:
    """Replaces each person name in texts with `CHARACTER`.

    Args:
        recognizer: A spaCy pipeline or a transformers NER model, by name or path.
    """

    recognizer: str

    @property
    def uses_spacy(self) -> bool:
        """Whether `recognizer` is a spaCy pipeline."""
        path = Path(self.recognizer)
        return (path / "config.cfg").exists() if path.is_dir() else "/" not in self.recognizer

    def __call__(self, texts: list[str]) -> list[str]:
        find_names = self._find_with_spacy if self.uses_spacy else self._find_with_transformers
        return [
            _mask_spans(text, spans) for text, spans in zip(texts, find_names(texts), strict=True)
        ]

    def _find_with_spacy(self, texts: list[str]) -> Iterator[list[Span]]:
        pipeline = load_spacy_pipeline(self.recognizer, ("ner", "entity_ruler"))
        for document in pipeline.pipe(texts, batch_size=4):
            yield [(e.start_char, e.end_char) for e in document.ents if e.label_ in PERSON_LABELS]

    def _find_with_transformers(self, texts: list[str]) -> Iterator[list[Span]]:
        for text in texts:
            entities = _load_ner_pipeline(self.recognizer)(text, stride=NER_STRIDE)
            yield [(e["start"], e["end"]) for e in entities if e["entity_group"] in PERSON_LABELS]


@cache
def _load_ner_pipeline(name: str) -> Any:
    try:
        return transformers.pipeline(
            "token-classification", model=name, aggregation_strategy="first"
        )
    except OSError as error:
        raise InputError(f"cannot load the NER model {name} that masks characters") from error


def _mask_spans(text: str, spans: list[Span]) -> str:
    starts = [0, *(end for _, end in spans)]
    ends = [*(start for start, _ in spans), len(text)]
    return CHARACTER.join(text[start:end] for start, end in zip(starts, ends, strict=True))
