"""A test of association in a table of counts."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from prereg.errors import InputError, NotComputableError, TooFewError
from prereg.evidence import priors, stats
from prereg.evidence.statistic import Statistic
from prereg.keys.base import Fault, Name, require_distinct
from prereg.keys.shape import Shape
from prereg.methods.base import GROUPING, Concern, Direction, Listing, Parameter, Use
from prereg.methods.pictures import Counts, Picture
from prereg.methods.population import Population
from prereg.methods.shared.counts import CountsTest, SparseTables, draw, log_odds_ratio, of_table, rare_answers, tilted
from prereg.methods.shared.factors import (
    INTERVAL,
    Levels,
    absent_levels,
    factor,
    planned_levels,
    simulated_column,
    simulated_levels,
    single_levels,
    stray_levels,
)
from prereg.table import Ints, Table

MOST_CELLS = 2500
PLANS = {
    "poisson": "nothing fixed",
    "joint": "the total fixed",
    "fixed_rows": "the row totals fixed",
    "fixed_columns": "the column totals fixed",
}


class Contingency(SparseTables, CountsTest):
    """Tests whether two categories are associated."""

    type: Literal["contingency"]
    """The kind of test."""
    rows: Name
    """The category that forms the rows of the table."""
    columns: Name
    """The category that forms its columns. In a 2 by 2 table, greater is a first row with more of the first column."""
    sampling: Literal["poisson", "joint", "fixed_rows", "fixed_columns"]
    """What the design fixed: nothing (poisson), the total (joint), or the size of each row or of each column."""
    levels: Levels = Field(default_factory=dict)
    """For either category, the levels to use, in order, even if their count is 0. Rows of others are left out."""

    @model_validator(mode="after")
    def _two_categories(self) -> Self:
        require_distinct((self.rows, self.columns), "This test")
        return self

    @property
    def parameter(self) -> Parameter:
        return of_table(f"the association of {self.rows} and {self.columns}", directional=True)

    @property
    def _roles(self) -> tuple[str, str]:
        """The groups and the answers."""
        return (self.columns, self.rows) if self.sampling == "fixed_columns" else (self.rows, self.columns)

    def uses(self) -> list[Use]:
        return [
            Use((key,), name, GROUPING, self.levels.get(name, ()))
            for key, name in (("rows", self.rows), ("columns", self.columns))
        ] + self.count_use()

    def describe(self) -> str:
        return f"a test of association between {self.rows} and {self.columns}, with {PLANS[self.sampling]}"

    def describe_sign(self, shape: Shape) -> str | None:
        if not self.can_be_pooled(shape):
            return None
        (first, second), (answer, _) = (planned_levels(shape, name, self.levels) or ("", "") for name in self._roles)
        return f"A positive effect means that {self._roles[1]} is more often {answer} for {first} than for {second}."

    def methods_sentence(self) -> str:
        return f"The Bayes factor is for independence in a table with {PLANS[self.sampling]} (Gunel & Dickey, 1974)."

    @property
    def pooled_parameter(self) -> Parameter:
        return log_odds_ratio(f"{self.rows} by {self.columns}")

    def can_be_pooled(self, shape: Shape) -> bool:
        known = (name for name in self._roles if name in shape.columns)
        return all(len(planned_levels(shape, name, self.levels) or ()) == 2 for name in known)

    def faults(self, shape: Shape, direction: Direction) -> Iterator[Fault]:
        for key, name in (("rows", self.rows), ("columns", self.columns)):
            if name in shape.columns and shape.columns[name].kind == "number" and name not in self.levels:
                mend = f"If its numbers are codes, list them, as in levels: {{{name}: [1, 2]}}."
                yield Fault((key,), f"{name} is a number column, and a table needs categories.", mend)
                return
        yield from single_levels(shape, self.uses())
        yield from (found := [*super().faults(shape, direction), *stray_levels(self.levels, self._roles)])
        for key, name in (("rows", self.rows), ("columns", self.columns)) if direction and not found else ():
            if len(planned_levels(shape, name, self.levels) or ()) != 2:
                mend = f"Name them, as in levels: {{{name}: [a, b]}}; or remove direction."
                yield Fault((key,), f"A direction needs {name} to have two levels in a known order.", mend)

    def groups(self, table: Table) -> tuple[Ints, tuple[str, ...]] | None:
        if self.count or not self.sampling.startswith("fixed"):
            return None
        found = factor(table, self._roles[0], self.levels.get(self._roles[0], ()))
        return found.codes, found.levels

    def cells(self, table: Table) -> Ints:
        groups, answers = (factor(table, name, self.levels.get(name, ())) for name in self._roles)
        return groups.codes * len(answers.levels) + answers.codes

    def _counts(self, table: Table) -> Counts:
        factors = {name: factor(table, name, self.levels.get(name, ())) for name in self._roles}
        groups, answers = (each if name in self.levels else each.as_observed() for name, each in factors.items())
        shape = len(groups.levels), len(answers.levels)
        if shape[0] * shape[1] > MOST_CELLS:
            cause = f"{self.rows} and {self.columns} make a table of more than {MOST_CELLS:,} cells."
            raise InputError.of(cause, "Merge levels with a recode step.")
        counts = self.tally(table, groups.codes * shape[1] + answers.codes, shape[0] * shape[1])
        return Counts(groups.levels, answers.levels, counts.reshape(shape))

    def reduce(self, table: Table) -> "stats.Contingency":
        if len(table) < 2:
            raise TooFewError.of("A table needs at least 2 rows of data.", "Collect more data.")
        found = self._counts(table)
        for name, levels in zip(self._roles, (found.groups, found.answers), strict=True):
            if len(levels) < 2:
                raise NotComputableError.of(f"Every row has the same {name}, {levels[0]}.", "Collect more data.")
        sampling = "fixed_rows" if self.sampling == "fixed_columns" else self.sampling
        return stats.Contingency(found.counts, sampling, self.is_exact)

    def concerns(self, table: Table, h1: priors.Prior | None) -> Iterator[Concern]:
        return rare_answers(self.reduce(table), h1)

    def describe_simulation(self, population: Population) -> str:
        return (
            "The effect is Cohen's w, which in a 2 by 2 table is the correlation φ. All levels of each category are"
            " equally common, and earlier levels of one go with earlier levels of the other."
        )

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        levels = [simulated_levels(shape, name, self.levels) for name in self._roles]
        pattern = np.outer(*(np.linspace(1, -1, len(each)) for each in levels))
        shares = tilted(np.full(pattern.shape, 1 / pattern.size), pattern, effect) * len(pattern)
        dealt = self.sampling.startswith("fixed")
        groups = np.arange(participants) % len(pattern) if dealt else rng.integers(len(pattern), size=participants)
        each = zip(self._roles, (groups, draw(rng, shares[groups], participants)), levels, strict=True)
        return self.simulated({one[0]: simulated_column(shape, *one) for one in each}, participants)

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        found = self._counts(table)
        groups, answers = (
            [{"true": name, "false": f"not {name}"}.get(level, level) for level in levels]
            if table[name].kind == "boolean"
            else levels
            for name, levels in zip(self._roles, (found.groups, found.answers), strict=True)
        )
        return Counts(tuple(groups), tuple(answers), found.counts)

    def listings(self, table: Table, statistic: Statistic, h1: priors.Prior | None) -> list[Listing]:
        assert isinstance(statistic, stats.Contingency)
        if h1 is None:
            return absent_levels(table, self._roles, self.levels)
        found, shares = self._counts(table), statistic.shares(h1)
        rows: tuple[tuple[str | float, ...], ...] = tuple(
            (found.groups[row], found.answers[column], float(count), *shares[row, column].tolist())
            for (row, column), count in np.ndenumerate(found.counts)
        )
        title = f"The share of each {self._roles[1]} in each {self._roles[0]}, of {found.counts.sum():,.0f} in all"
        listings = [Listing(title=title, header=(*self._roles, "Count", *INTERVAL), rows=rows)]
        if found.counts.shape == (2, 2):
            label = f"Of {found.answers[0]}, {found.groups[0]} to {found.groups[1]}"
            odds = statistic.log_odds_ratio(h1)._replace(name=label)
            listings.append(Listing(title="The log odds ratio", header=("Odds", *INTERVAL), rows=(odds,)))
        return listings + absent_levels(table, self._roles, self.levels)
