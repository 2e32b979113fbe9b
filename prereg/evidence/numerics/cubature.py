"""Integrals of many dimensions, by importance sampling on a fixed lattice.

Eight shifted copies of the lattice each give an unbiased result. The stated error is the half-width of the 99% t
interval from their spread, and the lattice is doubled until that is small enough. A few points of the proposal itself
are enough where all weights come out much alike. Otherwise its flattened form takes over.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from prereg.errors import NumericalError
from prereg.evidence.numerics.arrays import Floats, Ints
from prereg.evidence.numerics.integral import Integral, log_sum
from prereg.evidence.numerics.lattice import COPIES, MOST_POINTS, shifted_points
from prereg.evidence.numerics.proposal import Proposal, refit_proposal

LogIntegrand = Callable[[Floats, Floats], Floats]
"""Takes the points and the uniform values of `Sampling.nodes`, and gives (j, repeat)."""

T_99 = 3.5
FIRST_FLATTENED_SIZE = 256
REFIT_AT, REFIT_POINTS = 8192, 2048
BATCH = 128


class Limits(NamedTuple):
    """What counts as close: the sizes of lattice to try, and the most by which a weight may exceed the mean of 1."""

    first_size: int
    largest_size: int
    largest_excess: float


PLAIN, LAYERED, ROUGH = Limits(64, 512, 0.6), Limits(64, 4096, 4.0), Limits(32, 256, 20.0)


class Estimate(NamedTuple):
    log: float
    excess: Floats
    """Of each point's weight over the mean of 1, as (copy, point)."""


@dataclass(frozen=True, eq=False)
class Sampling:
    """At each point of the proposal, the integrand is a mean over `repeats` sets of `draws` further uniform values."""

    proposal: Proposal
    draws: int = 0
    repeats: int = 1

    def nodes(self, indices: Ints, size: int, *, flattened: bool) -> tuple[Floats, Floats, Floats]:
        """Points (dimension, j), their log density, and their uniform values (draw, j, repeat).

        The repeats at one point form a shifted lattice of their own.
        """
        proposal = self.proposal.flattened if flattened else self.proposal
        count, many = len(proposal.centre), COPIES * len(indices)
        own = shifted_points(range(count), indices, size, folded=not flattened).reshape(count, many)
        further = indices[:, None] + size * np.arange(self.repeats)
        uniforms = shifted_points(range(count, count + self.draws), further, size * self.repeats, folded=True)
        return *proposal.draw(own), uniforms.reshape(self.draws, many, self.repeats)


def glance(log_integrand: LogIntegrand, sampling: Sampling) -> Estimate:
    """From the first few points, however large its error."""
    return next(_doublings(log_integrand, sampling, PLAIN.first_size, PLAIN.first_size, flattened=False))


def integrate_closely(
    log_integrand: LogIntegrand, sampling: Sampling, tolerance: float, limits: Limits
) -> Integral | None:
    """Integrates with a few points of the proposal itself; `None` if it is not close enough to the integrand."""
    estimates = _doublings(log_integrand, sampling, limits.first_size, limits.largest_size, flattened=False)
    return _first_within(estimates, tolerance, limits.largest_excess)


def integrate_ratio(pair: Iterable[tuple[LogIntegrand, Sampling]], tolerance: float) -> Integral | None:
    """The first of two integrals over the second; `None` unless they are much alike.

    Each has its own proposal, but both have the same lattice. So they err alike, and only the difference counts.
    """
    over, under = (_doublings(*each, PLAIN.first_size, PLAIN.largest_size, flattened=False) for each in pair)
    ratios = (Estimate(a.log - b.log, a.excess - b.excess) for a, b in zip(over, under, strict=True))
    return _first_within(ratios, tolerance, PLAIN.largest_excess)


def integrate_broadly(log_integrand: LogIntegrand, sampling: Sampling, tolerance: float) -> Integral:
    """Integrates with a flattened proposal, which is refitted twice if need be. Raises if the error stays large."""
    for size in (REFIT_AT, REFIT_AT, MOST_POINTS):
        most = size // min(sampling.repeats, 4)  # Repeats are used where the points are costly.
        estimates = _doublings(log_integrand, sampling, FIRST_FLATTENED_SIZE, most, flattened=True)
        if found := _first_within(estimates, tolerance):
            return found
        sampling = _refitted(log_integrand, sampling)
    cause = "The Bayes factor could not be computed to within 0.1%."
    raise NumericalError.of(cause, "Leave out terms that are nearly confounded with others, or wait for more data.")


def _refitted(log_integrand: LogIntegrand, sampling: Sampling) -> Sampling:
    batches = (np.arange(start, start + BATCH) for start in range(0, REFIT_POINTS, BATCH))
    weighed = (_weigh(log_integrand, sampling, each, REFIT_POINTS, flattened=True) for each in batches)
    points, logs = zip(*weighed, strict=True)
    return replace(sampling, proposal=refit_proposal(np.hstack(points), np.hstack(logs)))


def _weigh(
    log_integrand: LogIntegrand, sampling: Sampling, indices: Ints, size: int, *, flattened: bool
) -> tuple[Floats, Floats]:
    points, log_density, uniforms = sampling.nodes(indices, size, flattened=flattened)
    logs = log_integrand(points, uniforms)
    return points, log_sum(logs, axis=1) - log_density


def _doublings(
    log_integrand: LogIntegrand, sampling: Sampling, size: int, most: int, *, flattened: bool
) -> Iterator[Estimate]:
    """The estimate at each size of lattice."""
    indices, logs = np.arange(size), np.empty((COPIES, 0))
    while size <= most:
        batches = np.split(indices, range(BATCH, len(indices), BATCH))
        more = (_weigh(log_integrand, sampling, each, size, flattened=flattened)[1] for each in batches)
        logs = np.hstack([logs, *(each.reshape(COPIES, -1) for each in more)])
        log_mean = float(log_sum(logs)) - math.log(logs.size)
        yield Estimate(log_mean - math.log(sampling.repeats), np.expm1(logs - log_mean))
        size *= 2
        indices = np.arange(1, size, 2)


def _first_within(estimates: Iterable[Estimate], tolerance: float, largest_excess: float = math.inf) -> Integral | None:
    before = 0.0
    for log, excess in estimates:
        if excess.max() > largest_excess:
            break
        spread = T_99 * float(excess.mean(axis=1).std(ddof=1)) / math.sqrt(COPIES)
        # Eight copies can agree by luck, so the error is not believed to fall much faster than it usually does.
        if (error := max(spread, before / 4)) < tolerance:
            return Integral(log, error)
        before = spread
    return None
