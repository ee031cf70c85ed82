"""`likeability text`: print the prose that a model receives."""

import sys
from collections.abc import Sequence

from hf_likeability.cli import create_parser
from hf_likeability.models.errors import InputError
from hf_likeability.models.prose import TRIMMINGS, extract_prose
from hf_likeability.reading import read_as_one_book, read_manuscript


def run(argv: Sequence[str]) -> None:
    """Run the command.

    Args:
        argv: The arguments after the command's name.
    """
    parser = create_parser("text")
    parser.add_argument("path", metavar="PATH", help="a manuscript")
    parser.add_argument(
        "--as-one-book", action="store_true", help="read a directory with one file a chapter"
    )
    parser.add_argument(
        "--trimming", choices=TRIMMINGS, default="cautious", help="how to trim front matter"
    )
    arguments = parser.parse(argv)
    read = read_as_one_book if arguments.as_one_book else read_manuscript
    try:
        prose = extract_prose(read(arguments.path).text, arguments.trimming)
        if not prose:
            raise InputError("the book is empty: it holds no prose")
    except InputError as error:
        raise InputError(f"{arguments.path}: {error}") from error
    sys.stdout.buffer.write(f"{prose}\n".encode())
