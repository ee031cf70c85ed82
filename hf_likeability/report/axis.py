"""Chart axes and number formats."""

import math
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Axis:
    """A linear axis from its first tick to its last."""

    ticks: list[float]

    @classmethod
    def from_values(cls, values: list[float], *, min_step: float, step_count: int = 4) -> Self:
        """Build an axis with round ticks that covers `values`.

        Args:
            values: The values to plot.
            min_step: The smallest step that the labels can show, a power of ten.
            step_count: The approximate number of steps.
        """
        low, high = min(values), max(values)
        raw_step = max((high - low) / step_count, min_step)
        power = 10 ** math.floor(math.log10(raw_step))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= raw_step)
        first = math.floor(low / step)
        last = max(math.ceil(high / step), first + 1)
        return cls([step * index for index in range(first, last + 1)])

    def normalize(self, value: float) -> float:
        """Locate a value on the axis.

        Args:
            value: A number in the data's units.

        Returns:
            Its position: 0 at the first tick, and 1 at the last.
        """
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


@dataclass(frozen=True)
class NumberFormat:
    """A callable that formats numbers.

    Attributes:
        decimals: The number of decimal places.
        suffix: The text after the number.
        factor: The multiplier applied first, such as 100 for percentages.
        signed: Whether a positive number gets a plus sign.
    """

    decimals: int
    suffix: str = ""
    factor: int = 1
    signed: bool = False

    @property
    def resolution(self) -> float:
        """The smallest difference that the format shows."""
        return 10**-self.decimals / self.factor

    def round_value(self, value: float) -> float:
        """Round a value to the format's resolution.

        Args:
            value: A number in the data's units.

        Returns:
            The rounded number, in the same units.
        """
        return round(value * self.factor, self.decimals) / self.factor

    def __call__(self, value: float) -> str:
        rounded = round(value * self.factor, self.decimals)
        sign = "−" if rounded < 0 else "+" if rounded > 0 and self.signed else ""
        return f"{sign}{abs(rounded):,.{self.decimals}f}{self.suffix}"
