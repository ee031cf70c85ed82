"""pg-rated's genres, model-labelled by keyword rules on the catalog's subject headings."""

import re

# The first match wins.
_PATTERNS = {
    "Drama": r"\bdrama( --|$)|\bplays$|^tragedies|^comedies|^tragicomedy|drama \(",
    "Poetry": r"\bpoetry( --|,|$)|\bpoems$|^sonnets|\bverses?\b",
    "Science fiction": r"^science fiction",
    "Detective and mystery": r"^detective and mystery|^mystery (fiction|and detective)",
    "Children's": r"juvenile fiction|^children's stories",
    "Fantasy and folklore": r"^fantasy|^fairy tales|^folklore|^fables|^legends",
    "Horror": r"^horror|^gothic fiction|^ghost stories|^paranormal fiction",
    "Historical fiction": r"^historical fiction|history.* -- fiction",
    "Western": r"^western stories",
    "Adventure": r"^adventure stories|^sea stories",
    "Love stories": r"^love stories|^romance fiction",
    "Humor": r"^humorous stories|^satire|\bhumor$",
    "Short stories": r"^short stories",
    "Fiction": r"\bfiction\b|\bstories\b|^bildungsromans",
    "Nonfiction": r".",
}
GENRES = tuple(sorted(_PATTERNS))


def classify_genre(subjects: str) -> str | None:
    """Infer a book's genre by keyword rules.

    Args:
        subjects: Its subject headings, separated by "; ".

    Returns:
        One of `GENRES`, or None if there is no heading.
    """
    headings = subjects.lower().replace("; ", "\n")
    return next((name for name, p in _PATTERNS.items() if re.search(p, headings, re.M)), None)
