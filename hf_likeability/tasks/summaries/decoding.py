"""Decoding parameters. Imports neither torch nor transformers, so `--help` is fast."""

from dataclasses import dataclass
from typing import Any

from hf_likeability.models.errors import InputError


@dataclass(frozen=True, kw_only=True)
class DecodingConfig:
    """A validated subset of the fields of transformers' `GenerationConfig`."""

    max_new_tokens: int = 128
    do_sample: bool = True
    temperature: float = 0.8
    top_k: int = 50
    top_p: float = 1.0
    num_beams: int = 1
    no_repeat_ngram_size: int = 4
    guidance_scale: float = 1.0

    def __post_init__(self) -> None:
        if self.max_new_tokens < 1 or self.num_beams < 1:
            raise InputError("--max-tokens and --beams must be at least 1")
        if self.top_k < 0 or self.no_repeat_ngram_size < 0:
            raise InputError("--top-k and --no-repeat-ngram cannot be negative")
        if not 0.01 <= self.temperature <= 100:
            raise InputError(
                "--temperature must be from 0.01 to 100; for greedy decoding use --no-sample"
            )
        if not 0 < self.top_p <= 1:
            raise InputError("--top-p must be above 0 and at most 1")
        if not 1 <= self.guidance_scale <= 100:
            raise InputError("--guidance must be from 1 to 100")
        if self.guidance_scale > 1 and self.num_beams > 1:
            raise InputError("--guidance does not work with --beams")

    def to_generate_kwargs(self) -> dict[str, Any]:
        """Return the arguments of `generate` that apply; transformers warns about unused ones."""
        sampling = {"temperature": self.temperature, "top_k": self.top_k, "top_p": self.top_p}
        beam_search = {"num_beams": self.num_beams, "early_stopping": True}
        return {
            "max_new_tokens": self.max_new_tokens,
            "do_sample": self.do_sample,
            "no_repeat_ngram_size": self.no_repeat_ngram_size,
            **(sampling if self.do_sample else {}),
            **(beam_search if self.num_beams > 1 else {}),
        }


# Echano and Mai, section 5.3.2, with transformers' defaults for unspecified parameters.
PAPER_DECODING = DecodingConfig(num_beams=2, no_repeat_ngram_size=2, temperature=1.0)
