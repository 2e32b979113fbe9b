"""The likelihood of a mean under a prior on the SD, for the thousands of studies of a design analysis."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from prereg.evidence.numerics.arrays import Floats, Numbers
from prereg.evidence.numerics.interpolation import Interpolated
from prereg.evidence.one_parameter.raw_units import Mean, Spread
from prereg.evidence.priors import Prior

TOLERANCE = 1e-7


@dataclass(frozen=True)
class InterpolatedMean(Mean):
    """The integral over the SD depends only on n and the root mean square about x, so all studies share a table of it.

    `unit` is a typical SD. The SD's prior has a density, and holds no arrays.
    """

    unit: float = 1

    def log_likelihood(self, x: Numbers) -> Numbers:
        rms = np.hypot(self.sd * np.sqrt(1 - 1 / self.n), x - self.mean)
        n, stretched = np.broadcast_arrays(self.n, np.arcsinh(np.log(np.clip(rms / self.unit, 1e-30, 1e30))))
        return n * np.sinh(_table(self.sd_prior, self.unit)(n.ravel(), stretched.ravel()).reshape(n.shape))


@lru_cache(maxsize=4)
def _table(sd_prior: Prior, unit: float) -> Interpolated:
    """Both scales are compressed, since far from the data the log likelihood falls ever faster."""

    def exact(n: Floats, stretched: Floats) -> Floats:
        log_value, _ = Spread(np.sinh(stretched) + math.log(unit), n, math.log(unit)).log_marginal(sd_prior)
        return np.asarray(np.arcsinh(log_value / n))

    return Interpolated(exact, TOLERANCE)
