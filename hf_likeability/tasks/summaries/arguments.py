"""The arguments of `--task summaries`."""

from dataclasses import dataclass

from hf_likeability.argument_parser import argument
from hf_likeability.training.arguments import TaskArguments, check_range


@dataclass
class SummariesArguments(TaskArguments):
    """The dataset, model and method of a summary generator's run."""

    lora_rank: int = argument(0, "above 0, train a LoRA adapter of this rank, not the model")
    summaries_read: int = argument(256, "summaries per held-out split for perplexity")
    summaries_written: int = argument(16, "summaries to generate per evaluated genre")
    bertscore_encoder: str | None = argument(
        None, "the encoder for BERTScore, such as roberta-base"
    )
    bertscore_layer: int = argument(10, "the layer of --bertscore_encoder; 10 suits roberta-base")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.get_single_dataset()
        check_range(self, "lora_rank", minimum=0)
        check_range(self, "summaries_read", "summaries_written", minimum=1)
