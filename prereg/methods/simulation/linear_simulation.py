"""Simulated studies for the tests that fit a linear model."""

import math
from collections.abc import Mapping

import numpy as np

from prereg.errors import Action, InputError
from prereg.evidence.linear.terms import Term, parts, with_lower_orders
from prereg.keys.shape import Shape
from prereg.methods.population import Population
from prereg.methods.shared.factors import simulated_column, simulated_levels
from prereg.methods.shared.linear_models import MOST_CELLS, LinearTest
from prereg.table import Column, Floats, Ints, Table
from prereg.words import counted, listed

INTERCEPT_SD, SLOPE_SD = 1.0, 0.25
USUAL_LEVELS = 10


def assumptions(test: LinearTest, population: Population) -> str:
    """What the simulation of a linear model takes for granted, in sentences."""
    said = "Cells are equally large, noise and covariates are independent normals, and nuisance terms add nothing."
    if not test.random:
        return said
    between = f" but {listed(test.between)}" if test.between else ""
    given = [f"{name} has {sd:g}" for name, sd in population.random_sd.items()]
    sds = f"{listed(given)}; other" if given else "the"
    return (
        f"{said} Where participants have several rows, every factor{between} that the steps leave free varies within"
        f" them, with {counted(population.trials, 'trial')} in each cell. They differ in each such effect that can be"
        f" told from noise, whether or not the model has its slope. In SDs of the noise, {sds} random intercepts have"
        f" {INTERCEPT_SD:g} and slopes {SLOPE_SD:g}. Other random factors have the terms of the model, and the levels"
        f" that are given, or else one for each of a participant's rows and at least {USUAL_LEVELS}."
    )


class StudyLayout:
    """Participants are dealt to the between cells in turn, and each has all of the within cells."""

    def __init__(
        self, test: LinearTest, rng: np.random.Generator, shape: Shape, participants: int, population: Population
    ) -> None:
        self._test, self._rng, self._shape, self._population = test, rng, shape, population
        names, within = test.predictors(shape.participant), test.within(shape)
        factors = [name for name in names if not test.is_covariate(name, shape)]
        self.levels = {name: simulated_levels(shape, name, test.listed_levels) for name in factors}
        if math.prod(map(len, self.levels.values())) > MOST_CELLS:
            raise InputError.of(f"A design of more than {MOST_CELLS:,} cells can't be simulated.", "Use fewer factors.")
        outer, inner = ({n: len(self.levels[n]) for n in factors if (n in within) == side} for side in (False, True))
        trials = population.trials if test.takes_trials(shape.participant) else 1
        rows_each = math.prod(inner.values()) * trials
        self._require_replicates(within, trials)
        self.person, position = np.divmod(np.arange(participants * rows_each), rows_each)
        turn, group = np.divmod(self.person, math.prod(outer.values()))
        self.codes = _unravel(group, outer) | _unravel(position // trials, inner)
        self.covariates = {
            name: rng.standard_normal(len(position))
            if name in within
            else rng.standard_normal(participants)[self.person]
            for name in names
            if name not in factors
        }
        self.units = test.units(shape.participant)
        for name in self.units:
            planned = population.levels.get(name) or len(shape.columns[name].levels or ())
            count = participants if name == shape.participant else planned or max(rows_each, USUAL_LEVELS)
            self.levels[name] = tuple(map(str, range(1, count + 1)))
            self.codes[name] = self.person if name == shape.participant else (position + turn * trials) % count

    def _require_replicates(self, within: list[str], trials: int) -> None:
        person = self._shape.participant
        saturating = {person, *(name for name in within if name in self.levels)}
        for _, term in self._test.terms():
            if trials == 1 and set(term) >= saturating:
                cause = f"With one row for each participant and cell, {':'.join(term)} can't be told apart from noise."
                raise InputError.of(cause, "Give the trials in each cell.", action=Action("design", "trials"))

    def _random_terms(self) -> list[Term]:
        """Those of the model, the participants' slopes that it lacks, and any other whose SD is given."""
        test, person, within = self._test, str(self._shape.participant), self._test.within(self._shape)
        fixed = [term for _, term in test.terms() if set(term).isdisjoint(self.units)]
        is_noise = {name for name in within if name in self.levels} if self._population.trials == 1 else None
        varying = with_lower_orders([tuple(name for name in term if name in within) for term in fixed])
        slopes = [(person, *part) for part in varying if set(part) != is_noise]
        if self._shape.summarized_by is not None:
            slopes = [slope for slope in slopes if self.covariates.keys().isdisjoint(slope)]
        named = [term for term in map(parts, self._population.random_sd) if not set(term).isdisjoint(self.units)]
        known = [term for term in named if set(term) <= {*self.codes, *self.covariates}]
        terms = {frozenset(term): term for term in (*map(parts, test.random), *slopes, *known)}
        tested = {frozenset(term) for _, term in test.tested()}
        return [term for key, term in terms.items() if key not in tested]

    def trend(self, term: Term) -> Floats:
        """With a variance of 1: for a factor, even steps down from its first level."""
        values = np.ones(len(self.person))
        for name in term:
            if name in self.covariates:
                values *= self.covariates[name]
            elif name not in self.units:
                values *= standardized(-np.arange(float(len(self.levels[name]))))[self.codes[name]]
        return values

    def random_effect(self, term: Term) -> Floats:
        """Each level of the term's random factor has its own effect, with a variance of 1."""
        factors = [name for name in term if name not in self.covariates]
        effects = self._rng.standard_normal([len(self.levels[name]) for name in factors])
        for axis, name in enumerate(factors):
            if name not in self.units:
                effects = (effects - effects.mean(axis, keepdims=True)) / math.sqrt(1 - 1 / effects.shape[axis])
        slopes = self.trend(tuple(name for name in term if name in self.covariates))
        return np.asarray(effects[tuple(self.codes[name] for name in factors)] * slopes)

    def table(self, signal: Floats, unit: float = 1) -> Table:
        """The study's table. Its outcome is the signal plus the random effects and the noise, times `unit`."""
        outcome = signal + self._rng.standard_normal(len(signal))
        for term in self._random_terms():
            usual = INTERCEPT_SD if set(term) <= set(self.units) else SLOPE_SD
            outcome += self.random_effect(term) * self._population.sd_of(term, usual)
        columns = {
            name: simulated_column(self._shape, name, self.codes[name], self.levels[name]) for name in self.codes
        }
        columns |= {name: Column("number", values) for name, values in self.covariates.items()}
        columns[self._test.outcome] = Column("number", outcome * unit)
        person = self._shape.participant
        return Table(columns, self.person, np.arange(len(outcome)), person if person in columns else None)


def standardized(values: Floats) -> Floats:
    """The values, moved to a mean of 0 and an SD of 1."""
    return np.asarray((values - values.mean()) / values.std())


def _unravel(cells: Ints, sizes: Mapping[str, int]) -> dict[str, Ints]:
    return dict(zip(sizes, np.unravel_index(cells, tuple(sizes.values())), strict=True)) if sizes else {}
