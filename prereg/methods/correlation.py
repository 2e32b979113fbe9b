"""Pearson, partial and Kendall correlations."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from prereg.errors import NotComputableError
from prereg.evidence import priors, stats
from prereg.evidence.numerics.arrays import Numbers
from prereg.evidence.statistic import Statistic
from prereg.keys.base import Name, require_distinct
from prereg.keys.shape import NUMERIC
from prereg.methods.base import ON_ANY_SCALE, Parameter, Sampler, Series, Use
from prereg.methods.pictures import Picture, Scatter
from prereg.methods.population import Population
from prereg.methods.shared import concordance
from prereg.methods.shared.moments import Moments, MomentTest, Need, no_spread, too_few
from prereg.methods.simulation.correlations import KendallSampler, PearsonSampler
from prereg.table import Floats, Ints, Table

# A column with less than this share of its variance left unexplained is a copy of others.
COLLINEAR = 1e-13


class Correlation(MomentTest):
    """Tests whether two columns go together."""

    type: Literal["correlation"]
    """The kind of test."""
    columns: tuple[Name, Name]
    """The two columns."""
    method: Literal["pearson", "kendall"] = "pearson"
    """Pearson's linear correlation, or Kendall's tau-b on ranks."""
    controls: Annotated[tuple[Name, ...], Field(max_length=30)] = ()
    """Columns to hold constant, for a partial Pearson correlation."""

    @model_validator(mode="after")
    def _columns_differ(self) -> Self:
        require_distinct(self.names, "The correlation")
        if self.controls and self.method == "kendall":
            raise ValueError("Only Pearson's correlation can have controls. Use method: pearson, or remove controls.")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        """The controls, then the two columns."""
        return (*self.controls, *self.columns)

    @property
    def parameter(self) -> Parameter:
        name, symbol = ("rank correlation", "τ") if self.method == "kendall" else ("correlation", "ρ")
        name = f"the {'partial ' * bool(self.controls)}{name} of {self.columns[0]} and {self.columns[1]}"
        return Parameter(name, symbol, (*ON_ANY_SCALE, "beta"), lower=-1, upper=1, arcsine=self.method == "kendall")

    def uses(self) -> list[Use]:
        keyed = (("columns", self.columns), ("controls", self.controls))
        return [Use((key, position), name, NUMERIC) for key, names in keyed for position, name in enumerate(names)]

    def describe(self) -> str:
        held = f", holding {', '.join(self.controls)} constant" if self.controls else ""
        return f"a {self.method.title()} correlation of {self.columns[0]} with {self.columns[1]}{held}"

    def variables(self, table: Table) -> list[Floats]:
        return [table[name].values for name in self.names]

    def needs(self, moments: Moments) -> Iterator[Need]:
        least = 3 + len(self.controls)
        yield moments.n[..., 0] >= least, too_few(least)
        for position, name in enumerate(self.names):
            yield moments.varies[..., 0, position], no_spread(name)
        if self.method == "pearson":
            for name, unexplained in zip(self.names, _swept(moments)[0], strict=True):
                cause = f"{name} is an exact linear function of the test's other columns."
                yield unexplained > COLLINEAR, NotComputableError.of(cause, "Check that it is not derived from them.")

    def statistic(self, moments: Moments) -> Statistic:
        return stats.Correlation(_swept(moments)[1], moments.n[..., 0], len(self.controls))

    def reduce(self, table: Table) -> Statistic:
        if self.method == "pearson":
            return super().reduce(table)
        if len(table) < 3:
            raise too_few(3)
        for name in self.columns:
            if np.ptp(table[name].values) == 0:
                raise no_spread(name)
        x, y = self.variables(table)
        parts = concordance.balance_of_each(x, y), *map(concordance.ties_of_each, (x, y))
        return stats.Kendall(float(_tau_b(np.array(len(table)), *(each.sum() / 2 for each in parts))), len(table))

    def reduce_first(self, table: Table, ends: Ints) -> Series:
        if self.method == "pearson":
            return super().reduce_first(table, ends)
        x, y = self.variables(table)
        start, recount = (0, np.zeros(1)), concordance.balance_with_ties
        balances = concordance.balance_of_first(x[:, None], y[:, None], ends, start, recount)[:, 0]
        return _kendall_series(ends, balances, *(concordance.ties_of_first(values)[ends] for values in (x, y)))

    def reduce_without_each(self, table: Table) -> Series:
        if self.method == "pearson":
            return super().reduce_without_each(table)
        x, y = self.variables(table)
        parts = concordance.balance_of_each(x, y), *map(concordance.ties_of_each, (x, y))
        return _kendall_series(np.full(len(table), len(table) - 1), *(each.sum() / 2 - each for each in parts))

    def describe_simulation(self, population: Population) -> str:
        return "The variables are jointly normal." if self.method == "pearson" else "The ranks are of normal data."

    def sampler(self, population: Population) -> Sampler:
        return PearsonSampler(len(self.controls)) if self.method == "pearson" else KendallSampler()

    def picture(self, table: Table, h1: priors.Prior) -> Picture:
        x, y = (table[name].values for name in self.columns)
        if not self.controls:
            return Scatter(*self.columns, x, y)
        held = np.column_stack([np.ones(len(table)), *(table[name].values for name in self.controls)])
        x, y = (values - held @ np.linalg.lstsq(held, values)[0] for values in (x, y))
        return Scatter(f"{self.columns[0]}, adjusted", f"{self.columns[1]}, adjusted", x, y)


def _tau_b(n: Ints, balance: Numbers, x_ties: Numbers, y_ties: Numbers) -> Floats:
    pairs = n * (n - 1) / 2
    return np.asarray(np.clip(balance / np.sqrt((pairs - x_ties) * (pairs - y_ties)), -1, 1))


def _kendall_series(n: Ints, balance: Floats, x_ties: Numbers, y_ties: Numbers) -> Series:
    computable = (n >= 3) & (np.maximum(x_ties, y_ties) < n * (n - 1) / 2)
    tau = _tau_b(*(values[computable] for values in (n, balance, x_ties, y_ties)))
    return Series(computable, stats.Kendall(tau, n[computable]) if computable.any() else [])


def _swept(moments: Moments) -> tuple[list[Floats], Floats]:
    """The share of each variable that the ones before it leave unexplained, and the last two's partial correlation."""
    sd = np.sqrt(np.maximum(moments.squares[..., 0, :], np.finfo(float).tiny))
    rest = moments.scatter[..., 0, :, :] / sd[..., None] / sd[..., None, :]
    unexplained = []
    while rest.shape[-1]:
        pivot = np.maximum(rest[..., 0, 0], COLLINEAR)
        unexplained.append(pivot)
        if rest.shape[-1] == 2:
            r = rest[..., 0, 1] / np.sqrt(pivot * np.maximum(rest[..., 1, 1], COLLINEAR))
        rest = rest[..., 1:, 1:] - rest[..., 1:, :1] * rest[..., :1, 1:] / pivot[..., None, None]
    return unexplained, r
