"""Simulated studies of one hypothesis, taken from look to look: by a sampler where the test has one, else as tables."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import cast

import numpy as np

from prereg.analysis.design.judge import Judge
from prereg.analysis.design.lattice import Lattice
from prereg.analysis.rule import Sides
from prereg.evidence.statistic import Statistic
from prereg.keys.shape import Shape
from prereg.methods.base import Sampler, Series
from prereg.methods.population import Population
from prereg.table import Floats, Ints, Mask, Table

STUDIES_AT_ONCE = 10_000
LOOKS_IN_A_CHUNK = 10_000_000
NUMBERS_AT_ONCE = 100_000
ROWS_AT_ONCE = 2_000_000
TABLES_AT_ONCE = 25
PILOT_PARTICIPANTS = 120


@dataclass(frozen=True, eq=False)
class Sizes:
    """How much data there are at each look."""

    amounts: Ints
    in_rows: bool
    """Whether the amounts are rows, and not participants."""


class Studies(ABC):
    """Those of a chunk of studies that are still running."""

    @abstractmethod
    def advance(self, looks: slice) -> Sides:
        """The verdicts ([look, study]) at the next looks."""

    @abstractmethod
    def keep(self, running: Mask) -> None:
        """Drops the studies that have stopped."""


class StudyGenerator(ABC):
    """Makes up the studies of one hypothesis."""

    judge: Judge
    groups: int
    rows_each: int
    keeps_rows: bool

    @abstractmethod
    def start(self, rng: np.random.Generator, effects: Floats, sizes: Sizes) -> Studies:
        """A study for each true effect, before its first look."""

    @abstractmethod
    def studies_at_once(self, sizes: Sizes) -> int:
        """How many studies fit in one chunk."""

    @abstractmethod
    def looks_at_once(self, studies: int, done: int) -> int:
        """Several looks at once keep the arrays long, at the cost of some that fall after a study's stop."""

    def rows(self, sizes: Sizes) -> Ints:
        """The rows of one study at each look."""
        return sizes.amounts if sizes.in_rows else sizes.amounts * self.rows_each


def generator_for(judge: Judge, shape: Shape, population: Population) -> StudyGenerator:
    """Simulates the statistic itself where the test has a sampler, and otherwise whole tables."""
    sampler = judge.hypothesis.test.sampler(population)
    return StatisticGenerator(judge, sampler) if sampler else TableGenerator(judge, shape, population)


class StatisticGenerator(StudyGenerator):
    """Draws each look's statistic directly, and reads the verdicts off a lattice."""

    def __init__(self, judge: Judge, sampler: Sampler) -> None:
        self.judge, self.sampler = judge, sampler
        self.groups, self.rows_each, self.keeps_rows = sampler.groups, sampler.rows_each, sampler.keeps_rows
        self._lattices: dict[int, Lattice] = {}

    def start(self, rng: np.random.Generator, effects: Floats, sizes: Sizes) -> Studies:
        return _SampledStudies(self, rng, effects, self.rows(sizes))

    def studies_at_once(self, sizes: Sizes) -> int:
        held = int(self.rows(sizes)[-1]) if self.keeps_rows else self.groups
        return int(np.clip(min(ROWS_AT_ONCE // held, LOOKS_IN_A_CHUNK // len(sizes.amounts)), 1, STUDIES_AT_ONCE))

    def looks_at_once(self, studies: int, done: int) -> int:
        return max(NUMBERS_AT_ONCE // (studies * self.groups), 1)

    def verdicts(self, rows: Ints, coordinates: list[Floats]) -> Sides:
        """The verdicts ([look, study]). Looks whose rows divide among the groups in the same way share a lattice."""
        found = np.empty(coordinates[0].shape, dtype=np.int8)
        each, left_over = np.divmod(rows, self.groups)
        for extra in np.unique(left_over).tolist():
            if extra not in self._lattices:
                measure = partial(self._measure, extra)
                self._lattices[extra] = Lattice(measure, self.judge.decide, 1 + len(coordinates), self.judge.unit)
            looks = left_over == extra
            size = np.log(each[looks, None] + 1.0)
            points = np.stack(np.broadcast_arrays(size, *(values[looks] for values in coordinates)))
            found[looks] = self._lattices[extra].decisions(points.reshape(len(points), -1)).reshape(points.shape[1:])
        return found

    def _measure(self, extra: int, points: Floats) -> Floats:
        each = np.expm1(points[0])
        each = np.where(np.abs(each - np.rint(each)) <= 1e-13 * each, np.rint(each), each)
        sizes = each[:, None] + (np.arange(self.groups) < extra)
        with np.errstate(all="ignore"):
            series = self.sampler.series(sizes, points[1:])
        return self.judge.measure(series)


@dataclass(eq=False)
class _SampledStudies(Studies):
    generator: StatisticGenerator
    rng: np.random.Generator
    effects: Floats
    rows: Ints
    state: Floats | None = None

    def advance(self, looks: slice) -> Sides:
        rows, groups = self.rows[looks], self.generator.groups
        totals = np.append(self.rows[looks.start - 1] if looks.start else 0, rows)
        sizes = ((totals[:, None] + np.arange(groups)[::-1]) // groups).astype(float)
        # A look with too few data gives NaN, which `series` finds not computable.
        with np.errstate(all="ignore"):
            coordinates, self.state = self.generator.sampler.advance(self.rng, self.state, sizes, self.effects)
        return self.generator.verdicts(rows, coordinates)

    def keep(self, running: Mask) -> None:
        assert self.state is not None
        self.effects, self.state = self.effects[running], self.state.compress(running, axis=-1)


class TableGenerator(StudyGenerator):
    """Makes up whole tables, and analyses them as real data are analysed."""

    keeps_rows = True

    def __init__(self, judge: Judge, shape: Shape, population: Population) -> None:
        self.judge, self.shape, self.population = judge, shape, population
        test = judge.hypothesis.test
        pilot = test.simulate(np.random.default_rng(0), shape, PILOT_PARTICIPANTS, test.parameter.null or 0, population)
        self.groups = len(grouped[1]) if (grouped := test.groups(pilot)) else 1
        self.rows_each = len(pilot) // PILOT_PARTICIPANTS

    def start(self, rng: np.random.Generator, effects: Floats, sizes: Sizes) -> Studies:
        rows, test = self.rows(sizes), self.judge.hypothesis.test
        participants = -(-int(rows[-1]) // self.rows_each)
        tables = [test.simulate(rng, self.shape, participants, effect, self.population) for effect in effects.tolist()]
        return _TableStudies(self.judge, tables, sizes)

    def studies_at_once(self, sizes: Sizes) -> int:
        return int(np.clip(ROWS_AT_ONCE // self.rows(sizes)[-1], 1, TABLES_AT_ONCE))

    def looks_at_once(self, studies: int, done: int) -> int:
        return 1 + done // 8


@dataclass(eq=False)
class _TableStudies(Studies):
    judge: Judge
    tables: list[Table]
    sizes: Sizes

    def advance(self, looks: slice) -> Sides:
        amounts, test = self.sizes.amounts[looks], self.judge.hypothesis.test
        each = [
            test.reduce_first(table, amounts if self.sizes.in_rows else table.person.searchsorted(amounts))
            for table in self.tables
        ]
        return self.judge.decide(self._measured(each)).reshape(len(each), -1).T

    def _measured(self, each: list[Series]) -> Floats:
        if any(isinstance(series.statistics, Statistic) for series in each):
            return np.hstack([self.judge.measure(series) for series in each])
        statistics = [found for series in each for found in cast(Sequence[Statistic], series.statistics)]
        return self.judge.measure(Series(np.concatenate([series.computable for series in each]), statistics))

    def keep(self, running: Mask) -> None:
        self.tables = list(compress(self.tables, running))
