"""Times what users call: the commands, and each Python entry point on each file format."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.speed import tfidf_script
from benchmarks.speed.processes import run_command
from benchmarks.speed.timing import measure_seconds
from hf_likeability import embed, score
from hf_likeability.corpora import load_books
from hf_likeability.inference.saved_model import SavedModel
from hf_likeability.models.prose import extract_prose
from hf_likeability.reading import read_manuscript
from hf_likeability.report.page import render_report
from hf_likeability.tasks.fragments.reading_level import compute_grade_levels
from tests.manuscript_files import FORMATS, write_book

DIRECTORY_BOOK_COUNT = 1000
STORY_WORDS = 3000
PARAGRAPHS_PER_CHAPTER = 100
COLD_RUNS = 5
TFIDF_SCRIPT = "scikit-learn script"
LIKEABILITY = [sys.executable, "-m", "hf_likeability"]
SCORE = [*LIKEABILITY, "score", "--no-cache"]


def time_cold_starts(directory: Path) -> dict[str, dict[str, float]]:
    """Return the usage of each command's fastest run on one novel."""
    novel, revision = directory / "novel-0.txt", directory / "revision.txt"
    paragraphs = novel.read_text("utf-8").split("\n\n")
    del paragraphs[::20]
    revision.write_text("\n\n".join(paragraphs), "utf-8")
    commands: dict[str, list[Any]] = {
        "score": [*SCORE, novel],
        TFIDF_SCRIPT: [sys.executable, tfidf_script.__file__, directory / "tfidf.pickle", novel],
        "report": [*LIKEABILITY, "report", novel, "--output", directory / "report.html"],
        "compare": [*LIKEABILITY, "compare", novel, revision],
        **{name: [*LIKEABILITY, name, novel] for name in ("similar", "complexity", "text")},
    }
    usages = {
        name: [run_command(command)[1] for _ in range(COLD_RUNS)]
        for name, command in commands.items()
    }
    return {name: asdict(min(runs, key=lambda run: run.seconds)) for name, runs in usages.items()}


def time_directory(directory: Path) -> dict[str, float]:
    """Return the usage of `likeability score` on `DIRECTORY_BOOK_COUNT` books."""
    submissions = directory / "submissions"
    submissions.mkdir()
    texts = load_books()["validation"]["text"][:] + load_books()["train"]["text"][:]
    for index in range(DIRECTORY_BOOK_COUNT):
        # The index makes each file's content unique.
        (submissions / f"{index}.txt").write_text(
            f"{texts[index % len(texts)]}\n{index}\n", "utf-8"
        )
    return asdict(run_command([*SCORE, "--format", "json", submissions], check=False)[1])


def time_formats(directory: Path) -> dict[str, dict[str, dict[str, float]]]:
    """Return warm seconds by book, file format and entry point."""
    texts = load_books()["train"]["text"][:]
    books = {
        "short story": min(texts, key=lambda text: abs(len(text.split()) - STORY_WORDS)),
        "longest book": max(texts, key=len),
    }
    entry_points: dict[str, Callable[[Path], Any]] = {
        "text": lambda path: extract_prose(read_manuscript(path).text),
        "score": partial(score, cache=False),
        "report": partial(render_report, SavedModel.find(None).load()),
        "embed": partial(embed, cache=False),
        "complexity": lambda path: compute_grade_levels(read_manuscript(path)),
    }
    timings: dict[str, dict[str, dict[str, float]]] = {}
    for name, text in books.items():
        chapters = _split_chapters(text)
        by_format = timings[f"{name}, {len(text.split()):,} words"] = {}
        for suffix in FORMATS:
            path = directory / f"book{suffix}"
            write_book(path, chapters)
            by_format[suffix] = {
                entry_point: measure_seconds(partial(call, path), 3 if name == "short story" else 1)
                for entry_point, call in entry_points.items()
            }
    return timings


def _split_chapters(text: str) -> list[tuple[str, list[str]]]:
    paragraphs = extract_prose(text).split("\n\n")
    starts = range(0, len(paragraphs), PARAGRAPHS_PER_CHAPTER)
    return [
        (f"Chapter {number}", paragraphs[start : start + PARAGRAPHS_PER_CHAPTER])
        for number, start in enumerate(starts, 1)
    ]
