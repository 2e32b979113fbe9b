"""Summaries of posteriors that are mixtures of normals."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from prereg.evidence.numerics.arrays import Floats

SHARES = np.array([0.5, 0.025, 0.975])
MOST_STEPS = 60


class Effect(NamedTuple):
    """A posterior median and central 95% interval."""

    name: str
    median: float
    lower: float
    upper: float


class Mixture(NamedTuple):
    """Normal distributions, with weights that add up to 1."""

    weights: Floats
    means: Floats
    sds: Floats

    def probability(self, lower: float, upper: float) -> float:
        """Of the values between these."""
        return float(self.weights @ (ndtr((upper - self.means) / self.sds) - ndtr((lower - self.means) / self.sds)))

    def interval(self, level: float) -> list[float]:
        """The ends of the central interval that has this probability."""
        return [*self.quantiles(np.array([1 - level, 1 + level]) / 2)]

    def quantiles(self, shares: Floats) -> Floats:
        """Newton's method on the distribution function, kept inside a bracket."""
        weights, means, sds = self
        centre = weights @ means
        spread = np.sqrt(weights @ (sds**2 + (means - centre) ** 2))
        reach = spread / np.sqrt(np.minimum(shares, 1 - shares))  # By Cantelli's inequality, none is further out.
        low, high, x = centre - reach, centre + reach, centre + spread * ndtri(shares)
        for _ in range(MOST_STEPS):
            z = (x[:, None] - means) / sds
            excess = ndtr(z) @ weights - shares
            if np.abs(excess).max() < 1e-8:
                break
            low, high = np.where(excess < 0, x, low), np.where(excess > 0, x, high)
            stepped = x - excess / (np.exp(-z * z / 2) @ (weights / sds) / np.sqrt(2 * np.pi) + 1e-100 / spread)
            x = np.where((low <= stepped) & (stepped <= high), stepped, (low + high) / 2)
        return np.asarray(x)


def summarize(name: str, weights: Floats, means: Floats, sds: Floats) -> Effect:
    """The median and interval of a mixture."""
    return Effect(name, *Mixture(weights, means, sds).quantiles(SHARES).tolist())
