"""A reference to a saved model: identified by its files, and loaded on first use."""

import gc
import hashlib
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from safetensors import SafetensorError

from hf_likeability.models.errors import InputError, get_first_line
from hf_likeability.models.predictor_bag_of_words import BagOfWordsPredictor
from hf_likeability.packaged import DEFAULT_MODEL

if TYPE_CHECKING:
    from hf_likeability.inference.scorer import Model


@dataclass(frozen=True)
class SavedModel:
    """A model directory.

    Attributes:
        directory: Its absolute path.
        digest: A hash of its files, which changes when a model is trained into it again.
    """

    directory: Path
    digest: str

    @classmethod
    def find(cls, name: str | Path | None) -> Self:
        """Locate a model, downloading it if necessary, without loading it.

        Args:
            name: A directory, a Hub id, or None for the packaged model.

        Returns:
            The model's directory, with a digest of its files.

        Raises:
            InputError: If `name` is not a model.
        """
        directory = DEFAULT_MODEL if name is None else Path(name)
        if not (directory / "config.json").is_file():
            directory = _download_model(str(name or directory))
        files = sorted(file for file in directory.absolute().iterdir() if file.is_file())
        states = tuple((file, file.stat().st_size, file.stat().st_ctime_ns) for file in files)
        return cls(directory.absolute(), _hash_files(states))

    @property
    def has_encoder(self) -> bool:
        """Whether the model includes a transformer encoder."""
        return b'"encoder_config"' in self._read_config()

    @property
    def supports_numpy(self) -> bool:
        """Whether it is a bag-of-words model in a data type that NumPy has."""
        config = self._read_config()
        return b'"likeability-counted"' in config and b'"bfloat16"' not in config

    def load(self) -> "Model":
        """Return the model, loaded once in each process, and without torch if possible."""
        return _load_cached(self)

    def _read_config(self) -> bytes:
        return (self.directory / "config.json").read_bytes()


def hash_file(path: Path) -> str:
    """Hash a file's contents.

    Args:
        path: The file to read.

    Returns:
        The hexadecimal SHA-256 digest.
    """
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _hash_files(states: tuple[tuple[Path, int, int], ...]) -> str:
    """Each state is a path, its size and its change time, so that a changed file is reread."""
    digests = [(file.name, hash_file(file)) for file, *_ in states]
    return hashlib.sha256(ascii(digests).encode()).hexdigest()


@lru_cache(maxsize=2)
def _load_cached(model: SavedModel) -> "Model":
    if not model.supports_numpy:
        return _load_with_torch(model.directory)
    try:
        return BagOfWordsPredictor.from_directory(model.directory)
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        message = get_first_line(error)
        raise InputError(f"cannot load the model {model.directory}: {message}") from error


def _load_with_torch(directory: Path) -> "Model":
    # Importing torch and transformers allocates many long-lived objects, and little garbage.
    was_gc_enabled = gc.isenabled()
    gc.disable()
    try:
        from hf_likeability.loading import load_model

        return load_model(directory)
    finally:
        if was_gc_enabled:
            gc.freeze()
            gc.unfreeze()  # moves them to the oldest generation without a collection
            gc.enable()


@cache
def _download_model(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    from hf_likeability.loading import load_model

    load_model(name)  # downloads only the files that the model needs, or raises
    return Path(hf_hub_download(name, "config.json", local_files_only=True)).parent
