"""The stopping rule, on arrays, for real looks and simulated ones alike."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from prereg.methods.base import Direction
from prereg.plan.hypothesis import Thresholds
from prereg.plan.stopping import Precision, Sequential
from prereg.table import Floats, Mask

Sides = NDArray[np.int8]
"""1 where a hypothesis is settled for H1, -1 for H0, and 0 where it is not settled."""


def sides_by_evidence(log_bf10: Floats, thresholds: Thresholds) -> Sides:
    """Which threshold each log Bayes factor meets."""
    low, high = thresholds.log_bounds
    return (log_bf10 >= high).astype(np.int8) - (log_bf10 <= low)


def sides_by_region(lower: Floats, upper: Floats, region: tuple[float, float], side: Direction = None) -> Sides:
    """1 for each interval outside the region, on the given side if there is one, and -1 for each inside it."""
    start, end = region
    outside = ((lower > end) & (side != "less")) | ((upper < start) & (side != "greater"))
    return outside.astype(np.int8) - ((lower >= start) & (upper <= end))


def sides_by_precision(lower: Floats, upper: Floats, precision: Precision) -> Sides:
    """1 for each interval outside the null region, and -1 for each inside it, if it is narrow enough."""
    sides = sides_by_region(lower, upper, precision.null_region)
    if precision.max_width:
        sides[upper - lower > precision.max_width] = 0
    return sides


def is_met(rule: Sequential | None, sides: Sequence[Sides], ruled_out: Sequence[Mask] | None = None) -> Mask:
    """Where collection stops, given the sides of each monitored hypothesis. One that is ruled out holds nothing up."""
    stacked = np.array(sides)
    skipped = np.array(ruled_out) if ruled_out else np.zeros(stacked.shape, dtype=bool)
    if rule and rule.when == "agree":
        return np.asarray(np.abs(stacked.sum(axis=0)) == len(sides) - skipped.sum(axis=0))
    every = ((stacked != 0) | skipped).all(axis=0)
    return np.asarray(every | stacked.any(axis=0) if rule and rule.when == "any" else every)
