"""A Hub repository. Every upload goes through it, and it is private by default."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, RepoFile, get_token
from huggingface_hub.utils import httpx

from hf_likeability.models.errors import InputError, get_first_line

# The Hub answers 403 both to a token without write access and to a full storage quota.
_QUOTA_MESSAGE = re.compile(r"storage (limit|space)|quota", re.IGNORECASE)


class Repository:
    """Opens or creates a repository, and checks write access. Do so before any long work.

    Args:
        name: The repository's id. Without an owner, it is the token's account's.
        repo_type: "model" or "dataset".
        public: Whether to create it public, and to allow one that is public.
        public_option: The option that sets `public`, for error messages.
        token: The Hub token; by default, that of the environment.
        branch: The branch to use, which is created if necessary.

    Raises:
        InputError: Here and in every method, if a request fails.
    """

    def __init__(
        self,
        name: str,
        repo_type: str,
        *,
        public: bool = False,
        public_option: str = "--public",
        token: str | None = None,
        branch: str | None = None,
    ) -> None:
        if not (token or get_token()):
            raise InputError("pushing needs a Hub token: run `hf auth login`, or set HF_TOKEN")
        self.id, self.repo_type, self.branch = name, repo_type, branch
        self.public, self._public_option = public, public_option
        self._api = HfApi(token=token)
        with self._wrap_errors("push to"):
            self.id = self._api.create_repo(
                name, repo_type=repo_type, private=not public, exist_ok=True
            ).repo_id
            self._check_visibility()
            if branch:
                self._api.create_branch(self.id, branch=branch, repo_type=repo_type, exist_ok=True)
            # `create_repo` accepts a read-only repository. An upload's first step needs write
            # access, and stores nothing.
            probe = CommitOperationAdd("README.md", b"\n")
            self._api.preupload_lfs_files(self.id, [probe], repo_type=repo_type, revision=branch)

    def __str__(self) -> str:
        return f"the {'private' if self._is_private else 'public'} {self.repo_type} {self.id}"

    def list_files(self) -> list[str]:
        """Return the paths of the branch's files."""
        with self._wrap_errors("read"):
            return self._api.list_repo_files(
                self.id, repo_type=self.repo_type, revision=self.branch
            )

    def download(self, name: str, directory: Path) -> Path:
        """Download one file of the branch.

        Args:
            name: Its path in the repository.
            directory: The local root, under which it gets the same path.

        Returns:
            The local copy.
        """
        with self._wrap_errors("read"):
            path = self._api.hf_hub_download(
                self.id, name, repo_type=self.repo_type, revision=self.branch, local_dir=directory
            )
        return Path(path)

    def commit(self, message: str, files: Mapping[str, Path], remove: Iterable[str] = ()) -> None:
        """Change the branch in one commit, so that a failed upload leaves it unchanged.

        Args:
            message: The commit message.
            files: The local files to add, by path in the repository.
            remove: The paths to delete, unless they are in `files`.
        """
        with self._wrap_errors("push to"):
            self._check_visibility()  # It may have been made public since it was opened.
            self._api.create_commit(
                self.id,
                [
                    *(CommitOperationDelete(name) for name in remove if name not in files),
                    *(CommitOperationAdd(name, path) for name, path in files.items()),
                ],
                commit_message=message,
                repo_type=self.repo_type,
                revision=self.branch,
            )

    def get_blob_ids(self, revision: str | None = None) -> dict[str, str]:
        """List the large (LFS) files of a revision.

        Args:
            revision: A commit, branch or tag; by default this repository's branch.

        Returns:
            Each file's SHA-256, by path.
        """
        with self._wrap_errors("read"):
            entries = self._api.list_repo_tree(
                self.id, recursive=True, repo_type=self.repo_type, revision=revision or self.branch
            )
            return {
                entry.path: entry.lfs.sha256
                for entry in entries
                if isinstance(entry, RepoFile) and entry.lfs
            }

    def list_stored_blob_ids(self) -> set[str]:
        """Return the SHA-256 of every large file in the repository's history."""
        with self._wrap_errors("read"):
            blobs = self._api.list_lfs_files(self.id, repo_type=self.repo_type)
            return {blob.file_oid for blob in blobs}

    def delete_blobs(self, blob_ids: Collection[str]) -> None:
        """Free the storage of large files, except those at the head of any branch or tag.

        No commit is rewritten.

        Args:
            blob_ids: The SHA-256 of each file to delete permanently.
        """
        with self._wrap_errors("free storage in"):
            refs = self._api.list_repo_refs(self.id, repo_type=self.repo_type)
            unreferenced_ids = set(blob_ids)
            for ref in [*refs.branches, *refs.tags]:
                unreferenced_ids -= set(self.get_blob_ids(ref.target_commit).values())
            blobs = self._api.list_lfs_files(self.id, repo_type=self.repo_type)
            self._api.permanently_delete_lfs_files(
                self.id,
                [blob for blob in blobs if blob.file_oid in unreferenced_ids],
                rewrite_history=False,
                repo_type=self.repo_type,
            )

    def _check_visibility(self) -> None:
        self._is_private = self._api.repo_info(self.id, repo_type=self.repo_type).private
        if not (self._is_private or self.public):
            raise InputError(f"it is public; add {self._public_option} to push to it anyway")

    @contextmanager
    def _wrap_errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except (httpx.HTTPError, OSError, RuntimeError, ValueError) as error:
            raise InputError(f"cannot {action} {self.id}: {_describe_error(error)}") from error


def list_files(directory: Path) -> dict[str, Path]:
    """List the files to upload from a directory, recursively.

    Args:
        directory: Corresponds to the repository's root.

    Returns:
        The local files, by path in the repository.
    """
    paths = sorted(path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path for path in paths}


def _describe_error(error: BaseException) -> str:
    # A failed upload of a large file wraps the HTTP error.
    if not hasattr(error, "response") and error.__cause__ and hasattr(error.__cause__, "response"):
        error = error.__cause__
    status = getattr(getattr(error, "response", None), "status_code", None)
    message = str(getattr(error, "server_message", None) or error)
    detail = " ".join(message.split()) if "metadata" in message else get_first_line(message)
    if _QUOTA_MESSAGE.search(message):
        return f"the account's storage quota is full; free some storage on the Hub ({detail})"
    if status == 401:
        return f"the Hub does not accept the token; run `hf auth login`, or set HF_TOKEN ({detail})"
    if status == 403:
        return f"the token has no permission to write there ({detail})"
    return detail
