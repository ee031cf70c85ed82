"""The processor of the fragment models that contain a pretrained encoder."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

from .configuration_fragment_encoder import FineTunedConfig
from .processing_fragment_base import NetworkProcessor
from .processing_segments import Segmenter


class FragmentEncoderProcessor(NetworkProcessor):
    """Tokenizes fragments with the encoder's tokenizer."""

    config_class: ClassVar[Any] = FineTunedConfig

    def segment_fragment(self, fragment: str) -> tuple[Sequence[Sequence[int]], float]:
        segments = self._segmenter(fragment)
        return segments.input_ids, segments.words_read / len(fragment.split())

    @cached_property
    def _segmenter(self) -> Segmenter:
        return Segmenter(
            tokenizer=self.tokenizer,
            length=self.config.segment_length,
            max_segments=self.config.max_segments,
            selection="start",
        )
