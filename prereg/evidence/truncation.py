"""A prior as it lies on one parameter: cut by its own limits, by the parameter's range and by a direction."""

import math
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from prereg.errors import InputError, suggest
from prereg.evidence.numerics.arrays import Batched, Numbers, anywhere, refuse
from prereg.evidence.numerics.axis import Axis
from prereg.evidence.priors import Beta, Continuous, Point, Prior

DIRECTIONS = ("greater", "less")
NO_MASS = "The prior has nothing left after it is cut to its limits, the direction and the parameter's range."


def check_direction(direction: str | None) -> None:
    """Refuses anything but "greater", "less" and None."""
    if direction is not None and direction not in DIRECTIONS:
        raise InputError.of(f"{direction!r:.40} is not a direction.", suggest(str(direction), DIRECTIONS))


def kept_range(axis: Axis, origin: Numbers, direction: str | None) -> tuple[Numbers, Numbers]:
    """The ends of the range that a direction keeps."""
    check_direction(direction)
    return origin if direction == "greater" else axis.lower, origin if direction == "less" else axis.upper


def check_point(prior: Point, axis: Axis, origin: Numbers, direction: str | None) -> None:
    """Refuses a point prior outside the parameter's range, or on the wrong side of the null value."""
    value = prior.value
    rule = f"A point prior must lie between {axis.lower:g} and {axis.upper:g}"
    refuse((value < axis.lower) | (value > axis.upper), rule, value)
    lower, upper = kept_range(axis, origin, direction)
    rule = f"A point prior must lie on the side of the null value that the direction ({direction}) predicts"
    refuse((value < lower) | (value > upper), rule, value, "Change its sign or the direction.")


@dataclass(frozen=True)
class Cut(Batched):
    """`pieces` are the one or two intervals that remain, in order. One whose ends are equal is empty."""

    prior: Continuous
    axis: Axis
    origin: Numbers
    pieces: tuple[tuple[Numbers, Numbers], ...]

    batched = ("prior", "origin", "pieces")

    @classmethod
    def of(cls, prior: Prior, axis: Axis, origin: Numbers, direction: str | None) -> Self:
        if not isinstance(prior, Continuous):
            raise InputError.of(f"{prior!r:.60} is not a prior on one parameter.", "Use a normal or a Cauchy, say.")
        if isinstance(prior, Beta) and math.isinf(axis.upper):
            raise InputError.of("A beta prior needs a rate or a correlation.", "Use a normal or a Cauchy, say.")
        lower = prior.least if prior.lower is None else np.maximum(prior.lower, prior.least)
        upper = math.inf if prior.upper is None else prior.upper
        pieces = ((-math.inf, prior.outside[0]), (prior.outside[1], math.inf)) if prior.outside else ((lower, upper),)
        cut = cls(prior, axis, origin, pieces).within(lower, upper).within(axis.lower, axis.upper)
        if direction is not None:
            cut = cut.within(*kept_range(axis, origin, direction))
        if anywhere(cut.is_empty()):
            raise InputError.of(NO_MASS, "Check the signs of its numbers and the direction.")
        return cut

    def within(self, lower: Numbers, upper: Numbers) -> Self:
        def clip(end: Numbers) -> Numbers:
            return np.minimum(np.maximum(end, lower), upper)

        return self.altered(pieces=tuple((clip(start), clip(end)) for start, end in self.pieces))

    def is_empty(self) -> Numbers:
        """Whether the cuts leave nothing."""
        return reduce(np.logical_and, (start >= end for start, end in self.pieces))

    def ends(self) -> tuple[Numbers, Numbers]:
        """The lowest and the highest value that remain."""
        (start, first_end), (last_start, end) = self.pieces[0], self.pieces[-1]
        return np.where(start < first_end, start, last_start), np.where(last_start < end, end, first_end)

    def holds(self, x: Numbers) -> Numbers:
        return reduce(np.logical_or, ((start <= x) & (x <= end) & (start < end) for start, end in self.pieces))

    def is_whole(self) -> bool:
        """Whether it covers all of the parameter's range."""
        (start, end), *others = self.pieces
        return not (others or anywhere(start > self.axis.lower) or anywhere(end < self.axis.upper))

    def side_of_zero(self) -> int | None:
        """1 or -1 where it is exactly that half of the line, and 0 where it is all of it."""
        (start, end), *others = self.pieces
        halves = {(-math.inf, math.inf): 0, (0.0, math.inf): 1, (-math.inf, 0.0): -1}
        return None if others or np.ndim(start) or np.ndim(end) else halves.get((float(start), float(end)))

    def log_mass_from_tails(self) -> Numbers:
        """The log of the family's mass on the pieces; NaN where underflow or cancellation would spoil it."""
        mass: Numbers = 0.0
        largest: Numbers = 0.0
        for start, end in self.pieces:
            below_start, above_start = self.prior.tails(start, self.origin, self.axis)
            below_end, above_end = self.prior.tails(end, self.origin, self.axis)
            from_above = above_start < below_end
            mass = mass + np.where(
                start < end, np.where(from_above, above_start - above_end, below_end - below_start), 0
            )
            largest = largest + np.where(start < end, np.minimum(above_start, below_end), 0)
        return np.log(np.where(mass > 1e-250 + 1e-3 * largest, mass, np.nan))
