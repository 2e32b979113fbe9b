"""Short routes to t tests whose prior is a normal or a Cauchy centred on no effect.

Throughout, `spread` is the prior's squared scale times the effective sample size, and results are the logs of
likelihood ratios averaged over the whole prior. NaN means that a route can't vouch for its answer.
"""

import math
from functools import cache

import numpy as np
from scipy import special

from prereg.evidence.integrand import Integrand
from prereg.evidence.numerics import quadrature
from prereg.evidence.numerics.arrays import Floats, Numbers

STEP = 0.36
LONGEST_RULE = 40  # in pairs of units of log g
COLUMNS_AT_ONCE = 384  # so that the values stay in the processor's cache
# The trapezoid rule's error is about the square of its difference from the rule with every other node.
LARGEST_DIFFERENCE = 3e-5
LAST_NONCENTRALITY = 7.5  # against the data, the likelihood ratio is below exp(-λ²/2)


def log_normal_mean(t: Numbers, df: Numbers, spread: Numbers, side: int) -> Numbers:
    """With a `side` of ±1, over that half of the prior alone."""
    growth = t * t * spread / (df * (1 + spread) + t * t)
    whole = ((df + 1) * np.log1p(growth) - np.log1p(spread)) / 2
    if not side:
        return whole
    share = special.stdtr(df + 1, side * np.sign(t) * np.sqrt((df + 1) * growth))
    return whole + np.log(np.where(share > 1e-250, share, np.nan))


@cache
def _rule(length: int) -> tuple[Floats, Floats]:
    """Relative variances g, and two rows of weights for them: of the whole rule, and of its difference from half.

    A Cauchy is a normal whose variance is inverse chi-squared. The nodes are even in log g over `length` pairs of
    units, where the integrand may have its mass, and then spread out along its exponential tail.
    """
    bend = 2 * length + 2
    u = np.arange(-4.2, bend + 3.4, STEP)
    log_g = u + np.exp(u - bend)
    weights = STEP * (1 + np.exp(u - bend)) * np.exp(-(log_g + np.exp(-log_g)) / 2) / math.sqrt(2 * math.pi)
    return np.exp(log_g), np.stack([weights, weights * (-1) ** np.arange(len(u))])


def _mixed(g: Floats, weights: Floats, ratio: Numbers, power: Numbers, spread: Numbers) -> Floats:
    shrunk = 1 / (1 + spread * g)
    return np.asarray(weights @ (np.exp(np.log1p(ratio * shrunk) * -power) * np.sqrt(shrunk)))


def log_cauchy_mean_of_one(t: float, df: float, spread: float) -> float:
    """The same as `log_cauchy_mean`, without the cost of arrays."""
    if not 1e-30 * (1 + t * t) < spread < 1e100:
        return math.nan
    ratio, power = t * t / df, (df + 1) / 2
    length = max(math.ceil(math.log((1 + t * t) / spread) / 2), 0)
    total, difference = _mixed(*_rule(length), ratio, power, spread).tolist()
    return math.log(total) + power * math.log1p(ratio) if abs(difference) < LARGEST_DIFFERENCE * total else math.nan


def log_cauchy_mean(t: Numbers, df: Numbers, spread: Numbers) -> Numbers:
    """Under a Cauchy prior, as a mixture of normal priors."""
    shape = np.broadcast(t, df, spread).shape
    t, df, spread = (np.broadcast_to(values, shape).reshape(-1) for values in (t, df, spread))
    ratio, power = t * t / df, (df + 1) / 2
    lengths = np.fmin(np.maximum(np.ceil(np.log((1 + t * t) / spread) / 2), 0), LONGEST_RULE).astype(np.intp)
    total, difference = sums = np.zeros((2, len(t)))
    for length in np.flatnonzero(np.bincount(lengths)[:LONGEST_RULE]):
        g, weights = _rule(int(length))
        rows = np.flatnonzero(lengths == length)
        for some in np.array_split(rows, len(rows) // COLUMNS_AT_ONCE + 1):
            sums[:, some] = _mixed(g[:, None], weights, ratio[some], power[some], spread[some])
    trusted = np.abs(difference) < LARGEST_DIFFERENCE * total
    return np.where(trusted, np.log(total) + power * np.log1p(ratio), np.nan).reshape(shape)


class AgainstTheData(Integrand):
    """The negative half of a centred prior, under a positive t. Both factors only fall, so two panels will do."""

    def first_panels(self, count: int) -> quadrature.Panels:
        assert self.likelihood is not None
        centre, spread = self.likelihood.bump()
        scale = np.minimum(self.cut.prior.bump(0.0, self.cut.axis)[1], spread / (1 + centre / spread)) + np.zeros(count)
        start = -np.arcsinh(LAST_NONCENTRALITY * spread / scale)
        return quadrature.Panels(np.arange(count), np.zeros(count), scale, start, np.zeros(count)).halved()
