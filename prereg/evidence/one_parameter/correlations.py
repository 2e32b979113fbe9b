"""Pearson's, Spearman's and Kendall's correlations."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from prereg.errors import NotComputableError, TooFewError
from prereg.evidence.numerics.arrays import Numbers, plain, refuse
from prereg.evidence.numerics.axis import Places
from prereg.evidence.priors import Beta
from prereg.evidence.result import Classical, Observed
from prereg.evidence.statistic import OneParameter, is_zero, margin, p_value
from prereg.evidence.truncation import Cut

LARGEST = 1 - 1e-15  # keeps Fisher's z finite


@dataclass(frozen=True)
class _PartialCorrelation(OneParameter):
    """What Pearson's and Spearman's correlations share. A subclass gives `log_likelihood_at`."""

    r: Numbers
    n: Numbers
    controls: Numbers = 0.0

    batched = ("r", "n", "controls")
    bounds = (-1.0, 1.0)

    def __post_init__(self) -> None:
        self._read_numbers(*self.batched)
        refuse(abs(self.r) > 1, "r must be between -1 and 1", self.r)
        refuse(self.controls < 0, "controls can't be below 0", self.controls)

    @np.errstate(divide="ignore")
    def log_likelihood(self, x: Numbers) -> Numbers:
        return self.log_likelihood_at(self.axis.at(x))


@dataclass(frozen=True)
class Correlation(_PartialCorrelation):
    """Pearson's r in n pairs; a partial correlation where there are `controls`, the number of variables held fixed."""

    def __post_init__(self) -> None:
        super().__post_init__()
        rule = "A correlation needs an n of at least 3, and one more for each control"
        refuse(self.n - self.controls < 3, rule, self.n, error=TooFewError)
        rule = "A perfect correlation can't come from normal data, so r must be short of ±1"
        refuse(abs(self.r) == 1, rule, self.r, "Check that the two columns differ.", NotComputableError)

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

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical:
        return _test_of_r("r", self.r, self.n - self.controls, self._se(), direction, against)

    def observed(self, level: float = 0.95) -> Observed:
        return _fisher_interval(self.r, self._se(), level)

    def _se(self) -> Numbers:
        """Of Fisher's z. With three pairs it has no bound."""
        return np.maximum(self.n - self.controls - 3, 1e-300) ** -0.5


@dataclass(frozen=True)
class Spearman(_PartialCorrelation):
    """Spearman's correlation in n pairs. Its Fisher's z is normal, with the variance of Bonett and Wright (2000)."""

    def __post_init__(self) -> None:
        super().__post_init__()
        rule = "Spearman's correlation needs an n of at least 4, and one more for each control"
        refuse(self.n - self.controls < 4, rule, self.n, error=TooFewError)

    def log_likelihood_at(self, at: Places) -> Numbers:
        se = self._se(at.x)
        return -0.5 * np.square((self.effect()[0] - (at.log_from_lower - at.log_from_upper) / 2) / se) - np.log(se)

    def _se(self, rho: Numbers) -> Numbers:
        return np.sqrt((1 + rho * rho / 2) / (self.n - self.controls - 3))

    def _short_of_perfect(self) -> Numbers:
        """Ranks can agree perfectly by chance. That counts as half way to the nearest order that does not."""
        largest = np.minimum(1 - 6 / (self.n**3 - self.n), LARGEST)
        return np.clip(self.r, -largest, largest)

    def bump(self) -> tuple[Numbers, Numbers]:
        r = self._short_of_perfect()
        return r, (1 - r * r) * self._se(r)

    def effect(self) -> tuple[Numbers, Numbers]:
        """Fisher's z."""
        return plain(np.arctanh(self._short_of_perfect())), plain(self._se(self.r))

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical:
        r = self._short_of_perfect()
        return replace(_test_of_r("rₛ", r, self.n - self.controls, self._se(r), direction, against), value=self.r)

    def observed(self, level: float = 0.95) -> Observed:
        return _fisher_interval(self.r, self._se(self.r), level, self._short_of_perfect())


@dataclass(frozen=True)
class Kendall(OneParameter):
    """Kendall's tau-b in n pairs, with the normal likelihood of van Doorn et al. (2018).

    `inflation` is the variance of tau-b under H0 with the data's ties, over its variance with none.
    """

    tau: Numbers
    n: Numbers
    inflation: Numbers = 1.0

    batched = ("tau", "n", "inflation")
    bounds = (-1.0, 1.0)
    arcsine = True

    def __post_init__(self) -> None:
        self._read_numbers(*self.batched)
        refuse(abs(self.tau) > 1, "tau must be between -1 and 1", self.tau)
        refuse(self.n < 2, "Kendall's tau needs an n of at least 2", self.n, error=TooFewError)
        refuse(self.inflation <= 0, "inflation must be above 0", self.inflation)

    def log_likelihood(self, x: Numbers) -> Numbers:
        centre, spread = self.bump()
        return -0.5 * np.square((centre - x) / spread)

    def bump(self) -> tuple[Numbers, Numbers]:
        spread = (self.inflation / self.n) ** 0.5 / 1.5
        return self.tau / self.effect()[1] * spread, spread

    def effect(self) -> tuple[Numbers, Numbers]:
        """Tau, with the standard error that it has where there is no association."""
        return self.tau, (self.inflation * untied_variance(self.n)) ** 0.5

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical:
        """The normal approximation: for tau itself against 0, and for its Fisher's z against any other value."""
        se = self.effect()[1]
        z = self.tau / se if is_zero(against) else (_fisher(self._short_of_perfect()) - _fisher(against)) / se
        return Classical("z", plain(z), (), p_value(z, None, direction))

    def observed(self, level: float = 0.95) -> Observed:
        return _fisher_interval(self.tau, self.effect()[1], level, self._short_of_perfect())

    def _short_of_perfect(self) -> Numbers:
        largest = 1 - 2 / (self.n * (self.n - 1))
        return np.clip(self.tau, -largest, largest)


def untied_variance(n: Numbers) -> Numbers:
    """Of Kendall's tau, where there are no ties and no association."""
    return (2 * n + 5) / (4.5 * n * (n - 1))


def _fisher(r: Numbers) -> Numbers:
    return np.arctanh(np.clip(r, -LARGEST, LARGEST))


def _test_of_r(name: str, r: Numbers, n: Numbers, se: Numbers, direction: str | None, against: Numbers) -> Classical:
    """The t test against 0, and that of Fisher's z against any other value."""
    if is_zero(against):
        return Classical(name, r, (n - 2,), p_value(r * ((n - 2) / (1 - r**2)) ** 0.5, n - 2, direction))
    return Classical(name, r, (n - 2,), p_value((_fisher(r) - _fisher(against)) / se, None, direction))


def _fisher_interval(r: Numbers, se: Numbers, level: float, centre: Numbers = None) -> Observed:
    """An interval for Fisher's z, turned back. It reaches a perfect correlation that was seen."""
    z, half = _fisher(r if centre is None else centre), margin(se, None, level)
    return Observed(r, plain(np.minimum(np.tanh(z - half), r)), plain(np.maximum(np.tanh(z + half), r)))
