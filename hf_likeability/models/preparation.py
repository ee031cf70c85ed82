"""Validation of a model's inputs. It imports neither torch nor transformers.

`config` is a `TextConfig`, or any object with the attributes that a function names.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from numbers import Real
from typing import Any

from .book import Book
from .errors import InputError
from .language import is_english

FORMAT_VERSION = 2
MIN_WORDS = 300
# Users round lengths, so `full_words` may be as low as this fraction of the text's word count.
MIN_FULL_WORDS_FRACTION = 0.9

# A text's index (None for a single text), the text, and the keyword arguments of `prepare`.
TextInput = tuple[int | None, Any, dict[str, Any]]


def check_format_version(format_version: int) -> None:
    """Reject a model saved by a later release.

    Args:
        format_version: The value in the model's config.

    Raises:
        InputError: If it is above `FORMAT_VERSION`.
    """
    if format_version > FORMAT_VERSION:
        raise InputError(
            f"the model has format {format_version}, and this release reads up to "
            f"{FORMAT_VERSION}: upgrade hf-likeability"
        )


def clean_text(text: str, config: Any) -> Book:
    """Clean a raw text.

    Args:
        text: The book's text.
        config: Provides `trimming`.

    Returns:
        The book, not yet validated.
    """
    if not isinstance(text, str):
        raise InputError(f"expected the book's text as a string, not {type(text).__name__}")
    return Book.from_text(text, trimming=config.trimming)


def validate_book(book: Book, config: Any) -> None:
    """Check that a model can score a book.

    Args:
        book: The cleaned book.
        config: Provides `language` and `min_words`.

    Raises:
        InputError: If the book is empty, too short or in another language.
    """
    if not book.words:
        raise InputError("the book is empty: it contains no prose")
    # Scripts without spaces have few "words", so for a long text the language is the real cause.
    is_long = len(book.prose) > 10 * config.min_words
    is_short = book.unrepeated_words < config.min_words
    if config.language == "en" and (is_long or not is_short) and not is_english(book.prose):
        raise InputError("the text is not in English, the only language that the model supports")
    if is_short:
        qualifier = " without repeated passages" if book.unrepeated_words < book.words else ""
        raise InputError(
            f"too short to score: {book.unrepeated_words} words{qualifier}, "
            f"and the model needs at least {config.min_words}"
        )


def prepare_book(
    text: str, config: Any, *, genre: str | None = None, full_words: int | None = None
) -> Book:
    """Clean and validate a text for a likeability model.

    Args:
        text: The book's text.
        config: Provides `trimming`, `language`, `min_words`, `genres` and `genre_aliases`.
        genre: The book's genre, in any spelling that `resolve_genre` accepts.
        full_words: The whole book's word count, when the text is an excerpt. A value slightly
            below the text's own count is raised to that count.

    Returns:
        The book, with `genre` and `full_words` set.

    Raises:
        InputError: If the text, `genre` or `full_words` is invalid.
    """
    book = clean_text(text, config)
    validate_book(book, config)
    full_words = resolve_full_words(full_words, book)
    genre = resolve_genre(genre, config.genres, config.genre_aliases)
    return replace(book, genre=genre, full_words=full_words)


def resolve_full_words(full_words: int | None, book: Book) -> int | None:
    """Validate the whole book's length that the user provided.

    Args:
        full_words: The length, which may have been rounded down, or None.
        book: The cleaned text.

    Returns:
        The length, raised to the text's own if it is slightly below, or None.

    Raises:
        InputError: If it is not a number, or far below the text's own length.
    """
    if full_words is None:
        return None
    if not isinstance(full_words, Real) or not abs(full_words) < float("inf"):
        raise InputError(f"full_words must be a number, not {full_words!r}")
    if full_words < MIN_FULL_WORDS_FRACTION * book.unrepeated_words:
        raise InputError(
            f"the full length provided ({full_words:,} words) is less than the text itself "
            f"({book.words:,} words)"
        )
    return max(int(full_words), book.unrepeated_words)


def resolve_genre(
    name: str | None, genres: Sequence[str], aliases: Mapping[str, str] | None = None
) -> str | None:
    """Find a genre by its name, an alias or an unambiguous prefix, in that order.

    Args:
        name: The user's spelling. Case, hyphens and underscores are ignored.
        genres: The model's genres.
        aliases: Other names, each mapped to one of `genres`.

    Returns:
        The model's spelling, or None if `name` is None.

    Raises:
        InputError: If no genre matches, or several do.
    """
    if name is None:
        return None
    key = _normalize_genre(str(name))
    by_name = {_normalize_genre(genre): genre for genre in genres}
    by_alias = {_normalize_genre(alias): genre for alias, genre in (aliases or {}).items()}
    exact_match = (by_alias | by_name).get(key)
    if exact_match in genres:
        return exact_match
    matches = [genre for spelling, genre in by_name.items() if spelling.startswith(key)]
    if len(matches) != 1:
        choices = ", ".join(genres) or "none"
        raise InputError(f"unknown genre {name!r}; the model's genres are: {choices}")
    return matches[0]


def is_single_text(texts: Any) -> bool:
    """Distinguish one input from a batch.

    Args:
        texts: The first argument of `predict`, a processor or a pipeline.

    Returns:
        False for an iterable of texts.
    """
    return isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable)


def iterate_text_inputs(texts: Any, options: Mapping[str, Any]) -> Iterator[TextInput]:
    """Pair each text with its options, lazily.

    Args:
        texts: A text or an iterable of texts. A text is a string, or a mapping with the key
            `text` and its own options.
        options: For each option, one value for all texts or a sequence with one value per text.

    Returns:
        An iterator of each text's index, the text, and its options that are not None.

    Raises:
        InputError: If an option has another number of values than there are texts.
    """
    is_single = is_single_text(texts)
    texts = [texts] if is_single else texts
    per_text = {name: list(value) for name, value in options.items() if not is_single_text(value)}

    def check_counts(text_count: int, *, is_final: bool) -> None:
        for name, values in per_text.items():
            if len(values) < text_count or (is_final and len(values) > text_count):
                raise InputError(f"{name} has {len(values)} values: expected one for each text")

    if isinstance(texts, Sized):
        check_counts(len(texts), is_final=True)
    text_count = 0
    for text_count, text in enumerate(texts, start=1):
        check_counts(text_count, is_final=False)
        values = {**options, **{name: per_text[name][text_count - 1] for name in per_text}}
        if isinstance(text, Mapping):
            values |= {name: value for name, value in text.items() if value is not None}
            text = values.pop("text", None)
        provided = {name: value for name, value in values.items() if value is not None}
        yield None if is_single else text_count - 1, text, provided
    check_counts(text_count, is_final=True)


def _normalize_genre(genre: str) -> str:
    return " ".join(genre.casefold().replace("_", " ").replace("-", " ").split())
