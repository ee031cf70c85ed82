"""A manuscript's reading level, overall and by chapter. Without a model, it imports no torch."""

from typing import TYPE_CHECKING, Any

from hf_likeability.models.book import Book
from hf_likeability.models.errors import InputError
from hf_likeability.models.language import is_english
from hf_likeability.models.processing_fragments import count_words, split_fragments
from hf_likeability.models.readability import compute_reading_grade, readability
from hf_likeability.models.results import collect_warnings
from hf_likeability.reading import Manuscript, split_chapters

if TYPE_CHECKING:
    from hf_likeability.models.modeling_fragment import FragmentPreTrainedModel

MIN_WORDS = 50
MIN_FRAGMENTS_PER_CHAPTER = 4


def compute_grade_levels(manuscript: Manuscript) -> dict[str, Any]:
    """Compute the reading grade that the report shows.

    Args:
        manuscript: An English text.

    Returns:
        The book's `level`, every readability formula under `formulas`, and its `chapters`.

    Raises:
        InputError: If the text is too short or not in English.
    """
    book = Book.from_text(manuscript.text, trimming="cautious")
    word_count = count_words(book.prose)
    if word_count < MIN_WORDS:
        raise InputError(f"too short to score: {word_count} words, and the minimum is {MIN_WORDS}")
    if not is_english(book.prose):
        raise InputError(
            "the readability formulas are valid for English only: "
            "pass a --model trained with --task complexity in this text's language"
        )
    chapters = split_chapters(book.prose, manuscript.headings)
    return {
        "level": compute_reading_grade(book.prose),
        "words": book.words,
        "words_read": book.unrepeated_words,
        "warnings": collect_warnings(book),
        "scale": "US school grade, Flesch-Kincaid",
        "formulas": readability(book.prose),
        "chapters": [_describe_chapter(c, compute_reading_grade(c.text)) for c in chapters],
    }


def predict_levels(model: "FragmentPreTrainedModel", manuscript: Manuscript) -> dict[str, Any]:
    """Predict reading levels.

    Args:
        model: A model of `--task complexity`.
        manuscript: A text in the model's language.

    Returns:
        The result of `model.predict`, with the `scale` and the `chapters`.
    """
    book, config = model.prepare(manuscript.text), model.config
    result, chapters = model.predict_book(book), split_chapters(book.prose, manuscript.headings)
    levels = [result["level"]]
    if len(chapters) > 1:
        max_fragments = config.max_fragments and max(
            MIN_FRAGMENTS_PER_CHAPTER, config.max_fragments // len(chapters)
        )
        passages = (split_fragments(c.text, config.fragment_words, max_fragments) for c in chapters)
        levels = model.compute_levels(model.score_passages(passages)).tolist()
    return result | {
        "scale": "on the scale of the model's training texts",
        "chapters": list(map(_describe_chapter, chapters, levels)),
    }


def _describe_chapter(chapter: Any, level: float) -> dict[str, Any]:
    return {"title": chapter.title, "words": count_words(chapter.text), "level": level}
