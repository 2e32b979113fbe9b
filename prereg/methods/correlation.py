"""Pearson's, Spearman's and Kendall's correlations."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from prereg.errors import NotComputableError
from prereg.evidence import priors, stats
from prereg.evidence.numerics.arrays import Numbers
from prereg.evidence.one_parameter.correlations import untied_variance
from prereg.evidence.statistic import Statistic
from prereg.keys.base import CorrectedDefault, Name, require_distinct
from prereg.keys.shape import NUMERIC, Shape
from prereg.methods.base import ON_ANY_SCALE, Parameter, Scale, StatisticalTest, Use, simulated_table
from prereg.methods.pictures import Picture, Scatter
from prereg.methods.population import Population
from prereg.methods.series import Sampler, Series
from prereg.methods.shared import concordance
from prereg.methods.shared.moments import Moments, MomentTest, Need, no_spread, too_few
from prereg.methods.simulation.correlations import KendallSampler, PearsonSampler
from prereg.table import Floats, Ints, Table

# A column with less than this share of its variance left unexplained is a copy of others.
COLLINEAR = 1e-13
MOST_RERANKED = 1000
RANK_SYMBOLS = {"spearman": "ρₛ", "kendall": "τ"}
METHODS = {
    "pearson": "The Bayes factor uses the exact likelihood of a correlation in normal data (Ly et al., 2016)",
    "spearman": "The Bayes factor takes Fisher's z of Spearman's correlation to be normal (Bonett & Wright, 2000)",
    "kendall": "The Bayes factor takes Kendall's tau to be normal (van Doorn et al., 2018)",
}


class Correlation(MomentTest):
    """Tests whether two columns go together."""

    type: Literal["correlation"]
    """The kind of test."""
    columns: tuple[Name, Name]
    """The two columns."""
    method: Literal["pearson", "spearman", "kendall"] = "pearson"
    """Pearson's linear correlation; or, on ranks, Spearman's or Kendall's tau-b."""
    controls: Annotated[tuple[Name, ...], Field(max_length=30)] = ()
    """Columns to hold constant, for a partial Pearson or Spearman correlation."""
    ties: Literal["counted", "ignored"] | None = None
    """For Kendall's tau: whether ties enter its variance (counted, the default), or not, as in JASP's Bayes factor."""

    @model_validator(mode="after")
    def _columns_differ(self) -> Self:
        require_distinct(self.names, "The correlation")
        if self.controls and self.method == "kendall":
            raise ValueError("Kendall's tau can't have controls. Use method: pearson or spearman, or remove controls.")
        if self.ties and self.method != "kendall":
            raise ValueError("ties applies to Kendall's tau alone. Remove it, or use method: kendall.")
        return self

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        if self.method == "kendall":
            reason = "Ties were left out of the variance of Kendall's tau, which overstates the evidence."
            yield CorrectedDefault("ties", released="ignored", corrected="counted", reason=reason)

    @property
    def names(self) -> tuple[str, ...]:
        """The controls, then the two columns."""
        return (*self.controls, *self.columns)

    @property
    def parameter(self) -> Parameter:
        name, symbol = (
            ("correlation", "ρ") if self.method == "pearson" else ("rank correlation", RANK_SYMBOLS[self.method])
        )
        name = f"the {'partial ' * bool(self.controls)}{name} of {self.columns[0]} and {self.columns[1]}"
        return Parameter(name, symbol, (*ON_ANY_SCALE, "beta"), lower=-1, upper=1, arcsine=self.method == "kendall")

    @property
    def pooled_parameter(self) -> Parameter:
        if self.method == "kendall":
            return self.parameter
        return Parameter(f"Fisher's z of {self.parameter.name}", "z", also_as=Scale("r", math.tanh))

    def uses(self) -> list[Use]:
        keyed = (("columns", self.columns), ("controls", self.controls))
        return [Use((key, position), name, NUMERIC) for key, names in keyed for position, name in enumerate(names)]

    def describe(self) -> str:
        held = f", holding {', '.join(self.controls)} constant" if self.controls else ""
        return f"a {self.method.title()} correlation of {self.columns[0]} with {self.columns[1]}{held}"

    def methods_sentence(self) -> str:
        corrected = ", with its variance corrected for ties" if self.setting("ties") == "counted" else ""
        return f"{METHODS[self.method]}{corrected}."

    def effect_in_words(self, value: float, table: Table | None) -> str:
        if self.method == "kendall":
            return f"{(1 + value) / 2:.0%} of pairs of participants in the same order on both"
        return f"{value**2:.0%} of the variance shared"

    def variables(self, table: Table) -> list[Floats]:
        values = [table[name].values for name in self.names]
        return list(map(concordance.ranks, values)) if self.method == "spearman" else values

    def needs(self, moments: Moments) -> Iterator[Need]:
        least = 3 + len(self.controls) + (self.method == "spearman")
        yield moments.n[..., 0] >= least, too_few(least)
        for position, name in enumerate(self.names):
            yield moments.varies[..., 0, position], no_spread(name)
        # Two columns may well have the same ranks, so there the last is not asked to differ.
        asked = self.names if self.method == "pearson" else self.names[:-1]
        for name, unexplained in zip(asked, _swept(moments)[0], strict=False):
            cause = f"{name} is an exact linear function of the test's other columns."
            yield unexplained > COLLINEAR, NotComputableError.of(cause, "Check that it is not derived from them.")

    def statistic(self, moments: Moments) -> Statistic:
        kind = stats.Spearman if self.method == "spearman" else stats.Correlation
        return kind(np.clip(_swept(moments)[1], -1, 1), moments.n[..., 0], len(self.controls))

    def reduce(self, table: Table) -> Statistic:
        if self.method != "kendall":
            return super().reduce(table)
        if len(table) < 3:
            raise too_few(3)
        for name in self.columns:
            if np.ptp(table[name].values) == 0:
                raise no_spread(name)
        return self._kendall(len(table), *self._totals(self._counts_of_each(table)))

    def reduce_first(self, table: Table, ends: Ints) -> Series:
        if self.method == "pearson":
            return super().reduce_first(table, ends)
        if self.method == "spearman":  # Each new row changes the ranks of the others.
            return StatisticalTest.reduce_first(self, table, ends)
        x, y = self.variables(table)
        start, recount = (0, np.zeros(1)), concordance.balance_with_ties
        balances = concordance.balance_of_first(x[:, None], y[:, None], ends, start, recount)[:, 0]
        ties = [each[ends] for values in (x, y) for each in concordance.ties_of_first(values)]
        return self._kendall_series(ends, np.array([balances, *ties]))

    def reduce_without_each(self, table: Table) -> Series:
        if self.method == "pearson":
            return super().reduce_without_each(table)
        if self.method == "spearman":
            return StatisticalTest.reduce_without_each(self, table)
        counts = self._counts_of_each(table)
        return self._kendall_series(np.full(len(table), len(table) - 1), self._totals(counts)[:, None] - counts)

    def most_left_out(self, table: Table) -> int:
        return min(len(table), MOST_RERANKED) if self.method == "spearman" else len(table)

    def _counts_of_each(self, table: Table) -> Floats:
        """For each row: its balance, then the tied pairs and triples of x and of y that it is in."""
        x, y = self.variables(table)
        return np.array([concordance.balance_of_each(x, y), *concordance.ties_of_each(x), *concordance.ties_of_each(y)])

    @staticmethod
    def _totals(counts: Floats) -> Floats:
        return np.asarray(counts.sum(axis=1) / [2, 2, 3, 2, 3])

    def _kendall(self, n: Numbers, balance: Numbers, *ties: Numbers) -> stats.Kendall:
        """The variance of the balance under H0 has one part from the pairs, and one from the triples, that differ."""
        x_pairs, x_triples, y_pairs, y_triples = ties
        pairs = n * (n - 1) / 2
        triples, untied = pairs * (n - 2) / 3, (pairs - x_pairs) * (pairs - y_pairs)
        variance = 1 / pairs + 2 / 3 * (triples - x_triples) * (triples - y_triples) / triples / untied
        inflation = variance / untied_variance(n) if self.setting("ties") == "counted" else 1.0
        return stats.Kendall(np.clip(balance / np.sqrt(untied), -1, 1), n, np.round(inflation, 12))

    def _kendall_series(self, n: Ints, counts: Floats) -> Series:
        computable = (n >= 3) & (np.maximum(counts[1], counts[3]) < n * (n - 1) / 2)
        return Series(computable, self._kendall(n[computable], *counts[:, computable]) if computable.any() else [])

    def describe_simulation(self, population: Population) -> str:
        return "The variables are jointly normal." if self.method == "pearson" else "The ranks are of normal data."

    def sampler(self, population: Population) -> Sampler | None:
        return {"pearson": PearsonSampler(len(self.controls)), "kendall": KendallSampler()}.get(self.method)

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        """Normal data, with the Pearson correlation that gives them this one."""
        implied = {"spearman": 2 * math.sin(math.pi * effect / 6), "kendall": math.sin(math.pi * effect / 2)}
        rho, values = implied.get(self.method, effect), rng.standard_normal((len(self.names), participants))
        values[-1] = rho * values[-2] + math.sqrt(max(1 - rho * rho, 0)) * values[-1]
        return simulated_table(dict(zip(self.names, values, strict=True)), participants)

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        x, y = (table[name].values for name in self.columns)
        if not self.controls:
            return Scatter(*self.columns, x, y)
        held = np.column_stack([np.ones(len(table)), *(table[name].values for name in self.controls)])
        x, y = (values - held @ np.linalg.lstsq(held, values)[0] for values in (x, y))
        return Scatter(f"{self.columns[0]}, adjusted", f"{self.columns[1]}, adjusted", x, y)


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
