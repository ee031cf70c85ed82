"""The comparison of two drafts: their chapters, estimates and style measures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hf_likeability.inference.display import is_story
from hf_likeability.inference.results import Result
from hf_likeability.inference.scorer import Model
from hf_likeability.models.book import Book
from hf_likeability.models.errors import InputError
from hf_likeability.models.measures import measure
from hf_likeability.reading import Manuscript
from hf_likeability.report.alignment import align_chapters, split_drafts
from hf_likeability.report.metrics import METRICS
from hf_likeability.report.sections import get_written_prose
from hf_likeability.report.subsampling import PairedSubsamples

# The same text in another file format can score this much differently.
_MIN_NOISE = {"probability": 0.02, "rating": 0.02}


def compare_drafts(
    model: Model,
    before: Manuscript,
    after: Manuscript,
    *,
    names: Sequence[str] = ("draft 1", "draft 2"),
    genre: str | None = None,
    full_words: int | None = None,
) -> dict[str, Any]:
    """Compare two drafts of a book.

    Args:
        model: A loaded likeability model.
        before: The first draft.
        after: The second draft.
        names: The drafts' file names, for the result and for error messages.
        genre: The genre of both. By default each one's is predicted.
        full_words: The whole book's length, when both drafts are excerpts.

    Returns:
        A JSON-serializable dict, whose keys docs/compare.md describes.

    Raises:
        InputError: If a draft cannot be scored. The message starts with its name.
    """
    books, results, proses = [], [], []
    for name, manuscript in zip(names, (before, after), strict=True):
        try:
            book = model.prepare(manuscript.text, genre=genre, full_words=full_words)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        metadata = {"path": name, "title": manuscript.title, "author": manuscript.author}
        books.append(book)
        results.append(metadata | model.predict_book(book))
        proses.append(get_written_prose(model, manuscript, book))
    metrics, length_effect = _compare_metrics(model, books, results), 0.0
    if is_story(results[0]) != is_story(results[1]):
        del metrics["probability"]  # relative to different populations
    elif results[0]["words_assumed"] != results[1]["words_assumed"]:
        at_old_length = model.predict_book(replace(books[1], full_words=books[0].length))
        length_effect = results[1]["probability"] - at_old_length["probability"]
    old_units, new_units, has_chapters = split_drafts(proses, (before.headings, after.headings))
    return {
        "drafts": results,
        "metrics": metrics,
        "length_effect": length_effect,
        "has_chapters": has_chapters,
        "chapters": align_chapters(old_units, new_units),
    }


def _compare_metrics(
    model: Model, books: Sequence[Book], results: Sequence[Result]
) -> dict[str, dict[str, Any]]:
    subsamples = PairedSubsamples(books[0].prose, books[1].prose)
    (before, *old_samples), (after, *new_samples) = (
        _measure_draft(model, *draft)
        for draft in zip(books, results, subsamples.texts, strict=True)
    )
    metrics = {}
    for name, metric in METRICS.items():
        if before[name] is None or after[name] is None:
            continue
        pairs = zip(old_samples, new_samples, strict=True)
        margin = subsamples.compute_margin([new[name] - old[name] for old, new in pairs])
        noise = max(margin, _MIN_NOISE.get(name, metric.number_format.resolution))
        change = after[name] - before[name]
        metrics[name] = {
            "before": before[name],
            "after": after[name],
            "change": change,
            "noise": noise,
            "exceeds_noise": abs(change) > noise,
        }
    return metrics


def _measure_draft(model: Model, book: Book, result: Result, subsamples: list[str]) -> list[Result]:
    """Return the metrics of the whole draft, and then those of each subsample."""
    samples = [result | measure(book.prose)]
    for prose in subsamples:
        # Only `prose` is replaced, so that the subsample is scored at the draft's own length.
        sample = model.predict_book(replace(book, prose=prose)) if prose else result
        # Near the boundary between stories and books, a subsample can fall on the other scale.
        is_valid = prose and is_story(sample) == is_story(result)
        samples.append(sample | measure(prose) if is_valid else samples[0])
    return samples
