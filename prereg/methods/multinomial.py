"""A test of stated proportions."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from prereg.evidence import priors, stats
from prereg.evidence.statistic import Statistic
from prereg.keys.base import Label, Name, Positive
from prereg.keys.shape import Shape
from prereg.methods.base import GROUPING, Concern, Listing, Parameter, Use, level_positions
from prereg.methods.pictures import Counts, Picture
from prereg.methods.population import Population
from prereg.methods.shared.counts import CountsTest, draw, of_table, rare_answers, tilted
from prereg.methods.shared.factors import INTERVAL, simulated_column
from prereg.table import Floats, Ints, Table
from prereg.words import listed


class Multinomial(CountsTest):
    """Compares how often each level occurs with stated proportions."""

    type: Literal["multinomial"]
    """The kind of test."""
    outcome: Name
    """The category whose levels are counted."""
    proportions: Annotated[dict[Label, Positive], Field(min_length=2, max_length=1000)]
    """Under H0: shares that add up to 1, or whole ratios such as 9, 3, 3, 1. Rows of other levels are left out."""

    @model_validator(mode="after")
    def _shares_or_ratios(self) -> Self:
        total = sum(self.proportions.values())
        if abs(total - 1) > 1e-9 and any(value % 1 for value in self.proportions.values()):
            raise ValueError(f"The proportions add up to {total:.6g}. Make that 1, or give whole ratios like 1, 1, 1.")
        return self

    @property
    def parameter(self) -> Parameter:
        return of_table(f"the proportions of {self.outcome}", directional=False)

    @property
    def _levels(self) -> tuple[str, ...]:
        """The order of keys is no part of a plan."""
        return tuple(sorted(self.proportions, key=lambda level: (-self.proportions[level], level.zfill(20))))

    @property
    def _shares(self) -> Floats:
        given = np.array([self.proportions[level] for level in self._levels])
        return np.asarray(given / given.sum())

    def uses(self) -> list[Use]:
        return [Use(("outcome",), self.outcome, GROUPING, self._levels), *self.count_use()]

    def describe(self) -> str:
        if len(set(self.proportions.values())) == 1:
            return f"a multinomial test of {self.outcome} against equal proportions of {listed(self._levels)}"
        stated = listed([f"{share:.4g} for {level}" for level, share in zip(self._levels, self._shares, strict=True)])
        return f"a multinomial test of {self.outcome} against the proportions {stated}"

    def methods_sentence(self) -> str:
        return "The Bayes factor is that of a multinomial test, with a Dirichlet prior under H1 (Jeffreys, 1961)."

    def cells(self, table: Table) -> Ints:
        return level_positions(table, self.outcome, self._levels)

    def _counts(self, table: Table) -> Floats:
        return self.tally(table, self.cells(table), len(self.proportions))

    def reduce(self, table: Table) -> "stats.Multinomial":
        return stats.Multinomial(self._counts(table), self._shares)

    def concerns(self, table: Table, h1: priors.Prior | None) -> Iterator[Concern]:
        return rare_answers(self.reduce(table), h1)

    def describe_simulation(self, population: Population) -> str:
        return (
            f"The effect is Cohen's w. The shares move from the stated ones in even steps, towards {self._levels[-1]}"
            f" and away from {self._levels[0]}."
        )

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        steps = np.arange(len(self.proportions))
        answers = draw(rng, tilted(self._shares, steps - self._shares @ steps, effect), participants)
        return self.simulated(
            {self.outcome: simulated_column(shape, self.outcome, answers, self._levels)}, participants
        )

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        return Counts(("",), self._levels, self._counts(table)[None], tuple(self._shares.tolist()))

    def listings(self, table: Table, statistic: Statistic, h1: priors.Prior | None) -> list[Listing]:
        assert isinstance(statistic, stats.Multinomial)
        if h1 is None:
            return []
        numbers = np.column_stack([statistic.counts, self._shares, statistic.shares(h1)]).tolist()
        return [
            Listing(
                title=f"The share of each {self.outcome}, of {statistic.counts.sum():,.0f} in all",
                header=(self.outcome, "Count", "Under H0", *INTERVAL),
                rows=tuple((level, *row) for level, row in zip(self._levels, numbers, strict=True)),
            )
        ]
