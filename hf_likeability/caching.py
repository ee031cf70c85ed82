"""Cache directories that only their owner can open, since they derive from private manuscripts."""

from pathlib import Path

from huggingface_hub import constants

CACHE_NAME = "hf_likeability"


def get_cache_directory(*names: str) -> Path:
    """Create and return a private cache directory, which `likeability cache --clear` deletes.

    Args:
        *names: The path below the package's directory in HF_ASSETS_CACHE.

    Returns:
        The directory.
    """
    directory = make_private_directory(Path(constants.HF_ASSETS_CACHE, CACHE_NAME)).joinpath(*names)
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def make_private_directory(directory: Path) -> Path:
    """Create a directory with mode 0700, or restrict an existing one to that mode.

    Args:
        directory: Its path. Missing parents are created with the default mode.

    Returns:
        `directory`.
    """
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    if directory.stat().st_mode & 0o077:
        directory.chmod(0o700)
    return directory
