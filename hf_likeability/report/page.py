"""The report on one manuscript, as a self-contained web page."""

import math
from itertools import accumulate
from pathlib import Path

from hf_likeability.inference.display import is_story
from hf_likeability.inference.scorer import Model
from hf_likeability.reading import Manuscript, read_as_one_book, read_manuscript
from hf_likeability.report.comparables import find_comparables
from hf_likeability.report.concordance import Concordance
from hf_likeability.report.estimate import (
    describe_reliability,
    format_headline,
    is_trained_on_goodreads,
)
from hf_likeability.report.norms import compare_style
from hf_likeability.report.reasons import find_reasons
from hf_likeability.report.rendering import get_display_title, render_template
from hf_likeability.report.repetition import (
    find_overused_words,
    find_repeated_phrases,
    get_word_rates,
)
from hf_likeability.report.sections import get_written_prose, is_slice, split_sections
from hf_likeability.report.series import compute_series
from hf_likeability.similarity.library import ProgressTracker


def render_report(
    model: Model,
    path: str | Path,
    *,
    manuscript: Manuscript | None = None,
    genre: str | None = None,
    full_words: int | None = None,
    as_one_book: bool = False,
    library: str | Path | None = None,
    track: ProgressTracker | None = None,
) -> str:
    """Render a manuscript's report.

    Args:
        model: A loaded likeability model.
        path: The manuscript's file.
        manuscript: Its content, if it has already been read. `path` then only names it.
        genre: Its genre. By default it is predicted.
        full_words: The whole book's length, when the file is an excerpt.
        as_one_book: Whether `path` may be a directory with one file per chapter.
        library: A directory of manuscripts to use instead of the packaged comparable titles.
        track: Wraps the iterator over the library's books, to show progress.

    Returns:
        The page's HTML.

    Raises:
        InputError: If the manuscript cannot be scored. The message does not name the file.
    """
    manuscript = manuscript or (read_as_one_book if as_one_book else read_manuscript)(path)
    book = model.prepare(manuscript.text, genre=genre, full_words=full_words)
    result = model.predict_book(book)
    prose = get_written_prose(model, manuscript, book)
    sections = split_sections(prose, manuscript.headings)
    cumulative_words = [0, *accumulate(section.word_count for section in sections)]
    concordance = Concordance(prose, sections)
    rates = get_word_rates(model, concordance, result["genre"])
    expected_counts = {
        word: rate * concordance.word_count
        for word, rate in zip(concordance.vocabulary, rates.means.tolist(), strict=True)
        if not math.isnan(rate)
    }
    return render_template(
        "page.html",
        file_name=Path(path).name,
        title=get_display_title(manuscript.title, str(path)),
        author=manuscript.author,
        book=book,
        result=result,
        config=model.config,
        is_story=is_story(result),
        is_goodreads=is_trained_on_goodreads(model),
        headline=format_headline(result),
        reliability=describe_reliability(model, result),
        reasons=find_reasons(model, book, concordance, expected_counts),
        has_word_rates=bool(expected_counts),
        overused_words=find_overused_words(concordance, rates),
        repeated_phrases=find_repeated_phrases(concordance, rates),
        comparables=find_comparables(manuscript, library, book.full_words, track),
        style=compare_style(model, book.prose, result["genre"]),
        sections=sections,
        is_sliced=is_slice(sections[0].title),
        edges=[count / cumulative_words[-1] for count in cumulative_words],
        all_series=compute_series(manuscript, prose, sections),
    )
