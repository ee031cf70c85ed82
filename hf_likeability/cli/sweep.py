"""`likeability sweep`."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from hf_likeability.cli import create_parser
from hf_likeability.cli.console import open_output
from hf_likeability.models.import_utils import require_module
from hf_likeability.outputs import replace_atomically, write_atomically
from hf_likeability.tasks.fragments.sweep import LENGTHS, run_sweep
from hf_likeability.tasks.fragments.tables import format_sweep
from hf_likeability.tasks.likeability.plots import plot_sweep
from hf_likeability.training.devices import close_process_group


def run(argv: Sequence[str]) -> None:
    """Train one reading-level model per fragment length, and save the results and their plot.

    Args:
        argv: The arguments after the command's name.
    """
    parser = create_parser("sweep")
    parser.epilog = "Other arguments, such as --dataset or --encoder, go to likeability train."
    parser.add_argument("--lengths", type=int, nargs="+", default=LENGTHS, metavar="WORDS")
    parser.add_argument("--output_dir", type=Path, default=Path("runs/sweep"), metavar="DIR")
    arguments, training_argv = parser.parse_known(argv)
    require_module("matplotlib", extra="thesis")
    with redirect_stdout(sys.stderr):
        sweep = run_sweep(arguments.lengths, training_argv, arguments.output_dir)
    close_process_group()
    if os.environ.get("RANK", "0") != "0":
        return
    write_atomically(arguments.output_dir / "sweep.json", json.dumps(sweep, indent=1) + "\n")
    with replace_atomically(arguments.output_dir / "sweep.png") as temporary_path:
        plot_sweep(sweep, temporary_path)
    with open_output(None) as stdout:
        print(format_sweep(sweep), file=stdout)
    print(f"Saved sweep.png and sweep.json in {arguments.output_dir}", file=sys.stderr)
