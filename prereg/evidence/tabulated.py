"""Quantiles, means and modes, read from the panels that a quadrature ended with."""

from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from prereg.errors import NumericalError
from prereg.evidence.integrand import Integrand
from prereg.evidence.numerics.arrays import Floats, Ints, Numbers
from prereg.evidence.numerics.quadrature import NODES, ORDER, WEIGHTS
from prereg.evidence.result import LARGEST_ERROR, within_promise

# Tighter than for an integral alone, since a quantile needs the polynomial on each panel to be right.
TOLERANCE = 1e-12
LARGEST_LOG = 1e14  # beyond it, rounding hides the shape of a density
NEWTON_STEPS = 6
ZOOMS = 8


def check_error(log_total: Numbers, error: Numbers) -> None:
    """Refuses an integral that is less accurate than promised."""
    if not within_promise(log_total, error) or np.any(np.abs(log_total) > LARGEST_LOG):
        raise NumericalError.of(
            f"The distribution could not be computed to within {LARGEST_ERROR:g}.",
            "Check that the prior is in the units of the data.",
        )


class Tabulated:
    """`count` distributions, from a flattened integrand, with their panels in order along the line."""

    def __init__(self, integrand: Integrand, count: int) -> None:
        self.integrand, self.count = integrand, count
        self.log_total, error, panels, shares = integrand.integrate(count, TOLERANCE)
        check_error(self.log_total, error)
        order = np.lexsort((panels.z(np.zeros(1)), panels.owner))
        self.panels = panels.take(order)
        self.shares = (shares / np.bincount(panels.owner, shares)[panels.owner])[order]
        self.firsts = np.searchsorted(self.panels.owner, np.arange(count + 1))

    def quantiles(self, owner: Ints, p: Floats) -> Floats:
        """For each `p`, that quantile of the distribution numbered `owner`."""
        before = np.concatenate([[0], np.cumsum(self.shares)])
        target = before[self.firsts[owner]] + p
        index = np.clip(np.searchsorted(before, target) - 1, self.firsts[owner], self.firsts[owner + 1] - 1)
        distinct, repeated = np.unique(index, return_inverse=True)
        logs = self.panels.take(distinct).evaluate(self.integrand.log_stretched)[1]
        heights = np.exp(logs - logs.max(axis=0))
        within = np.clip((target - before[index]) / self.shares[index], 0, 1)
        nodes = _invert((heights / (WEIGHTS @ heights))[:, repeated], within)
        return np.asarray(self.integrand.cut.axis.at_stretched(self.panels.take(index).z(nodes)).x)

    def means(self) -> Floats:
        """The mean of each distribution."""
        z, logs = self.panels.evaluate(self.integrand.log_stretched)
        heights = np.exp(logs - self.log_total[self.panels.owner])
        moments = np.where(heights > 0, heights * self.integrand.cut.axis.at_stretched(z).x, 0)
        total = np.bincount(self.panels.owner, WEIGHTS @ heights)
        means = np.bincount(self.panels.owner, WEIGHTS @ moments) / total
        # Where the outermost node still adds to the mean, the sum would never end.
        size = np.bincount(self.panels.owner, WEIGHTS @ np.abs(moments))
        lowest, highest = self.integrand.cut.ends()
        falls = np.isinf(lowest) & (moments[0, self.firsts[:-1]] < -1e-4 * size)
        rises = np.isinf(highest) & (moments[-1, self.firsts[1:] - 1] > 1e-4 * size)
        return np.where(rises, np.inf, np.where(falls, -np.inf, means))

    def modes(self) -> Floats:
        """Zooms in on the highest node of every panel, then takes the highest of all."""
        panels, columns = self.panels, np.arange(len(self.shares))
        integrand, axis = self.integrand.take(panels.owner), self.integrand.cut.axis
        for _ in range(ZOOMS):
            u = panels.start + (NODES[:, None] + 1) * (panels.end - panels.start) / 2
            at = axis.at_stretched(panels.z(NODES[:, None]))
            logs = integrand.log_density(at)
            best = logs.argmax(axis=0)
            start, end = u[np.maximum(best - 1, 0), columns], u[np.minimum(best + 1, ORDER - 1), columns]
            panels = panels._replace(start=start, end=end)
        highest = np.lexsort((-logs[best, columns], panels.owner))[self.firsts[:-1]]
        return np.asarray(np.clip(at.x[best, columns][highest], *self.integrand.cut.ends()))


@cache
def _to_series() -> tuple[Numbers, Numbers, Numbers]:
    """From heights at the nodes: their Chebyshev series, that of their running integral, and its values there."""
    series = np.linalg.inv(chebyshev.chebvander(NODES, ORDER - 1))
    integral = chebyshev.chebint(series, lbnd=-1)
    return series, integral, chebyshev.chebvander(NODES, ORDER) @ integral


def _invert(heights: Floats, share: Floats) -> Floats:
    """Where on -1..1 the polynomial through each column of `heights` has gathered this `share` of its area of 1."""
    series, integral, at_nodes = (matrix @ heights for matrix in _to_series())
    right, columns = np.clip((at_nodes < share).sum(axis=0), 1, ORDER - 1), np.arange(len(share))
    low, high = NODES[right - 1], NODES[right]
    below, above = at_nodes[right - 1, columns], at_nodes[right, columns]
    x = low + (high - low) * np.fmin(np.fmax((share - below) / (above - below), 0), 1)
    for _ in range(NEWTON_STEPS):
        basis = np.cos(np.arange(ORDER + 1)[:, None] * np.arccos(x))
        excess = (integral * basis).sum(axis=0) - share
        low, high = np.where(excess < 0, x, low), np.where(excess > 0, x, high)
        stepped = x - excess / (series * basis[:-1]).sum(axis=0)
        x = np.where((low <= stepped) & (stepped <= high), stepped, (low + high) / 2)
    return np.asarray(x)
