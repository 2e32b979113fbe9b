"""Counts of successes: one rate, or the log odds ratio of two."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from prereg.errors import TooFewError
from prereg.evidence.numerics.arrays import Batched, Floats, Numbers, plain, refuse, times
from prereg.evidence.numerics.axis import Places
from prereg.evidence.priors import LARGEST_EXACT_BETA, Beta
from prereg.evidence.result import Classical
from prereg.evidence.statistic import OneParameter, p_value
from prereg.evidence.truncation import Cut, check_direction

BASELINE_NODES = 56
BASELINE_DROP = 26.0  # the baseline is integrated as far as its log density has fallen by this
MOST_STEPS = 200


def _check_counts(successes: Numbers, trials: Numbers, suffix: str = "") -> None:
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
        _check_counts(self.successes, self.trials)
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

    def classical(self, direction: str | None = None) -> Classical:
        """The exact test. With no direction, p sums every count that is no more probable than the one seen."""
        check_direction(direction)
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
class TwoProportions(OneParameter):
    """Two binomial counts. The parameter is the log odds of the first less that of the second.

    The mean of the two log odds has a standard normal prior under both hypotheses, and is integrated out.
    """

    successes1: Numbers
    trials1: Numbers
    successes2: Numbers
    trials2: Numbers

    batched = ("successes1", "trials1", "successes2", "trials2")

    def __post_init__(self) -> None:
        self._read_numbers(*self.batched)
        _check_counts(self.successes1, self.trials1, "1")
        _check_counts(self.successes2, self.trials2, "2")

    def log_likelihood(self, x: Numbers) -> Numbers:
        baseline = _Baseline(self, np.divide(x, 2))
        shape = baseline.batch_shape
        return baseline.flattened(shape).log_integral(math.prod(shape)).reshape(shape)

    def dies_away(self) -> Numbers:
        """Not for all successes against none."""
        a, b, c, d = self._cells(0)
        return (a + d > 0) & (b + c > 0)

    def _cells(self, added: Numbers) -> list[Numbers]:
        cells = self.successes1, self.trials1 - self.successes1, self.successes2, self.trials2 - self.successes2
        return [cell + added for cell in cells]

    def effect(self) -> tuple[Numbers, Numbers]:
        """The log odds ratio, with a half added to every cell of a table that has an empty one."""
        a, b, c, d = self._cells(0.5 * (math.prod(self._cells(0)) == 0))
        return plain(np.log(a * d / (b * c))), (1 / a + 1 / b + 1 / c + 1 / d) ** 0.5

    def classical(self, direction: str | None = None) -> Classical:
        """The pooled z test, whose square is Pearson's chi-squared."""
        pooled = (self.successes1 + self.successes2) / (self.trials1 + self.trials2)
        variance = pooled * (1 - pooled) * (1 / self.trials1 + 1 / self.trials2)
        z = plain(
            (self.successes1 / self.trials1 - self.successes2 / self.trials2) / np.sqrt(np.fmax(variance, 1e-300))
        )
        return Classical("z", z, (), p_value(z, None, direction))


@dataclass(frozen=True)
class _Baseline(Batched):
    """The joint density of the counts and the mean log odds, which is log-concave, at a given log odds ratio."""

    counts: TwoProportions
    half_ratio: Numbers

    batched = ("counts", "half_ratio")

    def _groups(self, mean: Numbers) -> list[tuple[Numbers, Numbers, Numbers]]:
        counts = self.counts
        first = counts.successes1, counts.trials1, mean + self.half_ratio
        return [first, (counts.successes2, counts.trials2, mean - self.half_ratio)]

    def _log_density(self, mean: Numbers) -> Numbers:
        total = -0.5 * mean * mean
        for successes, trials, odds in self._groups(mean):
            against_odds = successes * np.minimum(odds, 0) - (trials - successes) * np.maximum(odds, 0)
            total += against_odds - trials * np.log1p(np.exp(-np.minimum(np.abs(odds), 100)))
        return total

    def _slope_and_bend(self, mean: Numbers) -> tuple[Numbers, Numbers]:
        slope, bend = -mean, 1.0
        for successes, trials, odds in self._groups(mean):
            rate = 0.5 + 0.5 * np.tanh(odds / 2)
            slope, bend = slope + successes - trials * rate, bend + trials * rate * (1 - rate)
        return slope, bend

    def _mode(self, count: int) -> Floats:
        """Newton's method, kept inside a bracket that the prior's slope gives."""
        a, b, c, d = self.counts._cells(np.zeros(count))
        low, high = -(b + d) - 1, a + c + 1
        mode, open_rows = np.log((a + c + 1) / (b + d + 1)), np.arange(count)
        for step in range(MOST_STEPS):
            mean = mode[open_rows]
            slope, bend = self.take(open_rows)._slope_and_bend(mean)
            low, high = np.where(slope > 0, mean, low), np.where(slope > 0, high, mean)
            stepped = mean + slope / bend
            trusted = (low < stepped) & (stepped < high) & (step % 4 < 3)
            moving = slope * slope > 1e-3 * bend
            halfway = np.sinh((np.arcsinh(low) + np.arcsinh(high)) / 2)
            open_rows, low, high = open_rows[moving], low[moving], high[moving]
            mode[open_rows] = np.where(trusted, stepped, halfway)[moving]
            if not len(open_rows):
                break
        return np.asarray(mode)

    def log_integral(self, count: int) -> Floats:
        """The trapezoid rule, between ends that Newton's method finds from outside."""
        mode = self._mode(count)
        top, farthest = self._log_density(mode), math.sqrt(2 * BASELINE_DROP) + 0.1
        side = np.array([[-1.0], [1.0]])
        reach = farthest / np.sqrt(self._slope_and_bend(mode)[1])
        for _ in range(4):
            ends = mode + side * reach
            excess = self._log_density(ends) - top + BASELINE_DROP
            reach = np.fmin(np.fmax(reach - side * excess / self._slope_and_bend(ends)[0], reach / 4), farthest)
        step, total = reach.sum(axis=0) / (BASELINE_NODES - 1), np.zeros(count)
        for nodes in np.array_split(np.arange(BASELINE_NODES), min(count // 256 + 1, BASELINE_NODES)):
            logs = self._log_density(mode - reach[0] + nodes[:, None] * step) - top
            total += np.exp(np.clip(logs, -100, 1)).sum(axis=0)
        return np.asarray(top + np.log(total * step))
