"""What the tests of a weighted sum of means share."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Literal

import numpy as np
from scipy.special import ndtr

from prereg.evidence import priors, stats
from prereg.evidence.one_parameter.t_test import Standardized
from prereg.evidence.statistic import Statistic
from prereg.keys.base import Model
from prereg.keys.shape import Shape
from prereg.methods.base import ON_ANY_SCALE, Concern, Parameter, at_level, is_yes_no, simulated_table
from prereg.methods.pictures import Groups
from prereg.methods.population import Population
from prereg.methods.series import Sampler
from prereg.methods.shared.moments import ROUNDING, Moments, MomentTest, Need, no_spread, too_few
from prereg.methods.simulation.means import TSampler
from prereg.table import Column, Floats, Table

# A standard error that is off by more than this factor turns a 5% test into one of under 3% or over 7.5%.
WIDEST_RATIO = 1.1
FEWEST_FOR_SPREAD = 3
LEAST_SKEW = 1.0
OF_DIFFERENCES = " Here d is the mean of the participants' difference scores over the SD of those scores (d_z)."
METHODS = {
    "raw": "The Bayes factor takes the likelihood to be a t distribution around the estimate (Dienes, 2014)",
    "standardized": "The Bayes factor is that of a t test on Cohen's d (Rouder et al., 2009; Gronau et al., 2020)",
}


class MeansTest(MomentTest):
    units: Literal["standardized", "raw"]
    """Whether the priors are on Cohen's d (standardized) or on the outcome's own scale (raw)."""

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
    def pools_variances(self) -> bool:
        """Whether the groups share one variance."""
        return True

    @property
    def parameter(self) -> Parameter:
        if self.units == "raw":
            return Parameter(f"the {self.effect}", "Δ", raw=True)
        return Parameter(f"the standardized {self.effect}", "d", (*ON_ANY_SCALE, "replication"))

    def needs(self, moments: Moments) -> Iterator[Need]:
        groups = moments.n.shape[-1]
        if groups > 1:
            least = 1 if self.pools_variances else 2
            yield (moments.n >= least).all(axis=-1), too_few(least, "in each group")
        yield moments.n.sum(axis=-1) > groups, too_few(groups + 1)
        yield moments.varies[..., 0].any(axis=-1), no_spread(f"The outcome of {self.describe()}")

    def statistic(self, moments: Moments) -> Statistic:
        n, squares, weights = moments.n, moments.squares[..., 0], self.group_weights
        estimate = moments.mean[..., 0] @ weights
        if self.pools_variances:
            df, effective_n = n.sum(axis=-1) - len(weights), 1 / (weights**2 / n).sum(axis=-1)
            se = np.sqrt(squares.sum(axis=-1) / df / effective_n)
        else:
            parts = weights**2 * squares / (n - 1) / n
            se = np.sqrt(parts.sum(axis=-1))
            df = 1 / ((parts / parts.sum(axis=-1, keepdims=True)) ** 2 / (n - 1)).sum(axis=-1)
            # Cohen's d is then in units of the root of the groups' mean variance.
            effective_n = np.average(squares / (n - 1), axis=-1, weights=weights**2) / se**2
        if self.units == "raw":
            return stats.Estimate(estimate, se, df)
        return stats.T.of(estimate / se, effective_n, np.maximum(df, 1))

    def concerns(self, table: Table, h1: priors.Prior | None) -> Iterator[Concern]:
        if all(is_yes_no(table[use.column].values) for use in self.uses() if not use.levels):
            cause = (
                "The outcome has only two values, but the test takes it to be normal, which misleads if one is rare."
            )
            exact = self.on_log_odds(table)
            yield Concern(cause, "a test of the counts, with the prior carried over to log odds" * bool(exact), exact)
            if exact:
                return
        if len(self.group_weights) > 1 and self.pools_variances:
            yield from self._unequal_variances(table)
        if len(self.group_weights) == 1 or not self.pools_variances:
            yield from self._skew(table)

    def on_log_odds(self, table: Table) -> Statistic | None:
        """For an outcome of two values: the likelihood of its counts, on the scale of this test's parameter."""
        return None

    def per_unit(self, rate: float, values: Floats) -> float:
        """The log odds that one unit of the parameter amounts to, where the higher of two values has this rate."""
        variance = rate * (1 - rate)
        return 1 / (variance * float(np.ptp(values))) if self.units == "raw" else 1 / math.sqrt(variance)

    def _unequal_variances(self, table: Table) -> Iterator[Concern]:
        """With unequal groups, one variance for all gives the wrong standard error."""
        moments = self.moments(table)
        if moments.n.min() < FEWEST_FOR_SPREAD or not moments.varies[self.group_weights != 0].any():
            return
        tests = (self.model_copy(update={"units": "raw", "variances": each}) for each in ("unequal", "equal"))
        own, pooled = ((test.statistic(moments).poolable() or (0, 1))[1] for test in tests)
        if max(own / pooled, pooled / own) > WIDEST_RATIO:
            sds = np.sqrt(moments.squares[:, 0] / (moments.n - 1))
            cause = (
                f"The groups' SDs range from {sds.min():.3g} to {sds.max():.3g}, and taking them as equal makes the"
                f" standard error {pooled / own:.2g} times what it should be."
            )
            welch = self.model_copy(update={"variances": "unequal"})
            yield Concern(cause, "Welch's t test, which allows unequal variances", welch.statistic(moments))

    def _skew(self, table: Table) -> Iterator[Concern]:
        """A small sample often misses a long tail, so its mean and its SD are both off. Hall's formula undoes that."""
        moments, weights = self.moments(table), self.group_weights
        if moments.n.min() < FEWEST_FOR_SPREAD or not moments.varies[weights != 0].any():
            return
        group = (self.groups(table) or (np.zeros(len(table), dtype=np.intp),))[0]
        estimate = MeansTest.statistic(self.model_copy(update={"units": "raw"}), moments)
        assert isinstance(estimate, stats.Estimate)
        deviations = (self.variables(table)[0] - moments.mean[group, 0]) / estimate.se
        t, skew = estimate.estimate / estimate.se, (weights / moments.n) ** 3 @ np.bincount(group, deviations**3)
        corrected = t + skew * (2 * t * t + 1) / 6 + skew**2 * t**3 / 27
        if abs(t) > 1 and t / corrected > WIDEST_RATIO and abs(skew) * math.sqrt(estimate.df) > LEAST_SKEW:
            cause = f"The scores are skewed, so that t = {t:.3g} is worth only about {corrected:.3g} in this sample."
            wider = stats.Estimate(estimate.estimate, estimate.se * t / corrected, estimate.df)
            if isinstance(own := self.statistic(moments), Standardized):
                better: Statistic = stats.T.of(corrected, own.effective_n * (corrected / t) ** 2, own.df)
            else:
                better = wider
            yield Concern(cause, "the t test with Hall's correction for skew", better)

    def methods_sentence(self) -> str:
        welch = "" if self.pools_variances else ", with Welch's standard error and degrees of freedom"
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
        return TSampler(self.group_weights, sd, welch=not self.pools_variances)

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


class BetweenGroups(Model):
    units: Literal["standardized", "raw"]
    """Whether the priors are on Cohen's d (standardized) or on the outcome's own scale (raw)."""
    variances: Literal["equal", "unequal"] = "equal"
    """Whether the groups are taken to have one variance; unequal is Welch's test."""

    @property
    def pools_variances(self) -> bool:
        """Whether the groups share one variance."""
        return self.variances == "equal"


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
