"""A book's style measures, with their distribution among the liked books of its genre."""

from dataclasses import dataclass

import numpy as np

from hf_likeability.inference.scorer import Model
from hf_likeability.models.measures import measure


@dataclass(frozen=True, kw_only=True)
class Norm:
    """A measure's `values` at the quantiles `levels`."""

    values: list[float]
    levels: list[float]

    @property
    def median(self) -> float:
        """The interpolated value at the quantile 0.5."""
        return float(np.interp(0.5, self.levels, self.values))


def compare_style(
    model: Model, prose: str, genre: str | None
) -> dict[str, tuple[float, Norm | None]]:
    """Measure a book's style.

    Args:
        model: A loaded likeability model.
        prose: The cleaned prose.
        genre: The genre whose norms to use.

    Returns:
        Each measure's value, and its norm if the model has one.
    """
    quantiles = getattr(model.config, "norms", {}).get(genre or "", {})
    norms = {
        name: Norm(values=values, levels=model.config.norm_quantiles)
        for name, values in quantiles.items()
        if values[0] < values[-1]  # a single liked book defines no range
    }
    return {name: (value, norms.get(name)) for name, value in measure(prose).items()}
