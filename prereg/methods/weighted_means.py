"""What the tests of a weighted sum of means share."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from prereg.evidence import stats
from prereg.evidence.statistic import Statistic
from prereg.keys.base import Model
from prereg.methods.base import ON_ANY_SCALE, Parameter, Sampler, at_level
from prereg.methods.pictures import Groups
from prereg.methods.population import Population
from prereg.methods.shared.moments import ROUNDING, Moments, MomentTest, Need, no_spread, too_few
from prereg.methods.simulation.means import TSampler
from prereg.table import Floats, Table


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
        if not self.pools_variances:
            parts = weights**2 * squares / (n - 1) / n
            variance = parts.sum(axis=-1)
            welch_df = 1 / ((parts / variance[..., None]) ** 2 / (n - 1)).sum(axis=-1)
            return stats.Estimate(estimate, np.sqrt(variance), welch_df)
        df = n.sum(axis=-1) - len(weights)
        effective_n = 1 / (weights**2 / n).sum(axis=-1)
        se = np.sqrt(squares.sum(axis=-1) / df / effective_n)
        return stats.Estimate(estimate, se, df) if self.units == "raw" else stats.T.of(estimate / se, effective_n, df)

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


class BetweenGroups(Model):
    units: Literal["standardized", "raw"]
    """Whether the priors are on Cohen's d (standardized) or on the outcome's own scale (raw)."""
    variances: Literal["equal", "unequal"] = "equal"
    """Whether the groups are taken to have one variance; unequal is Welch's test, and needs raw units."""

    @model_validator(mode="after")
    def _one_sd_standardizes(self) -> Self:
        if self.units == "standardized" and self.variances == "unequal":
            raise ValueError("A standardized effect needs equal variances. Use units: raw, or variances: equal.")
        return self

    @property
    def pools_variances(self) -> bool:
        """Whether the groups share one variance."""
        return self.variances == "equal"


def weighted_sum(columns: list[Floats], weights: list[float]) -> Floats:
    """Differences that are all one number, but for rounding, come out as one number: 1.1 - 1.0 is 100.1 - 100.0."""
    terms = np.array(columns) * np.array(weights)[:, None]
    total: Floats = terms.sum(axis=0)
    size = np.abs(terms).sum(axis=0)
    if len(total):
        total[np.abs(total - total[0]) <= ROUNDING / 10 * (size + size[0])] = total[0]
    return total


def by_group(table: Table, outcome: str, group: str, levels: tuple[str, ...]) -> Groups:
    """The values of the outcome in each group."""
    return Groups(outcome, {level: table[outcome].values[at_level(table[group], level)] for level in levels})
