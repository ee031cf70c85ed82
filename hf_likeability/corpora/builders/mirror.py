"""Fetching books from a Project Gutenberg mirror, following its robot policy."""

import time
from pathlib import Path
from urllib.parse import urlsplit

from hf_likeability.corpora.builders.downloads import (
    NotFoundError,
    download_file,
    fetch_source,
    get_downloads_directory,
    is_url,
)
from hf_likeability.models.errors import InputError

DEFAULT_MIRROR = "https://gutenberg.pglaf.org"
# The delay in the policy's own example, at gutenberg.org/policy/robot_access.html.
REQUEST_DELAY_SECONDS = 2.0


class Mirror:
    """A rate-limited Project Gutenberg mirror.

    Args:
        root: The mirror's URL, or the directory of a local one.
        wait: The delay between requests, in seconds.

    Raises:
        InputError: If `root` or `wait` would violate the robot policy.
    """

    def __init__(self, root: str = DEFAULT_MIRROR, wait: float = REQUEST_DELAY_SECONDS) -> None:
        host = urlsplit(root).hostname or ""
        if host in ("gutenberg.org", "www.gutenberg.org"):
            raise InputError(f"{host} is for people only and blocks programs; choose a mirror")
        if host.endswith((".gutenberg.org", ".pglaf.org")) and not wait >= REQUEST_DELAY_SECONDS:
            raise InputError(f"--wait under {REQUEST_DELAY_SECONDS:g} is only for your own mirror")
        self.root = root.rstrip("/") if is_url(root) else str(fetch_source(root))
        self.catalog_url = f"{self.root}/cache/epub/feeds/pg_catalog.csv"
        self._delay_seconds = wait
        self._next_request_time = 0.0

    def fetch_book(self, book_id: int) -> Path | None:
        """Locate a book's plain text, downloading it if necessary.

        Args:
            book_id: Its Project Gutenberg number.

        Returns:
            The local or cached file, or None if the mirror has none.

        Raises:
            InputError: On any HTTP error but "not found", so that a rate limit stops the run.
        """
        urls = [f"{self.root}/{name}" for name in _get_file_names(book_id)]
        if not is_url(self.root):
            return next((path for path in map(Path, urls) if path.is_file()), None)
        # Cached by id, so that a run can resume from another mirror.
        path = get_downloads_directory() / f"pg{book_id}.txt"
        for url in urls:
            if path.exists():
                break
            self._request_file(url, path)
        return path if path.exists() else None

    def _request_file(self, url: str, path: Path) -> None:
        time.sleep(max(0.0, self._next_request_time - time.monotonic()))
        try:
            download_file(url, path, progress=False)
        except NotFoundError:
            return
        except InputError as error:
            raise InputError(f"{error}; run again later, or with --mirror, to resume") from error
        finally:
            self._next_request_time = time.monotonic() + self._delay_seconds
        # Some servers answer a missing file with an HTML page and status 200.
        if path.read_bytes().lstrip().lower().startswith((b"<!doctype", b"<html")):
            path.unlink()


def _get_file_names(book_id: int) -> list[str]:
    """The generated collection's file, then the main collection's in UTF-8, Latin-1 and ASCII."""
    directory = "/".join(str(book_id)[:-1] or "0")
    names = [f"{directory}/{book_id}/{book_id}{variant}.txt" for variant in ("-0", "-8", "")]
    return [f"cache/epub/{book_id}/pg{book_id}.txt", *names]
