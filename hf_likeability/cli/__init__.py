"""The `likeability` command. Each subcommand is a module, imported only when it is run."""

import sys
from collections.abc import Sequence
from importlib import import_module

from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.exits import run_with_exit_status

COMMANDS = {
    "score": "rank manuscripts by how likely readers are to like them",
    "report": "write one manuscript's report as a web page",
    "compare": "compare two drafts of a manuscript",
    "similar": "list the books that a manuscript is most like",
    "app": "score manuscripts in the browser",
    "text": "print the prose that models are given",
    "attribute": "rank the candidate authors of texts",
    "complexity": "give books' reading levels, by chapter",
    "sweep": "train reading-level models on fragments of many lengths, and plot them",
    "generate": "write story ideas in the genres that you name",
    "cache": "list or delete the cached copies of manuscripts and their results",
    "train": "train a model",
    "evaluate": "evaluate a model against the baselines",
    "words": "list the words most associated with liked and disliked books",
    "plot": "plot book vectors, attention by feature or the trimming point",
    "publish": "upload a saved model to the Hub",
}


def create_parser(command: str, *dataclass_types: type) -> ArgumentParser:
    """Create a command's parser.

    Args:
        command: A key of `COMMANDS`.
        *dataclass_types: Classes whose fields become arguments.

    Returns:
        A parser with the command's name and description.
    """
    summary = COMMANDS[command]
    return ArgumentParser(
        f"likeability {command}",
        description=summary[0].upper() + summary[1:],
        dataclass_types=dataclass_types,
    )


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command.

    Args:
        argv: The command's name and arguments; by default `sys.argv[1:]`.

    Returns:
        The exit status.
    """
    tokens = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    parser = ArgumentParser("likeability", description="Estimate whether readers will like a book.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, description in COMMANDS.items():
        commands.add_parser(name, help=description)

    def run_command() -> int | None:
        command = parser.parse_args(tokens[:1]).command
        return import_module(f"{__name__}.{command}").run(tokens[1:])

    return run_with_exit_status(run_command)
