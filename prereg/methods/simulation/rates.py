"""Counts of successes. Their coordinates come from the angle asin √rate, whose standard error is 1 / (2 √n)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from prereg.evidence import stats
from prereg.evidence.statistic import Statistic
from prereg.methods.series import Sampler, Series
from prereg.methods.simulation.sampling import accumulate
from prereg.table import Floats, Mask


@dataclass(eq=False)
class BinomialSampler(Sampler):
    against: float
    rows_each: int

    def advance(
        self, rng: np.random.Generator, state: Floats | None, sizes: Floats, effects: Floats
    ) -> tuple[list[Floats], Floats]:
        angles, state = _angles(rng, state, sizes, effects[None])
        return [(angles[:, 0] - np.arcsin(np.sqrt(self.against))) * 2 * np.sqrt(sizes[1:])], state

    def series(self, sizes: Floats, coordinates: Floats) -> Series:
        angles = np.arcsin(np.sqrt(self.against)) + coordinates / 2 / np.sqrt(sizes.T)
        computable, (successes,), (n,) = _counts(angles, sizes.T)
        return Series(computable, stats.Binomial(successes, n, self.against))


@dataclass(eq=False)
class TwoRatesSampler(Sampler):
    baseline: float
    statistic: Callable[[Floats, Floats], Statistic]
    """From the successes and the trials of each group."""
    groups = 2

    def advance(
        self, rng: np.random.Generator, state: Floats | None, sizes: Floats, effects: Floats
    ) -> tuple[list[Floats], Floats]:
        rates = np.stack([expit(logit(self.baseline) + effects), np.full(len(effects), self.baseline)])
        angles, state = _angles(rng, state, sizes, rates)
        se = np.sqrt((1 / sizes[1:, :, None]).sum(axis=1)) / 2
        return [(angles[:, 0] - angles[:, 1]) / se, 2 * angles.sum(axis=1)], state

    def series(self, sizes: Floats, coordinates: Floats) -> Series:
        difference, total = coordinates[0] * np.sqrt((1 / sizes).sum(axis=1)) / 2, coordinates[1] / 2
        computable, successes, n = _counts(np.stack([total + difference, total - difference]) / 2, sizes.T)
        return Series(computable, self.statistic(successes, n))


def _angles(rng: np.random.Generator, state: Floats | None, sizes: Floats, rates: Floats) -> tuple[Floats, Floats]:
    """[look, group, study]"""
    added = np.diff(sizes, axis=0)[..., None]
    if added.max() > 1:
        drawn = rng.binomial(added.astype(np.int64), rates).astype(float)
    else:
        drawn = added * (rng.random((len(added), *rates.shape)) < rates)
    successes = accumulate(drawn, state)
    return np.arcsin(np.sqrt(successes / sizes[1:, :, None])), successes[-1]


def _counts(angles: Floats, n: Floats) -> tuple[Mask, Floats, Floats]:
    """Rounding brings a simulated count back to the whole number that it was."""
    computable = np.asarray(((n >= 1) & (np.abs(angles - np.pi / 4) <= np.pi / 4 + 1e-12)).all(axis=0))
    n = n[:, computable]
    return computable, np.minimum(np.round(n * np.sin(angles[:, computable]) ** 2, 6), n), n
