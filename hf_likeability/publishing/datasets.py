"""The shared part of the dataset scripts: output arguments, the upload and error reporting."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.corpora.builders.dataset_directory import check_output, list_built_files
from hf_likeability.corpora.builders.mirror import DEFAULT_MIRROR, REQUEST_DELAY_SECONDS
from hf_likeability.exits import run_with_exit_status
from hf_likeability.publishing.repository import Repository


def run_dataset_script(
    name: str,
    parser: ArgumentParser,
    build: Callable[[argparse.Namespace], None],
    argv: Sequence[str] | None = None,
) -> int:
    """Build a dataset, and upload it if the command line requests that.

    Args:
        name: The dataset's name.
        parser: Has the script's own arguments; the shared ones are added.
        build: Writes the dataset to `args.output`.
        argv: The command-line arguments; by default, the process's.

    Returns:
        The exit status.
    """
    parser.add_argument(
        "--output", type=Path, required=True, metavar="DIR", help="the output directory"
    )
    parser.add_argument("--push-to-hub", metavar="ID", help="upload to this private repository")
    parser.add_argument("--public", action="store_true", help="allow a public repository")

    def build_and_push() -> None:
        args = parser.parse(sys.argv[1:] if argv is None else argv)
        check_output(args.output, name)
        target = args.push_to_hub and Repository(args.push_to_hub, "dataset", public=args.public)
        build(args)
        print(f"Wrote {args.output}", file=sys.stderr)
        if target:
            push_dataset_directory(args.output, name, target)

    return run_with_exit_status(build_and_push)


def add_mirror_arguments(parser: ArgumentParser, *mirror_aliases: str) -> None:
    """Add `--mirror`, `--catalog` and `--wait`.

    Args:
        parser: A dataset script's parser.
        *mirror_aliases: Further option strings for `--mirror`.
    """
    parser.add_argument(
        "--mirror",
        *mirror_aliases,
        default=DEFAULT_MIRROR,
        metavar="URL_OR_DIR",
        help="a Project Gutenberg mirror (default: %(default)s)",
    )
    parser.add_argument(
        "--catalog",
        metavar="URL_OR_FILE",
        help="pg_catalog.csv (default: the one in HF_LIKEABILITY_DATA, or the mirror's)",
    )
    parser.add_argument(
        "--wait",
        type=float,
        default=REQUEST_DELAY_SECONDS,
        metavar="SECONDS",
        help="delay between requests; lower it only for your own mirror (default: %(default)s)",
    )


def push_dataset_directory(directory: Path, name: str, repository: Repository) -> None:
    """Upload a built dataset, and nothing else in its directory.

    Args:
        directory: The output of the dataset's script.
        name: The dataset's name.
        repository: The destination.
    """
    paths = list_built_files(directory, name)
    repository.commit(f"Upload {name}", {p.relative_to(directory).as_posix(): p for p in paths})
    print(f"Pushed {repository}", file=sys.stderr)
