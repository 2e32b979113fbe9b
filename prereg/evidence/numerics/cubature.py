"""Integrals of many dimensions, by importance sampling on a fixed lattice.

Eight shifted copies of the lattice each give an unbiased result. The stated error is the half-width of the 99% t
interval from their spread, and the lattice is doubled until that is small enough. A few points of the proposal itself
are enough where all weights come out much alike. Otherwise its flattened form takes over.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from prereg.errors import NumericalError
from prereg.evidence.numerics.arrays import Floats, Ints
from prereg.evidence.numerics.integral import Integral, log_sum
from prereg.evidence.numerics.lattice import COPIES, MOST_POINTS, shifted_points
from prereg.evidence.numerics.proposal import Proposal, refit_proposal

LogIntegrand = Callable[[Floats, Floats], Floats]
"""Takes the points and the uniform values of `Sampling.nodes`, and gives (j, repeat)."""

T_99 = 3.5
FIRST_SIZE, FIRST_FLATTENED_SIZE = 64, 256
PLAIN, LAYERED = (512, 1.6), (4096, 5.0)
"""For each kind of proposal: the most points, and the largest weight of a point over the mean, that count as close."""
REFIT_AT, REFIT_POINTS = 8192, 2048
BATCH = 128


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


def integrate_closely(
    log_integrand: LogIntegrand, sampling: Sampling, tolerance: float, limits: tuple[int, float]
) -> Integral | None:
    """Integrates with a few points of the proposal itself; `None` if it is not close enough to the integrand."""
    most_points, largest_weight = limits
    for found, heaviest in _doublings(log_integrand, sampling, FIRST_SIZE, most_points, flattened=False):
        if heaviest > largest_weight:
            break
        if found.error < tolerance:
            return found
    return None


def integrate_broadly(log_integrand: LogIntegrand, sampling: Sampling, tolerance: float) -> Integral:
    """Integrates with a flattened proposal, which is refitted twice if need be. Raises if the error stays large."""
    for size in (REFIT_AT, REFIT_AT, MOST_POINTS):
        most = size // min(sampling.repeats, 4)  # Repeats are used where the points are costly.
        for found, _ in _doublings(log_integrand, sampling, FIRST_FLATTENED_SIZE, most, flattened=True):
            if found.error < tolerance:
                return found
        sampling = _refitted(log_integrand, sampling)
    cause = f"The Bayes factor could not be computed to within 0.1%: one model's error stays at {found.error:.2%}."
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
) -> Iterator[tuple[Integral, float]]:
    """The result at each size of lattice, and the largest weight of a point over the mean weight."""
    indices, sums, top, before = np.arange(size), np.full(COPIES, -np.inf), -math.inf, 0.0
    while size <= most:
        for start in range(0, len(indices), BATCH):
            _, logs = _weigh(log_integrand, sampling, indices[start : start + BATCH], size, flattened=flattened)
            sums, top = np.logaddexp(sums, log_sum(logs.reshape(COPIES, -1), axis=1)), max(top, logs.max())
        total = float(log_sum(sums))
        excess = np.exp(sums - total) - 1 / COPIES
        spread = T_99 * math.sqrt(excess @ excess * COPIES / (COPIES - 1))
        # Eight copies can agree by luck, so the error is not believed to fall much faster than it usually does.
        found = Integral(total - math.log(size * sampling.repeats * COPIES), max(spread, before / 4))
        yield found, math.exp(top - total) * size * COPIES
        size, before = 2 * size, spread
        indices = np.arange(1, size, 2)
