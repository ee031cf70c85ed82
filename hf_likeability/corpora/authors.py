"""Matching authors' names, as catalogs and users write them."""

import re
from collections.abc import Iterable
from itertools import batched

from hf_likeability.corpora.normalization import split_folded_words

_UNKNOWN_KEYS = {
    "anonymous",
    "anon",
    "various",
    "unknown",
    "authors various",
    "author unknown",
    "a n",
}
_ROLE = re.compile(r"\[[^\]]*\]")
_LIFE_DATES = re.compile(r",[^,]*\d[^,]*$")
_PARENTHESES = re.compile(r"\([^)]*\)")
_SEPARATOR = re.compile(r"[;|&]| and ")
_INFORMAL_SEPARATOR = re.compile(r"[;|&/+\n]| (?:and|und|et|with) | - ", re.IGNORECASE)
# Comma-separated parts that are not names: "Mrs.", "1818-1848", "Bishop of Hippo".
_QUALIFIER = re.compile(
    r"\W*(?:i{2,3}|iv|mrs?|dr|ph\.?d|m\.?d|sir|lord|lady|baron(?:ess)?|saint|eds?|al)\W*"
    r"|\W*(?:(?:active|approximately) )?\d.*|.*\bof\b.*|\W*",
    re.IGNORECASE,
)
_COMMA = re.compile(r",(?! *[js]r\b)", re.IGNORECASE)  # "Jr." is part of a name.
_SURNAME_PARTICLE = re.compile(r"(?:van|von|de|del|della|di|da|du|la|le|st\.?|ten|ter) ", re.I)


def format_catalog_authors(creators: str) -> str | None:
    """Format a Gutenberg credit, without life dates or roles such as editors.

    Args:
        creators: The catalog's names, separated by ";" or "|".

    Returns:
        Text such as "Conrad, Joseph; Ford, Ford Madox", or None if no author remains.
    """
    names = [name.strip() for name in re.split(r"[|;]", creators) if not _ROLE.search(name)]
    return "; ".join(_LIFE_DATES.sub("", name) for name in names if name) or None


def get_person_keys(author: str | None) -> list[str]:
    """Normalize a credit whose commas never separate persons.

    "Brontë, Emily, 1818-1848" and "Emily Bronte" have the same key.

    Args:
        author: One name or several, if known.

    Returns:
        One key per person. Placeholders such as "Anonymous" have none.
    """
    names = _SEPARATOR.split(_PARENTHESES.sub("", author or ""))
    return _get_keys(_LIFE_DATES.sub("", name) for name in names)


def get_author_keys(author: str | None) -> list[str]:
    """Normalize a credit in any format.

    "Ann Lee, Bo Park" could be two persons or one, so it gets the keys of both parses: an extra
    key at worst keeps two authors in one split, whereas a missing key leaks.

    Args:
        author: One name or several, if known.

    Returns:
        A distinct key for each person whom it may name.
    """
    keys = get_person_keys(author)
    for name in _INFORMAL_SEPARATOR.split(_PARENTHESES.sub("", author or "")) if keys else ():
        parts = [part.strip() for part in _COMMA.split(name) if not _QUALIFIER.fullmatch(part)]
        keys += _get_keys(_split_persons(parts))
    return list(dict.fromkeys(keys))


def get_name_part_keys(author: str | None) -> list[str]:
    """Normalize each comma-separated part of a credit, since "Homer, Virgil" may be two persons.

    Args:
        author: One name or several, if known.

    Returns:
        One key per part; empty if there is no comma.
    """
    return _get_keys(_COMMA.split(author)) if author and "," in author else []


def _split_persons(parts: list[str]) -> list[str]:
    """Return the persons in comma-separated `parts`, which may be "Last, First" pairs."""
    are_surnames = (" " not in part or _SURNAME_PARTICLE.match(part) for part in parts[::2])
    if len(parts) % 2 == 0 and all(are_surnames):
        return [" ".join(pair) for pair in batched(parts, 2)]
    return parts


def _get_keys(names: Iterable[str]) -> list[str]:
    keys = (" ".join(sorted(split_folded_words(name))) for name in names)
    return [key for key in dict.fromkeys(keys) if key and key not in _UNKNOWN_KEYS]
