"""A causal language model and its tokenizer, which encode and generate prompted summaries."""

import copy
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from hf_likeability.loading import wrap_loading_errors
from hf_likeability.models.errors import InputError
from hf_likeability.models.modeling_precision import has_fast_bf16
from hf_likeability.tasks.summaries.decoding import DecodingConfig
from hf_likeability.tasks.summaries.modeling_lstm import LstmConfig, LstmForCausalLM
from hf_likeability.tasks.summaries.prompt import build_prompt, drop_incomplete_sentence

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
BATCH_SIZE = 32
MAX_ATTEMPTS = 3
# The negative prompt of classifier-free guidance.
NEGATIVE_PROMPT_GENRES = ("Novel",)

AutoConfig.register(LstmConfig.model_type, LstmConfig)
AutoModelForCausalLM.register(LstmConfig, LstmForCausalLM)
LstmConfig.register_for_auto_class()
LstmForCausalLM.register_for_auto_class("AutoModelForCausalLM")


class EncodedSummary(NamedTuple):
    """The tokens of a prompt followed by its summary."""

    input_ids: list[int]
    prompt_length: int
    is_complete: bool  # False if truncated


@dataclass
class SummaryGenerator:
    """Generates plot summaries in requested genres.

    Args:
        model: A causal language model.
        tokenizer: Its tokenizer.
    """

    model: Any
    tokenizer: Any

    @classmethod
    def from_pretrained(cls, name_or_path: str | Path, **kwargs: Any) -> Self:
        """Load any causal language model in fp32.

        Args:
            name_or_path: A directory or Hub id.
            **kwargs: Passed to `AutoModelForCausalLM.from_pretrained`.

        Returns:
            The model with its tokenizer.

        Raises:
            InputError: If the checkpoint lacks a weight.
        """
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            name_or_path,
            dtype=torch.float32,
            trust_remote_code=False,
            output_loading_info=True,
            **kwargs,
        )
        model, loading_info = loaded
        if loading_info["missing_keys"]:
            raise InputError("some of its weights are missing")
        return cls(model, AutoTokenizer.from_pretrained(name_or_path, trust_remote_code=False))

    @classmethod
    def open(cls, name_or_path: str | Path) -> Self:
        """Load a model saved by `--task summaries`, onto the accelerator if there is one.

        Args:
            name_or_path: A directory or Hub id.

        Returns:
            The model with its tokenizer.

        Raises:
            InputError: If the model is missing, of another task or of a newer format.
        """
        with wrap_loading_errors(str(name_or_path)):
            config = AutoConfig.from_pretrained(name_or_path, trust_remote_code=False)
            if not hasattr(config, "summaries"):
                raise InputError("it was not trained with --task summaries")
            if config.summaries["format_version"] > FORMAT_VERSION:
                raise InputError("it needs a later release of hf-likeability")
            generator = cls.from_pretrained(name_or_path)
        generator.model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        return generator

    def save_pretrained(self, save_directory: Path) -> None:
        """Save the model and tokenizer.

        Args:
            save_directory: The destination, which is created if missing.
        """
        self.model.save_pretrained(save_directory)
        self.tokenizer.save_pretrained(save_directory)

    @property
    def config(self) -> Any:
        return self.model.config

    @property
    def genres(self) -> list[str]:
        """The training genres, most frequent first."""
        return self.config.summaries["genres"]

    @property
    def context_length(self) -> int:
        """The maximum sequence length, in tokens."""
        limit = getattr(self.config.get_text_config(), "max_position_embeddings", None)
        return min(limit or self.tokenizer.model_max_length, self.tokenizer.model_max_length)

    def configure_task(self, genres: Sequence[str]) -> None:
        """Store the genres in the config, and the default decoding in the generation config.

        Args:
            genres: The training genres, most frequent first.
        """
        self.config.summaries = {"format_version": FORMAT_VERSION, "genres": list(genres)}
        max_new_tokens = min(DecodingConfig.max_new_tokens, self.context_length // 2)
        self.model.generation_config = GenerationConfig(
            **DecodingConfig(max_new_tokens=max_new_tokens).to_generate_kwargs(),
            eos_token_id=self.tokenizer.eos_token_id,
            pad_token_id=self.tokenizer.eos_token_id,
        )

    def encode_summaries(
        self, genres: Sequence[Sequence[str]], texts: Sequence[str], max_length: int
    ) -> list[EncodedSummary]:
        """Tokenize summaries, each after the prompt for its genres.

        Args:
            genres: The genres of each summary.
            texts: The summaries.
            max_length: The number of tokens to keep, including the prompt.

        Returns:
            One entry per summary.
        """
        prompts = list(map(build_prompt, genres))
        # A word is at least one token, so words beyond `max_length` need no tokenizing.
        prefixes = [" ".join(text.split(maxsplit=max_length)[:max_length]) for text in texts]
        sequences = self._tokenize([a + b for a, b in zip(prompts, prefixes, strict=True)])
        return [
            EncodedSummary(input_ids[:max_length], len(prompt_ids), len(input_ids) < max_length)
            for input_ids, prompt_ids in zip(sequences, self._tokenize(prompts), strict=True)
        ]

    def generate_summaries(
        self, genres: Sequence[str], count: int, decoding: DecodingConfig, seed: int
    ) -> list[str]:
        """Generate summaries. The result is deterministic for given arguments on one machine.

        Args:
            genres: The genres that every summary combines.
            count: The number of summaries.
            decoding: The decoding parameters.
            seed: The sampling seed.

        Returns:
            Summaries that end on a complete sentence, or on an ellipsis if they have none.
        """
        if not decoding.do_sample and count > decoding.num_beams:
            raise InputError("without sampling there is one summary per beam: increase --beams")
        summaries: list[str] = []
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            for _ in range(MAX_ATTEMPTS if decoding.do_sample else 1):
                texts = self._generate_texts(genres, count - len(summaries), decoding)
                summaries += filter(None, map(drop_incomplete_sentence, texts))
                if len(summaries) == count:
                    return summaries
        incomplete = [text for text in texts if not drop_incomplete_sentence(text)]
        logger.warning("%d summaries have no complete sentence.", len(incomplete))
        return summaries + [f"{' '.join(text.split())}…" for text in incomplete]

    def _generate_texts(
        self, genres: Sequence[str], count: int, decoding: DecodingConfig
    ) -> list[str]:
        prompts = self._tokenize([build_prompt(genres), build_prompt(NEGATIVE_PROMPT_GENRES)])
        prompt_ids, negative_ids = (torch.tensor([p], device=self.model.device) for p in prompts)
        remaining_tokens = self.context_length - max(map(len, prompts))
        if remaining_tokens < 1:
            raise InputError(f"the genres fill the model's context of {self.context_length} tokens")
        kwargs = decoding.to_generate_kwargs()
        kwargs["max_new_tokens"] = min(decoding.max_new_tokens, remaining_tokens)
        texts: list[str] = []
        for start in range(0, count, BATCH_SIZE if decoding.do_sample else count):
            # Each sample has its own batch row, because the beams of one row are nearly identical.
            batch_size = min(BATCH_SIZE, count - start) if decoding.do_sample else 1
            if decoding.guidance_scale > 1:
                kwargs["guidance_scale"] = decoding.guidance_scale
                kwargs["negative_prompt_ids"] = negative_ids.expand(batch_size, -1)
            input_ids = prompt_ids.expand(batch_size, -1)
            output_ids = self._inference_model.generate(
                input_ids,
                attention_mask=torch.ones_like(input_ids),
                num_return_sequences=1 if decoding.do_sample else count,
                **kwargs,
            )
            texts += map(self._decode, output_ids[:, prompt_ids.shape[1] :].tolist())
        return texts

    @cached_property
    def _inference_model(self) -> Any:
        """A bf16 copy of GPT-2, if the device supports bf16. Cached: access it after training."""
        if not has_fast_bf16(self.model.device) or self.config.model_type != "gpt2":
            return self.model
        model = copy.deepcopy(self.model)
        # GPT-2's logits are near -100, where bf16 is imprecise. Centering preserves the softmax.
        weight = model.lm_head.weight.detach()
        model.lm_head.weight = torch.nn.Parameter(weight - weight.mean(0))
        return model.bfloat16()

    def _decode(self, token_ids: list[int]) -> str:
        text = self.tokenizer.decode(token_ids, skip_special_tokens=True).rstrip()
        # A model trained on one-line summaries emits EOS without a final period.
        needs_period = self.tokenizer.eos_token_id in token_ids and text[-1:].isalnum()
        return f"{text}." if needs_period else text

    def _tokenize(self, texts: list[str]) -> list[list[int]]:
        """Tokenize with the BOS token, if the tokenizer adds one, and without EOS."""
        probe = self.tokenizer("a", return_special_tokens_mask=True)
        prefix_ids = probe.input_ids[: probe.special_tokens_mask.index(0)]
        sequences = self.tokenizer(texts, add_special_tokens=False, verbose=False).input_ids
        return [prefix_ids + input_ids for input_ids in sequences]
