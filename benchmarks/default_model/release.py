"""Copies a run of `--recipe counted` into the package, and regenerates its card.

Usage: `python -m benchmarks.default_model.release RUN_DIRECTORY`.
"""

import shutil
import sys
from pathlib import Path

from benchmarks import docs
from hf_likeability.evaluation.record import EVALUATION_FILE
from hf_likeability.packaged import DEFAULT_MODEL
from hf_likeability.tasks.registry import build_card

if __name__ == "__main__":
    for name in ("config.json", "model.safetensors", EVALUATION_FILE):
        shutil.copyfile(Path(sys.argv[1]) / name, DEFAULT_MODEL / name)
    build_card(DEFAULT_MODEL).save(docs.ROOT / "model_cards" / "likeability-counted.md")
