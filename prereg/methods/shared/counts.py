"""What the tests of counts share: a row is one participant, or stands for as many as its `count` says."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from prereg.errors import InputError
from prereg.evidence import priors, stats
from prereg.keys.base import CorrectedDefault, Model, Name
from prereg.methods.base import Concern, Parameter, Scale, StatisticalTest, Use, simulated_table
from prereg.table import Column, Floats, Ints, Table
from prereg.words import COUNTS, Unit

LOGISTIC_SD = math.pi / math.sqrt(3)


class CountsTest(StatisticalTest):
    count: Name | None = None
    """For data that are already counted: the column that says how many cases each row stands for."""

    @abstractmethod
    def cells(self, table: Table) -> Ints:
        """A number for each row, which is the same for rows of the same cell."""

    @property
    def unit(self) -> Unit:
        return COUNTS if self.count else super().unit

    def count_use(self) -> list[Use]:
        """The column of counts, if there is one."""
        return [Use(("count",), self.count, ("number",))] if self.count else []

    def cases(self, table: Table) -> Floats:
        """How many cases each row stands for."""
        cases = table[self.count].values if self.count else np.ones(len(table))
        if self.count and (wrong := (cases < 0) | (cases % 1 != 0)).any():
            cause = f"{self.count} is {cases[wrong][0]:.10g} for {table.who(int(wrong.argmax()))}."
            raise InputError.of(cause, "A count must be a whole number from 0.")
        return cases

    def size(self, table: Table) -> float:
        return float(self.cases(table).sum())

    def tally(self, table: Table, cells: Ints, size: int) -> Floats:
        """The number of cases in each of `size` cells."""
        return np.bincount(cells, self.cases(table), size).astype(float)

    @property
    def is_quick(self) -> bool:
        return True

    def most_left_out(self, table: Table) -> int:
        return 0 if self.count else len(table)

    def kinds_of_rows(self, table: Table) -> Ints:
        return self.cells(table)

    def simulated(self, columns: dict[str, Column], participants: int) -> Table:
        """A simulated table in which each row is one case."""
        counted = {self.count: np.ones(len(next(iter(columns.values())).values))} if self.count else {}
        return simulated_table({**columns, **counted}, participants)


class SparseTables(Model):
    sparse: Literal["exact", "approximate"] | None = None
    """The p value of a 2 by 2 table with an expected count below 5: Fisher's (exact, the default), or Pearson's."""

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        reason = "The p value took the normal approximation even where an expected count was too small for it."
        yield CorrectedDefault("sparse", released="approximate", corrected="exact", reason=reason)

    @property
    def is_exact(self) -> bool:
        """Whether a sparse table gets Fisher's test."""
        return bool(self.setting("sparse") == "exact")


def log_odds_ratio(of: str) -> Parameter:
    """The parameter of a 2 by 2 table."""
    as_ratio = Scale("OR", lambda value: math.exp(min(value, 700)))
    return Parameter(f"the log odds ratio of {of}", "log OR", sd=LOGISTIC_SD, also_as=as_ratio)


def rare_answers(table: "stats.Contingency | stats.Multinomial", h1: priors.Prior | None) -> Iterator[Concern]:
    """A symmetric Dirichlet prior expects every answer to be common, so it is very vague about a rare one."""
    if isinstance(h1, priors.Dirichlet) and (times := table.unevenness.max()) > 1:
        cause = (
            f"One answer is about {times:,.0f} times as common as the others, and a prior that expects each to be"
            " common overstates the evidence for H0."
        )
        analysis = "the same test with a prior that is centred on that answer's share"
        yield Concern(cause, analysis, table, replace(h1, rare="centred"), is_met=h1.rare == "centred")


def of_table(name: str, *, directional: bool) -> Parameter:
    """The parameter of a test of a whole table, whose size is Cohen's w."""
    return Parameter(name, "w", ("dirichlet",), null=None, directional=directional)


def tilted(shares: Floats, pattern: Floats, effect: float) -> Floats:
    """Moves the shares by Cohen's w along a pattern that, under them, has a mean of 0."""
    pattern = pattern / np.sqrt(np.sum(shares * pattern**2))
    if (1 + effect * pattern).min() < 0:
        largest = -1 / (pattern.min() if effect > 0 else pattern.max())
        raise InputError.of(f"An effect of {effect:g} makes a share negative.", f"Stay within {largest:.2g}.")
    return np.asarray(shares * (1 + effect * pattern))


def draw(rng: np.random.Generator, shares: Floats, count: int) -> Ints:
    """One answer for each of `count`, from one row of shares or from a row for each."""
    return np.asarray((shares.cumsum(axis=-1)[..., :-1] < rng.random((count, 1))).sum(axis=1))
