"""Binary labels from a user's labels or ratings, and their validation."""

import logging
import statistics
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from hf_likeability.corpora.user_data.cells import normalize_name, parse_name
from hf_likeability.corpora.user_data.records import Problems, Record, quote_value

logger = logging.getLogger(__name__)

STAR_THRESHOLD = 3.5
RATING_SCALES = (1, 5, 10, 100)
_LABEL_PAIRS = (
    "1/0, yes/no, y/n, true/false, t/f, wahr/falsch, vrai/faux, verdadero/falso, ja/nein, oui/non, "
    "liked/disliked, liked/not liked, liked/unliked, like/dislike, accepted/rejected, "
    "accept/reject, accepted/declined, success/failure, successful/unsuccessful, "
    "positive/negative, pos/neg, good/bad, hit/flop, hit/miss, popular/unpopular"
)
_NEGATION_PREFIXES = ("un", "non", "not", "dis", "in")
_LABEL_IDS = {
    name: label
    for pair in _LABEL_PAIRS.split(", ")
    for name, label in zip(pair.split("/"), (1, 0), strict=True)
}


def is_star_scale(ratings: Sequence[float | None]) -> bool:
    """Check whether ratings are on a five-star scale.

    Args:
        ratings: A column's values, with None for missing ones.

    Returns:
        Whether all lie from 0 to 5, and at least one reaches `STAR_THRESHOLD`.
    """
    values = [rating for rating in ratings if rating is not None]
    return bool(values) and min(values) >= 0 and STAR_THRESHOLD <= max(values) <= 5


def read_labels(
    records: Sequence[Record],
    ratings: Sequence[float | None],
    problems: Problems,
    *,
    liked: str | None = None,
    liked_from: float | None = None,
) -> list[int]:
    """Derive each book's label: from the `label` column if there is one, else from its rating.

    Args:
        records: The rows.
        ratings: Each row's parsed rating.
        problems: Receives missing and unknown labels, and ratings outside the column's scale.
        liked: The label of a liked book, or several, comma-separated.
        liked_from: The minimum rating of a liked book. It overrides the `label` column.

    Returns:
        1 for each liked book, and 0 for each other.
    """
    is_scale_valid = _check_scale(records, ratings, problems, liked_from)
    present = {c for c in ("label", "rating") if any(parse_name(r.cells.get(c)) for r in records)}
    column = "label" if liked or ("label" in present and liked_from is None) else "rating"
    if column not in present:
        expected = column if liked or liked_from is not None else "label or rating"
        problems.add(f"no column {expected} with values; rename one, or map it: {column}=HEADING")
        return [0] * len(records)
    for record in records:
        if not parse_name(record.cells.get(column)):
            problems.add(f"no {column}", record.location)
    if column == "rating":
        return _threshold_ratings(ratings, liked_from) if is_scale_valid else [0] * len(records)
    names = [normalize_name(parse_name(record.cells.get("label")) or "") for record in records]
    label_ids = _map_labels(liked, Counter(filter(None, names)), problems) if liked else _LABEL_IDS
    for record, name in zip(records, names, strict=True):
        if name and name not in label_ids:
            problems.add(
                f"label {quote_value(name)} is not known as liked or not liked; correct it, "
                "or name the liked label with --liked NAME",
                record.location,
            )
    return [label_ids.get(name, 0) for name in names]


def _check_scale(
    records: Sequence[Record],
    ratings: Sequence[float | None],
    problems: Problems,
    liked_from: float | None,
) -> bool:
    """Report the few ratings outside a scale that all the others fit; return whether none is."""
    values = [rating for rating in ratings if rating is not None]
    scale = next((top for top in RATING_SCALES if _has_outliers(values, top, liked_from)), None)
    for record, rating in zip(records, ratings, strict=True):
        if scale and rating is not None and not 0 <= rating <= scale:
            hint = (
                ", or give --liked_from" if liked_from is None and 0 < rating <= 2 * scale else ""
            )
            message = f"rating {rating:g} is outside the other ratings' scale of 0 to {scale}"
            problems.add(f"{message}; correct it{hint}", record.location)
    return scale is None


def _has_outliers(values: Sequence[float], scale: int, liked_from: float | None) -> bool:
    inliers = [value for value in values if 0 <= value <= scale]
    outliers = [value for value in values if not 0 <= value <= scale]
    # Counts such as sales have a low median and a long tail, unlike ratings on a bounded scale.
    if not outliers or len(inliers) < 4 or statistics.median(inliers) < 0.4 * scale:
        return False
    if max(inliers) < 0.7 * scale or len(set(inliers)) < 3:
        return False
    if scale == RATING_SCALES[-1] and (liked_from is not None or max(outliers) > 10 * scale):
        return False  # a bestseller, not a misplaced decimal point
    if all(value < 0 or value > 2 * scale for value in outliers):
        return len(outliers) <= max(1, len(values) // 5)
    # One 6 among stars would silently move the threshold from 3.5 to the median.
    return scale == 5 and liked_from is None and len(outliers) <= max(1, len(values) // 20)


def _map_labels(liked: str, counts: Counter[str], problems: Problems) -> dict[str, int]:
    """Map the `liked` labels to 1 and the others to 0, leaving out misspellings of the former."""
    is_one_label = normalize_name(liked) in counts
    positives = [normalize_name(name) for name in ([liked] if is_one_label else liked.split(","))]
    if missing := [name for name in positives if name not in counts]:
        listing = ", ".join(quote_value(name) for name, _ in counts.most_common(10))
        problems.add(f"no book has the label {missing[0]!r}; the labels are {listing}")
    negatives = [name for name, _ in counts.most_common() if name not in positives]
    # The most frequent label is no typo, and neither is "unpublished" beside "published".
    candidates = [name for name in negatives[1:] if not _is_negation(name, positives)]
    typos = {name for name in candidates if get_close_matches(name, positives, cutoff=0.85)}
    negatives = [name for name in negatives if name not in typos]
    if not missing:
        logger.warning("Liked: %s. Not liked: %s.", ", ".join(positives), ", ".join(negatives))
    return dict.fromkeys(negatives, 0) | dict.fromkeys(positives, 1)


def _is_negation(name: str, positives: Sequence[str]) -> bool:
    return any(name.removesuffix(other).rstrip(" _-") in _NEGATION_PREFIXES for other in positives)


def _threshold_ratings(ratings: Sequence[float | None], threshold: float | None) -> list[int]:
    values = [rating for rating in ratings if rating is not None] or [0.0]
    if threshold is not None:
        reason = "as given"
    elif is_star_scale(values):
        threshold, reason = STAR_THRESHOLD, "on a five-star scale; --liked_from changes it"
    else:
        # If the median is also the minimum, it would make every book liked.
        minimum, median = min(values), statistics.median(values)
        next_value = min((rating for rating in values if rating > minimum), default=minimum)
        threshold = median if median > minimum else next_value
        reason = "split at the median; --liked_from changes it"
    labels = [int(rating is not None and rating >= threshold) for rating in ratings]
    message = "%d of %d books count as liked: a rating of %.10g or more (%s)."
    logger.warning(message, sum(labels), len(labels), threshold, reason)
    return labels
