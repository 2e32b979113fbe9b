"""Pearson's, partial and Kendall's correlations."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from prereg.errors import NotComputableError, TooFewError
from prereg.evidence.numerics.arrays import Numbers, plain, refuse
from prereg.evidence.numerics.axis import Places
from prereg.evidence.priors import Beta
from prereg.evidence.result import Classical
from prereg.evidence.statistic import OneParameter, p_value
from prereg.evidence.truncation import Cut


@dataclass(frozen=True)
class Correlation(OneParameter):
    """Pearson's r in n pairs; a partial correlation where there are `controls`, the number of variables held fixed."""

    r: Numbers
    n: Numbers
    controls: Numbers = 0.0

    batched = ("r", "n", "controls")
    bounds = (-1.0, 1.0)

    def __post_init__(self) -> None:
        self._read_numbers(*self.batched)
        refuse(abs(self.r) > 1, "r must be between -1 and 1", self.r)
        refuse(self.controls < 0, "controls can't be below 0", self.controls)
        rule = "A correlation needs an n of at least 3, and one more for each control"
        refuse(self.n - self.controls < 3, rule, self.n, error=TooFewError)
        rule = "A perfect correlation can't come from normal data, so r must be short of ±1"
        refuse(abs(self.r) == 1, rule, self.r, "Check that the two columns differ.", NotComputableError)

    @np.errstate(divide="ignore")
    def log_likelihood(self, x: Numbers) -> Numbers:
        return self.log_likelihood_at(self.axis.at(x))

    def log_likelihood_at(self, at: Places) -> Numbers:
        n, r = self.n - self.controls, self.r
        gap = (np.exp(at.log_from_upper) * (1 + r) + np.exp(at.log_from_lower) * (1 - r)) / 2  # 1 - ρr
        powers = (n - 1) / 2 * (at.log_from_lower + at.log_from_upper) + (1.5 - n) * np.log(gap)
        # SciPy gives NaN within 1e-13 of 1, where the function is flat.
        return powers + np.log(special.hyp2f1(0.5, 0.5, n - 0.5, 1 - np.maximum(gap / 2, 1e-12)))

    def closed_form(self, cut: Cut) -> Numbers:
        """For a symmetric beta prior, where its series is short."""
        if not (isinstance(cut.prior, Beta) and cut.is_whole()):
            return math.nan
        a, n, square = cut.prior.a, self.n - self.controls, self.r**2
        usable = (a == cut.prior.b) & (a <= 20) & (square < 0.85)
        series = special.hyp2f1(a + 0.5, a + 0.5, n / 2 + a, np.where(usable, square, 0))
        factor = special.poch(a, 0.5) / special.poch((n - 1) / 2 + a, 0.5) * special.hyp2f1(0.5, 0.5, n - 0.5, 0.5)
        return np.where(usable, np.log(factor * series) + (a + 1 - n / 2) * np.log1p(-square), np.nan)

    def bump(self) -> tuple[Numbers, Numbers]:
        return self.r, (1 - self.r**2) / (self.n - self.controls) ** 0.5

    def effect(self) -> tuple[Numbers, Numbers]:
        """Fisher's z."""
        rule = "Fisher's z needs an n of at least 4, and one more for each control"
        refuse(self.n - self.controls <= 3, rule, self.n, error=TooFewError)
        return plain(np.arctanh(self.r)), (self.n - self.controls - 3) ** -0.5

    def classical(self, direction: str | None = None) -> Classical:
        df = self.n - self.controls - 2
        return Classical("r", self.r, (df,), p_value(self.r * (df / (1 - self.r**2)) ** 0.5, df, direction))


@dataclass(frozen=True)
class Kendall(OneParameter):
    """Kendall's tau-b in n pairs, with the normal likelihood of van Doorn et al. (2018)."""

    tau: Numbers
    n: Numbers

    batched = ("tau", "n")
    bounds = (-1.0, 1.0)
    arcsine = True

    def __post_init__(self) -> None:
        self._read_numbers(*self.batched)
        refuse(abs(self.tau) > 1, "tau must be between -1 and 1", self.tau)
        refuse(self.n < 2, "Kendall's tau needs an n of at least 2", self.n, error=TooFewError)

    def _z(self) -> Numbers:
        return self.tau * (4.5 * self.n * (self.n - 1) / (2 * self.n + 5)) ** 0.5

    def log_likelihood(self, x: Numbers) -> Numbers:
        return -0.5 * np.square(self._z() - 1.5 * np.sqrt(self.n) * x)

    def bump(self) -> tuple[Numbers, Numbers]:
        spread = 1 / (1.5 * self.n**0.5)
        return self._z() * spread, spread

    def effect(self) -> tuple[Numbers, Numbers]:
        """Tau, with the standard error that it has where there is no association."""
        return self.tau, ((2 * self.n + 5) / (4.5 * self.n * (self.n - 1))) ** 0.5

    def classical(self, direction: str | None = None) -> Classical:
        """The normal approximation, with no correction for ties."""
        return Classical("z", self._z(), (), p_value(self._z(), None, direction))
