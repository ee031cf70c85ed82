"""The initial models of `--task summaries`, one function per head."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

import torch
from transformers import AutoConfig, AutoTokenizer

from hf_likeability.models.errors import InputError, get_first_line
from hf_likeability.tasks.summaries.arguments import SummariesArguments
from hf_likeability.tasks.summaries.generator import SummaryGenerator
from hf_likeability.tasks.summaries.modeling_lstm import LstmConfig, LstmForCausalLM
from hf_likeability.training.context import TrainingContext
from hf_likeability.training.encoders import get_dropout_overrides


def load_causal_generator(context: TrainingContext[SummariesArguments]) -> SummaryGenerator:
    """Load the pretrained causal language model that `--encoder` names.

    Args:
        context: The run.

    Returns:
        The generator, on the run's device.

    Raises:
        InputError: If the model cannot be loaded or is not causal.
    """
    settings = context.settings
    with _wrap_encoder_errors(settings.encoder):
        config = AutoConfig.from_pretrained(settings.encoder, trust_remote_code=False)
        config.update(get_dropout_overrides(config, settings))
        if getattr(config, "activation_function", None) == "gelu_new":
            config.activation_function = "gelu_pytorch_tanh"  # the same function, fused
        # On a CPU, the backward pass of fused attention is slower than that of eager attention.
        attention = "eager" if context.arguments.use_cpu else None
        generator = SummaryGenerator.from_pretrained(
            settings.encoder, config=config, attn_implementation=attention
        )
        if not _is_causal(generator):
            raise InputError("it is not a causal language model, such as openai-community/gpt2")
    generator.model.to(context.arguments.device)
    return generator


def create_lstm_generator(context: TrainingContext[SummariesArguments]) -> SummaryGenerator:
    """Create an untrained LSTM.

    Args:
        context: The run.

    Returns:
        A generator with the tokenizer of `--encoder`, for comparable perplexity.
    """
    settings = context.settings
    if settings.lora_rank or context.arguments.activation_checkpointing:
        raise InputError("--head lstm takes neither --lora_rank nor --activation_checkpointing")
    with _wrap_encoder_errors(settings.encoder):
        tokenizer = AutoTokenizer.from_pretrained(settings.encoder, trust_remote_code=False)
    config = LstmConfig(vocab_size=len(tokenizer), dropout=settings.dropout)
    return SummaryGenerator(LstmForCausalLM(config), tokenizer)


@torch.no_grad()
def initialize_output_bias(model: LstmForCausalLM, examples: Sequence[Sequence[int]]) -> None:
    """Set the output bias to the smoothed log unigram probabilities.

    Args:
        model: The LSTM to update.
        examples: The token ids of each training example.
    """
    token_ids = torch.tensor(list(chain(*examples)))
    counts = torch.bincount(token_ids, minlength=model.config.vocab_size) + 1
    model.lm_head.bias.copy_((counts / counts.sum()).log())


@contextmanager
def _wrap_encoder_errors(encoder: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the model {encoder}: {get_first_line(error)}") from error


@torch.no_grad()
def _is_causal(generator: SummaryGenerator) -> bool:
    """`AutoModelForCausalLM` also loads BERT, whose logits depend on later tokens."""
    first, second = generator.model(input_ids=torch.tensor([[5, 6], [5, 7]])).logits[:, 0]
    return torch.allclose(first, second, rtol=1e-5, atol=1e-5)
