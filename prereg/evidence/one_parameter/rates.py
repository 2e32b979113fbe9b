"""Counts of successes: the likelihood of one rate."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from prereg.errors import TooFewError
from prereg.evidence.numerics.arrays import Numbers, plain, refuse, times
from prereg.evidence.numerics.axis import Places
from prereg.evidence.one_parameter.raw_units import Estimate
from prereg.evidence.priors import LARGEST_EXACT_BETA, Beta
from prereg.evidence.result import Classical, Observed
from prereg.evidence.statistic import OneParameter
from prereg.evidence.truncation import Cut, check_direction


def check_counts(successes: Numbers, trials: Numbers, suffix: str = "") -> None:
    """Refuses impossible counts. The `suffix` tells the groups apart in the message."""
    refuse(trials < 1, f"trials{suffix} must be at least 1", trials, error=TooFewError)
    rule = f"successes{suffix} must be between 0 and trials{suffix}"
    refuse((successes < 0) | (successes > trials), rule, successes)


@dataclass(frozen=True)
class Binomial(OneParameter):
    """Successes in independent trials. `against` is the rate of the null hypothesis."""

    successes: Numbers
    trials: Numbers
    against: Numbers = 0.5

    batched = ("successes", "trials", "against")
    bounds = (0.0, 1.0)

    def __post_init__(self) -> None:
        self._read_numbers(*self.batched)
        check_counts(self.successes, self.trials)
        refuse((self.against < 0) | (self.against > 1), "against must be a rate between 0 and 1", self.against)

    @property
    def null(self) -> Numbers:
        return self.against

    @np.errstate(divide="ignore", invalid="ignore")
    def log_likelihood(self, x: Numbers) -> Numbers:
        return self.log_likelihood_at(self.axis.at(x))

    def log_likelihood_at(self, at: Places) -> Numbers:
        return times(self.successes, at.log_from_lower) + times(self.trials - self.successes, at.log_from_upper)

    def closed_form(self, cut: Cut) -> Numbers:
        if not isinstance(prior := cut.prior, Beta):
            return math.nan
        after = prior.altered(a=prior.a + self.successes, b=prior.b + (self.trials - self.successes))
        log_kept = 0.0 if cut.is_whole() else cut.altered(prior=after).log_mass_from_tails()
        log_ratio = special.betaln(after.a, after.b) - special.betaln(prior.a, prior.b)
        return np.where(after.a + after.b < LARGEST_EXACT_BETA, log_ratio + log_kept, np.nan)

    def bump(self) -> tuple[Numbers, Numbers]:
        rate = (self.successes + 0.5) / (self.trials + 1)
        return rate, (rate * (1 - rate) / (self.trials + 1)) ** 0.5

    def effect(self) -> tuple[Numbers, Numbers]:
        """The rate less `against`. The standard error adds half a success and half a failure, so it is never 0."""
        return self.successes / self.trials - self.against, self.bump()[1]

    def observed(self, level: float = 0.95) -> Observed:
        """The rate, with Clopper and Pearson's interval."""
        k, rest, tail = self.successes, self.trials - self.successes, (1 - level) / 2
        lower = np.where(k > 0, special.betaincinv(k, rest + 1, tail), 0)
        upper = np.where(rest > 0, special.betainccinv(k + 1, rest, tail), 1)
        return Observed(k / self.trials, plain(lower), plain(upper))

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical:
        """The exact test. With no direction, p sums every count that is no more probable than the one seen."""
        check_direction(direction)
        if against is not None:
            return self.altered(against=np.clip(against, 0, 1)).classical(direction)
        one_sided = self._at_least if direction == "greater" else self._at_most
        p = one_sided(self.successes) if direction else self._two_sided()
        return Classical("successes", self.successes, (), plain(p))

    def _at_least(self, k: Numbers) -> Numbers:
        tail = special.betainc(k, self.trials - k + 1, self.against)
        return np.where(k <= 0, 1, np.where(k > self.trials, 0, tail))

    def _at_most(self, k: Numbers) -> Numbers:
        tail = special.betaincc(k + 1, self.trials - k, self.against)
        return np.where(k < 0, 0, np.where(k >= self.trials, 1, tail))

    def _log_probability(self, k: Numbers) -> Numbers:
        rest = self.trials - k
        return special.xlogy(k, self.against) + special.xlog1py(rest, -self.against) - special.betaln(k + 1, rest + 1)

    def _two_sided(self) -> Numbers:
        """Bisects for the first count on the other side of the mean that is as improbable."""
        k, expected = self.successes, self.trials * self.against
        low, limit = k < expected, self._log_probability(k) + 1e-7
        inner = np.where(low, np.ceil(expected) - 1, np.floor(expected) + 1)
        outer = np.where(low, self.trials + 1, -1)
        for _ in range(int(np.max(self.trials, initial=1) + 2).bit_length()):
            middle = np.where(np.abs(outer - inner) > 1, (inner + outer) // 2, outer)
            rare = self._log_probability(np.clip(middle, 0, self.trials)) <= limit
            inner, outer = np.where(rare, inner, middle), np.where(rare, middle, outer)
        return np.minimum(self._at_most(np.where(low, k, outer)) + self._at_least(np.where(low, outer, k)), 1)


@dataclass(frozen=True)
class MeanRate(Estimate):
    """The mean of the participants' own rates. `against` is the rate of the null hypothesis."""

    against: float = 0.5

    bounds = (0.0, 1.0)

    @property
    def null(self) -> float:
        return self.against
