"""Tests of a weighted sum of means: one sample, pairs, two groups and contrasts."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import logit

from prereg.errors import NotComputableError
from prereg.evidence import priors, stats
from prereg.evidence.one_parameter.log_odds import OnLogOdds
from prereg.evidence.statistic import Statistic
from prereg.keys.base import CorrectedDefault, Fault, Label, Name, Number, require_distinct
from prereg.keys.prior_words import prior_label
from prereg.keys.priors import Point, Prior, Replication
from prereg.keys.shape import NUMERIC
from prereg.methods.base import GROUPING, Concern, Use, level_positions
from prereg.methods.pictures import Groups, Picture
from prereg.methods.population import Population
from prereg.methods.series import Sampler
from prereg.methods.shared.moments import Moments, Need, no_spread, too_few
from prereg.methods.shared.two_levels import TwoLevels
from prereg.methods.simulation.means import MeanSampler
from prereg.methods.weighted_means import BetweenGroups, MeansTest, by_group, superiority
from prereg.table import Floats, Ints, Table


class OneSample(MeansTest):
    """Compares one mean with a stated value."""

    type: Literal["one_sample"]
    """The kind of test."""
    outcome: Name
    """The column to test."""
    against: Number = 0
    """The value to compare with. The priors are on the mean minus this."""
    sd_prior: Prior | None = None
    """What is known of the standard deviation: a point if it is known exactly. It needs raw units."""

    @model_validator(mode="after")
    def _sd_prior_is_raw(self) -> Self:
        if self.sd_prior and self.units != "raw":
            raise ValueError("sd_prior is in the outcome's own units. Use units: raw, or remove sd_prior.")
        if self.sd_prior and self.skew:
            raise ValueError("With sd_prior this is no t test, and has no correction for skew. Remove skew.")
        if self.sd_prior:
            self.statistic(Moments(np.full(1, 2.0), np.zeros((1, 1)), np.ones((1, 1, 1))))
        return self

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        return iter(()) if self.sd_prior else super().corrected_defaults()

    def _skew(self, table: Table) -> Iterator[Concern]:
        return iter(()) if self.sd_prior else super()._skew(table)

    @property
    def effect(self) -> str:
        return f"mean of {self.outcome}" + (f" minus {self.against:.10g}" if self.against else "")

    def uses(self) -> list[Use]:
        return [Use(("outcome",), self.outcome, NUMERIC)]

    def describe(self) -> str:
        return f"a one-sample {'' if self.sd_prior else 't '}test of {self.outcome} against {self.against:.10g}"

    def methods_sentence(self) -> str:
        if not self.sd_prior:
            return super().methods_sentence()
        prior = prior_label(self.sd_prior)
        return f"The Bayes factor is for a normal mean, with the prior {prior} on the SD (Wagenmakers et al., 2016)."

    @property
    def offset(self) -> float:
        return self.against

    def on_log_odds(self, table: Table) -> Statistic | None:
        values = table[self.outcome].values
        if not 0 < (rate := float((self.against - values.min()) / np.ptp(values))) < 1:
            return None
        return OnLogOdds(stats.Binomial(np.sum(values > values.min()), len(values), rate), self.per_unit(rate, values))

    def needs(self, moments: Moments) -> Iterator[Need]:
        if self.sd_prior:
            yield moments.n[..., 0] >= 1, too_few(1, "participant")
            if self._needs_spread():
                yield moments.n[..., 0] >= 2, too_few(2)
                yield moments.varies[..., 0, 0], no_spread(self.outcome)
        else:
            yield from super().needs(moments)

    def statistic(self, moments: Moments) -> Statistic:
        if not self.sd_prior:
            return super().statistic(moments)
        sd = np.sqrt(moments.variances[..., 0])
        return stats.Mean(moments.mean[..., 0, 0], sd, moments.n[..., 0], self.sd_prior.build())

    def _needs_spread(self) -> bool:
        """Whether sd_prior allows an SD of 0, under which data with no spread are infinitely likely."""
        try:
            self.statistic(Moments(np.ones(1), np.zeros((1, 1)), np.zeros((1, 1, 1))))
        except NotComputableError:
            return True
        return False

    @property
    def is_quick(self) -> bool:
        """A prior on the SD makes each Bayes factor a double integral."""
        return self.sd_prior is None or isinstance(self.sd_prior, Point)

    def true_sd(self, population: Population) -> float:
        if population.sd is None and isinstance(self.sd_prior, Point):
            return self.sd_prior.value
        return super().true_sd(population)

    def sampler(self, population: Population) -> Sampler:
        if not self.sd_prior:
            return super().sampler(population)
        return MeanSampler(self.true_sd(population), self.sd_prior.build(), fewest=1 + self._needs_spread())

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        return Groups(self.outcome, {self.outcome: table[self.outcome].values}, reference=self.against)


class Paired(MeansTest):
    """Compares two measures of the same participants."""

    type: Literal["paired"]
    """The kind of test."""
    outcomes: tuple[Name, Name]
    """The two columns. The priors are on the first minus the second."""

    @model_validator(mode="after")
    def _two_outcomes(self) -> Self:
        require_distinct(self.outcomes, "outcomes")
        return self

    @property
    def effect(self) -> str:
        return f"mean difference, {self.outcomes[0]} minus {self.outcomes[1]}"

    def uses(self) -> list[Use]:
        return [Use(("outcomes", position), name, NUMERIC) for position, name in enumerate(self.outcomes)]

    def describe(self) -> str:
        return f"a paired t test of {self.outcomes[0]} against {self.outcomes[1]}"

    @property
    def column_weights(self) -> Floats:
        return np.array([1.0, -1.0])

    def on_log_odds(self, table: Table) -> Statistic | None:
        """McNemar's test: of those who change, how many go up."""
        changes = self.variables(table)[0]
        if len(sizes := np.unique(np.abs(changes[changes != 0]))) != 1:
            return None
        changed = np.count_nonzero(changes)
        unit = changed / len(changes) * float(sizes[0]) if self.units == "raw" else (changed / len(changes)) ** 0.5
        return OnLogOdds(stats.Binomial(np.sum(changes > 0), changed), 2 / unit)

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        return Groups("", {name: table[name].values for name in self.outcomes}, paired=True)


class TwoGroups(TwoLevels, BetweenGroups):
    """Compares the means of two groups of participants."""

    type: Literal["two_groups"]
    """The kind of test."""
    outcome: Name
    """The column to compare."""

    @property
    def effect(self) -> str:
        return f"difference in {self.outcome}, {self.levels[0]} minus {self.levels[1]}"

    @property
    def group_weights(self) -> Floats:
        return np.array([1.0, -1.0])

    def uses(self) -> list[Use]:
        return [Use(("outcome",), self.outcome, NUMERIC), self.grouping]

    def describe(self) -> str:
        name = "Welch's t test" if self.is_welch else "a two-sample t test"
        return f"{name} of {self.outcome} between {self.levels[0]} and {self.levels[1]}"

    @property
    def compares(self) -> tuple[str, str]:
        return self.outcome, self.group

    def prior_cautions(self, hypothesis: str, h1: Prior) -> Iterator[Fault]:
        if isinstance(h1, Replication) and h1.n1 and not h1.n2:
            cause = f"{hypothesis} compares two groups, but its prior describes a study of one."
            yield Fault(("h1",), cause, "Give the sizes of the original groups as n1 and n2.")

    def on_log_odds(self, table: Table) -> Statistic:
        values = table[self.outcome].values
        is_high, group = values > values.min(), level_positions(table, self.group, self.levels)
        (k1, k2), (n1, n2) = np.bincount(group, is_high), np.bincount(group)
        return OnLogOdds(stats.TwoProportions(k1, n1, k2, n2), self.per_unit(float(is_high.mean()), values))

    def standardized_in_words(self, d: float) -> str:
        return superiority(d, *self.levels)

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        return by_group(table, self.outcome, self.group, self.levels)


class Contrast(BetweenGroups):
    """Tests a weighted sum of means: of groups (give `outcome` and `group`), or of repeated measures."""

    type: Literal["contrast"]
    """The kind of test."""
    weights: Annotated[dict[Label, Number], Field(min_length=2, max_length=200)]
    """A weight for each level of `group` or, without a group, for each column. They sum to 0 and are not rescaled."""
    outcome: Name | None = None
    """The column to compare between groups."""
    group: Name | None = None
    """The column that says which group each participant is in."""

    @model_validator(mode="after")
    def _is_a_contrast(self) -> Self:
        size = sum(map(abs, self.weights.values()))
        if not size or abs(sum(self.weights.values())) > 1e-9 * size:
            raise ValueError("The weights must add up to 0, and not all be 0. Write them like {a: 2, b: -1, c: -1}.")
        if (self.outcome is None) != (self.group is None):
            raise ValueError("A contrast of groups needs outcome and group. Give both, or neither for columns.")
        if self.group is None:
            self._fill(variances="equal")
        if self.group is None and self.variances != "equal":
            raise ValueError("variances applies to groups alone. Remove it from this contrast of columns.")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        """The weighted groups or columns, from the largest weight. The order of keys is no part of a plan."""
        return tuple(sorted(self.weights, key=lambda name: (-self.weights[name], name)))

    @property
    def effect(self) -> str:
        terms = ", ".join(f"{name} {self.weights[name]:+.6g}" for name in self.names)
        return f"contrast ({terms})" + (f" in {self.outcome}" if self.outcome else "")

    @property
    def group_weights(self) -> Floats:
        return np.array([self.weights[name] for name in self.names] if self.group else [1.0])

    def uses(self) -> list[Use]:
        if self.outcome and self.group:
            return [Use(("outcome",), self.outcome, NUMERIC), Use(("group",), self.group, GROUPING, self.names)]
        return [Use(("weights", name), name, NUMERIC) for name in self.names]

    def describe(self) -> str:
        return f"{'a Welch' if self.is_welch else 'a'} t test of the {self.effect}"

    @property
    def compares(self) -> tuple[str, str] | None:
        return (self.outcome, self.group) if self.outcome and self.group else None

    @property
    def scale_column(self) -> None:
        """The weights set the scale of a contrast."""
        return None

    def groups(self, table: Table) -> tuple[Ints, tuple[str, ...]] | None:
        return (level_positions(table, self.group, self.names), self.names) if self.group else None

    @property
    def column_weights(self) -> Floats:
        return np.array([1.0] if self.group else [self.weights[name] for name in self.names])

    def needs(self, moments: Moments) -> Iterator[Need]:
        yield from super().needs(moments)
        if self.is_welch:
            weighed = self.group_weights != 0
            yield moments.varies[..., weighed, 0].any(axis=-1), no_spread(f"In the weighted groups, {self.outcome}")

    def on_log_odds(self, table: Table) -> Statistic:
        """The same contrast of the log odds. Each count gets a half added, so that a rate of 0 has them too."""
        answers = np.column_stack([table[use.column].values for use in self.uses() if not use.levels])
        is_high, weights = answers > answers.min(axis=0), self.group_weights if self.group else self.column_weights
        if self.group:
            members = level_positions(table, self.group, self.names)[:, None] == np.arange(len(weights))
        else:
            members = np.ones_like(is_high)
        n = members.sum(axis=0)
        rates = ((is_high & members).sum(axis=0) + 0.5) / (n + 1)
        # Answers of one participant go together. In different groups they don't.
        together = np.eye(len(n)) if self.group else np.corrcoef(is_high.T)
        errors = weights / np.sqrt((n + 1) * rates * (1 - rates))
        scale = self.per_unit(float(is_high.mean()), answers)
        if self.units == "standardized" and not self.group:
            scale *= math.sqrt(weights @ together @ weights)
        return stats.Estimate(weights @ logit(rates) / scale, math.sqrt(errors @ together @ errors) / scale)

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        if self.outcome and self.group:
            return by_group(table, self.outcome, self.group, self.names)
        return Groups("", {name: table[name].values for name in self.names}, paired=True)
