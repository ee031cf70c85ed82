"""Options that several commands share."""

import argparse
from collections.abc import Mapping
from pathlib import Path

from hf_likeability.inference.options import parse_word_count
from hf_likeability.models.errors import InputError


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add `--model`, `--genre` and `--full-words`.

    Args:
        parser: The command's parser.
    """
    parser.add_argument(
        "--model", metavar="M", help="a directory or Hub id (default: the packaged model)"
    )
    parser.add_argument("--genre", help="the genre (default: predicted from the text)")
    add_length_option(parser)


def add_length_option(parser: argparse.ArgumentParser) -> None:
    """Add `--full-words`.

    Args:
        parser: The command's parser.
    """
    parser.add_argument(
        "--full-words",
        type=_parse_length_argument,
        metavar="N",
        help="the whole book's length in words, when the file is an excerpt",
    )


def add_one_book_option(parser: argparse.ArgumentParser) -> None:
    """Add `--as-one-book`.

    Args:
        parser: The command's parser.
    """
    parser.add_argument(
        "--as-one-book",
        action="store_true",
        help="read each directory as one manuscript, with one file a chapter in natural order",
    )


def add_cache_option(parser: argparse.ArgumentParser) -> None:
    """Add `--no-cache`, which sets `cache` to False.

    Args:
        parser: The command's parser.
    """
    parser.add_argument(
        "--no-cache",
        dest="cache",
        action="store_false",
        help="neither read nor write cached results",
    )


def add_output_options(parser: argparse.ArgumentParser, formats: Mapping[str, str]) -> None:
    """Add `--format` and `--output`.

    Args:
        parser: The command's parser.
        formats: Format names, by file suffix.
    """
    parser.add_argument(
        "--format",
        choices=list(dict.fromkeys(formats.values())),
        help="default: table, or the format of the output's suffix",
    )
    parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")


def resolve_output_format(arguments: argparse.Namespace, formats: Mapping[str, str]) -> str:
    """Determine the output format.

    Args:
        arguments: The parsed options of `add_output_options`.
        formats: Format names, by file suffix.

    Returns:
        `--format`, or else the format of the suffix of `--output`, or else "table".

    Raises:
        InputError: If the suffix is needed and is not in `formats`.
    """
    if arguments.format or not arguments.output:
        return arguments.format or "table"
    if (suffix := arguments.output.suffix.lower()) not in formats:
        raise InputError(f"pass --format, or end --output with one of {', '.join(formats)}")
    return formats[suffix]


def _parse_length_argument(text: str) -> int:
    try:
        return parse_word_count(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(error) from error
