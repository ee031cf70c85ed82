"""Evaluates the reading-level models on CLEAR, OneStopEnglish and Plain Russian."""

import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from benchmarks import docs
from benchmarks.runner import BenchmarkContext, run_steps
from hf_likeability.reading import decode
from hf_likeability.tasks.fragments.sweep import run_sweep
from hf_likeability.tasks.likeability.plots import plot_sweep

PLOT_PATH = docs.ROOT / "docs" / "plots" / "sweep.png"
# The files directly in Int-Txt start with the name of their level, which leaks the label.
ONE_STOP_LEVELS = {("Ele-Txt",): 1, ("Int-Txt", "Int-Txt"): 2, ("Adv-Txt",): 3}
SWEEP_LENGTHS = (50, 100, 150, 200, 300, 400, 510)
SWEEP_ARGUMENTS = (
    "--encoder sentence-transformers/all-MiniLM-L6-v2 --num_train_epochs 1 --learning_rate 1e-4"
)


def train_on_clear(head: str, context: BenchmarkContext) -> dict[str, Any]:
    table = context.data_directory / "clear" / "CLEAR_corpus_final.xlsx"
    arguments = f"--task complexity --columns text=Excerpt level=BT_easiness --head {head}"
    return context.train_model(f"clear-{head}", table, arguments)


def train_on_russian(context: BenchmarkContext) -> dict[str, Any]:
    archive = context.data_directory / "russian_plainrussian" / "textsbygrade.tar.xz"
    rows = (
        {"title": path.stem, "level": int(path.parent.name), "text": text}
        for path, text in _iterate_texts(archive)
    )
    return context.train_model("russian", context.write_table("russian", rows), "--task complexity")


def sweep_one_stop_english(context: BenchmarkContext) -> dict[str, Any]:
    archive = context.data_directory / "onestopenglish" / "Texts-SeparatedByReadingLevel.tar.xz"
    rows = (
        {"source": path.stem.rpartition("-")[0], "level": level, "text": text}
        for path, text in _iterate_texts(archive)
        if (level := ONE_STOP_LEVELS.get(path.parts[1:-1]))
    )
    table = context.write_table("onestopenglish", rows)
    argv = [*SWEEP_ARGUMENTS.split(), "--dataset", str(table), "--threads", str(context.threads)]
    sweep = run_sweep(SWEEP_LENGTHS, argv, context.runs_directory / "sweep")
    plot_sweep(sweep, PLOT_PATH)
    return {"flags": SWEEP_ARGUMENTS, **sweep}


def _iterate_texts(archive: Path) -> Iterator[tuple[PurePosixPath, str]]:
    with tarfile.open(archive) as members:
        for member in sorted(members, key=lambda member: member.name):
            if member.name.endswith(".txt") and (file := members.extractfile(member)):
                yield PurePosixPath(member.name), decode(file.read())


STEPS: dict[str, Callable[[BenchmarkContext], Any]] = {
    "clear": partial(train_on_clear, "frozen"),
    "clear-ngrams": partial(train_on_clear, "ngrams"),
    "russian": train_on_russian,
    "sweep": sweep_one_stop_english,
}

if __name__ == "__main__":
    run_steps("complexity", STEPS, __doc__)
