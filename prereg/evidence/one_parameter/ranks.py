"""Bayes factors from ranks alone, with an exact likelihood.

An arrangement of the ranks has a probability proportional to exp(-θ V), where V is Wilcoxon's count of how far it is
from the most extreme one. At θ = 0 that is the exact null distribution, whatever the shape of the data. Tied values
stand for every arrangement that they could hide. An effect d is the θ at which V has the mean that it would have for
normal data with that Cohen's d.

Every sum over arrangements is a product of factors 1 - exp(-k θ), to powers that add up to 0. So a log likelihood is a
weighted sum over k of one smooth function.
"""

import math
from abc import abstractmethod
from collections import Counter
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import exprel, log_ndtr, ndtri

from prereg.errors import InputError, NotComputableError, TooFewError
from prereg.evidence.numerics.arrays import Floats, Ints, Numbers, as_numbers
from prereg.evidence.result import Classical
from prereg.evidence.statistic import OneParameter, p_value

NODES = 10
ROUNDING = 1e-14
LARGE_TILT = 40.0
TILTS = np.append(0, np.geomspace(1e-10, LARGE_TILT, 240))


class Ranks(OneParameter):
    """`_powers` holds each k over its power: for the data, and for all arrangements of untied data of their size."""

    _against: tuple[float, float]
    """The V that the data have at the least, for a positive and for a negative effect."""
    _variance: float
    """Of V under H0, given the ties."""
    _size: float
    _powers: Floats
    _all: Floats

    @abstractmethod
    def _log_mean(self, d: Numbers) -> Numbers:
        """Of V for normal data."""

    def _set_powers(self, all_arrangements: Floats, firsts: Ints, sizes: Ints) -> None:
        mixed = (firsts > 0) & (firsts < sizes)
        ties = Counter(zip(firsts[mixed].tolist(), (sizes - firsts)[mixed].tolist(), strict=True))
        hidden = [_interleavings(*tie) * [[1], [times]] for tie, times in ties.items()]
        self._all, self._powers = all_arrangements, np.hstack([all_arrangements * [[1], [-1]], *hidden])
        self._table = _log_means(all_arrangements, TILTS)

    def dies_away(self) -> bool:
        """Not where the ranks are as extreme as they can be."""
        return min(self._against) > 0

    def log_likelihood(self, x: Numbers) -> Numbers:
        tilt = self._tilt(self._log_mean(np.abs(np.ravel(x))))
        logs = np.log(exprel(-tilt[:, None] * self._powers[0])) @ self._powers[1]
        return (logs - tilt * np.where(np.ravel(x) > 0, *self._against)).reshape(np.shape(x))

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

    def classical(self, direction: str | None = None) -> Classical:
        z = (self._against[1] - self._against[0]) / 2 / math.sqrt(self._variance)
        return Classical("z", z, (), p_value(z, None, direction))

    def _probit(self) -> float:
        """Of the share of pairs that go the predicted way, kept finite where all of them do."""
        return float(ndtri((self._against[1] + 0.5) / (sum(self._against) + 1)))


class RankSum(Ranks):
    """The ranks of two groups, as in the Mann–Whitney test. The effect is that of the first over the second."""

    def __init__(self, first: Any, second: Any, name: str = "The outcome") -> None:
        groups = [np.ravel(as_numbers("A group", values)) for values in (first, second)]
        n1, n2 = map(len, groups)
        if not (n1 and n2):
            raise TooFewError.of("The test needs at least 1 in each group.", "Collect more data.")
        values = np.concatenate(groups)
        firsts, sizes = _blocks(values, np.abs(values), np.arange(n1 + n2) < n1)
        if len(sizes) == 1:
            raise NotComputableError.of(f"{name} is constant, so it has no ranks.", "Collect more data.")
        seconds, n = (sizes - firsts).astype(float), n1 + n2
        self._against = float(seconds @ (firsts.cumsum() - firsts)), float(firsts @ (seconds.cumsum() - seconds))
        self._variance = n1 * n2 / 12 * (n + 1 - float(np.sum(sizes**3.0 - sizes)) / (n * (n - 1)))
        self._pairs, self._size = n1 * n2, n1 * n2 / n
        self._set_powers(_interleavings(n1, n2), firsts, sizes)

    def _log_mean(self, d: Numbers) -> Numbers:
        return math.log(self._pairs) + log_ndtr(-d / math.sqrt(2))

    def effect(self) -> tuple[float, float]:
        d = self._probit() * math.sqrt(2)
        return d, math.sqrt(math.pi / 3 * (1 + d * d / 8) / self._size)


class SignedRank(Ranks):
    """The signed ranks of `first` minus `second`, as in Wilcoxon's test. Zeros take the lowest ranks and no sign."""

    def __init__(self, first: Any, second: Any = 0.0) -> None:
        first, second = np.ravel(as_numbers("first", first)), as_numbers("second", second)
        if np.shape(second) not in ((), first.shape):
            raise InputError.of("The two measures must be equally many.")
        if not len(first):
            raise TooFewError.of("The test needs at least 1 participant.", "Collect more data.")
        differences, scales = first - second, np.abs(first) + np.abs(second)
        signed = np.abs(differences) > ROUNDING * scales
        if not signed.any():
            raise NotComputableError.of("Every difference is 0, so none has a sign.", "Collect more data.")
        positives, sizes = _blocks(np.abs(differences[signed]), scales[signed], differences[signed] > 0)
        self._size, zeros = len(first), int(np.count_nonzero(~signed))
        below = zeros + sizes.cumsum() - sizes
        least = (float(counts @ (below + (counts + 1) / 2)) for counts in (sizes - positives, positives))
        self._against = next(least), next(least)
        self._variance = float(sizes @ (below + (sizes + 1) / 2) ** 2) / 4
        self._set_powers(_signings(len(first)), positives, sizes)
        self._powers = np.hstack([self._powers, _signings(zeros)])

    def _log_mean(self, d: Numbers) -> Numbers:
        alone, pairs = math.log(self._size) + log_ndtr(-d), self._size * (self._size - 1) / 2
        return np.logaddexp(alone, math.log(pairs) + log_ndtr(-d * math.sqrt(2))) if pairs else alone

    def effect(self) -> tuple[float, float]:
        d = self._probit() / math.sqrt(2)
        return d, math.sqrt(math.pi / 3 * (1 + d * d / 2) / self._size)


def _blocks(values: Floats, scales: Floats, marked: Any) -> tuple[Ints, Ints]:
    """For each run of tied values from the lowest: how many are marked, and how many there are.

    Values that differ only by rounding are tied, so 1.1 - 1.0 ties with 2.1 - 2.0.
    """
    order = np.argsort(values)
    is_new = np.diff(values[order]) > ROUNDING * (scales[order][1:] + scales[order][:-1])
    block = np.append(0, is_new.cumsum())
    return np.bincount(block[marked[order]], minlength=block[-1] + 1), np.bincount(block)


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
