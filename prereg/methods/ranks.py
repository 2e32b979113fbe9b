"""Tests that use only the ranks of the data, in place of the paired and the two-group t test."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import model_validator
from scipy.special import ndtr

from prereg.evidence import priors, stats
from prereg.evidence.result import LARGEST_RANK_ERROR
from prereg.evidence.statistic import Statistic
from prereg.evidence.variances import WIDEST_RATIO
from prereg.keys.base import CorrectedDefault, Name, Number, require_distinct
from prereg.keys.shape import NUMERIC, Shape
from prereg.methods.base import Concern, Parameter, StatisticalTest, Use, level_positions, simulated_table
from prereg.methods.pictures import Groups, Picture
from prereg.methods.population import Population
from prereg.methods.shared.rounding import merged
from prereg.methods.shared.two_levels import TwoLevels
from prereg.methods.weighted_means import by_group, superiority
from prereg.table import Floats, Ints, Table

METHODS = {
    "latent_normal": (
        "The Bayes factor takes the ranks to be those of latent normal scores (van Doorn et al., 2020), and is found by"
        " numerical integration, not by sampling."
    ),
    "exponential": "The Bayes factor takes the chance of the ranks to fall exponentially with Wilcoxon's statistic.",
}
# Leaving out one participant needs a new fit for each kind of participant, whose cost grows with the sample.
ALWAYS_REFITTED, MOST_RANKS_REFITTED = 16, 7000


class RanksTest(StatisticalTest):
    model: Literal["latent_normal", "exponential"] | None = None
    """The likelihood of the ranks: that of latent normal scores (the default), or the one of the first release."""

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        reason = "The likelihood of the ranks was not the published latent normal model, and can differ from it."
        yield CorrectedDefault("model", released="exponential", corrected="latent_normal", reason=reason)

    @abstractmethod
    def ranked(self, table: Table) -> tuple[Floats, Floats]:
        """For each row, what is ranked, and its group or sign."""

    @property
    def _with_model(self) -> str:
        return ", with an exponential model of the ranks" if self.setting("model") == "exponential" else ""

    def methods_sentence(self) -> str:
        return METHODS[self.setting("model")]

    @property
    def tolerance(self) -> float:
        return super().tolerance if self.setting("model") == "exponential" else 2 * LARGEST_RANK_ERROR

    def kinds_of_rows(self, table: Table) -> Ints:
        """Neighbours in rank that are all of one group are alike, and so are ties in a group."""
        values, labels = self.ranked(table)
        block = np.unique(values, return_inverse=True)[1]
        mean = np.bincount(block, labels) / np.bincount(block)
        is_mixed = np.bincount(block, labels != mean[block]) > 0
        run = np.append(0, ((np.diff(mean) != 0) | is_mixed[1:] | is_mixed[:-1]).cumsum())
        return np.asarray(3 * run[block] + labels.astype(np.intp))

    def most_left_out(self, table: Table) -> int:
        kinds = len(np.unique(self.kinds_of_rows(table)))
        if kinds <= ALWAYS_REFITTED or kinds * len(table) <= MOST_RANKS_REFITTED:
            return len(table)
        return super().most_left_out(table) if self.setting("model") == "exponential" else 1

    def describe_simulation(self, population: Population) -> str:
        return "The data are normal, with that Cohen's d and no ties."


class SignedRank(RanksTest):
    """Wilcoxon's signed ranks: of the differences between two measures, or between one and a stated value."""

    type: Literal["signed_rank"]
    """The kind of test."""
    outcomes: tuple[Name, Name] | None = None
    """The two columns. The priors are on the first minus the second, as the Cohen's d that normal data would have."""
    outcome: Name | None = None
    """In place of outcomes: one column."""
    against: Number | None = None
    """The value to compare that one column with (default: 0)."""

    @model_validator(mode="after")
    def _one_or_two_columns(self) -> Self:
        if (self.outcomes is None) == (self.outcome is None) or (self.outcomes and self.against is not None):
            raise ValueError("This test needs one thing to rank. Give outcomes, or else outcome and against.")
        require_distinct(self.outcomes or (), "outcomes")
        if self.outcome:
            self._fill(against=0.0)
        return self

    @property
    def _sides(self) -> tuple[str, str]:
        return self.outcomes or (str(self.outcome), f"{self.against:.10g}")

    @property
    def parameter(self) -> Parameter:
        return Parameter(f"the standardized difference in ranks, {' minus '.join(self._sides)}", "d")

    def uses(self) -> list[Use]:
        if self.outcome:
            return [Use(("outcome",), self.outcome, NUMERIC)]
        return [Use(("outcomes", position), name, NUMERIC) for position, name in enumerate(self._sides)]

    def describe(self) -> str:
        return f"a signed-rank test of {' against '.join(self._sides)}{self._with_model}"

    def reduce(self, table: Table) -> Statistic:
        return stats.SignedRank(*self._measures(table), self.setting("model"))

    def _measures(self, table: Table) -> tuple[Floats, Floats | float]:
        return table[self._sides[0]].values, table[self.outcomes[1]].values if self.outcomes else self.against or 0.0

    def ranked(self, table: Table) -> tuple[Floats, Floats]:
        differences = np.subtract(*self._measures(table))
        return merged(np.abs(differences)), 1 + np.sign(differences)

    def effect_in_words(self, value: float, table: Table | None) -> str:
        return f"{self._sides[0]} above {self._sides[1]} in {ndtr(value):.0%} of participants"

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        values = rng.normal(effect + (self.against or 0), 1, participants), np.zeros(participants)
        return simulated_table(dict(zip((use.column for use in self.uses()), values, strict=False)), participants)

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        values = {use.column: table[use.column].values for use in self.uses()}
        return Groups(self.outcome or "", values, paired=not self.outcome, reference=self.against, ranked=True)


class RankSum(TwoLevels, RanksTest):
    """The ranks of two groups, as in the Mann–Whitney test. Priors are on the Cohen's d that normal data would have."""

    type: Literal["rank_sum"]
    """The kind of test."""
    outcome: Name
    """The column to compare."""
    classical: Literal["checked", "wilcoxon", "brunner_munzel"] | None = None
    """The p value: Wilcoxon's, Brunner and Munzel's, or theirs where the spreads differ (checked, the default)."""

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        yield from super().corrected_defaults()
        reason = "Wilcoxon's p value misleads where the groups differ in size and spread."
        yield CorrectedDefault("classical", released="wilcoxon", corrected="checked", reason=reason)

    def describe_rules(self, shape: Shape) -> list[str]:
        where = ", if the groups differ in size and spread" * (self.classical == "checked")
        rule = f"The p value is that of the Brunner-Munzel test{where} (Brunner & Munzel, 2000)."
        return [rule] * (self.setting("classical") != "wilcoxon")

    @property
    def parameter(self) -> Parameter:
        return Parameter(f"the standardized difference in ranks of {self.outcome}, {' minus '.join(self.levels)}", "d")

    def uses(self) -> list[Use]:
        return [Use(("outcome",), self.outcome, NUMERIC), self.grouping]

    def describe(self) -> str:
        sides = " against ".join(self.levels)
        return f"a rank-sum test of {self.outcome} by {self.group}, {sides}{self._with_model}"

    def reduce(self, table: Table) -> "stats.RankSum":
        first, second = self.picture(table).values.values()
        return stats.RankSum(first, second, self.outcome, self.setting("model"), self.setting("classical"))

    def ranked(self, table: Table) -> tuple[Floats, Floats]:
        return table[self.outcome].values, level_positions(table, self.group, self.levels).astype(float)

    def concerns(self, table: Table, h1: priors.Prior | None) -> Iterator[Concern]:
        ranks = self.reduce(table)
        if not ranks.spreads_differ:
            return
        if self.classical == "checked":
            cause = f"The groups differ in size, and in the spread of their ranks of {self.outcome}."
            yield Concern(cause, "a rank test whose p allows for that (Brunner & Munzel, 2000)", is_met=True)
        if h1 and (ratio := ranks.spread_ratio) > WIDEST_RATIO:
            cause = (
                f"The smaller group's ranks of {self.outcome} are more spread out, so the Bayes factor rests on a"
                f" standard error that is too small by a factor of {ratio:.2g}, and overstates the evidence."
            )
            (d, se), fewest = ranks.effect(), ranks.counts.sum(axis=1).min()
            wider = stats.Estimate(d, abs(se) * ratio, fewest - 1)
            yield Concern(cause, "the same effect with Brunner and Munzel's standard error", wider)

    def effect_in_words(self, value: float, table: Table | None) -> str:
        return superiority(value, *self.levels)

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        group = self.dealt(participants)
        return simulated_table({self.outcome: rng.normal(effect * (1 - group.values)), self.group: group}, participants)

    def picture(self, table: Table, h1: priors.Prior | None = None) -> Groups:
        return replace(by_group(table, self.outcome, self.group, self.levels), ranked=True)
