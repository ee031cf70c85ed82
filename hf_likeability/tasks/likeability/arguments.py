"""The arguments of `--task likeability`."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from hf_likeability.argument_parser import argument
from hf_likeability.evaluation.protocols import REFITTING_PROTOCOLS
from hf_likeability.loading import load_model
from hf_likeability.models.configuration_segments import POOLINGS
from hf_likeability.models.errors import InputError
from hf_likeability.models.processing_segments import SEGMENTERS, SELECTIONS
from hf_likeability.tasks.likeability.search_spaces import SEARCH_SPACES, select_tuned_names
from hf_likeability.tasks.likeability.second_stage.arguments import SecondStageArguments
from hf_likeability.training.arguments import BookArguments, TuningArguments, check_range
from hf_likeability.training.dataset_arguments import get_recognizer_name

logger = logging.getLogger(__name__)

SEGMENTING_ARGUMENTS = ("segmenter", "overlap", "max_segments", "selection", "masking", "pooling")
ENCODER_ARGUMENTS = {"encoder", "masking", "lora_rank", "genre_first", "pretrain_within_task"}


@dataclass
class LikeabilityArguments(SecondStageArguments, TuningArguments, BookArguments):
    """The dataset, model and method of a likeability run."""

    FORMAT_1_DEFAULTS: ClassVar[Mapping[str, Any]] = {
        "segments_per_book": 1,
        "segment_sampling": "fixed",
        "weight_by_ratings": False,
        "use_length": False,
        "frozen_layers": 0,
        "encoder": "distilbert/distilbert-base-uncased",
        "pooling": "probabilities",
    }

    protocol: list[str] | None = argument(
        None, "also cross-validate the --head's method", choices=REFITTING_PROTOCOLS
    )

    # A quarter of DistilBERT's arithmetic, so that the default run suits a laptop.
    encoder: str = argument("sentence-transformers/all-MiniLM-L6-v2", "a Hub id or a directory")
    masking: str | None = argument(None, "a spaCy pipeline or Hub NER model to mask names, or none")
    segmenter: str = argument("windows", "how to split a book into segments", choices=SEGMENTERS)
    overlap: int = argument(0, "tokens that adjacent windows share")
    selection: str = argument("spread", "which segments --max_segments keeps", choices=SELECTIONS)
    pooling: str = argument("logits", "how to pool segments' outputs", choices=POOLINGS)
    stop_early: bool = argument(True, "stop reading a book once its estimate has converged")

    sampler: str = argument(
        "books", "books: one segment of each book per round", choices=["books", "random"]
    )
    segment_sampling: str = argument(
        "fresh", "fresh: draw new segments each epoch", choices=["fixed", "fresh"]
    )
    segments_per_book: int = argument(4, "segments pooled per example; 1 is a per-segment loss")
    weight_by_ratings: bool = argument(True, "weight each book by its number of ratings")
    use_length: bool = argument(True, "give the output layer the book's length")
    max_segment_uses: int = argument(1, "above 1, short books are sampled with replacement")
    frozen_layers: int = argument(0, "above 0, freeze the embeddings and this many lower layers")
    freeze_encoder: bool = argument(False, "fit a second-stage --head without fine-tuning")
    alpha: float = argument(0.5, "the label's weight in the loss; the genre's is 1 - alpha")
    rating_weight: float = argument(0.5, "the weight of the rating's loss; 0 disables it")
    lora_rank: int = argument(0, "above 0, train a LoRA adapter of this rank, not the encoder")

    genre_first: bool = argument(False, "train on the genre alone before the main training")
    pretrain_within_task: bool = argument(False, "pretrain on the training books")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.masking = get_recognizer_name(self.masking)
        if self.head == "segments" and (self.protocol or self.freeze_encoder):
            name = "protocol" if self.protocol else "freeze_encoder"
            raise InputError(f"--{name} does not apply to --head segments: choose another head")
        if self.protocol and self.head != "counted":
            if self.first_stage or self.model_name_or_path:
                raise InputError(
                    "--protocol needs an encoder that has not seen the labels: "
                    "omit --first_stage and --model_name_or_path"
                )
            self.freeze_encoder = True
        if self.model_name_or_path and self.first_stage:
            raise InputError("provide --model_name_or_path or --first_stage, not both")
        if self.model_name_or_path and (self.pretrain_within_task or self.pretraining_corpus):
            raise InputError("further pretraining starts from --encoder, not --model_name_or_path")
        check_range(self, "alpha", minimum=0, maximum=1)
        check_range(self, "rating_weight", "lora_rank", "frozen_layers", "trials", minimum=0)
        check_range(self, "max_segment_uses", "segments_per_book", minimum=1)

    def resolve(self, provided_names: Collection[str]) -> None:
        self.get_head_options(self.head)
        self.tune = select_tuned_names(vars(self), provided_names)
        if self.first_stage is not None:
            self.trimming = load_model(self.first_stage).config.trimming
        inherited = {*SEGMENTING_ARGUMENTS, "segment_length"}.intersection(provided_names)
        if self.model_name_or_path and inherited:
            raise InputError(f"--model_name_or_path determines --{min(inherited)}: remove it")
        if self.head == "counted" and (unused := ENCODER_ARGUMENTS.intersection(provided_names)):
            logger.warning("--head counted has no encoder, so --%s does nothing.", min(unused))

    def get_search_space(self) -> Mapping[str, Any]:
        return {name: SEARCH_SPACES[self.head][name] for name in self.tune or ()}
