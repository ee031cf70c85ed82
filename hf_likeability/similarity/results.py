"""Search results as JSON values, as CSV and as a terminal table."""

from collections.abc import Sequence
from typing import Any, TextIO

from hf_likeability.corpora.duplicates import group_duplicates
from hf_likeability.inference.display import sanitize_text
from hf_likeability.inference.formats import format_csv_rows
from hf_likeability.inference.scorer import Record
from hf_likeability.similarity import LANGUAGES
from hf_likeability.similarity.entry import Entry
from hf_likeability.similarity.search import Match, Search, compute_shrinkage

_FIELDS = ("author", "genre", "words", "gutenberg_id", "path")
_RATING_FIELDS = ("rating", "num_ratings")
COLUMNS = (
    *("rank", "title", *_FIELDS, "similarity", "shared_words", "same_text", "copy_of_rank"),
    *("error", *_RATING_FIELDS, "is_close"),
)


def to_result(path: str, search: Search, matches: Sequence[Match], facet: str | None) -> Record:
    """Convert a search to JSON values.

    Args:
        path: The query manuscript's path.
        search: The result of `prepare_search`.
        matches: The result of `search.find_nearest(facet)`.
        facet: One of `FACETS`, or None for the combined embedding.

    Returns:
        The query's metadata, its duplicates, the ranked matches and the warnings.
    """
    first_rows = group_duplicates([match.entry.fingerprint for match in matches])
    return {
        "path": path,
        "title": search.query.title,
        "author": search.query.author,
        "words": search.query.words,
        "language": search.language,
        "facet": facet,
        "same_text": list(map(_get_metadata, search.duplicates)),
        "similar": [
            {
                "rank": row + 1,
                **_get_metadata(match.entry),
                "similarity": round(match.similarity, 4),
                "is_close": match.is_close,
                "shared_words": match.shared_words,
                "copy_of_rank": None if first_row == row else first_row + 1,
            }
            for row, (match, first_row) in enumerate(zip(matches, first_rows, strict=True))
        ],
        "warnings": collect_warnings(search, matches, facet),
    }


def collect_warnings(
    search: Search, matches: Sequence[Match], facet: str | None = None
) -> list[str]:
    """Check a search for excluded books and weak matches.

    Args:
        search: The result of `prepare_search`.
        matches: The result of `search.find_nearest(facet)`.
        facet: One of `FACETS`, or None for the combined embedding.

    Returns:
        One message a warning.
    """
    warnings = []
    if search.other_language_count:
        language = LANGUAGES[search.language]
        warnings.append(
            f"books excluded for not being in {language}: {search.other_language_count:,}"
        )
    if not search.query.embedding.get_vector(facet).any():
        warnings.append(f"the text has no known word of the facet {facet or 'raw'}")
    elif not matches:
        warnings.append("the library holds no other book to compare it with")
    elif matches[0].is_close is False:
        warning = (
            f"no book is close: the highest similarity is {matches[0].similarity:.2f}, "
            f"and a close match needs {search.get_threshold(facet):.2f}"
        )
        if compute_shrinkage(search.words_read) < 1:
            warning += f"; {search.words_read:,} words are a small sample"
        if search.typicality < 1:
            warning += "; much of its vocabulary is rare in books"
        warnings.append(warning)
    return warnings


def to_csv(results: Sequence[Record]) -> bytes:
    """Format one row a book: the duplicates, then the matches, then the failures.

    Args:
        results: The manuscript's result, followed by the library's error records.

    Returns:
        The encoded CSV, with the header `COLUMNS`.
    """
    rows = [book | {"same_text": True} for book in results[0].get("same_text", ())]
    rows += [
        book | {"same_text": False, "shared_words": " ".join(book["shared_words"])}
        for book in results[0].get("similar", ())
    ]
    return format_csv_rows(COLUMNS, rows + [result for result in results if "error" in result])


def print_result(result: Record, file: TextIO) -> None:
    """Print the matches as a table, then the duplicates and the warnings.

    Args:
        result: A result of `to_result`.
        file: The output stream.
    """
    from hf_likeability.inference.terminal import create_console, create_table  # imports rich

    console, table = create_console(file), create_table()
    has_ratings = any(book["rating"] is not None for book in result["similar"])
    table.add_column("Book", overflow="fold", ratio=6)
    for column in ["Similarity", "Rating"] if has_ratings else ["Similarity"]:
        table.add_column(column, justify="right", no_wrap=True)
    table.add_column("Shared words", overflow="fold", ratio=4)
    table.expand = True
    for book in result["similar"]:
        lines = _format_book(book)
        if book["copy_of_rank"]:
            lines.append(f"(copy of {book['copy_of_rank']})")
        cells = [f"{book['similarity']:.2f}" + ("\nnot close" if book["is_close"] is False else "")]
        if has_ratings:
            cells.append(f"{book['rating']:.2f}\n({book['num_ratings']:,})")
        shared_words = sanitize_text(", ".join(book["shared_words"]))
        table.add_row(str(book["rank"]), "\n".join(lines), *cells, shared_words)
    if result["similar"]:
        console.print(table)
        scope = f"in the facet {result['facet']}" if result["facet"] else "over the whole book"
        console.print(f"\nSimilarity: from -1 to 1, {scope}.")
    if has_ratings:
        console.print("Rating: the mean on Goodreads, from 1 to 5, and the number of ratings.")
    for book in result["same_text"]:
        line = f"Not listed, as the same text in whole or part: {', '.join(_format_book(book))}"
        console.print(line, soft_wrap=True)
    for warning in result["warnings"]:
        console.print(f"Warning: {warning}", soft_wrap=True)


def _get_metadata(entry: Entry) -> dict[str, Any]:
    return {"title": entry.name} | {key: getattr(entry, key) for key in (*_FIELDS, *_RATING_FIELDS)}


def _format_book(book: Record) -> list[str]:
    details = " · ".join(filter(None, (book["author"], book["genre"], book["path"])))
    return [sanitize_text(book["title"]), sanitize_text(details)]
