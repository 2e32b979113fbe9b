"""The stopping rule, on arrays, for real looks and simulated ones alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prereg.evidence import posterior, stack
from prereg.evidence.statistic import Statistic
from prereg.methods.base import Series
from prereg.plan.hypothesis import Hypothesis, Thresholds
from prereg.plan.stopping import Precision, Sequential
from prereg.table import Floats, Mask

Sides = NDArray[np.int8]
"""1 where a hypothesis is settled for H1, -1 for H0, and 0 where it is not settled."""


@dataclass(frozen=True, eq=False)
class Judgement:
    """What the rule reads off each of a series of statistics; NaN where there is none."""

    log_bf10: Floats
    sides: Sides
    robustness: Sequence[Floats] = ()
    interval: tuple[Floats, Floats] | None = None


def read(hypothesis: Hypothesis, series: Series, rule: Sequential | None) -> Judgement:
    """`rule` is `None` for a hypothesis that is judged by its thresholds alone."""
    logs = hypothesis.log_bf10(series) if hypothesis.aim == "test" else np.full(series.computable.shape, np.nan)
    if rule and rule.precision:
        interval = _intervals(hypothesis, series, rule.precision.level)
        return Judgement(logs, sides_by_precision(*interval, rule.precision), interval=interval)
    sides = sides_by_evidence(logs, hypothesis.thresholds)
    priors = hypothesis.robustness if rule and rule.robust else ()
    robustness = [hypothesis.log_bf10(series, prior) for prior in priors]
    for others in robustness:
        sides[sides_by_evidence(others, hypothesis.thresholds) != sides] = 0
    return Judgement(logs, sides, robustness)


def sides_by_evidence(log_bf10: Floats, thresholds: Thresholds) -> Sides:
    """Which threshold each log Bayes factor meets."""
    low, high = thresholds.log_bounds
    return (log_bf10 >= high).astype(np.int8) - (log_bf10 <= low)


def sides_by_precision(lower: Floats, upper: Floats, precision: Precision) -> Sides:
    """1 for each interval outside the null region, and -1 for each inside it."""
    start, end = precision.null_region
    sides: Sides = ((lower > end) | (upper < start)).astype(np.int8) - ((lower >= start) & (upper <= end))
    if precision.max_width:
        sides[upper - lower > precision.max_width] = 0
    return sides


def is_met(rule: Sequential, sides: Sequence[Sides]) -> Mask:
    """Where collection stops, given the sides of each monitored hypothesis."""
    stacked = np.array(sides)
    if rule.when == "agree":
        return np.asarray(np.abs(stacked.sum(axis=0)) == len(sides))
    return np.asarray(stacked.any(axis=0) if rule.when == "any" else stacked.all(axis=0))


def _intervals(hypothesis: Hypothesis, series: Series, level: float) -> tuple[Floats, Floats]:
    ends = np.full((2, *series.computable.shape), np.nan)
    found = np.empty((2, np.count_nonzero(series.computable)))
    whole = series.statistics
    for positions, statistic in [(slice(None), whole)] if isinstance(whole, Statistic) else stack(whole):
        interval = posterior(statistic, hypothesis.h1.build(), h0=hypothesis.null_prior).interval(level)
        found[:, positions] = np.reshape(interval, (2, -1))
    ends[:, series.computable] = found
    return ends[0], ends[1]
