"""Build pg-rated, Project Gutenberg books joined to a table of ratings, for load_dataset."""

import argparse
import sys

from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.corpora import PG_RATED
from hf_likeability.corpora.builders import pg_rated
from hf_likeability.corpora.builders.mirror import Mirror
from hf_likeability.corpora.builders.ratings import MIN_RATINGS
from hf_likeability.corpora.user_data.columns import parse_column_mapping
from hf_likeability.publishing.datasets import add_mirror_arguments, run_dataset_script


def build_dataset(args: argparse.Namespace) -> None:
    """Build from `args.ratings` if it is set, and otherwise from a local copy."""
    if not args.ratings:
        pg_rated.build_dataset(args.output, args.source)
        return
    pg_rated.build_from_ratings(
        args.output,
        args.ratings,
        Mirror(args.mirror, args.wait),
        args.catalog,
        columns=parse_column_mapping(args.columns),
        min_ratings=args.min_ratings,
    )


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    inputs = parser.add_mutually_exclusive_group()
    inputs.add_argument(
        "--ratings",
        metavar="URL_OR_FILE",
        help="a table with a rating, and with gutenberg_id or title and author",
    )
    inputs.add_argument(
        "--source",
        metavar="FILE_OR_DIR",
        help="instead, a copy with texts: books.jsonl.xz or its directory "
        "(default: the one in HF_LIKEABILITY_DATA)",
    )
    parser.add_argument(
        "--columns",
        nargs="+",
        metavar="NAME=HEADING",
        help="the table's headings, such as rating=Stars",
    )
    parser.add_argument(
        "--min-ratings",
        type=int,
        default=MIN_RATINGS,
        metavar="N",
        help="skip books with fewer ratings (default: %(default)s)",
    )
    add_mirror_arguments(parser)
    sys.exit(run_dataset_script(PG_RATED, parser, build_dataset))
