"""Everyday names for the genres of the public datasets."""

from collections.abc import Sequence

_ALIASES = {
    "Adventure": ("action", "action and adventure"),
    "Children's": ("children", "childrens", "kids", "middle grade", "young adult", "ya"),
    "Detective and mystery": ("mystery", "thriller", "crime", "suspense"),
    "Drama": ("play", "plays", "screenplay"),
    "Fantasy and folklore": ("fantasy", "fairy tale", "fairy tales", "folklore", "mythology"),
    "Fiction": ("general fiction", "literary", "literary fiction", "novel"),
    "Horror": ("gothic", "ghost stories"),
    "Humor": ("humour", "comedy", "satire"),
    "Love stories": ("romance", "romantic"),
    "Nonfiction": ("non-fiction", "memoir", "biography", "essays"),
    "Poetry": ("poems", "verse"),
    "Science fiction": ("sci-fi", "scifi", "sf"),
    "Short stories": ("short story", "short fiction"),
}


def list_genre_aliases(genres: Sequence[str]) -> dict[str, str]:
    """Return the value of `config.genre_aliases` for a model with these genres.

    Args:
        genres: The model's genres.

    Returns:
        The genre of each alias.
    """
    return {alias: genre for genre in genres for alias in _ALIASES.get(genre, ())}
