"""Tests of how often something happens: one rate, or two."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from prereg.errors import InputError
from prereg.evidence import priors, stats
from prereg.evidence.statistic import Statistic
from prereg.keys.base import Fault, Name, Number
from prereg.methods.base import ON_ANY_SCALE, Parameter, Sampler, Use
from prereg.methods.pictures import Counts, Picture
from prereg.methods.population import Population
from prereg.methods.shared.moments import Moments, MomentTest, Need, too_few
from prereg.methods.shared.two_levels import TwoLevels
from prereg.methods.simulation.rates import BinomialSampler, TwoRatesSampler
from prereg.table import Floats, Table

LOGISTIC_SD = math.pi / math.sqrt(3)


class RatesTest(MomentTest):
    outcome: Name
    """The true-or-false column whose rate is tested."""

    def variables(self, table: Table) -> list[Floats]:
        return [table[self.outcome].values]

    def counts(self, table: Table, expected: tuple[float, float] | None = None) -> Counts:
        """How often the outcome is true and false in each group."""
        group, names = self.groups(table) or (np.zeros(len(table), dtype=np.intp), ("",))
        true, total = (np.bincount(group, weights, len(names)) for weights in (table[self.outcome].values, None))
        return Counts(names, (self.outcome, f"not {self.outcome}"), np.column_stack([true, total - true]), expected)


class Binomial(RatesTest):
    """Compares a rate of success with a stated one. Each row is a trial."""

    type: Literal["binomial"]
    """The kind of test."""
    against: Annotated[Number, Field(ge=0, le=1)]
    """The rate under H0, such as 0.5 for guessing between two answers."""

    @property
    def parameter(self) -> Parameter:
        return Parameter(f"the rate of {self.outcome}", "θ", (*ON_ANY_SCALE, "beta"), self.against, lower=0, upper=1)

    def uses(self) -> list[Use]:
        return [Use(("outcome",), self.outcome, ("boolean",))]

    def describe(self) -> str:
        return f"a binomial test of the rate of {self.outcome} against {self.against:.10g}"

    def takes_trials(self, participant: str | None) -> bool:
        return True

    def trial_cautions(self, hypothesis: str) -> Iterator[Fault]:
        cause = f"{hypothesis} pools everyone's trials, which overstates the evidence if participants differ."
        yield Fault((), cause, "Summarize each participant's rate, and use a one_sample test.")

    def needs(self, moments: Moments) -> Iterator[Need]:
        yield moments.n[..., 0] >= 1, too_few(1, "trial")

    def statistic(self, moments: Moments) -> Statistic:
        return stats.Binomial(_successes(moments)[..., 0], moments.n[..., 0], self.against)

    def describe_simulation(self, population: Population) -> str:
        each = "one trial" if population.trials == 1 else f"{population.trials:,} trials"
        return f"Trials are independent and share one rate, and each participant has {each}."

    def sampler(self, population: Population) -> Sampler:
        return BinomialSampler(self.against, population.trials)

    def picture(self, table: Table, h1: priors.Prior) -> Picture:
        return self.counts(table, (self.against, 1 - self.against))


class TwoProportions(TwoLevels, RatesTest):
    """Compares a rate between two groups of participants, with priors on the log odds ratio."""

    type: Literal["two_proportions"]
    """The kind of test."""

    @property
    def parameter(self) -> Parameter:
        name = f"the log odds ratio of {self.outcome}, {self.levels[0]} to {self.levels[1]}"
        return Parameter(name, "log OR", sd=LOGISTIC_SD)

    def uses(self) -> list[Use]:
        return [Use(("outcome",), self.outcome, ("boolean",)), self.grouping]

    def describe(self) -> str:
        return f"a comparison of the rate of {self.outcome} between {self.levels[0]} and {self.levels[1]}"

    def needs(self, moments: Moments) -> Iterator[Need]:
        yield (moments.n >= 1).all(axis=-1), too_few(1, "in each group")

    def statistic(self, moments: Moments) -> Statistic:
        successes, n = _successes(moments), moments.n
        return stats.TwoProportions(successes[..., 0], n[..., 0], successes[..., 1], n[..., 1])

    def describe_simulation(self, population: Population) -> str:
        return f"The groups are equal in size, and the rate in {self.levels[1]} is {self._baseline(population):g}."

    def sampler(self, population: Population) -> Sampler:
        return TwoRatesSampler(self._baseline(population))

    def _baseline(self, population: Population) -> float:
        if population.baseline is None:
            raise InputError.of(
                f"A log odds ratio can't be simulated without the rate of {self.outcome} in {self.levels[1]}.",
                "Give it with --baseline, or as baseline in the plan's design_analysis.",
            )
        return population.baseline

    def picture(self, table: Table, h1: priors.Prior) -> Picture:
        return self.counts(table)


def _successes(moments: Moments) -> Floats:
    return np.rint(moments.mean[..., 0] * moments.n)
