"""The prompt, the resolution of genre names, and the post-processing of generated text."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from hf_likeability.corpora.normalization import split_folded_words
from hf_likeability.corpora.user_data.cells import normalize_name
from hf_likeability.models.errors import InputError
from hf_likeability.models.sentences import sentence_spans

MAX_SUGGESTIONS = 5
MAX_GENRE_WORDS = 6
MAX_QUERY_CHARACTERS = 200


def build_prompt(genres: Sequence[str]) -> str:
    """Build Echano and Mai's prompt. Saved models depend on its exact text.

    Args:
        genres: The names to list in it.

    Returns:
        One line, with its newline.
    """
    return f"Generate a book summary with genres {', '.join(genres)}:\n"


def drop_incomplete_sentence(text: str) -> str:
    """Remove a final incomplete sentence.

    Args:
        text: A generated or truncated summary.

    Returns:
        The complete sentences as one paragraph, which may be empty.
    """
    text = " ".join(text.split())
    # The appended word lets the splitter distinguish a final period from that of "Dr."
    last_start, _ = sentence_spans(f"{text} Next")[-1]
    return text[:last_start].strip()


def resolve_genres(requested: Sequence[str], model_genres: Sequence[str]) -> list[str]:
    """Match genre names, ignoring case and punctuation.

    Args:
        requested: The names from the user.
        model_genres: The model's genres.

    Returns:
        The distinct matches in `model_genres`.

    Raises:
        InputError: If a name has no match. The message lists the most similar genres.
    """
    genres_by_key = {normalize_name(genre): genre for genre in model_genres}
    matches = []
    for name in requested:
        if (match := genres_by_key.get(normalize_name(name))) is None:
            ranked = sorted(model_genres, key=lambda genre: -_compute_similarity(name, genre))
            suggestions = ", ".join(ranked[:MAX_SUGGESTIONS])
            raise InputError(f"unknown genre {name!r}; the nearest are {suggestions}")
        matches.append(match)
    return list(dict.fromkeys(matches))


def join_genre_words(words: Sequence[str], model_genres: Sequence[str]) -> list[str]:
    """Rejoin unquoted multi-word genres, such as Science Fiction, that the shell has split.

    Args:
        words: The command-line values.
        model_genres: The model's genres.

    Returns:
        `words`, with each longest sequence that names a genre joined.
    """
    keys, names, start = set(map(normalize_name, model_genres)), [], 0
    while start < len(words):
        ends = range(min(len(words), start + MAX_GENRE_WORDS), start + 1, -1)
        end = next(
            (end for end in ends if normalize_name(" ".join(words[start:end])) in keys), start + 1
        )
        names.append(" ".join(words[start:end]))
        start = end
    return names


def _compute_similarity(query: str, genre: str) -> float:
    """Character similarity, plus the fraction of query words that are prefixes, as in "sci-fi"."""
    query_words = split_folded_words(query[:MAX_QUERY_CHARACTERS])
    genre_words = split_folded_words(genre)
    prefix_count = sum(any(w.startswith(prefix) for w in genre_words) for prefix in query_words)
    ratio = SequenceMatcher(None, " ".join(query_words), " ".join(genre_words)).ratio()
    return ratio + prefix_count / (len(query_words) or 1)
