"""What the tests of a weighted sum of means share."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Literal

import numpy as np
from scipy.special import ndtr

from prereg.evidence import priors, stats
from prereg.evidence.numerics.arrays import Numbers, plain
from prereg.evidence.statistic import Statistic
from prereg.evidence.variances import WIDEST_RATIO, pooling_misleads
from prereg.keys.base import CorrectedDefault
from prereg.keys.shape import Shape
from prereg.methods.base import ON_ANY_SCALE, Concern, Parameter, at_level, is_yes_no, simulated_table
from prereg.methods.pictures import Groups
from prereg.methods.population import Population
from prereg.methods.series import Sampler
from prereg.methods.shared.moments import ROUNDING, Moments, MomentTest, Need, no_spread, too_few
from prereg.methods.shared.variances import VARIANCES_RULE, Variances, corrected_variances, unequal_sds
from prereg.methods.simulation.means import TSampler
from prereg.table import Column, Floats, Table

FEWEST_FOR_SKEW = 15
LEAST_SKEW = 1.25  # Of normal samples of 20, 1 in 250 is this skewed in a given direction.
LARGEST_T = 4  # Hall's formula is a series in t, which does not hold far out.
SKEW_RULE = "If the scores are so skewed that t is over 10% too large, it is corrected for skew (Hall, 1992)."
OF_DIFFERENCES = " For repeated measures the effect is d_z: the mean of the difference scores over their SD."
METHODS = {
    "raw": "The Bayes factor takes the likelihood to be a t distribution around the estimate (Dienes, 2014)",
    "standardized": "The Bayes factor is that of a t test on Cohen's d (Rouder et al., 2009; Gronau et al., 2020)",
}


class MeansTest(MomentTest):
    units: Literal["standardized", "raw"]
    """Whether the priors are on Cohen's d (standardized) or on the outcome's own scale (raw)."""
    skew: Literal["checked", "ignored"] | None = None
    """Whether t is corrected where skewed scores make it too large (checked, the default without groups)."""

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        if len(self.group_weights) == 1:
            reason = "The t test overstated the evidence where the scores have a long tail on the other side."
            yield CorrectedDefault("skew", released="ignored", corrected="checked", reason=reason)

    @property
    @abstractmethod
    def effect(self) -> str:
        """The effect in words, as it follows "the" or "the standardized"."""

    @property
    def group_weights(self) -> Floats:
        """The weight of each group's mean in the effect."""
        return np.ones(1)

    @property
    def column_weights(self) -> Floats:
        """The weight of each measure in a participant's score."""
        return np.ones(1)

    @property
    def offset(self) -> float:
        """What is taken from each score."""
        return 0.0

    def variables(self, table: Table) -> list[Floats]:
        measures = [table[use.column].values for use in self.uses() if not use.levels]
        if len(self.group_weights) > 1:
            return measures
        return [weighted_sum(measures, self.column_weights) - self.offset]

    @property
    def group_variances(self) -> Variances:
        """Whether the groups share one variance."""
        return "equal"

    @property
    def is_welch(self) -> bool:
        """Whether each group always has its own variance."""
        return self.group_variances == "unequal"

    @property
    def needs_cubes(self) -> bool:
        return "checked" in (self.skew, self.group_variances)

    def describe_rules(self, shape: Shape) -> list[str]:
        return [VARIANCES_RULE] * (self.group_variances == "checked") + [SKEW_RULE] * (self.skew == "checked")

    @property
    def parameter(self) -> Parameter:
        if self.units == "raw":
            return Parameter(f"the {self.effect}", "Δ", raw=True)
        return Parameter(f"the standardized {self.effect}", "d", (*ON_ANY_SCALE, "replication"))

    def needs(self, moments: Moments) -> Iterator[Need]:
        groups = moments.n.shape[-1]
        if groups > 1:
            least = 2 if self.is_welch else 1
            yield (moments.n >= least).all(axis=-1), too_few(least, "in each group")
        yield moments.n.sum(axis=-1) > groups, too_few(groups + 1)
        yield moments.varies[..., 0].any(axis=-1), no_spread(f"The outcome of {self.describe()}")

    def statistic(self, moments: Moments) -> Statistic:
        estimate, se, df, variance = self._estimate(moments)
        if self.skew == "checked":
            se = se * self._widening_for_skew(moments, estimate / se)
        if self.units == "raw":
            return stats.Estimate(estimate, se, df)
        return stats.T.of(estimate / se, variance / se**2, np.maximum(df, 1))

    def _estimate(self, moments: Moments) -> tuple[Numbers, Numbers, Numbers, Numbers]:
        """The effect, its standard error and df, and the variance in whose root Cohen's d is measured."""
        n, squares, weights = moments.n, moments.squares[..., 0], self.group_weights
        estimate, df = moments.mean[..., 0] @ weights, n.sum(axis=-1) - len(weights)
        variance = squares.sum(axis=-1) / df
        student = np.sqrt(variance * (weights**2 / n).sum(axis=-1)), df, variance
        if self.group_variances == "equal":
            return estimate, *student
        parts = weights**2 * moments.variances / n
        with np.errstate(invalid="ignore"):
            df = 1 / ((parts / parts.sum(axis=-1, keepdims=True)) ** 2 / np.maximum(n - 1, 1)).sum(axis=-1)
        welch = np.sqrt(parts.sum(axis=-1)), df, np.average(moments.variances, axis=-1, weights=weights**2)
        se, df, variance = map(plain, np.where(self.is_welch or self._pooling_misleads(moments), welch, student))
        return estimate, se, df, variance

    def _pooling_misleads(self, moments: Moments) -> Numbers:
        assert moments.cubes is not None
        return pooling_misleads(moments.n, moments.variances, moments.cubes, self.group_weights)

    def _widening_for_skew(self, moments: Moments, t: Numbers) -> Numbers:
        """A sample that misses a long tail has too large a mean and too small an SD. Hall's (1992) formula undoes that.

        The factor for the standard error is 1 unless the skew is plain, and makes t over 10% too large.
        """
        assert moments.cubes is not None
        n, shares = moments.n.sum(axis=-1), self.group_weights / moments.n
        squared_error = (shares**2 * moments.n * moments.variances).sum(axis=-1)
        skew = (shares**3 * moments.cubes).sum(axis=-1) / np.where(squared_error > 0, squared_error, np.inf) ** 1.5
        near = np.clip(t, -LARGEST_T, LARGEST_T)
        corrected = t + skew * (2 * near**2 + 1) / 6 + skew**2 * near**3 / 27
        is_plain = (n >= FEWEST_FOR_SKEW) & (np.abs(skew) * np.sqrt(n) > LEAST_SKEW) & (np.abs(t) > 1)
        factor = t / np.where(is_plain, corrected, np.inf)
        return plain(np.where(factor > WIDEST_RATIO, factor, 1.0))

    def concerns(self, table: Table, h1: priors.Prior | None) -> Iterator[Concern]:
        found = [*self._unequal_variances(table), *self._skew(table)]
        if all(is_yes_no(table[use.column].values) for use in self.uses() if not use.levels):
            cause = (
                "The outcome has only two values, but the test takes it to be normal, which misleads if one is rare."
            )
            exact = self.on_log_odds(table)
            yield Concern(cause, "a test of the counts, with the prior carried over to log odds" * bool(exact), exact)
            found = [concern for concern in found if concern.is_met or not exact]
        yield from found

    def on_log_odds(self, table: Table) -> Statistic | None:
        """For an outcome of two values: the likelihood of its counts, on the scale of this test's parameter."""
        return None

    def per_unit(self, rate: float, values: Floats) -> float:
        """The log odds that one unit of the parameter amounts to, where the higher of two values has this rate."""
        variance = rate * (1 - rate)
        return 1 / (variance * float(np.ptp(values))) if self.units == "raw" else 1 / math.sqrt(variance)

    def _unequal_variances(self, table: Table) -> Iterator[Concern]:
        if self.is_welch or len(self.group_weights) == 1:
            return
        checked = self.model_copy(update={"variances": "checked"})
        if self._pooling_misleads(moments := checked.moments(table)):
            cause, is_met = unequal_sds(moments.variances), self.group_variances == "checked"
            yield Concern(cause, "Welch's t test (Welch, 1947)", checked.statistic(moments), is_met=is_met)

    def _skew(self, table: Table) -> Iterator[Concern]:
        if len(self.group_weights) > 1 and not self.is_welch and self.skew != "checked":
            return  # Skew hardly harms Student's test of groups.
        checked = self.model_copy(update={"skew": "checked"})
        moments = checked.moments(table)
        estimate, se, *_ = self._estimate(moments)
        if (factor := checked._widening_for_skew(moments, t := estimate / se)) > 1:
            cause = f"The scores are skewed, so that t = {t:.3g} is worth only about {t / factor:.3g} in this sample."
            analysis = "the t test corrected for skew (Hall, 1992)"
            yield Concern(cause, analysis, checked.statistic(moments), is_met=self.skew == "checked")

    def methods_sentence(self) -> str:
        welch = ", with Welch's standard error and degrees of freedom" * self.is_welch
        is_of_differences = self.units == "standardized" and len(self.column_weights) > 1
        return f"{METHODS[self.units]}{welch}." + OF_DIFFERENCES * is_of_differences

    def effect_in_words(self, value: float, table: Table | None) -> str | None:
        moments = self.moments(table) if table else None
        sd = math.sqrt(moments.squares.sum() / max(moments.n.sum() - len(moments.n), 1)) if moments else 0.0
        if self.units == "raw":
            return f"{abs(value) / sd:.2g} times the pilot's SD of {sd:.3g}" if sd else None
        if sd:
            return f"{value * sd:.3g} as the {self.effect} (pilot SD {sd:.3g})"
        return self.standardized_in_words(value)

    def standardized_in_words(self, d: float) -> str | None:
        """What a value of Cohen's d looks like in normal data."""
        return f"{ndtr(abs(d)):.0%} of participants go that way" if len(self.group_weights) == 1 else None

    def describe_simulation(self, population: Population) -> str:
        sd = (
            f"a standard deviation of {self.true_sd(population):g}"
            if self.units == "raw"
            else "the same standard deviation"
        )
        if len(self.group_weights) > 1:
            return f"The groups are equal in size, and normal with {sd}."
        score = "difference score" if len(self.uses()) > 1 else "score"
        return f"Each participant's {score} is normal" + (f", with {sd}." if self.units == "raw" else ".")

    def true_sd(self, population: Population) -> float:
        """The standard deviation of simulated data."""
        several = len(self.group_weights) == 1 and len(self.uses()) > 1
        return population.known_sd("each participant's difference score" if several else self.uses()[0].column)

    def sampler(self, population: Population) -> Sampler:
        sd = self.true_sd(population) if self.units == "raw" else None
        return TSampler(self.group_weights, sd, welch=self.is_welch)

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        sd = self.true_sd(population) if self.units == "raw" else 1.0
        grouping, weights = self.uses()[-1], self.column_weights
        if grouping.levels:
            weights, group = self.group_weights, np.arange(participants) % len(grouping.levels)
            scores = rng.normal(effect * weights[group] / (weights @ weights), sd)
            labels = Column("category", group.astype(float), grouping.levels)
            return simulated_table({self.uses()[0].column: scores, grouping.column: labels}, participants)
        size = weights @ weights
        scores = rng.normal(effect * weights / size + self.offset, sd / np.sqrt(size), (participants, len(weights)))
        return simulated_table({use.column: scores[:, at] for at, use in enumerate(self.uses())}, participants)


class BetweenGroups(MeansTest):
    variances: Variances | None = None
    """Student's test (equal), Welch's (unequal), or Welch's where one variance would mislead (checked, the default)."""

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        yield from super().corrected_defaults()
        if len(self.group_weights) > 1:
            yield corrected_variances(was_written=True)

    @property
    def group_variances(self) -> Variances:
        return self.variances or "equal"


def weighted_sum(columns: list[Floats], weights: Floats) -> Floats:
    """Differences that are all one number, but for rounding, come out as one number: 1.1 - 1.0 is 100.1 - 100.0."""
    terms = np.array(columns) * weights[:, None]
    total: Floats = terms.sum(axis=0)
    size = np.abs(terms).sum(axis=0)
    if len(total):
        total[np.abs(total - total[0]) <= ROUNDING / 10 * (size + size[0])] = total[0]
    return total


def superiority(d: float, first: str, second: str) -> str:
    """Cohen's d between two groups, as the chance that one person outscores another."""
    return f"someone in {first} scores above someone in {second} {ndtr(d / math.sqrt(2)):.0%} of the time"


def by_group(table: Table, outcome: str, group: str, levels: tuple[str, ...]) -> Groups:
    """The values of the outcome in each group."""
    return Groups(outcome, {level: table[outcome].values[at_level(table[group], level)] for level in levels})
