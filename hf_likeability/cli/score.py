"""`likeability score`."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hf_likeability.cli import create_parser
from hf_likeability.cli.console import open_output, print_message, track_progress
from hf_likeability.cli.options import (
    add_cache_option,
    add_model_options,
    add_one_book_option,
    add_output_options,
    resolve_output_format,
)
from hf_likeability.exits import INTERRUPTED_STATUS
from hf_likeability.models.errors import InputError
from hf_likeability.outputs import check_output_file

if TYPE_CHECKING:
    from hf_likeability.inference.scorer import Record
    from hf_likeability.inference.submissions import Submission

_FORMATS = {".txt": "table", ".json": "json", ".csv": "csv"}


def run(argv: Sequence[str]) -> int:
    """Score manuscripts, and write their ranking.

    Args:
        argv: The arguments after the command's name.

    Returns:
        The exit status: 1 if any book failed, or `INTERRUPTED_STATUS`.
    """
    arguments = _parse_arguments(argv)

    from hf_likeability.inference.saved_model import SavedModel
    from hf_likeability.inference.scoring import check_genre, score_submissions
    from hf_likeability.inference.submissions import find_submissions

    submissions = find_submissions(
        arguments.paths,
        genre=arguments.genre,
        full_words=arguments.full_words,
        as_one_book=arguments.as_one_book,
    )
    if arguments.output:
        _check_output(arguments.output, arguments.paths)
    model = SavedModel.find(arguments.model)
    shard = list(dict.fromkeys(submissions))
    total = len(shard)
    is_distributed = int(os.environ.get("WORLD_SIZE", 1)) > 1 and "LOCAL_RANK" in os.environ
    is_main_rank = not is_distributed or os.environ["RANK"] == "0"
    if is_distributed:
        from hf_likeability.inference import distributed

        shard = distributed.shard_submissions(shard)
    check_genre(model, arguments.genre)
    # A ranking on the screen lists its errors, so only a missing path is also reported at once.
    lists_errors = (
        arguments.format == "table" and not arguments.output and sys.stdout.isatty() and total > 1
    )

    records = {}
    try:
        stream = score_submissions(
            model, shard, cache=arguments.cache, use_workers=not is_distributed
        )
        for submission, record in track_progress(stream, len(shard), enabled=is_main_rank):
            records[submission] = record
            if "error" in record and not (lists_errors and os.path.lexists(submission)):
                print_message(f"error: {submission.path}: {record['error']}")
        if is_distributed:
            records = distributed.gather_records(records)
    except KeyboardInterrupt:
        if is_main_rank:
            if records and not arguments.output:
                _write_results(submissions, records, arguments)
            unwritten = f" {arguments.output} was not written." if arguments.output else ""
            hint = " Repeat the command to resume." if arguments.cache else ""
            print_message(
                f"Interrupted after {len(records):,} of {total:,} files.{unwritten}{hint}"
            )
        return INTERRUPTED_STATUS
    if not is_main_rank:
        return 0
    error_count = sum("error" in record for record in records.values())
    if error_count == total and _has_content(arguments.output):
        raise InputError(f"no book was scored, so {arguments.output} was not replaced")
    if not (error_count == total == 1 and arguments.format == "table"):
        _write_results(submissions, records, arguments)
    return int(error_count > 0)


def _parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = create_parser("score")
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="manuscripts, directories of them, or tables with the columns path and, optionally, "
        "title, author, genre and full_words",
    )
    add_model_options(parser)
    add_one_book_option(parser)
    add_output_options(parser, _FORMATS)
    add_cache_option(parser)
    arguments = parser.parse(argv)
    arguments.format = resolve_output_format(arguments, _FORMATS)
    return arguments


def _has_content(output: Path | None) -> bool:
    return output is not None and output.is_file() and output.stat().st_size > 0


def _check_output(output: Path, input_paths: Sequence[Path]) -> None:
    from hf_likeability.inference.formats import is_ranking
    from hf_likeability.reading import SUFFIXES

    if output.exists() and output.suffix.lower() in SUFFIXES:
        raise InputError(f"{output} exists and could be a manuscript: choose another --output")
    check_output_file(output, "ranking", is_ranking, input_paths)
    for path in input_paths:
        if _has_content(output) and not os.access(path, os.R_OK):
            cause = "cannot be read" if os.path.lexists(path) else "does not exist"
            raise InputError(f"{path} {cause}, so {output} was not replaced")


def _write_results(
    submissions: "list[Submission]",
    records: "dict[Submission, Record]",
    arguments: argparse.Namespace,
) -> None:
    from hf_likeability.inference.formats import COLUMNS, to_csv, to_json
    from hf_likeability.inference.results import build_results

    results = build_results(submissions, records)
    with open_output(arguments.output) as file:
        if arguments.format == "json":
            file.buffer.write(to_json(results))
        elif arguments.format == "csv":
            keys = dict.fromkeys(key for submission in submissions for key in submission.metadata)
            file.buffer.write(to_csv(results, [key for key in keys if key not in COLUMNS]))
        else:
            from hf_likeability.inference.terminal import print_results

            print_results(results, file)
