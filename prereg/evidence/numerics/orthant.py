"""The probability that a normal vector is positive throughout, however small it is.

The elements are drawn one after another, each given those before (Genz, 1992), from normals that are shifted so that
the estimate hardly varies (the minimax tilting of Botev, 2017). Any shift leaves it unbiased.
"""

import math

import numpy as np
from scipy.special import betaln, erfcx, log_ndtr, ndtri_exp, stdtr

from prereg.evidence.numerics.arrays import Floats

MOST_NEWTON_STEPS = 30
FRACTION_TERMS = 12
RADII = np.append(0, np.geomspace(1e-2, 1e3, 150))


class Orthant:
    """`mean` is (j, element) and `covariance` is (j, element, element)."""

    def __init__(self, mean: Floats, covariance: Floats) -> None:
        lower = np.linalg.cholesky(covariance)
        diagonal = np.einsum("jii->ji", lower)
        self._mean, self._lower = mean / diagonal, lower / diagonal[:, :, None] - np.eye(mean.shape[1])
        self._ratios = self._saddle() if mean.shape[1] > 1 else np.zeros_like(mean)
        self._shifts = np.einsum("jki,jk->ji", self._lower, self._ratios)
        self.slopes = self._ratios / diagonal
        """Of the log bound in each element's mean."""

    def _saddle(self) -> Floats:
        identity = np.eye(self._mean.shape[1])
        coupling = (self._lower + identity) @ (self._lower + identity).mT - identity
        room, open_ = self._mean.copy(), np.arange(len(self._mean))
        for _ in range(MOST_NEWTON_STEPS):
            ratios = _mills(room[open_])
            gap = room[open_] - self._mean[open_] - np.einsum("jik,jk->ji", coupling[open_], ratios)
            unsettled = np.abs(gap).max(axis=1) > 0.02
            open_, gap, ratios = open_[unsettled], gap[unsettled], ratios[unsettled]
            if not len(open_):
                break
            slopes = np.clip(ratios * (ratios + room[open_]), 0, 1)
            room[open_] -= np.linalg.solve(identity + coupling[open_] * slopes[:, None], gap[:, :, None])[:, :, 0]
        return _mills(room)

    def log_bound(self) -> Floats:
        """The largest value of the estimate: an upper bound that is close to the probability."""
        values = self._shifts + self._ratios
        room = self._mean + self._shifts + np.einsum("jik,jk->ji", self._lower, values)
        return np.asarray((log_ndtr(room) + self._shifts * (self._shifts / 2 - values)).sum(axis=1))

    def log_estimate(self, uniforms: Floats) -> Floats:
        """`uniforms` is (element but the last, j)."""
        log, room = np.zeros(len(self._mean)), self._mean + self._shifts
        for element, uniform in enumerate(uniforms):
            shift, log_share = self._shifts[:, element], log_ndtr(room[:, element])
            value = shift - ndtri_exp(log_share + np.log(uniform))
            log += log_share + shift * (shift / 2 - value)
            room = room + self._lower[:, :, element] * value[:, None]
        return np.asarray(log + log_ndtr(room[:, -1]))


class RoughChance:
    """That weighted sums of independent coefficients are all positive, given their estimates and their prior's g.

    The bound is tabulated for typical estimates that are stretched by any factor. It is then corrected, for the
    estimates at hand, along the one combination of the sums that matters most. For a single sum that is exact.
    """

    def __init__(self, weights: Floats, estimates: Floats, variances: Floats) -> None:
        self._weights = weights[0]
        self._logs: Floats | None = None
        if len(weights) == 1:
            return
        mean, covariance = weights @ estimates, weights * variances @ weights.T
        size = max(float(np.abs(mean / np.sqrt(np.diag(covariance))).max()), 1e-12)
        stretched = Orthant(RADII[:, None] * mean / size, np.tile(covariance, (len(RADII), 1, 1)))
        slopes = stretched.slopes[RADII.searchsorted(min(size, RADII[-1]))]
        self._weights = slopes / slopes.max() @ weights
        variance = self._weights**2 @ variances
        self._logs = stretched.log_bound() - log_ndtr(RADII * (self._weights @ estimates) / math.sqrt(variance) / size)
        self._reach = size**2 * variance / (self._weights @ self._weights) / max(estimates @ estimates, 1e-300)

    def log_at(self, estimates: Floats, variances: Floats, g: Floats) -> Floats:
        """`estimates` and `variances` are (coefficient, j), and `g` is (node, 1)."""
        mean, variance = np.zeros((2, len(g), estimates.shape[1]))
        for weight, estimate, own in zip(self._weights, estimates, variances, strict=True):
            kept = weight * g / (g + own)
            mean += kept * estimate
            variance += kept * (weight * own)
        logs = log_ndtr(mean / np.sqrt(variance))
        if self._logs is not None:
            own = self._weights**2 @ variances / (self._weights @ self._weights)
            logs += np.interp(self._reach * (estimates**2).sum(axis=0) / own * g / (g + own), RADII**2, self._logs)
        return np.asarray(logs)


def _mills(x: Floats) -> Floats:
    """φ(x) / Φ(x)."""
    return np.asarray(math.sqrt(2 / math.pi) / erfcx(-np.minimum(x, 30) / math.sqrt(2)))


def log_t_cdf(t: Floats, df: float) -> Floats:
    """Where Student's distribution function underflows, it is the density times a short continued fraction."""
    logs = np.log(np.maximum(stdtr(df, t), 1e-300))
    if (far := logs < -600).any():
        a, square = df / 2, t[far] ** 2
        x, fraction = df / (df + square), np.ones(len(square))
        for m in range(FRACTION_TERMS, 0, -1):
            even = m * (0.5 - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
            fraction = 1 - (a + m - 1) * (a + m - 0.5) * x / ((a + 2 * m - 2) * (a + 2 * m - 1)) / (1 + even / fraction)
        logs[far] = -a * np.log1p(square / df) - np.log1p(df / square) / 2 - betaln(a, 0.5) - np.log(df * fraction)
    return np.asarray(logs)
