"""A parameter's range, stretched over the whole line so that no density is singular at an end.

The parameter is x, and its stretched coordinate is z: x itself, its log, or its logit.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from prereg.evidence.numerics.arrays import Numbers

WIDEST_STRETCHED_SPREAD = 2.0


@dataclass(frozen=True)
class Places:
    """Values of a parameter, with the logs of their distances from the ends, which x alone would round away."""

    x: Numbers
    log_from_lower: Numbers = None
    log_from_upper: Numbers = None
    log_slope: Numbers = 0.0  # log dx/dz


@dataclass(frozen=True)
class Axis:
    """The whole line. `arcsine` says that a beta prior lies on sin(πx/2), as it does for Kendall's tau."""

    lower: float = -math.inf
    upper: float = math.inf
    arcsine: bool = False

    def stretch(self, x: Numbers) -> Numbers:
        """From the parameter to the unbounded scale."""
        return x

    def at_stretched(self, z: Numbers) -> Places:
        """The points at these values of the unbounded scale."""
        return Places(z)

    def at(self, x: Numbers) -> Places:
        """The points at these values of the parameter."""
        return Places(x)

    def landmark(self, centre: Numbers, spread: Numbers) -> tuple[Numbers, Numbers]:
        """Where on z, and how wide, a bump is that has this centre and spread on x."""
        return centre, spread


class _Bounded(Axis):
    def at(self, x: Numbers) -> Places:
        return Places(x, np.log(x - self.lower), np.log(self.upper - x))

    def landmark(self, centre: Numbers, spread: Numbers) -> tuple[Numbers, Numbers]:
        centre, spread = pulled_inside(centre, spread, self.lower, self.upper)
        margin = np.minimum(np.maximum(spread, 1e-15 * abs(centre)), (self.upper - self.lower) / 4)
        z = self.stretch(np.minimum(np.maximum(centre, self.lower + margin), self.upper - margin))
        return z, np.minimum(spread * np.exp(-self.at_stretched(z).log_slope), WIDEST_STRETCHED_SPREAD)


class _HalfLine(_Bounded):
    def stretch(self, x: Numbers) -> Numbers:
        return np.log(x - self.lower)

    def at_stretched(self, z: Numbers) -> Places:
        return Places(self.lower + np.exp(z), z, math.inf, z)


class _Interval(_Bounded):
    def stretch(self, x: Numbers) -> Numbers:
        return np.log(x - self.lower) - np.log(self.upper - x)

    def at_stretched(self, z: Numbers) -> Places:
        length = self.upper - self.lower
        shared = math.log(length) - np.log1p(np.exp(-np.abs(z)))
        from_lower, from_upper = shared + np.minimum(z, 0), shared - np.maximum(z, 0)
        x = np.minimum(self.lower + np.exp(from_lower), self.upper)
        return Places(x, from_lower, from_upper, from_lower + from_upper - math.log(length))


@cache
def axis_over(bounds: tuple[float, float], arcsine: bool = False) -> Axis:
    """The axis of a parameter with these bounds."""
    lower, upper = bounds
    kind = Axis if math.isinf(lower) else _HalfLine if math.isinf(upper) else _Interval
    return kind(lower, upper, arcsine)


def pulled_inside(centre: Numbers, spread: Numbers, lower: Numbers, upper: Numbers) -> tuple[Numbers, Numbers]:
    """The part of a bump that a range holds. The tail of a bell from far outside is steep, so it is narrow."""
    inside = np.minimum(np.maximum(centre, lower), upper)
    return inside, spread / (1 + np.abs(inside - centre) / spread)
