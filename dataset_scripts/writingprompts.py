"""Build the WritingPrompts stories, ranked within each prompt, for load_dataset."""

import sys

from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.corpora import WRITINGPROMPTS
from hf_likeability.corpora.builders.writingprompts import build_dataset
from hf_likeability.publishing.datasets import run_dataset_script

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--source",
        metavar="ARCHIVE_OR_FILE",
        help="upstream's archive, its directory or URL, or writingprompts.jsonl.xz "
        "(default: the copy in HF_LIKEABILITY_DATA, or a download)",
    )
    sys.exit(
        run_dataset_script(
            WRITINGPROMPTS, parser, lambda args: build_dataset(args.output, args.source)
        )
    )
