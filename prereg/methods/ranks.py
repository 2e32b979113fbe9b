"""Tests that use only the ranks of the data, in place of the paired and the two-group t test."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from prereg.evidence import priors, stats
from prereg.evidence.statistic import Statistic
from prereg.keys.base import Name, Number, require_distinct
from prereg.keys.shape import NUMERIC, Shape
from prereg.methods.base import Parameter, StatisticalTest, Use
from prereg.methods.pictures import Groups, Picture
from prereg.methods.population import Population
from prereg.methods.shared.two_levels import TwoLevels
from prereg.methods.weighted_means import by_group
from prereg.table import Column, Table

SIMULATED = "The data are normal, with that Cohen's d and no ties."


class SignedRank(StatisticalTest):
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
        return f"a signed-rank test of {' against '.join(self._sides)}, with an exponential model of the ranks"

    def reduce(self, table: Table) -> Statistic:
        second = table[self.outcomes[1]].values if self.outcomes else self.against
        return stats.SignedRank(table[self._sides[0]].values, second)

    def describe_simulation(self, population: Population) -> str:
        return SIMULATED

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        values = rng.normal(effect + (self.against or 0), 1, participants), np.zeros(participants)
        columns = {use.column: Column("number", each) for use, each in zip(self.uses(), values, strict=False)}
        return Table(columns, np.arange(participants), np.arange(participants))

    def picture(self, table: Table, h1: priors.Prior) -> Picture:
        values = {use.column: table[use.column].values for use in self.uses()}
        return Groups(self.outcome or "", values, paired=not self.outcome, reference=self.against)


class RankSum(TwoLevels, StatisticalTest):
    """The ranks of two groups, as in the Mann–Whitney test. Priors are on the Cohen's d that normal data would have."""

    type: Literal["rank_sum"]
    """The kind of test."""
    outcome: Name
    """The column to compare."""

    @property
    def parameter(self) -> Parameter:
        return Parameter(f"the standardized difference in ranks of {self.outcome}, {' minus '.join(self.levels)}", "d")

    def uses(self) -> list[Use]:
        return [Use(("outcome",), self.outcome, NUMERIC), self.grouping]

    def describe(self) -> str:
        sides = " against ".join(self.levels)
        return f"a rank-sum test of {self.outcome} by {self.group}, {sides}, with an exponential model of the ranks"

    def reduce(self, table: Table) -> Statistic:
        first, second = self.picture(table).values.values()
        return stats.RankSum(first, second, self.outcome)

    def describe_simulation(self, population: Population) -> str:
        return SIMULATED

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        people = np.arange(participants)
        columns = {
            self.outcome: Column("number", rng.normal(effect * (1 - people % 2))),
            self.group: Column("category", (people % 2).astype(float), self.levels),
        }
        return Table(columns, people, people)

    def picture(self, table: Table, h1: priors.Prior | None = None) -> Groups:
        return by_group(table, self.outcome, self.group, self.levels)
