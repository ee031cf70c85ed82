"""The arguments of `--task authorship` and `--task complexity`."""

import logging
from collections.abc import Collection
from dataclasses import dataclass

from transformers import AutoConfig

from hf_likeability.argument_parser import argument
from hf_likeability.models.configuration_vocabulary import TOKEN_TYPES
from hf_likeability.models.errors import InputError
from hf_likeability.training.arguments import BookArguments, check_range

logger = logging.getLogger(__name__)

ENCODER_HEADS = ("frozen", "fine-tuned")
WORD_VECTORS = ("word2vec-cbow", "word2vec-skipgram", "fasttext-cbow", "fasttext-skipgram")
# With `--model_name_or_path`, that model's values are the defaults of these arguments.
INHERITED_NAMES = ("fragment_words", "max_fragments", "max_segments")
# With `--model_name_or_path`, these have no effect.
INITIALIZATION_NAMES = (
    *("encoder", "segment_length", "tokens", "vocabulary_size", "embedding_size", "hidden_size"),
    *("embeddings", "pretraining_corpus", "pretraining_epochs", "language_model_epochs"),
)


@dataclass
class FragmentArguments(BookArguments):
    """The dataset, model and method of an authorship or reading-level run."""

    fragment_words: int = argument(750, "the maximum words per fragment")
    max_fragments: int = argument(100, "the maximum fragments per work; 0 reads all of it")
    split_by: str = argument(
        "works", "fragments: split at random, as in the papers", choices=["works", "fragments"]
    )
    tokens: str = argument(
        "words", "the token type of a network trained from scratch", choices=TOKEN_TYPES
    )
    vocabulary_size: int = argument(60_000, "its maximum number of tokens")
    embedding_size: int = argument(300, "its embedding dimension; 0 initializes them one-hot")
    hidden_size: int = argument(1150, "the hidden size of ULMFiT's LSTM")
    embeddings: str = argument(
        "untrained",
        "how to pretrain embeddings; classifier: by predicting each corpus fragment's text",
        choices=["untrained", "classifier", *WORD_VECTORS],
    )
    pretraining_epochs: int = argument(5, "epochs of pretraining embeddings or ULMFiT")
    language_model_epochs: float = argument(1.0, "epochs of ULMFiT's language-model fine-tuning")
    unfreezing_epochs: float = argument(0.0, "epochs of each stage of gradual unfreezing")
    layer_rate_ratio: float = argument(1.0, "the ratio of adjacent layer groups' learning rates")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.get_single_dataset()
        check_range(self, "fragment_words", "segment_length", "hidden_size", minimum=1)
        check_range(self, "pretraining_epochs", "layer_rate_ratio", minimum=1)
        check_range(self, "max_fragments", "max_segments", "embedding_size", minimum=0)
        check_range(self, "language_model_epochs", "unfreezing_epochs", minimum=0)
        check_range(self, "vocabulary_size", minimum=10)
        if not self.embedding_size and self.tokens != "characters":
            raise InputError("--embedding_size 0 requires --tokens characters")
        if self.embeddings in WORD_VECTORS and self.tokens == "subwords":
            raise InputError(f"--embeddings {self.embeddings} takes --tokens words or characters")
        if self.pretraining_corpus and self.head in ("ngrams", *ENCODER_HEADS):
            raise InputError(f"--pretraining_corpus does not apply to --head {self.head}")

    def resolve(self, provided_names: Collection[str]) -> None:
        if self.model_name_or_path:
            config = AutoConfig.from_pretrained(self.model_name_or_path, trust_remote_code=False)
            for name in set(INHERITED_NAMES).difference(provided_names):
                setattr(self, name, getattr(config, name, getattr(self, name)))
            if "dropout" not in provided_names:
                self.dropout = getattr(config, "head_dropout", self.dropout)
            for name in sorted(set(INITIALIZATION_NAMES).intersection(provided_names)):
                logger.warning("--%s has no effect with --model_name_or_path.", name)
        elif self.head not in ENCODER_HEADS and "encoder" in provided_names:
            logger.warning("--head %s has no encoder, so --encoder does nothing.", self.head)
