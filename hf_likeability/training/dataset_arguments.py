"""The arguments that select a dataset, shared by training and evaluation."""

from dataclasses import dataclass, field
from pathlib import Path

from datasets import DatasetDict

from hf_likeability.argument_parser import argument
from hf_likeability.corpora import BENCHMARK, load_books
from hf_likeability.corpora.user_data.columns import parse_column_mapping
from hf_likeability.models.errors import InputError


def get_recognizer_name(masking: str | None) -> str | None:
    """Interpret `--masking`.

    Args:
        masking: The argument's value.

    Returns:
        The NER model's name, or None if the value is empty or "none".
    """
    return None if (masking or "none").lower() == "none" else masking


def is_local_path(name: str) -> bool:
    """Check whether a name is a local path, which no card may show.

    Args:
        name: A dataset's or a model's name.

    Returns:
        Whether it is an absolute or existing path, other than the benchmark's name.
    """
    path = Path(name).expanduser()
    return name != BENCHMARK and (path.is_absolute() or path.exists())


@dataclass
class DatasetArguments:
    """The dataset, its label rule and its splits. `dataset` is a list only for several values."""

    dataset: str | list[str] = field(
        default=BENCHMARK,
        metadata={
            "help": "one or more of: the benchmark's name, a Hub id, a directory, a table",
            "default": BENCHMARK,
        },
    )
    dataset_config: str | None = argument(
        None, "the dataset's config, such as first-1000-sentences"
    )
    columns: list[str] | None = argument(
        None, "your columns' names, such as label=Accepted path=File"
    )
    liked: str | None = argument(None, "the label, or comma-separated labels, of a liked book")
    liked_from: float | None = argument(None, "the minimum rating of a liked book")
    add_benchmark: bool = argument(False, "add the benchmark's books to yours")
    split_seed: int = argument(0, "the seed of the splits that the dataset does not define")

    def __post_init__(self) -> None:
        if len(self.dataset_names) == 1:
            self.dataset = self.dataset_names[0]
        if self.split_seed < 0:
            raise InputError("--split_seed cannot be negative")

    @property
    def dataset_names(self) -> list[str]:
        """The values of `--dataset`."""
        return [self.dataset] if isinstance(self.dataset, str) else self.dataset

    @property
    def public_name(self) -> str | None:
        """The datasets' names for a card, joined by " + ", or None if one is a local path."""
        names = self.dataset_names
        return None if any(map(is_local_path, names)) else " + ".join(names)

    def get_single_dataset(self) -> str:
        """Return `--dataset`, for a task that reads only one.

        Raises:
            InputError: If it has several values.
        """
        if not isinstance(self.dataset, str):
            raise InputError("only --task likeability takes several values of --dataset")
        return self.dataset

    def get_column_mapping(self) -> dict[str, str]:
        """Return the user's column names by standard name, from `--columns`."""
        return parse_column_mapping(self.columns)

    def load(self, *, for_training: bool = True) -> DatasetDict:
        """Load the labeled books.

        Args:
            for_training: Whether each split must have both labels.

        Returns:
            The splits train, validation and test.
        """
        return load_books(
            self.dataset,
            config=self.dataset_config,
            columns=self.get_column_mapping(),
            liked=self.liked,
            liked_from=self.liked_from,
            add_benchmark=self.add_benchmark,
            seed=self.split_seed,
            for_training=for_training,
        )
