"""Statistics for priors in the outcome's own units."""

import math
from dataclasses import dataclass

import numpy as np

from prereg.errors import NotComputableError, TooFewError
from prereg.evidence.numerics.arrays import Numbers, anywhere, plain, refuse
from prereg.evidence.numerics.axis import Places, axis_over
from prereg.evidence.priors import InverseGamma, Point, Prior
from prereg.evidence.result import Classical, Observed, vouched
from prereg.evidence.statistic import OneParameter, check_priors, margin, p_value
from prereg.evidence.truncation import Cut

SPREADS = (0.0, math.inf)


@dataclass(frozen=True)
class Estimate(OneParameter):
    """An estimate and its standard error: a normal likelihood, or a shifted and scaled t where there is a `df`."""

    estimate: Numbers
    se: Numbers
    df: Numbers = None

    batched = ("estimate", "se", "df")

    def __post_init__(self) -> None:
        self._read_numbers(*self.batched)
        refuse(self.se <= 0, "se must be above 0", self.se, error=NotComputableError)
        if self.df is not None:
            refuse(self.df <= 0, "df must be above 0", self.df, error=NotComputableError)

    def log_likelihood(self, x: Numbers) -> Numbers:
        square = np.square((x - self.estimate) / self.se)
        return -0.5 * square if self.df is None else -(self.df + 1) / 2 * np.log1p(square / self.df)

    def effect(self) -> tuple[Numbers, Numbers]:
        return self.estimate, self.se

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical:
        value = (self.estimate - (self.null if against is None else against)) / self.se
        name, df = ("z", ()) if self.df is None else ("t", (self.df,))
        return Classical(name, value, df, p_value(value, self.df, direction))

    def observed(self, level: float = 0.95) -> Observed:
        half = margin(self.se, self.df, level)
        return Observed(self.estimate, self.estimate - half, self.estimate + half)


@dataclass(frozen=True)
class Mean(OneParameter):
    """The mean and SD (with n - 1) of a normal sample, whose true SD has a prior. A point prior is a known SD.

    One observation has no SD: give 0.
    """

    mean: Numbers
    sd: Numbers
    n: Numbers
    sd_prior: Prior

    batched = ("mean", "sd", "n", "sd_prior")

    def __post_init__(self) -> None:
        self._read_numbers("mean", "sd", "n")
        check_priors(self, self.sd_prior)
        refuse(self.n < 1, "A mean needs an n of at least 1", self.n, error=TooFewError)
        refuse(self.sd < 0, "sd can't be below 0", self.sd)
        if isinstance(self.sd_prior, Point):
            refuse(self.sd_prior.value <= 0, "A known SD must be above 0", self.sd_prior.value)
            return
        flat = (self.n == 1) | (self.sd == 0)
        if (
            anywhere(flat)
            and not isinstance(self.sd_prior, InverseGamma)
            and anywhere(flat & (self._cut().ends()[0] == 0))
        ):
            raise (TooFewError if anywhere(self.n == 1) else NotComputableError).of(
                "The data have no spread yet, and sd_prior allows an SD of 0.",
                "Wait for more data, or give sd_prior a lower limit.",
            )

    def _cut(self) -> Cut:
        return Cut.of(self.sd_prior, axis_over(SPREADS), 0.0, None)

    def log_likelihood(self, x: Numbers) -> Numbers:
        if isinstance(self.sd_prior, Point):
            return -self.n / 2 * np.square((x - self.mean) / self.sd_prior.value)
        log_rms = np.log(np.hypot(self.sd * np.sqrt(1 - 1 / self.n), x - self.mean))
        log_value, error = Spread(log_rms, self.n, np.log(self._likely_sd())).log_marginal(self.sd_prior)
        return vouched(log_value, error).log_bf10

    def _likely_sd(self) -> Numbers:
        if isinstance(self.sd_prior, Point):
            return self.sd_prior.value
        cut = self._cut()
        centre, spread = cut.prior.bump(0.0, cut.axis)
        return plain(np.clip(np.where((self.sd > 0) & (self.n > 1), self.sd, np.maximum(centre, spread)), *cut.ends()))

    def effect(self) -> tuple[Numbers, Numbers]:
        return self.mean, self._likely_sd() / self.n**0.5

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical | None:
        estimate = self._classical_estimate()
        return estimate.classical(direction, against) if estimate else None

    def observed(self, level: float = 0.95) -> Observed | None:
        estimate = self._classical_estimate()
        return estimate.observed(level) if estimate else None

    def _classical_estimate(self) -> Estimate | None:
        if isinstance(self.sd_prior, Point):
            return Estimate(*self.effect())
        if anywhere((self.n == 1) | (self.sd == 0)):
            return None
        return Estimate(self.mean, self.sd / self.n**0.5, self.n - 1)


@dataclass(frozen=True)
class Spread(OneParameter):
    """The likelihood of an SD, given n deviations from a known mean. `log_unit` keeps it free of the units."""

    log_rms: Numbers
    n: Numbers
    log_unit: Numbers

    batched = ("log_rms", "n", "log_unit")
    bounds = SPREADS

    def log_likelihood(self, x: Numbers) -> Numbers:
        return self.log_likelihood_at(self.axis.at(x))

    def log_likelihood_at(self, at: Places) -> Numbers:
        log_sd = at.log_from_lower
        return self.n * (self.log_unit - log_sd - np.expm1(2 * (self.log_rms - log_sd)) / 2)

    def effect(self) -> tuple[Numbers, Numbers]:
        rms = np.exp(np.maximum(self.log_rms, self.log_unit - 20))
        return rms, rms / np.sqrt(2 * self.n)
