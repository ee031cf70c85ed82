"""The classifier that measures whether generated summaries match the requested genre."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from hf_likeability.corpora.normalization import split_folded_words

MAX_GENRES = 8
MAX_INPUT_WORDS = 300
# Supersets of other genres, which are uninformative about a plot.
GENERIC_GENRES = {"fiction", "novel", "speculative fiction"}
MAX_BERNOULLI_VARIANCE = 0.25


class GenreClassifier:
    """A TF-IDF ridge classifier. Genre names are stop words, since a model can copy its prompt.

    Args:
        genres: The genres of each training summary.
        texts: The training summaries.
    """

    def __init__(self, genres: Sequence[Sequence[str]], texts: Sequence[str]) -> None:
        self.genres = select_distinct_genres(genres)
        examples = self.group_by_genre(genres, texts)
        self._stop_words = {word for genre in self.genres for word in split_folded_words(genre)}
        self._pipeline = make_pipeline(
            TfidfVectorizer(analyzer=self._tokenize, sublinear_tf=True),
            RidgeClassifier(alpha=3.0, class_weight="balanced"),
        )
        self._is_fitted = len(examples) > 1
        if self._is_fitted:
            labels = [genre for genre in examples for _ in examples[genre]]
            self._pipeline.fit([text for group in examples.values() for text in group], labels)

    def group_by_genre(
        self, genres: Iterable[Sequence[str]], texts: Iterable[str]
    ) -> dict[str, list[str]]:
        """Group the summaries that have exactly one of `self.genres`.

        Args:
            genres: The genres of each summary.
            texts: The summaries.

        Returns:
            The non-empty groups, by genre.
        """
        groups = defaultdict(list)
        for text_genres, text in zip(genres, texts, strict=True):
            if len(matches := set(text_genres).intersection(self.genres)) == 1:
                groups[matches.pop()].append(text)
        return {genre: groups[genre] for genre in self.genres if groups[genre]}

    def compute_adherence(self, texts: Mapping[str, Sequence[str]]) -> dict[str, object] | None:
        """Compute the fraction of texts that are classified as their requested genre.

        Args:
            texts: The summaries, by requested genre.

        Returns:
            The macro average (`value`), its 95% interval (`low`, `high`) and the fractions
            `by_genre`; or None with no texts or fewer than two training genres.
        """
        if not self._is_fitted or not texts:
            return None
        is_correct = {genre: self._pipeline.predict(texts[genre]) == genre for genre in texts}
        by_genre = {genre: float(values.mean()) for genre, values in is_correct.items()}
        mean = float(np.mean(list(by_genre.values())))
        # The variance of a single sample cannot be estimated, so its upper bound is used.
        variance = sum(
            values.var() / len(values) if len(values) > 1 else MAX_BERNOULLI_VARIANCE
            for values in is_correct.values()
        )
        margin = float(1.96 * variance**0.5 / len(is_correct))
        return {
            "value": mean,
            "low": max(0.0, mean - margin),
            "high": min(1.0, mean + margin),
            "by_genre": by_genre,
        }

    def _tokenize(self, text: str) -> list[str]:
        words = split_folded_words(text)[:MAX_INPUT_WORDS]
        return [word for word in words if word not in self._stop_words]


def select_distinct_genres(genres: Sequence[Sequence[str]]) -> list[str]:
    """Greedily select the most frequent genre among the summaries not yet covered.

    Args:
        genres: The genres of each summary.

    Returns:
        Up to `MAX_GENRES` genres.
    """
    specific = [[name for name in names if name.lower() not in GENERIC_GENRES] for names in genres]
    uncovered = specific if any(specific) else genres
    selected: list[str] = []
    while len(selected) < MAX_GENRES and any(uncovered):
        counts = Counter(name for names in uncovered for name in names)
        selected.append(counts.most_common(1)[0][0])
        uncovered = [names for names in uncovered if selected[-1] not in names]
    return selected
