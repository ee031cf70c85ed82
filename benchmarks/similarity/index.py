"""Builds the packaged spaces and indexes: `python -m benchmarks.similarity.index`."""

import sys

import numpy as np

from benchmarks.similarity.data import BenchmarkArguments, Corpus, load_eltec
from benchmarks.similarity.fitting import EnglishCorpora, fit_german_space
from hf_likeability.corpora.duplicates import MIN_FINGERPRINT_SIZE
from hf_likeability.similarity.entry import BookEmbedding, Entry, compute_short_fingerprint
from hf_likeability.similarity.packaged import (
    INDEX_NAMES,
    get_packaged_path,
    save_index,
    save_space,
)
from hf_likeability.similarity.space import combine_components


def write_packaged_files(
    english: EnglishCorpora, german: Corpus, arguments: BenchmarkArguments
) -> None:
    """Fit both spaces, index the English books, and write the package's .npz files.

    Args:
        english: The training books of the English space, and the books to index.
        german: The training books of the German space.
        arguments: Locates the cache of spaCy's tags.
    """
    german_space = fit_german_space(german, np.arange(len(german)), arguments)
    save_space(german_space, get_packaged_path("de"))
    space, vectors = english.fit_space(english.features, english.is_training)
    save_space(space, get_packaged_path("en"))

    keywords = map(space.find_keywords, english.features.frequencies, english.features.token_counts)
    entries = [
        Entry(
            **{key: book[key] for key in ("title", "author", "genre", "num_ratings", "words")},
            rating=round(book["rating"], 2),
            gutenberg_id=book["id"],
            fingerprint=compute_short_fingerprint(text)[:MIN_FINGERPRINT_SIZE],
            embedding=BookEmbedding(vector, {}, book_keywords),
        )
        for book, text, vector, book_keywords in zip(
            english.corpus.metadata,
            english.corpus.texts,
            combine_components(vectors),
            keywords,
            strict=True,
        )
    ]
    for name, mask in zip(INDEX_NAMES, (english.is_benchmark, ~english.is_benchmark), strict=True):
        save_index(
            [entries[row] for row in np.flatnonzero(mask)],
            {component: rows[mask] for component, rows in vectors.items()},
            get_packaged_path(name),
        )


def main() -> None:
    """Rebuild the package's spaces and indexes."""
    arguments = BenchmarkArguments.parse(sys.argv[1:], __doc__)
    write_packaged_files(EnglishCorpora(arguments), load_eltec(arguments.data), arguments)


if __name__ == "__main__":
    main()
