"""Tables of counts under Dirichlet priors: association (Gunel and Dickey, 1974), and stated proportions."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import betaincinv, chdtrc, chndtr, gammaln

from prereg.errors import InputError, NotComputableError, TooFewError, suggest
from prereg.evidence.counts.odds import log_chance_above, summarize_log_odds_ratio
from prereg.evidence.fisher import FISHER, fisher_p, is_sparse, log_odds_ratio
from prereg.evidence.many_parameters import require_family, weigh_singly
from prereg.evidence.numerics.arrays import Floats, Numbers, as_numbers, refuse
from prereg.evidence.numerics.mixture import SHARES, Effect
from prereg.evidence.priors import Dirichlet, Prior
from prereg.evidence.result import BayesFactor, Classical, Observed, vouched
from prereg.evidence.statistic import Statistic, accepted, margin, p_value
from prereg.evidence.truncation import check_direction

SAMPLING_PLANS = ("poisson", "joint", "fixed_rows", "fixed_columns")
RARE = ("centred", "ignored")
MOST_CASES = 50_000_000  # Beyond this, rounding in the log gamma function exceeds 1e-6.
DWARFING = 7  # An answer this many times as common as the others, on average, makes them rare.


class CountsStatistic(Statistic):
    def __init__(self, counts: Any, dimensions: int) -> None:
        self.counts: Floats = np.asarray(as_numbers("counts", counts))
        if self.counts.ndim != dimensions or min(self.counts.shape) < 2:
            raise InputError.of(f"The counts must be {'a table of at least 2 by 2' if dimensions > 1 else 'a list'}.")
        refuse((self.counts < 0) | (self.counts % 1 != 0), "A count must be a whole number from 0", self.counts)
        if self.counts.sum() > MOST_CASES:
            raise InputError.of(f"The counts add up to more than {MOST_CASES:,}.", "Check that they are counts.")
        if not self.counts.any():
            raise TooFewError.of("Nothing has been counted.", "Collect more data.")

    @property
    @abstractmethod
    def unevenness(self) -> Floats:
        """By answer, in a shape that fits the counts: the factor by which it dwarfs the others, or else 1."""

    def _weights(self, prior: Prior) -> Floats:
        """The prior's concentration for each count is its own times this."""
        if (rare := require_family(prior, Dirichlet).rare) not in RARE:
            raise InputError.of(f"{rare!r:.40} is not a choice for rare.", suggest(str(rare), RARE))
        return self.unevenness if rare == "centred" else np.ones(1)

    def _posterior(self, prior: Prior) -> Floats:
        return np.asarray(self.counts + require_family(prior, Dirichlet).concentration * self._weights(prior))

    def shares(self, prior: Prior) -> Floats:
        """The posterior median and 95% interval of each count's share of its row: (..., 3)."""
        shapes = self._posterior(prior)[..., None]
        return np.asarray(betaincinv(shapes, shapes.sum(axis=-2, keepdims=True) - shapes, SHARES))

    def _rounding(self, concentration: float) -> float:
        size = self.counts.sum() + self.counts.size * concentration
        return 1e-12 + 1e-15 * abs(math.lgamma(size))

    def _size(self, test: Classical, level: float) -> Observed:
        """Cohen's w. Its interval comes from the noncentral chi-squared distribution, whose parameter is n w²."""
        n = float(self.counts.sum())

        def p_against(w: Floats) -> Numbers:
            below = chndtr(test.value, test.df[0], n * np.maximum(w, 0) ** 2)
            return 2 * np.stack([1 - below[0], below[1]])

        found = accepted(p_against, math.sqrt(test.value / n), n**-0.5, level)
        return replace(found, lower=max(found.lower, 0.0))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.counts.astype(int).tolist()})"


class Contingency(CountsStatistic):
    """Association against independence. In a 2 by 2 table, "greater" is a first row with more of the first column."""

    def __init__(self, counts: Any, sampling: str, exact: bool = True) -> None:
        """With `exact`, the p value of a 2 by 2 table is Fisher's where an expected count is below 5."""
        super().__init__(counts, 2)
        if sampling not in SAMPLING_PLANS:
            raise InputError.of(f"{sampling!r:.40} is not a sampling plan.", suggest(str(sampling), SAMPLING_PLANS))
        self.sampling, self.exact = sampling, exact
        groups = self.counts.sum(axis=0 if sampling == "fixed_columns" else 1)
        if sampling.startswith("fixed") and np.count_nonzero(groups) < 2:
            raise NotComputableError.of("Only one of the groups has any count.", "Collect more data.")

    def weigh(self, h1: Prior, h0: Prior | None = None, direction: str | None = None) -> BayesFactor:
        self._check(direction)
        weights = self._weights(h1)

        def weigh(a: float) -> tuple[float, float]:
            log = self._log_bf(a) if weights.max() == 1 else self._log_bf_of_rare(a * weights)
            return log + _log_of_side((self.counts + a * weights).ravel(), direction), self._rounding(a * weights.max())

        found = weigh_singly(weigh, Dirichlet, h1, h0, direction)
        return vouched(found.log_bf10, found.error)

    @property
    def unevenness(self) -> Floats:
        """Where the design fixed neither margin, the less even one holds the answers."""
        rows, columns = _unevenness(self.counts.sum(axis=1) + 1)[:, None], _unevenness(self.counts.sum(axis=0) + 1)
        if self.sampling.startswith("fixed"):
            return columns if self.sampling == "fixed_rows" else rows
        return rows if rows.max() > columns.max() else columns

    def _log_bf_of_rare(self, shapes: Floats) -> float:
        """Each group has its own shares of the answers, or all have the same, under one prior."""
        counts = self.counts if shapes.ndim == 1 else self.counts.T
        return _log_chance(counts, shapes.ravel()) - _log_chance(counts.sum(axis=0), shapes.ravel())

    def _log_bf(self, a: float) -> float:
        counts = self.counts.T if self.sampling == "fixed_columns" else self.counts
        (rows, columns), n = counts.shape, float(counts.sum())
        log = -_log_chance(counts.sum(axis=0), _merged(a, rows))
        if self.sampling.startswith("fixed"):
            log += _log_chance(counts, a)
        else:
            log += _log_chance(counts.ravel(), a) - _log_chance(counts.sum(axis=1), _merged(a, columns))
        if self.sampling == "poisson":
            # The total is gamma-Poisson under both, with a rate that makes n its prior mean under H1.
            full, reduced = counts.size * a, (rows + columns - 1) * a + (rows - 1) * (columns - 1) * max(a - 1, 0)
            log += _log_rise(full, n) - _log_rise(reduced, n) - (full - reduced) * math.log1p(n / full)
        return float(log)

    def _check(self, direction: str | None) -> None:
        check_direction(direction)
        if direction and self.counts.shape != (2, 2):
            raise InputError.of("Only a 2 by 2 table has a direction.", "Remove the direction.")

    def log_odds_ratio(self, prior: Prior) -> Effect:
        """The posterior median and 95% interval of the log odds ratio of a 2 by 2 table."""
        if self.counts.shape != (2, 2):
            raise InputError.of("Only a 2 by 2 table has one odds ratio.")
        return summarize_log_odds_ratio(self._posterior(prior).ravel())

    def _independence(self) -> Classical | None:
        """Pearson's test. A level that nobody has takes no part in it."""
        used = self.counts[self.counts.any(axis=1)][:, self.counts.any(axis=0)]
        if min(used.shape) < 2:
            return None
        expected = np.outer(used.sum(axis=1), used.sum(axis=0)) / used.sum()
        return _chi_square(used, expected, (len(used) - 1) * (len(used.T) - 1))

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical | None:
        self._check(direction)
        if against is not None or (found := self._independence()) is None:
            return None
        if self.exact and self.counts.shape == (2, 2) and is_sparse(self.counts.ravel()):
            p = float(fisher_p(self.counts.ravel(), direction))
            return Classical(FISHER, math.exp(self.poolable()[0]), (), p)
        z = math.copysign(math.sqrt(found.value), np.linalg.det(self.counts[:2, :2]))
        return Classical("z", z, (), p_value(z, None, direction)) if direction else found

    def observed(self, level: float = 0.95) -> Observed | None:
        """The odds ratio of a 2 by 2 table, and Cohen's w of a larger one."""
        if (test := self._independence()) is None:
            return None
        if self.counts.shape != (2, 2):
            return self._size(test, level)
        value, se = self.poolable()
        half = margin(se, None, level)
        return Observed(math.exp(value), math.exp(value - half), math.exp(value + half), "OR")

    def poolable(self) -> tuple[float, float]:
        if self.counts.shape != (2, 2):
            raise InputError.of("Only a 2 by 2 table has one effect to pool.", "List two levels of each category.")
        return log_odds_ratio(*self.counts.ravel().tolist())


class Multinomial(CountsStatistic):
    """Any proportions against the stated ones, which may be ratios such as 9, 3, 3, 1."""

    def __init__(self, counts: Any, proportions: Any) -> None:
        super().__init__(counts, 1)
        given = np.asarray(as_numbers("proportions", proportions))
        if given.shape != self.counts.shape:
            raise InputError.of("There must be one proportion for each count.")
        refuse(given <= 0, "A proportion must be above 0", given)
        self.proportions: Floats = given / given.sum()

    def weigh(self, h1: Prior, h0: Prior | None = None, direction: str | None = None) -> BayesFactor:
        if direction is not None:
            raise InputError.of("A multinomial test has no direction.", "Leave the direction out.")
        null, weights = float(self.counts @ np.log(self.proportions)), self._weights(h1)

        def weigh(a: float) -> tuple[float, float]:
            return _log_chance(self.counts, a * weights) - null, self._rounding(a * weights.max())

        found = weigh_singly(weigh, Dirichlet, h1, h0, None)
        return vouched(found.log_bf10, found.error)

    @property
    def unevenness(self) -> Floats:
        return _unevenness(self.proportions)

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical:
        return _chi_square(self.counts, self.counts.sum() * self.proportions, len(self.counts) - 1)

    def observed(self, level: float = 0.95) -> Observed:
        return self._size(self.classical(), level)


def _unevenness(usual: Floats) -> Floats:
    """As concentrations, these make the usual share of the commonest answer its prior mean."""
    times = usual * (len(usual) - 1) / (usual.sum() - usual)
    return np.where((usual == usual.max()) & (times > DWARFING), times, 1.0)


def _log_of_side(shapes: Floats, direction: str | None) -> float:
    """What a direction adds to the log Bayes factor of a 2 by 2 table with this Dirichlet posterior."""
    return math.log(2) + log_chance_above(shapes, side=1 if direction == "greater" else -1) if direction else 0.0


def _chi_square(counts: Floats, expected: Floats, df: int) -> Classical:
    value = float(np.sum((counts - expected) ** 2 / expected))
    return Classical("χ²", value, (df,), float(chdtrc(df, value)))


def _merged(a: float, cells: int) -> float:
    """A margin's concentration under H0. Gunel and Dickey's is improper for a small a, so below 1 it is a itself."""
    return max(cells * (a - 1) + 1, a)


def _log_chance(counts: Floats, a: Floats | float) -> float:
    """Of one sequence with each row's counts, under the same Dirichlet prior for each row."""
    return _log_rise(a, counts) - _log_rise(np.sum(a * np.ones(counts.shape[-1])), counts.sum(axis=-1))


def _log_rise(start: Floats | float, steps: Floats | float) -> float:
    return float(np.sum(gammaln(start + steps) - gammaln(start)))
