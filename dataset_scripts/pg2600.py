"""Rebuild the pg-2600 pretraining corpus as a directory that load_dataset opens."""

import argparse
import sys

from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.corpora.builders import pg2600
from hf_likeability.corpora.builders.mirror import Mirror
from hf_likeability.publishing.datasets import add_mirror_arguments, run_dataset_script


def build_dataset(args: argparse.Namespace) -> None:
    """Build from the mirror that `args` names."""
    pg2600.build_dataset(args.output, Mirror(args.mirror, args.wait), args.catalog)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    add_mirror_arguments(parser, "--source")
    sys.exit(run_dataset_script(pg2600.NAME, parser, build_dataset))
