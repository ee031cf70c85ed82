"""`likeability similar`."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from hf_likeability.cli import create_parser
from hf_likeability.cli.console import open_output, print_message, track_progress
from hf_likeability.cli.options import add_cache_option, add_length_option, add_one_book_option
from hf_likeability.models.errors import InputError
from hf_likeability.similarity import COMBINATIONS, FACETS, METHODS

_LIB2VEC_OPTIONS = ("max_words", "wordnet", "min_books", "combine")


def add_library_option(parser: argparse.ArgumentParser) -> None:
    """Add `--library`.

    Args:
        parser: The subcommand's parser.
    """
    parser.add_argument(
        "--library",
        type=_parse_library,
        metavar="DIR",
        help="a directory of manuscripts to compare with (default: rated Project Gutenberg books)",
    )


def track_indexing(records: Iterable[Any], total: int) -> Iterator[Any]:
    """Display indexing progress, and print each error.

    Args:
        records: The (path, record) pairs.
        total: The number of pairs.

    Returns:
        An iterator over the same pairs.
    """
    for path, record in track_progress(records, total, description="Indexing"):
        if "error" in record:
            print_message(f"error: {path}: {record['error']}")
        yield path, record


def run(argv: Sequence[str]) -> int:
    """Print the books nearest to a manuscript.

    Args:
        argv: The arguments after the subcommand.

    Returns:
        The exit status: 1 if any file failed, and otherwise 0.
    """
    arguments = _parse_arguments(argv)

    from hf_likeability.inference.formats import to_json
    from hf_likeability.reading import read_as_one_book, read_manuscript
    from hf_likeability.similarity.library import Indexer
    from hf_likeability.similarity.methods import create_method
    from hf_likeability.similarity.results import print_result, to_csv, to_result
    from hf_likeability.similarity.search import prepare_search

    path, facet = arguments.path, arguments.facet
    options = {name: value for name, value in vars(arguments).items() if name in _LIB2VEC_OPTIONS}
    indexer = Indexer(create_method(arguments.method, **options), arguments.cache)
    try:
        search = prepare_search(
            read_as_one_book(path) if arguments.as_one_book else read_manuscript(path),
            arguments.library,
            indexer,
            full_words=arguments.full_words,
            track=track_indexing,
        )
    except InputError as error:
        print_message(f"error: {path}: {error}")
        results = [{"path": path, "error": str(error)}]
    else:
        matches = search.find_nearest(facet, arguments.top, same_length=arguments.same_length)
        results = [to_result(path, search, matches, facet), *search.failures]

    with open_output(None) as file:
        if arguments.format != "table":
            file.buffer.write((to_json if arguments.format == "json" else to_csv)(results))
        elif "error" not in results[0]:
            print_result(results[0], file)
    return int(any("error" in result for result in results))


def _parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = create_parser("similar")
    add = parser.add_argument
    add("path", metavar="PATH", help="a manuscript")
    add("--facet", choices=FACETS, help="compare this facet only (default: the whole book)")
    add_library_option(parser)
    add("--top", type=int, default=10, metavar="N", help="how many books to list (default: 10)")
    add("--same-length", action="store_true", help="only books in the same length tercile")
    add_length_option(parser)
    add_one_book_option(parser)
    add("--format", choices=("table", "json", "csv"), default="table")
    add_cache_option(parser)
    add("--method", choices=METHODS, default=METHODS[0], help="lib2vec needs spaCy and --library")

    group = parser.add_argument_group("with --method lib2vec", argument_default=argparse.SUPPRESS)
    add = group.add_argument
    add(
        "--max-words",
        type=int,
        metavar="N",
        help="tag this many words of each book; 0 tags all of them (default: 20000)",
    )
    add("--wordnet", metavar="DIR", help="add WordNet's words for locations, times and emotions")
    add("--min-books", type=int, metavar="N", help="drop words in fewer books (default: 2)")
    add("--combine", choices=COMBINATIONS, help="how to combine the facets (default: average)")
    arguments = parser.parse(argv)
    if arguments.top < 1:
        parser.error("--top must be at least 1")
    return arguments


def _parse_library(directory: str) -> Path:
    from hf_likeability.similarity.library import list_library_files

    try:
        list_library_files(directory)
    except InputError as error:
        raise argparse.ArgumentTypeError(error) from error
    return Path(directory)
