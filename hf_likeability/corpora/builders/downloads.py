"""Cached downloads, and the data directory that replaces them on offline machines."""

import logging
import os
from pathlib import Path

import pooch
import requests
from huggingface_hub import is_offline_mode

from hf_likeability.corpora.storage import DOWNLOADS_NAME, get_cache_root
from hf_likeability.models.errors import InputError

DATA_VARIABLE = "HF_LIKEABILITY_DATA"


class NotFoundError(InputError):
    """The server answered 404 or 410."""


def get_downloads_directory() -> Path:
    """Return the cache directory of downloaded files."""
    return get_cache_root() / DOWNLOADS_NAME


def is_url(source: str | Path) -> bool:
    """Distinguish a URL from a path.

    Args:
        source: A location that the user provided.

    Returns:
        Whether its scheme is HTTP or HTTPS.
    """
    return str(source).startswith(("http://", "https://"))


def download_file(url: str, path: Path, *, progress: bool = True) -> Path:
    """Download a file atomically, unless it exists.

    Args:
        url: The file's URL.
        path: Its destination.
        progress: Whether to show a progress bar.

    Returns:
        `path`.

    Raises:
        InputError: If the download fails.
    """
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(url, None, fname=path.name, path=path.parent, progressbar=progress)
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", None)
        error_class = NotFoundError if status in (404, 410) else InputError
        raise error_class(f"cannot download {url}: the server answered {status}") from error
    except requests.RequestException as error:
        raise InputError(f"cannot download {url}: the connection failed") from error
    return path


def fetch_source(source: str | Path) -> Path:
    """Resolve a location to a local path.

    Args:
        source: A path or a URL.

    Returns:
        The path with "~" expanded, or the URL's cached download.

    Raises:
        InputError: If the path does not exist, or the download fails.
    """
    if is_url(source):
        return download_file(str(source), _get_download_path(str(source)))
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{source}: no such file or directory")
    return path


def find_local_copy(name: str) -> Path | None:
    """Look up a file or a directory in HF_LIKEABILITY_DATA.

    Args:
        name: Its relative path.

    Returns:
        Its full path, or None if that variable is not set.

    Raises:
        InputError: If the variable is set, and the path does not exist.
    """
    if not (directory := os.environ.get(DATA_VARIABLE)):
        return None
    path = Path(directory).expanduser() / name
    if not path.exists():
        raise InputError(f"{DATA_VARIABLE} is set to {directory}, which holds no {name}")
    return path


def fetch_upstream(url: str, name: str) -> Path:
    """Locate a public dataset's source, downloading it unless HF_LIKEABILITY_DATA is set.

    Args:
        url: The upstream location.
        name: The copy's relative path in HF_LIKEABILITY_DATA.

    Returns:
        The local copy, or the cached download.
    """
    if path := find_local_copy(name):
        return path
    hint = f"without a network, set {DATA_VARIABLE} to a directory that holds it as {name}"
    if is_offline_mode() and is_url(url) and not _get_download_path(url).exists():
        raise InputError(f"cannot download {url}: HF_HUB_OFFLINE is set; {hint}")
    try:
        return fetch_source(url)
    except InputError as error:
        raise InputError(f"{error}; {hint}") from error


def discard_download(path: Path) -> None:
    """Delete an unusable download, such as a proxy's login page.

    Args:
        path: A file. One outside the downloads directory is the user's, and is not deleted.
    """
    if path.parent == get_downloads_directory():
        path.unlink()


def _get_download_path(url: str) -> Path:
    return get_downloads_directory() / pooch.utils.unique_file_name(url)
