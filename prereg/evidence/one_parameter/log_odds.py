"""Counts of successes on the scale of log odds: two proportions, and yes/no data under a prior on means."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from prereg.errors import InputError
from prereg.evidence.fisher import FISHER, fisher_p, is_sparse, log_odds_ratio
from prereg.evidence.numerics.arrays import Batched, Floats, Numbers, anywhere, plain
from prereg.evidence.one_parameter.rates import Binomial, check_counts
from prereg.evidence.one_parameter.raw_units import Estimate
from prereg.evidence.priors import Normal, Prior
from prereg.evidence.result import Classical, Observed, vouched
from prereg.evidence.statistic import OneParameter, check_priors, is_zero, p_value

WIDE_BASELINE = Normal(0.0, 10.0)  # nearly flat over every rate that a sample can show
BASELINE_NODES, BASELINE_STEP = 56, 0.5  # the fewest nodes, and the widest step between them
BASELINE_DROP = 26.0  # the baseline is integrated as far as its log density has fallen by this
MOST_STEPS = 200


@dataclass(frozen=True)
class TwoProportions(OneParameter):
    """Two binomial counts. The parameter is the log odds of the first less that of the second.

    `baseline` is the prior of the mean of the two log odds under both hypotheses, which is integrated out.
    """

    successes1: Numbers
    trials1: Numbers
    successes2: Numbers
    trials2: Numbers
    baseline: Prior = WIDE_BASELINE
    exact: bool = True
    """Whether p is Fisher's where an expected count is below 5."""

    batched = ("successes1", "trials1", "successes2", "trials2")

    def __post_init__(self) -> None:
        self._read_numbers(*self.batched)
        check_counts(self.successes1, self.trials1, "1")
        check_counts(self.successes2, self.trials2, "2")
        check_priors(self, self.baseline)
        if self.baseline.batch_shape:
            raise InputError.of("The numbers of the baseline prior can't be arrays.")

    def log_likelihood(self, x: Numbers) -> Numbers:
        baseline, prior = _Baseline(self, np.divide(x, 2)), self.baseline
        if not isinstance(prior, Normal) or prior.is_cut or prior.sd > WIDE_BASELINE.sd:
            log, error = baseline.log_marginal(prior)
            # So far out that only a prior with the same extravagance would give it any weight.
            return vouched(log, np.where(np.abs(x) > 1e6, 0, error)).log_bf10
        shape = baseline.batch_shape
        return _UnderNormal(baseline.flattened(shape), prior).log_integral(math.prod(shape)).reshape(shape)

    def dies_away(self) -> Numbers:
        """Not for all successes against none."""
        a, b, c, d = self._cells(0)
        return (a + d > 0) & (b + c > 0)

    def _cells(self, added: Numbers) -> list[Numbers]:
        cells = self.successes1, self.trials1 - self.successes1, self.successes2, self.trials2 - self.successes2
        return [cell + added for cell in cells]

    def effect(self) -> tuple[Numbers, Numbers]:
        return log_odds_ratio(*self._cells(0))

    def observed(self, level: float = 0.95) -> Observed:
        """The log odds ratio, with Wald's interval."""
        found = Estimate(*self.effect()).observed(level)
        pairs = (math.nan, found.value), (-math.inf, found.lower), (math.inf, found.upper)
        return Observed(*(plain(np.where(self._is_constant, *pair)) for pair in pairs))

    @property
    def _is_constant(self) -> Numbers:
        """With no successes at all, or no failures, adding halves to the cells would only compare group sizes."""
        a, b, c, d = self._cells(0)
        return np.asarray((a + c == 0) | (b + d == 0))

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical:
        """Against 0, the pooled z test, whose square is Pearson's chi-squared. Against another value, Wald's."""
        if not is_zero(against):
            wald = Estimate(*self.effect()).classical(direction, against)
            return replace(wald, p=plain(np.where(self._is_constant, 1.0, wald.p)))
        pooled = (self.successes1 + self.successes2) / (self.trials1 + self.trials2)
        variance = pooled * (1 - pooled) * (1 / self.trials1 + 1 / self.trials2)
        difference = self.successes1 / self.trials1 - self.successes2 / self.trials2
        z = plain(difference / np.sqrt(np.fmax(variance, 1e-300)))
        p, cells = np.array(p_value(z, None, direction)), np.array(np.broadcast_arrays(*self._cells(0)))
        sparse = is_sparse(cells) & self.exact
        p[sparse] = fisher_p(cells[:, sparse], direction)
        if sparse.all() and not anywhere(self._is_constant):
            return Classical(FISHER, plain(np.exp(self.effect()[0])), (), plain(p))
        return Classical("z", z, (), plain(p))


@dataclass(frozen=True)
class _Baseline(OneParameter):
    """The likelihood of the mean log odds at a given log odds ratio. It is log-concave."""

    counts: TwoProportions
    half_ratio: Numbers

    batched = ("counts", "half_ratio")

    def _groups(self, mean: Numbers) -> list[tuple[Numbers, Numbers, Numbers]]:
        counts = self.counts
        first = counts.successes1, counts.trials1, mean + self.half_ratio
        return [first, (counts.successes2, counts.trials2, mean - self.half_ratio)]

    def log_likelihood(self, x: Numbers) -> Numbers:
        return sum(_log_chance(*group) for group in self._groups(x))

    def slope_and_bend(self, mean: Numbers) -> tuple[Numbers, Numbers]:
        """The first derivative of the log likelihood, and minus the second."""
        slope = bend = 0.0
        for successes, trials, odds in self._groups(mean):
            rate = 0.5 + 0.5 * np.tanh(odds / 2)
            slope, bend = slope + successes - trials * rate, bend + trials * rate * (1 - rate)
        return slope, bend

    def dies_away(self) -> bool:
        return False

    def effect(self) -> tuple[Numbers, Numbers]:
        """About the mode, as it is under a wide prior."""
        shape = self.batch_shape
        wide = _UnderNormal(self.flattened(shape), Normal(0.0, 1e3))
        mode = wide.mode(math.prod(shape))
        return mode.reshape(shape), np.minimum(wide.slope_and_bend(mode)[1] ** -0.5, 3).reshape(shape)


@dataclass(frozen=True)
class _UnderNormal(Batched):
    """That likelihood times a normal prior is log-concave too, which allows a much shorter rule than the general."""

    likelihood: _Baseline
    prior: Normal

    batched = ("likelihood",)

    def log_density(self, mean: Numbers) -> Numbers:
        """Up to a constant."""
        return self.likelihood.log_likelihood(mean) - 0.5 * np.square((mean - self.prior.mean) / self.prior.sd)

    def slope_and_bend(self, mean: Numbers) -> tuple[Numbers, Numbers]:
        """The first derivative of the log density, and minus the second."""
        (slope, bend), precision = self.likelihood.slope_and_bend(mean), self.prior.sd**-2
        return slope - (mean - self.prior.mean) * precision, bend + precision

    def mode(self, count: int) -> Floats:
        """Newton's method, kept inside a bracket that the prior's slope gives."""
        a, b, c, d = self.likelihood.counts._cells(np.zeros(count))
        low, high = (
            self.prior.mean + side * (cells + 1) * self.prior.sd**2 for side, cells in ((-1, b + d), (1, a + c))
        )
        mode, open_rows = np.clip(np.log((a + c + 1) / (b + d + 1)), low, high), np.arange(count)
        for step in range(MOST_STEPS):
            mean = mode[open_rows]
            slope, bend = self.take(open_rows).slope_and_bend(mean)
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
        mode = self.mode(count)
        top, farthest = self.log_density(mode), math.sqrt(2 * BASELINE_DROP) + 0.1
        side = np.array([[-1.0], [1.0]])
        reach = farthest / np.sqrt(self.slope_and_bend(mode)[1])
        for _ in range(4):
            ends = mode + side * reach
            excess = self.log_density(ends) - top + BASELINE_DROP
            nearer = reach - side * excess / self.slope_and_bend(ends)[0]
            reach = np.fmin(np.fmax(nearer, reach / 4), farthest * self.prior.sd)
        start, width, logs = mode - reach[0], reach.sum(axis=0), np.empty(count)
        # With hardly any events the density is flat on one side and steep on the other, and needs more nodes.
        multiples = np.ceil(width / (BASELINE_STEP * BASELINE_NODES))
        for multiple in np.unique(multiples):
            rows, nodes = np.flatnonzero(multiples == multiple), BASELINE_NODES * int(multiple)
            logs[rows] = self.take(rows)._trapezoid(start[rows], width[rows] / (nodes - 1), nodes, top[rows])
        return logs

    def _trapezoid(self, start: Floats, step: Floats, nodes: int, top: Floats) -> Floats:
        total = np.zeros(len(start))
        for some in np.array_split(np.arange(nodes), min(len(start) // 256 + 1, nodes)):
            total += np.exp(np.clip(self.log_density(start + some[:, None] * step) - top, -100, 1)).sum(axis=0)
        return np.asarray(top + np.log(total * step))


@dataclass(frozen=True)
class OnLogOdds(OneParameter):
    """Yes/no data, for priors on a difference of means. One unit of that difference is `per_unit` in log odds."""

    counts: Binomial | TwoProportions
    per_unit: float

    def log_likelihood(self, x: Numbers) -> Numbers:
        if isinstance(counts := self.counts, TwoProportions):
            return counts.log_likelihood(x * self.per_unit)
        return _log_chance(counts.successes, counts.trials, special.logit(counts.against) + x * self.per_unit)

    def dies_away(self) -> bool:
        return False

    def effect(self) -> tuple[Numbers, Numbers]:
        value, se = self.counts.effect()
        if isinstance(self.counts, Binomial):
            rate = self.counts.bump()[0]
            value, se = special.logit(rate) - special.logit(self.counts.against), se / (rate * (1 - rate))
        return value / self.per_unit, se / abs(self.per_unit)

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical | None:
        if not is_zero(against):
            return Estimate(*self.effect()).classical(direction, against)
        return self.counts.classical(direction)

    def observed(self, level: float = 0.95) -> Observed:
        return Estimate(*self.effect()).observed(level)


def _log_chance(successes: Numbers, trials: Numbers, log_odds: Numbers) -> Numbers:
    """The binomial log likelihood at these log odds, however far out they are."""
    against_odds = successes * np.minimum(log_odds, 0) - (trials - successes) * np.maximum(log_odds, 0)
    return against_odds - trials * np.log1p(np.exp(-np.minimum(np.abs(log_odds), 100)))
