"""Near-duplicate detection: copies, revisions and excerpts, from samples of hashed shingles."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hf_likeability.corpora.normalization import remove_accents
from hf_likeability.models.tokens import hash_ngrams, split_words

Fingerprint = Sequence[int] | np.ndarray

SHINGLE_WORDS = 5
HASH_BITS = 52  # exact in any JSON reader
# A fingerprint holds one shingle in SAMPLING_INTERVAL, and at least MIN_FINGERPRINT_SIZE.
SAMPLING_INTERVAL = 128
MIN_FINGERPRINT_SIZE = 256
# Near-duplicates share MIN_OVERLAP of the shorter text's sampled shingles, and at least MIN_SHARED.
# A short excerpt needs only MIN_SHARED_EXACT, if those are all of its sampled shingles.
MIN_OVERLAP = 0.5
MIN_SHARED = 6
MIN_SHARED_EXACT = 4
# These bound the work per text, however many texts share its shingles.
_POSTINGS_PER_SHINGLE = 8
_MAX_CANDIDATES = 8


def compute_fingerprint(prose: str) -> list[int]:
    """Sample a text's shingles, ignoring case, accents, punctuation and line breaks.

    Args:
        prose: The text.

    Returns:
        The smallest shingle hashes, ascending. Any prefix of `MIN_FINGERPRINT_SIZE` or more
        hashes is a valid fingerprint too, with which short excerpts are found less often.
    """
    # Word hashes ignore case, so two replacements do the rest of `casefold`'s work, faster.
    words = split_words(remove_accents(prose).replace("ß", "ss").replace("ς", "σ")).hashes
    if not len(words):
        return []
    shingles = hash_ngrams(words, min(SHINGLE_WORDS, len(words)))
    hashes = np.sort(shingles >> np.uint64(64 - HASH_BITS))
    distinct = hashes[np.append(True, hashes[1:] != hashes[:-1])]
    sample_size = int(np.searchsorted(distinct, np.uint64(2**HASH_BITS // SAMPLING_INTERVAL)))
    return distinct[: max(sample_size, MIN_FINGERPRINT_SIZE)].tolist()


def group_duplicates(fingerprints: Sequence[Fingerprint]) -> list[int]:
    """Cluster near-duplicate texts.

    Args:
        fingerprints: The result of `compute_fingerprint` for each text.

    Returns:
        For each text, the lowest index in its group.
    """
    return find_connected_components(len(fingerprints), find_duplicate_pairs(fingerprints))


def find_duplicate_pairs(fingerprints: Sequence[Fingerprint]) -> Iterator[tuple[int, int]]:
    """Find near-duplicates with a bounded number of comparisons per text.

    Args:
        fingerprints: The result of `compute_fingerprint` for each text.

    Yields:
        (lower, higher) indices: enough pairs to connect each group, and to pair each excerpt with
        a text that contains it. For texts sorted longest first, that is (container, excerpt).
    """
    arrays = [np.asarray(fingerprint, dtype=np.int64) for fingerprint in fingerprints]
    repeated, frequencies = _count_repeated_hashes(arrays)
    if not len(repeated):
        return
    # An inverted index of each hash's first (longest) text, and a ring buffer of its latest texts.
    postings = np.full((len(repeated), _POSTINGS_PER_SHINGLE), -1, dtype=np.int32)
    posting_counts = np.zeros(len(repeated), dtype=np.int32)
    indices = [index for index, hashes in enumerate(arrays) if len(hashes)]
    for index in sorted(indices, key=lambda i: (-len(arrays[i]), arrays[i][-1], arrays[i][0])):
        hashes = arrays[index]
        rows = _find_common_indices(repeated, hashes)
        min_votes = min(MIN_SHARED_EXACT, len(hashes))
        if len(rows) < min_votes:
            continue
        for candidate in _select_candidates(postings[rows], frequencies[rows], min_votes):
            if _are_duplicates(arrays[candidate], hashes):
                yield min(candidate, index), max(candidate, index)
        counts = posting_counts[rows]
        postings[rows, np.where(counts, 1 + counts % (_POSTINGS_PER_SHINGLE - 1), 0)] = index
        posting_counts[rows] += 1


def compute_jaccard_index(first: Fingerprint, second: Fingerprint) -> float:
    """Estimate the similarity of two texts.

    Args:
        first: One text's non-empty `compute_fingerprint`.
        second: That of the other text.

    Returns:
        The size of the intersection of their shingles, divided by that of the union.
    """
    shared_count, *sample_sizes = _compare_samples(np.asarray(first), np.asarray(second))
    return shared_count / (sum(sample_sizes) - shared_count)


def find_connected_components(count: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """Find the connected components of an undirected graph.

    Args:
        count: The number of vertices.
        pairs: The edges, as vertex indices.

    Returns:
        For each vertex, the lowest index in its component.
    """
    parents = list(range(count))

    def find_root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for first, second in pairs:
        low, high = sorted((find_root(first), find_root(second)))
        parents[high] = low
    return [find_root(item) for item in range(count)]


def _count_repeated_hashes(arrays: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return the hashes that occur more than once, ascending, and the frequency of each."""
    hashes = np.concatenate([np.empty(0, dtype=np.int64), *arrays])
    hashes.sort()
    repeated, counts = np.unique(hashes[1:][hashes[1:] == hashes[:-1]], return_counts=True)
    return repeated, counts + 1


def _find_common_indices(sorted_hashes: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    indices = np.searchsorted(sorted_hashes, hashes)
    return indices[sorted_hashes.take(indices, mode="clip") == hashes]


def _select_candidates(postings: np.ndarray, frequencies: np.ndarray, min_votes: int) -> list[int]:
    """Return the texts that occur most in `postings`, weighting rare shingles highest."""
    rows, columns = np.nonzero(postings >= 0)
    texts, inverse, votes = np.unique(
        postings[rows, columns], return_inverse=True, return_counts=True
    )
    scores = np.bincount(inverse, weights=1 / frequencies[rows], minlength=len(texts))
    eligible = np.flatnonzero(votes >= min_votes)
    return texts[eligible[np.argsort(-scores[eligible])[:_MAX_CANDIDATES]]].tolist()


def _compare_samples(first: np.ndarray, second: np.ndarray) -> tuple[int, int, int]:
    """Return the number of shared hashes, and each fingerprint's count in their common range."""
    # A truncated fingerprint says nothing about hashes above its last one.
    truncated = [hashes[-1] for hashes in (first, second) if len(hashes) >= MIN_FINGERPRINT_SIZE]
    limit = min(truncated, default=2**HASH_BITS)
    first_size, second_size = (
        int(hashes.searchsorted(limit, "right")) for hashes in (first, second)
    )
    return len(_find_common_indices(first, second)), first_size, second_size


def _are_duplicates(first: np.ndarray, second: np.ndarray) -> bool:
    shared_count, *sample_sizes = _compare_samples(first, second)
    if shared_count < MIN_SHARED_EXACT:
        return len(first) == len(second) == shared_count
    return shared_count >= min(sample_sizes) * (MIN_OVERLAP if shared_count >= MIN_SHARED else 1)
