"""Builds the report's phrase rates: `python -m benchmarks.report.phrase_rates DATASET`."""

import sys
from collections.abc import Iterable

import numpy as np

from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.corpora import load_books
from hf_likeability.models.tokens import split_words, to_code_points
from hf_likeability.outputs import replace_atomically
from hf_likeability.report.phrase_rates import MIN_RATE, PHRASE_LENGTHS, TABLE_PATH, hash_phrases

SAMPLE_LENGTH = 70_000  # characters, from the middle of each book
MIN_BOOKS = 5


def count_phrases(texts: Iterable[str]) -> dict[str, np.ndarray]:
    """Count the phrases without punctuation that reach `MIN_RATE` and occur in `MIN_BOOKS`."""
    samples, word_count = [], 0
    for text in texts:
        start = max(len(text) - SAMPLE_LENGTH, 0) // 2
        tokens = split_words(text[start : start + SAMPLE_LENGTH], punctuation=True)
        is_word = np.strings.isalpha(to_code_points(tokens.text)[tokens.starts].view("<U1"))
        word_count += int(is_word.sum())
        cumulative = np.append(0, np.cumsum(is_word))
        phrases = [
            hash_phrases(tokens.hashes, n)[cumulative[n:] - cumulative[:-n] == n]
            for n in PHRASE_LENGTHS
        ]
        samples.append(np.concatenate(phrases))
    keys, counts = np.unique(np.concatenate(samples), return_counts=True)
    distinct = [np.unique(sample, return_counts=True)[0] for sample in samples]
    _, book_counts = np.unique(np.concatenate(distinct), return_counts=True)
    is_common = (counts >= MIN_RATE * word_count) & (book_counts >= MIN_BOOKS)
    return {
        "keys": keys[is_common],
        "counts": counts[is_common].astype(np.uint32),
        "word_count": np.array(word_count),
    }


def main() -> None:
    """Run the script."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("dataset", help="the directory that dataset_scripts/pg_rated.py writes")
    splits = load_books(parser.parse(sys.argv[1:]).dataset).values()
    table = count_phrases(row["text"] for split in splits for row in split.select_columns("text"))
    with replace_atomically(TABLE_PATH) as path:
        np.savez_compressed(path, allow_pickle=False, **table)


if __name__ == "__main__":
    main()
