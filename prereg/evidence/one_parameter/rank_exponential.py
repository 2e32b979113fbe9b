"""The exponential model of ranks, which plans locked with prereg's first release use.

An arrangement of the ranks has a probability proportional to exp(-θ V), where V is Wilcoxon's count of how far it is
from the most extreme one. At θ = 0 that is the exact null distribution, whatever the shape of the data. Tied values
stand for every arrangement that they could hide. An effect d is the θ at which V has the mean that it would have for
normal data with that Cohen's d.

Every sum over arrangements is a product of factors 1 - exp(-k θ), to powers that add up to 0. So a log likelihood is a
weighted sum over k of one smooth function.
"""

import math
from collections import Counter
from functools import lru_cache

import numpy as np
from scipy.special import exprel, log_ndtr

from prereg.evidence.numerics.arrays import Floats, Ints, Numbers

NODES = 10
LARGE_TILT = 40.0
TILTS = np.append(0, np.geomspace(1e-10, LARGE_TILT, 240))


class ExponentialLikelihood:
    """`counts` is [group, block of ties]. `least` is the V of the data, for a positive and for a negative effect."""

    error = 0.0

    def __init__(self, counts: Ints, signed: bool, zeros: int, least: tuple[float, float]) -> None:
        first, second = counts.sum(axis=1).tolist()
        n = first + second + zeros
        # V counts pairs of scores and, for signed ranks, single ones: how many, and their mean in SDs for a d of 1.
        self._counted = [(n, 1), (n * (n - 1) / 2, math.sqrt(2))] if signed else [(first * second, math.sqrt(0.5))]
        # Each k over its power: for all arrangements of untied data of this size, and for these data.
        self._all = _signings(n) if signed else _interleavings(first, second)
        ties = Counter(map(tuple, counts[:, counts.all(axis=0)].T.tolist()))
        hidden = [_interleavings(*tie) * [[1], [times]] for tie, times in ties.items()]
        self._powers = np.hstack([self._all * [[1], [-1]], *hidden, _signings(zeros)])
        self._table, self._least = _log_means(self._all, TILTS), least

    def __call__(self, d: Floats) -> Numbers:
        """The log likelihood ratio against no effect."""
        means = [math.log(count) + log_ndtr(-np.abs(d) * size) for count, size in self._counted if count]
        tilt = self._tilt(np.logaddexp.reduce(means))
        logs = np.log(exprel(-tilt[:, None] * self._powers[0])) @ self._powers[1]
        return logs - tilt * np.where(d > 0, *self._least)

    def _tilt(self, target: Floats) -> Floats:
        """The secant method, from the two nearest entries of a table. Beyond it the mean of V is exp(-θ)."""
        tilt, inside = -target, np.flatnonzero(target > self._table[-1])
        target = target[inside]
        above = np.clip(np.searchsorted(-self._table, -target), 1, len(TILTS) - 1)
        old, new, old_gap, gap = TILTS[above - 1], TILTS[above], self._table[above - 1], self._table[above]
        old_gap, gap = old_gap - target, gap - target
        for _ in range(5):
            step = np.divide(gap * (new - old), gap - old_gap, np.zeros(len(gap)), where=np.abs(gap - old_gap) > 1e-14)
            old, old_gap, new = new, gap, np.maximum(new - step, 0)
            gap = _log_means(self._all, new) - target
        tilt[inside] = new
        return tilt


def _interleavings(a: int, b: int) -> Floats:
    """The Gaussian binomial coefficient, which sums over the ways to interleave a things with b."""
    return np.hstack([_summing(max(a, b), a + b), _summing(0, min(a, b)) * [[1], [-1]]])


def _signings(count: int) -> Floats:
    """The product of 1 + exp(-k θ), which sums over the signs of the lowest ranks."""
    return np.hstack([_summing(0, count) * [[2], [1]], _summing(0, count) * [[1], [-1]]])


@lru_cache(maxsize=256)
def _summing(after: int, last: int) -> Floats:
    """Nodes over weights that sum a smooth function over after < k ≤ last: Gauss's rule, on stretches that double."""
    rules = [np.empty((2, 0))]
    while after < last:
        count = min(max(after, NODES), last - after)
        j = np.arange(1, min(NODES, count))
        nodes, vectors = np.linalg.eigh(np.diag(j * np.sqrt((count**2.0 - j**2) / (16 * j**2 - 4)), -1))
        rules.append(np.array([after + (count + 1) / 2 + nodes, count * vectors[0] ** 2]))
        after += count
    return np.hstack(rules)


def _log_means(powers: Floats, tilts: Floats) -> Floats:
    """The log of V's mean at each θ. Terms in 1/θ cancel in the sum, and are taken out first where they are large."""
    x = np.minimum(tilts[:, None] * powers[0], 600)
    safe, square = np.maximum(x, 0.1), x * x
    series = 0.5 - x * (1 / 12 - square * (1 / 720 - square * (1 / 30240 - square / 1209600)))
    whole = np.where(tilts[:, None] < 1, 1 / np.maximum(tilts[:, None] * powers[0], 0.1), 0) - 1 / np.expm1(safe)
    return np.asarray(np.log(np.where(x < 0.1, series, whole) @ (powers[0] * powers[1])))
