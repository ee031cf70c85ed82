"""The arguments of the second stage. An omitted one takes its head's default."""

from dataclasses import dataclass, fields
from typing import Any

from hf_likeability.argument_parser import argument
from hf_likeability.models.configuration_multimodal import BERT
from hf_likeability.models.errors import InputError
from hf_likeability.models.features_doc2vec import MAX_WORDS
from hf_likeability.models.features_registry import FEATURES

_NETWORK = {"head_epochs": 20, "head_batch_size": 32, "head_dropout": 0.2}
_MULTITASK = {"head_multitask": False, "head_alpha": 0.5928}
_MULTIMODAL = {
    "features": [BERT, "sentiment", "readability"],
    "head_learning_rate": 3e-4,
    "head_width": 64,
    "doc2vec_words": MAX_WORDS,
    "doc2vec_epochs": 50,
}
# Each head takes these arguments and no others. The values are the thesis's, where it gives them.
HEAD_DEFAULTS: dict[str, dict[str, Any]] = {
    "shallow": _NETWORK | _MULTITASK | {"head_learning_rate": 3e-4},
    "svm": {"svm_c": 6.0},
    "robert": {
        **_NETWORK | _MULTITASK,
        "head_batch_size": 64,
        "head_learning_rate": 0.01282,
        "head_width": 32,
        "head_layers": 1,
    },
    "tobert": {
        **_MULTITASK,
        "head_epochs": 12,
        "head_batch_size": 128,
        "head_learning_rate": 1.6418e-5,
        "head_dropout": 0.2714,
        "head_width": 256,
        "head_layers": 2,
        "head_attention_heads": 6,
        "head_positions": True,
    },
    "concat": _NETWORK | _MULTITASK | _MULTIMODAL,
    "genre-aware": _NETWORK | _MULTIMODAL | {"genre_width": 32},
}
_FRACTIONS = ("head_alpha", "head_dropout")


@dataclass
class SecondStageArguments:
    """The part of `LikeabilityArguments` that configures a head over segment embeddings."""

    first_stage: str | None = argument(
        None, "a saved segments model, over which only a head is fitted"
    )
    features: list[str] | None = argument(
        None, "the inputs of concat and genre-aware", choices=[BERT, *FEATURES]
    )
    head_epochs: int | None = argument(None, "epochs to try; the best on validation books is kept")
    head_batch_size: int | None = argument(None, "books per batch of the head")
    head_learning_rate: float | None = argument(None, "the head's learning rate")
    head_dropout: float | None = argument(None, "the head's dropout")
    head_multitask: bool | None = argument(None, "predict the genre too", nargs="?", const=True)
    head_alpha: float | None = argument(None, "the label's weight in a multitask head's loss")
    head_width: int | None = argument(
        None, "the hidden size of RoBERT's LSTM, ToBERT's feed-forward layer, or a feature"
    )
    head_layers: int | None = argument(None, "RoBERT's or ToBERT's layers")
    head_attention_heads: int | None = argument(None, "ToBERT's attention heads, at most")
    head_positions: bool | None = argument(None, "false hides the segments' order from ToBERT")
    genre_width: int | None = argument(None, "the size of genre-aware's genre embedding")
    svm_c: float | None = argument(None, "the SVM's regularization parameter C")
    doc2vec_words: int | None = argument(None, "how many words of each book Doc2Vec reads")
    doc2vec_epochs: int | None = argument(None, "Doc2Vec's epochs, in training and in inference")

    def get_head_options(self, head: str) -> dict[str, Any]:
        """Validate the second-stage arguments for a head.

        Args:
            head: A value of `--head`.

        Returns:
            Its `HEAD_DEFAULTS`, overridden by the provided arguments; empty if it has none.

        Raises:
            InputError: If an argument is invalid, or does not apply to `head`.
        """
        values = {field.name: getattr(self, field.name) for field in fields(SecondStageArguments)}
        provided = {name: value for name, value in values.items() if value is not None}
        defaults = {"first_stage": None, **HEAD_DEFAULTS[head]} if head in HEAD_DEFAULTS else {}
        for name, value in provided.items():
            if name not in defaults:
                raise InputError(f"--{name} does not apply to --head {head}")
            _check_value(name, value)
        options = defaults | provided
        options.pop("first_stage", None)
        if "head_alpha" in provided and not options["head_multitask"]:
            raise InputError("--head_alpha needs --head_multitask")
        return options

    def head_reads_segments(self, head: str) -> bool:
        """Check whether a head needs a first stage.

        Args:
            head: A key of `HEAD_DEFAULTS`.

        Returns:
            Whether its inputs include segment embeddings.
        """
        return BERT in self.get_head_options(head).get("features", [BERT])


def _check_value(name: str, value: Any) -> None:
    if name in _FRACTIONS:
        if not 0 <= value < 1:
            raise InputError(f"--{name} must be at least 0 and below 1")
    elif name == "features":
        if not value or len(set(value)) < len(value):
            raise InputError("--features takes one feature or more, each of them once")
    elif name == "doc2vec_words" and value > MAX_WORDS:
        raise InputError(f"--{name} can be {MAX_WORDS} at most")
    elif type(value) in (int, float) and not 0 < value < float("inf"):
        raise InputError(f"--{name} must be a number above 0")
