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


def summarize(name: str, weights: Floats, means: Floats, sds: Floats) -> Effect:
    """Newton's method on the distribution function, kept inside a bracket. The weights add up to 1."""
    centre = weights @ means
    spread = np.sqrt(weights @ (sds**2 + (means - centre) ** 2))
    # By Cantelli's inequality, no such quantile is further out.
    low, high, x = centre - 7 * spread, centre + 7 * spread, centre + spread * ndtri(SHARES)
    for _ in range(MOST_STEPS):
        z = (x[:, None] - means) / sds
        excess = ndtr(z) @ weights - SHARES
        if np.abs(excess).max() < 1e-8:
            break
        low, high = np.where(excess < 0, x, low), np.where(excess > 0, x, high)
        stepped = x - excess / (np.exp(-z * z / 2) @ (weights / sds) / np.sqrt(2 * np.pi) + 1e-100 / spread)
        x = np.where((low <= stepped) & (stepped <= high), stepped, (low + high) / 2)
    return Effect(name, *x.tolist())
