"""The report's comparable titles, and their layout on a radial map."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hf_likeability.models.errors import InputError
from hf_likeability.reading import Manuscript
from hf_likeability.report.axis import Axis
from hf_likeability.similarity import FACETS
from hf_likeability.similarity.library import ProgressTracker
from hf_likeability.similarity.results import collect_warnings
from hf_likeability.similarity.search import Match, Search, prepare_search

LISTED_COUNT, MAPPED_COUNT = 6, 30
# A fraction of the outer radius, which leaves room for the manuscript's marker.
_INNER_RADIUS = 0.3
# The angle reserved for the rings' labels on each side of the top, in turns.
_LABEL_GAP = 0.06


@dataclass(frozen=True, kw_only=True)
class Comparables:
    """The values that `comparables.html` renders."""

    search: Search
    from_library: bool
    matches: list[Match]
    best_by_facet: dict[str, Match]
    points: list[list[float]]  # each match's x and y, from -1 to 1
    rings: dict[float, float]  # the radius of each similarity tick
    warnings: list[str]
    listed_count: int = LISTED_COUNT


def find_comparables(
    manuscript: Manuscript,
    library: str | Path | None,
    full_words: int | None,
    track: ProgressTracker | None,
) -> Comparables | None:
    """Search for the books nearest to a manuscript.

    Args:
        manuscript: The query.
        library: A directory of manuscripts, or None for the packaged index.
        full_words: The whole book's word count, if `manuscript` is an excerpt.
        track: Displays progress through `library`.

    Returns:
        The section's values, or None if the packaged index cannot be searched for this text.

    Raises:
        InputError: If the text cannot be compared with `library`.
    """
    try:
        search = prepare_search(manuscript, library, full_words=full_words, track=track)
    except InputError:
        if library is None:
            return None
        raise
    matches = search.find_nearest(top=MAPPED_COUNT)
    points, rings = _compute_layout(matches) if len(matches) > 2 else ([], {})
    facets = [facet for facet in FACETS if facet != "raw"]
    return Comparables(
        search=search,
        from_library=library is not None,
        matches=matches,
        best_by_facet={facet: match for facet in facets for match in search.find_nearest(facet, 1)},
        points=points,
        rings=rings,
        warnings=collect_warnings(search, matches),
    )


def _compute_layout(matches: list[Match]) -> tuple[list[list[float]], dict[float, float]]:
    """The radius is linear in similarity. Angles follow the first two principal components."""
    similarities = [match.similarity for match in matches]
    axis = Axis.from_values(similarities, min_step=0.01, step_count=3)

    def compute_radius(similarity: float) -> float:
        return 1 - (1 - _INNER_RADIUS) * axis.normalize(similarity)

    vectors = np.array([match.entry.embedding.combined for match in matches])
    x, y = np.linalg.svd(vectors - vectors.mean(0), full_matrices=False)[0].T[:2]
    order = np.argsort(np.arctan2(y, x))
    # Listed books have larger markers, so they get a wider angle.
    widths = np.where(order < LISTED_COUNT, 3, 1)
    turns = np.empty(len(order))
    turns[order] = _LABEL_GAP + (1 - 2 * _LABEL_GAP) * (widths.cumsum() - widths / 2) / widths.sum()
    directions = np.column_stack([np.sin(2 * np.pi * turns), -np.cos(2 * np.pi * turns)])
    points = directions * np.array([[compute_radius(similarity)] for similarity in similarities])
    return points.tolist(), {tick: compute_radius(tick) for tick in axis.ticks}
