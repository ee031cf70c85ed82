"""Build the CMU book summaries as a directory that load_dataset opens."""

import sys

from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.corpora.builders import cmu
from hf_likeability.publishing.datasets import run_dataset_script

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--source",
        metavar="FILE_OR_DIR",
        help="booksummaries.txt, or its archive, directory or URL "
        "(default: the one in HF_LIKEABILITY_DATA, or a download from its authors)",
    )
    sys.exit(
        run_dataset_script(
            cmu.NAME, parser, lambda args: cmu.build_dataset(args.output, args.source)
        )
    )
