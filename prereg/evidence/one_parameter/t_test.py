"""t statistics, for priors on Cohen's d."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from prereg.errors import TooFewError
from prereg.evidence.numerics import noncentral
from prereg.evidence.numerics.arrays import Numbers, anywhere, plain, refuse
from prereg.evidence.one_parameter import t_shortcuts
from prereg.evidence.priors import Cauchy, HalfNormal, Normal, Prior
from prereg.evidence.result import BayesFactor, Classical, Observed
from prereg.evidence.statistic import LIKELIHOOD_ERROR, OneParameter, accepted, is_zero, p_of_tails, p_value, rounding
from prereg.evidence.truncation import Cut


class Standardized(OneParameter):
    """A t statistic whose noncentrality is d times the root of `effective_n`."""

    t: Numbers
    effective_n: Numbers
    df: Numbers

    def log_likelihood(self, x: Numbers) -> Numbers:
        if not anywhere(x != 0):
            return plain(np.zeros(np.broadcast(x, self.t, self.effective_n, self.df).shape))
        return noncentral.log_likelihood_ratio(x * np.sqrt(self.effective_n), self.t, self.df)

    def weigh(self, h1: Prior, h0: Prior | None = None, direction: str | None = None) -> BayesFactor:
        """One default test is asked for so often, in users' own loops, that it skips the general machinery."""
        if h0 is None and direction is None and type(h1) is Cauchy and not h1.is_cut:
            numbers = self.t, self.df, self.effective_n, h1.scale, h1.location
            if all(type(number) is float for number in numbers) and h1.location == 0:
                log_bf10 = t_shortcuts.log_cauchy_mean_of_one(self.t, self.df, self.effective_n * h1.scale * h1.scale)
                if math.isfinite(log_bf10):
                    return BayesFactor(log_bf10, rounding(log_bf10))
        return super().weigh(h1, h0, direction)

    def closed_form(self, cut: Cut) -> Numbers:
        side = cut.side_of_zero()
        centre, scale = cut.prior.bump(cut.origin, cut.axis)
        if side is None or not isinstance(cut.prior, Normal | HalfNormal | Cauchy) or anywhere(centre != 0):
            return math.nan
        spread = self.effective_n * np.square(scale)
        if not isinstance(cut.prior, Cauchy):
            return t_shortcuts.log_normal_mean(self.t, self.df, spread, side)
        whole = t_shortcuts.log_cauchy_mean(self.t, self.df, spread)
        if not side:
            return whole
        # The half that goes against the data is the smaller, so taking it from the whole loses nothing.
        negative = cut.altered(pieces=((-math.inf, 0.0),))
        against, error = t_shortcuts.AgainstTheData(negative, self.altered(t=abs(self.t))).log_integral()
        half = np.where(side * self.t > 0, whole + np.log1p(-np.exp(against - whole)), against)
        return np.where(error < LIKELIHOOD_ERROR, half, np.nan)

    def bump(self) -> tuple[Numbers, Numbers]:
        return noncentral.effect(self.t, self.effective_n, self.df)

    def effect(self) -> tuple[Numbers, Numbers]:
        """Cohen's d, and its usual large-sample standard error."""
        d = self.t / self.effective_n**0.5
        return d, (1 / self.effective_n + d * d / (2 * self._observations())) ** 0.5

    def _observations(self) -> Numbers:
        return self.df

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical:
        """Against another d than 0, t has a noncentral distribution."""
        if is_zero(against):
            return Classical("t", self.t, (self.df,), p_value(self.t, self.df, direction))
        centre = against * np.sqrt(self.effective_n)
        tails = (
            (special.nctdtr(self.df, sign * centre, sign * self.t), sign * self.t > sign * centre) for sign in (1, -1)
        )
        # SciPy gives NaN far out, where a tail is 0 or 1.
        below, above = (np.where(np.isnan(tail), is_whole, tail) for tail, is_whole in tails)
        return Classical("t", self.t, (self.df,), p_of_tails(below, above, direction))

    def observed(self, level: float = 0.95) -> Observed:
        """Cohen's d, with the interval from the noncentral t distribution."""
        return accepted(lambda d: self.classical(against=d).p, *self.bump(), level)


@dataclass(frozen=True)
class Contrast(Standardized):
    """A standardized contrast, as `T.of` gives it."""

    t: Numbers
    effective_n: Numbers
    df: Numbers

    batched = ("t", "effective_n", "df")

    def __post_init__(self) -> None:
        self._read_numbers(*self.batched)
        refuse(self.effective_n <= 0, "effective_n must be above 0", self.effective_n)
        refuse(self.df < 1, "A t test needs a df of at least 1", self.df, error=TooFewError)


@dataclass(frozen=True)
class T(Standardized):
    """Student's t for one sample or pairs (`n1`), or for two groups with equal variances (`n1` and `n2`)."""

    t: Numbers
    n1: Numbers
    n2: Numbers = None

    batched = ("t", "n1", "n2", "effective_n", "df")

    def __post_init__(self) -> None:
        self._read_numbers("t", "n1", "n2")
        noncentral.check_sizes(self.n1, self.n2)
        self.__dict__["effective_n"], self.__dict__["df"] = noncentral.size_and_df(self.n1, self.n2)

    @staticmethod
    def of(t: Numbers, effective_n: Numbers, df: Numbers) -> Contrast:
        """For a contrast with weights w over groups of sizes n, `effective_n` is 1 / Σ(w²/n)."""
        return Contrast(t, effective_n, df)

    def _observations(self) -> Numbers:
        return self.n1 if self.n2 is None else self.n1 + self.n2
