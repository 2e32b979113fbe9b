"""Tests of how often something happens: one rate, or two."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import expit, logit

from prereg.errors import Action, InputError
from prereg.evidence import priors, stats
from prereg.evidence.one_parameter.log_odds import WIDE_BASELINE
from prereg.evidence.one_parameter.rates import MeanRate
from prereg.evidence.statistic import Statistic
from prereg.keys.base import CorrectedDefault, Fault, Name, Number
from prereg.keys.prior_words import prior_label
from prereg.keys.priors import Normal, Prior
from prereg.keys.shape import Shape
from prereg.methods.base import ON_ANY_SCALE, Concern, Parameter, Use, level_positions
from prereg.methods.pictures import Counts, Picture
from prereg.methods.population import Population
from prereg.methods.series import Sampler, Series
from prereg.methods.shared.counts import CountsTest, SparseTables, log_odds_ratio
from prereg.methods.shared.moments import too_few
from prereg.methods.shared.two_levels import TwoLevels
from prereg.methods.simulation.rates import BinomialSampler, TwoRatesSampler
from prereg.table import Column, Floats, Ints, Table, starts_of


class RatesTest(CountsTest):
    """Its cells are the successes and the failures of each group in turn."""

    outcome: Name
    """The true-or-false column whose rate is tested."""

    @property
    def group_names(self) -> tuple[str, ...]:
        """One for each rate."""
        return ("",)

    @abstractmethod
    def statistic(self, successes: Floats, trials: Floats) -> Statistic:
        """The first axis of each runs over the groups."""

    def cells(self, table: Table) -> Ints:
        return np.asarray(table[self.outcome].values == 0, dtype=np.intp)

    def counts(self, table: Table) -> Floats:
        """[group, success or failure]"""
        return self.tally(table, self.cells(table), 2 * len(self.group_names)).reshape(-1, 2)

    def reduce(self, table: Table) -> Statistic:
        if not (counts := self.counts(table)).any(axis=1).all():
            raise too_few(1, "trial" if len(counts) == 1 else "in each group")
        return self.statistic(counts[:, 0], counts.sum(axis=1))

    def reduce_first(self, table: Table, ends: Ints) -> Series:
        return self._series(self._running(table)[:, ends])

    def reduce_without_each(self, table: Table) -> Series:
        running = self._running(table)
        return self._series(running[:, -1:] - np.diff(running[:, [*starts_of(table.person), len(table)]]))

    def _running(self, table: Table) -> Floats:
        """The count of each cell in the first 0, 1, 2, ... rows."""
        added = np.zeros((2 * len(self.group_names), len(table) + 1))
        added[self.cells(table), np.arange(1, len(table) + 1)] = self.cases(table)
        return added.cumsum(axis=1)

    def _series(self, counts: Floats) -> Series:
        successes, trials = counts[::2], counts[::2] + counts[1::2]
        computable = trials.all(axis=0)
        if not computable.any():
            return Series(np.asarray(computable), [])
        return Series(np.asarray(computable), self.statistic(successes[:, computable], trials[:, computable]))

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        null = self.parameter.null if len(self.group_names) == 1 else None
        expected = None if null is None else (null, 1 - null)
        return Counts(self.group_names, (self.outcome, f"not {self.outcome}"), self.counts(table), expected)


class Binomial(RatesTest):
    """Compares a rate of success with a stated one. Each row is a trial."""

    type: Literal["binomial"]
    """The kind of test."""
    against: Annotated[Number, Field(ge=0, le=1)]
    """The rate under H0, such as 0.5 for guessing between two answers."""

    @property
    def parameter(self) -> Parameter:
        return Parameter(f"the rate of {self.outcome}", "θ", (*ON_ANY_SCALE, "beta"), self.against, lower=0, upper=1)

    @property
    def pooled_parameter(self) -> Parameter:
        return Parameter(f"the rate of {self.outcome} minus {self.against:.10g}", "Δ")

    @property
    def pooling_weights(self) -> Literal["size"]:
        return "size"

    def uses(self) -> list[Use]:
        return [Use(("outcome",), self.outcome, ("boolean",)), *self.count_use()]

    def describe(self) -> str:
        return f"a binomial test of the rate of {self.outcome} against {self.against:.10g}"

    def methods_sentence(self) -> str:
        return "The Bayes factor is that of a binomial test, which takes all trials to share one rate (Jeffreys, 1961)."

    def effect_in_words(self, value: float, table: Table | None) -> str:
        return f"{self.outcome} {value:.0%} of the time"

    def takes_trials(self, participant: str | None) -> bool:
        return True

    def trial_cautions(self, hypothesis: str) -> Iterator[Fault]:
        cause = f"{hypothesis} pools everyone's trials, which overstates the evidence if participants differ."
        yield Fault((), cause, "Summarize each participant's rate, and use a one_sample test.")

    def statistic(self, successes: Floats, trials: Floats) -> Statistic:
        return stats.Binomial(successes[0], trials[0], self.against)

    def concerns(self, table: Table, h1: priors.Prior | None) -> Iterator[Concern]:
        cases = self.cases(table)
        trials, successes = (np.bincount(table.person, each) for each in (cases, cases * table[self.outcome].values))
        rates = successes[trials > 0] / trials[trials > 0]
        if table.participant is None or len(rates) < 2 or trials.max() < 2:
            return
        # By chance, people's rates may differ less than independent trials would make them.
        se = max(rates.std(ddof=1) / math.sqrt(len(rates)), stats.Binomial(successes.sum(), trials.sum()).effect()[1])
        cause = (
            f"The test pools {trials.sum():,.0f} trials of {len(rates):,} participants as if they were independent,"
            " which overstates the evidence if participants differ."
        )
        by_person = MeanRate(rates.mean(), se, len(rates) - 1, self.against)
        yield Concern(cause, "a t test of each participant's own rate", by_person)

    def describe_simulation(self, population: Population) -> str:
        each = "one trial" if population.trials == 1 else f"{population.trials:,} trials"
        return f"Trials are independent and share one rate, and each participant has {each}."

    def sampler(self, population: Population) -> Sampler:
        return BinomialSampler(self.against, population.trials)

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        drawn = rng.random(participants * population.trials) < effect
        return self.simulated({self.outcome: Column("boolean", drawn.astype(float))}, participants)


class TwoProportions(TwoLevels, SparseTables, RatesTest):
    """Compares a rate between two groups of participants, with priors on the log odds ratio."""

    type: Literal["two_proportions"]
    """The kind of test."""
    baseline: Prior | None = None
    """The prior of the mean of the two groups' log odds (default: a normal with SD 10, which fits any base rate)."""

    @model_validator(mode="after")
    def _baseline_is_on_log_odds(self) -> Self:
        if self.baseline and self.baseline.family not in ON_ANY_SCALE:
            raise ValueError("baseline is on the log odds. Use a prior such as {family: normal, mean: -2, sd: 1}.")
        if self.baseline:
            stats.TwoProportions(1, 2, 1, 2, self.baseline.build()).log_likelihood(0.0)
        return self

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        narrow, wide = (Normal(family="normal", mean=0, sd=sd) for sd in (1, WIDE_BASELINE.sd))
        reason = "The prior on the baseline expected rates near 50%, which distorts the evidence about rare events."
        yield CorrectedDefault("baseline", released=narrow, corrected=wide, reason=reason)
        yield from super().corrected_defaults()

    @property
    def group_names(self) -> tuple[str, ...]:
        return self.levels

    @property
    def parameter(self) -> Parameter:
        return log_odds_ratio(f"{self.outcome}, {self.levels[0]} to {self.levels[1]}")

    def uses(self) -> list[Use]:
        return [Use(("outcome",), self.outcome, ("boolean",)), self.grouping, *self.count_use()]

    def describe(self) -> str:
        return f"a comparison of the rate of {self.outcome} between {self.levels[0]} and {self.levels[1]}"

    def methods_sentence(self) -> str:
        return (
            "The Bayes factor is for the log odds ratio of two binomial rates (Kass & Vaidyanathan, 1992), with the"
            f" prior {prior_label(self.setting('baseline'))} on their mean log odds under both hypotheses."
        )

    def effect_in_words(self, value: float, table: Table | None) -> str:
        second = self.counts(table)[1] + 0.5 if table else np.ones(2)
        rate = second[0] / second.sum()
        return f"{expit(logit(rate) + value):.0%} in {self.levels[0]} against {rate:.0%} in {self.levels[1]}"

    def groups(self, table: Table) -> tuple[Ints, tuple[str, ...]] | None:
        return None if self.count else super().groups(table)

    def cells(self, table: Table) -> Ints:
        return 2 * level_positions(table, self.group, self.levels) + super().cells(table)

    def statistic(self, successes: Floats, trials: Floats) -> Statistic:
        baseline = self.setting("baseline").build()
        return stats.TwoProportions(successes[0], trials[0], successes[1], trials[1], baseline, self.is_exact)

    def describe_simulation(self, population: Population) -> str:
        return f"The groups are equal in size, and the rate in {self.levels[1]} is {self._true_rate(population):g}."

    def sampler(self, population: Population) -> Sampler:
        return TwoRatesSampler(self._true_rate(population), self.statistic)

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        group = self.dealt(participants)
        drawn = rng.random(participants) < expit(logit(self._true_rate(population)) + effect * (1 - group.values))
        return self.simulated({self.outcome: Column("boolean", drawn.astype(float)), self.group: group}, participants)

    def _true_rate(self, population: Population) -> float:
        if population.baseline is None:
            raise InputError.of(
                f"A log odds ratio can't be simulated without the rate of {self.outcome} in {self.levels[1]}.",
                "Give it as baseline in the plan's design_analysis, or with the simulation.",
                action=Action("design", "baseline"),
            )
        return population.baseline
