"""Build the Goodreads-Maharjan benchmark as a directory that load_dataset opens."""

import sys

from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.corpora import BENCHMARK
from hf_likeability.corpora.builders.goodreads import build_dataset
from hf_likeability.publishing.datasets import run_dataset_script

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--source",
        metavar="ARCHIVE_OR_DIR",
        help="the archive, its extracted directory or its URL "
        "(default: the one in HF_LIKEABILITY_DATA, or a download from its authors)",
    )
    sys.exit(
        run_dataset_script(BENCHMARK, parser, lambda args: build_dataset(args.output, args.source))
    )
