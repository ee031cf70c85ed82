"""The shared implementation of `attribute` and `complexity`, which give one result per book."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hf_likeability.cli import create_parser
from hf_likeability.cli.console import open_output, print_message, track_progress
from hf_likeability.cli.options import add_one_book_option
from hf_likeability.inference.display import sanitize_text
from hf_likeability.inference.formats import format_csv_rows, to_json
from hf_likeability.inference.scorer import to_error_record
from hf_likeability.inference.submissions import Submission
from hf_likeability.reading import Manuscript, find_manuscripts

if TYPE_CHECKING:
    from rich.console import Console

Result = dict[str, Any]


def parse_arguments(command: str, argv: Sequence[str], model_help: str) -> argparse.Namespace:
    """Parse the options that both commands share.

    Args:
        command: "attribute" or "complexity".
        argv: The arguments after the command's name.
        model_help: The help text of `--model`.

    Returns:
        `paths`, `model`, `format` and `as_one_book`.
    """
    parser = create_parser(command)
    parser.add_argument("paths", nargs="+", metavar="PATH", help="manuscripts or directories")
    parser.add_argument("--model", metavar="M", help=model_help)
    parser.add_argument("--format", choices=["table", "json", "csv"], default="table")
    add_one_book_option(parser)
    return parser.parse(argv)


def process_manuscripts(
    arguments: argparse.Namespace,
    predict: Callable[[Manuscript], Result],
    csv_columns: Sequence[str],
    print_result: Callable[[Result, "Console"], None],
) -> int:
    """Print one result per book. An invalid book is reported, and does not stop the others.

    Args:
        arguments: The result of `parse_arguments`.
        predict: Computes a book's result.
        csv_columns: The result's keys for `--format csv`.
        print_result: Prints a result for `--format table`.

    Returns:
        The exit status: 1 if any book failed.
    """
    paths = arguments.paths if arguments.as_one_book else find_manuscripts(arguments.paths)
    results, is_table = [], arguments.format == "table"
    with open_output(None) as stdout:
        for path in track_progress(paths, len(paths), enabled=not is_table):
            try:
                manuscript = Submission(Path(path), as_one_book=arguments.as_one_book).read()
                result = {"path": str(path), **predict(manuscript)}
            except Exception as error:
                result = {"path": str(path), **to_error_record(error)}
                print_message(f"error: {path}: {result['error']}")
            results.append(result)
            if is_table and "error" not in result:
                _print_section(result, print_result, stdout)
        if arguments.format == "csv":
            rows = [row | {"warnings": " | ".join(row.get("warnings", ()))} for row in results]
            stdout.buffer.write(format_csv_rows(["path", *csv_columns, "warnings", "error"], rows))
        elif arguments.format == "json":
            stdout.buffer.write(to_json(results))
    return int(any("error" in result for result in results))


def _print_section(
    result: Result, print_result: Callable[[Result, "Console"], None], stdout: Any
) -> None:
    from hf_likeability.inference.terminal import create_console  # imports rich

    console = create_console(stdout)
    console.print(sanitize_text(result["path"]), style="bold", soft_wrap=True)
    print_result(result, console)
    for warning in result["warnings"]:
        console.print(f"Warning: {warning}")
    console.print()
