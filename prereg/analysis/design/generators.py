"""Simulated studies of one test, taken from look to look: as statistics where it has a sampler, else as tables."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress

import numpy as np

from prereg.analysis.decisions import value_of
from prereg.analysis.design.judge import READING, Judge
from prereg.analysis.design.lattice import Lattice
from prereg.analysis.rule import Sides
from prereg.errors import InputError, NumericalError
from prereg.evidence.statistic import Statistic
from prereg.keys.shape import Shape
from prereg.methods.base import StatisticalTest
from prereg.methods.population import Population
from prereg.methods.series import Sampler, Series
from prereg.table import Floats, Ints, Mask, Table

STUDIES_AT_ONCE = 10_000
LOOKS_IN_A_CHUNK = 10_000_000
NUMBERS_AT_ONCE = 100_000
ROWS_AT_ONCE = 2_000_000
TABLES_AT_ONCE, TABLES_OF_TRIALS_AT_ONCE = 25, 4
PILOT_PARTICIPANTS = 120


@dataclass(frozen=True, eq=False)
class Sizes:
    """How much data there are at each look."""

    amounts: Ints
    in_rows: bool
    """Whether the amounts are rows, and not participants."""


class Studies(ABC):
    """Those of a chunk of studies that are still running. A mask over them is [look, study]."""

    @abstractmethod
    def advance(self, looks: slice) -> None:
        """Moves on to the next looks."""

    @abstractmethod
    def keep(self, running: Mask) -> None:
        """Drops the studies that have stopped."""

    @abstractmethod
    def series(self, test: StatisticalTest, wanted: Mask) -> list[Series]:
        """End to end, the statistics at the wanted looks: first those of one study, then those of the next."""

    def read(self, judge: Judge, wanted: Mask) -> Floats:
        """[row of a reading, look, study], with NaN where it is not wanted or can't be computed."""
        found = np.full((READING, *wanted.shape), np.nan)
        each = self.series(judge.hypothesis.test, wanted)
        if not any(isinstance(series.statistics, Statistic) for series in each):
            each = [_joined(each, judge)]
        found.mT[:, wanted.T] = np.hstack([_read(judge, series) for series in each])
        return found

    def facts(self, expression: str) -> Floats:
        """The value of an expression on the table at each look. Only studies that are tables have them."""
        raise NotImplementedError


def _joined(each: Sequence[Series], judge: Judge) -> Series:
    """One list of the statistics, so that those of a kind can be weighed together."""
    statistics = [one for series in each if not isinstance(series.statistics, Statistic) for one in series.statistics]
    computable = np.concatenate([series.computable for series in each])
    usable = [not (judge.refuses_singular and one.is_singular) for one in statistics]
    computable[computable.copy()] = usable
    bounds = judge.hypothesis.thresholds.log_bounds if judge.hypothesis.by_bayes_factor else ()
    return Series(computable, [one.roughly(bounds) for one in compress(statistics, usable)])


def _read(judge: Judge, series: Series) -> Floats:
    """One model that can't be integrated leaves that look without a result, and does not end the simulation."""
    try:
        return judge.read(series)
    except NumericalError:
        if isinstance(series.statistics, Statistic):
            raise
        found = np.full((READING, len(series.computable)), np.nan)
        if len(series.statistics) > 1:
            singly = (_read(judge, Series(np.ones(1, dtype=bool), [one])) for one in series.statistics)
            found[:, series.computable] = np.hstack(list(singly))
        return found


class StudyGenerator(ABC):
    """Makes up the studies of one test."""

    groups: int
    rows_each: int
    keeps_rows: bool
    is_quick = False
    """Whether ten thousand studies take a moment."""

    @abstractmethod
    def start(self, rng: np.random.Generator, effects: Floats, sizes: Sizes) -> Studies:
        """A study for each true effect, before its first look."""

    @abstractmethod
    def studies_at_once(self, sizes: Sizes) -> int:
        """How many studies fit in one chunk."""

    def looks_at_once(self, studies: int, done: int) -> int:
        """Several looks at once keep the arrays long, at the cost of some that fall after a study's stop."""
        return 1 + done // 8

    def rows(self, sizes: Sizes) -> Ints:
        """The rows of one study at each look."""
        return sizes.amounts if sizes.in_rows else sizes.amounts * self.rows_each


def generator_for(test: StatisticalTest, shape: Shape, population: Population) -> StudyGenerator:
    """Simulates the statistic itself where the test has a sampler, and otherwise whole tables."""
    sampler = test.sampler(population)
    return StatisticGenerator(sampler) if sampler else TableGenerator(test, shape, population)


class StatisticGenerator(StudyGenerator):
    """Draws each look's statistic directly, and reads the verdicts off a lattice. It serves one judge."""

    is_quick = True

    def __init__(self, sampler: Sampler) -> None:
        self.sampler = sampler
        self.groups, self.rows_each, self.keeps_rows = sampler.groups, sampler.rows_each, sampler.keeps_rows
        self._lattices: dict[int, Lattice] = {}

    def start(self, rng: np.random.Generator, effects: Floats, sizes: Sizes) -> Studies:
        return _SampledStudies(self, rng, effects, self.rows(sizes))

    def studies_at_once(self, sizes: Sizes) -> int:
        held = int(self.rows(sizes)[-1]) if self.keeps_rows else self.groups
        return int(np.clip(min(ROWS_AT_ONCE // held, LOOKS_IN_A_CHUNK // len(sizes.amounts)), 1, STUDIES_AT_ONCE))

    def looks_at_once(self, studies: int, done: int) -> int:
        return max(NUMBERS_AT_ONCE // (studies * self.groups), 1)

    def verdicts(self, judge: Judge, rows: Ints, coordinates: list[Floats]) -> Sides:
        """The verdicts ([look, study]). Looks whose rows divide among the groups in the same way share a lattice."""
        found = np.empty(coordinates[0].shape, dtype=np.int8)
        each, left_over = np.divmod(rows, self.groups)
        for extra in np.unique(left_over).tolist():
            if extra not in self._lattices:
                values = partial(self._values, judge, extra)
                self._lattices[extra] = Lattice(values, judge.decide, 1 + len(coordinates), judge.unit)
            looks = left_over == extra
            size = np.log(each[looks, None] + 1.0)
            points = np.stack(np.broadcast_arrays(size, *(values[looks] for values in coordinates)))
            found[looks] = self._lattices[extra].decisions(points.reshape(len(points), -1)).reshape(points.shape[1:])
        return found

    def _values(self, judge: Judge, extra: int, points: Floats) -> Floats:
        each = np.expm1(points[0])
        each = np.where(np.abs(each - np.rint(each)) <= 1e-13 * each, np.rint(each), each)
        sizes = each[:, None] + (np.arange(self.groups) < extra)
        with np.errstate(all="ignore"):
            series = self.sampler.series(sizes, points[1:])
        return judge.values(series)


@dataclass(eq=False)
class _SampledStudies(Studies):
    generator: StatisticGenerator
    rng: np.random.Generator
    effects: Floats
    rows: Ints
    state: Floats | None = None
    sizes: Floats = field(init=False)
    coordinates: list[Floats] = field(init=False)

    def advance(self, looks: slice) -> None:
        groups = self.generator.groups
        totals = np.append(self.rows[looks.start - 1] if looks.start else 0, self.rows[looks])
        sizes = ((totals[:, None] + np.arange(groups)[::-1]) // groups).astype(float)
        # A look with too few data gives NaN, which the sampler's `series` finds not computable.
        with np.errstate(all="ignore"):
            self.coordinates, self.state = self.generator.sampler.advance(self.rng, self.state, sizes, self.effects)
        self.sizes = sizes[1:]

    def keep(self, running: Mask) -> None:
        assert self.state is not None
        self.effects, self.state = self.effects[running], self.state.compress(running, axis=-1)

    def series(self, test: StatisticalTest, wanted: Mask) -> list[Series]:
        coordinates = np.array([values.T[wanted.T] for values in self.coordinates])
        with np.errstate(all="ignore"):
            return [self.generator.sampler.series(self.sizes[wanted.T.nonzero()[1]], coordinates)]

    def read(self, judge: Judge, wanted: Mask) -> Floats:
        if judge.by_p:
            return super().read(judge, wanted)
        rows = self.sizes.sum(axis=1).astype(np.intp)
        return judge.reading_of(self.generator.verdicts(judge, rows, self.coordinates))


class TableGenerator(StudyGenerator):
    """Makes up whole tables, and analyses them as real data are analysed."""

    keeps_rows = True

    def __init__(self, test: StatisticalTest, shape: Shape, population: Population) -> None:
        self.test, self.shape, self.population = test, shape, population
        rng, null = np.random.default_rng(0), test.parameter.null or 0
        try:
            pilot = test.simulate(rng, shape, PILOT_PARTICIPANTS, null, population)
        except NotImplementedError:
            cause = f"Branches and conditions on the data need simulated rows, and {test.describe()} has none."
            raise InputError.of(cause, "Simulate a copy of the plan without them.") from None
        self.groups = len(grouped[1]) if (grouped := test.groups(pilot)) else 1
        self.rows_each, self.pilot = len(pilot) // PILOT_PARTICIPANTS, pilot

    def start(self, rng: np.random.Generator, effects: Floats, sizes: Sizes) -> Studies:
        participants = -(-int(self.rows(sizes)[-1]) // self.rows_each)
        made = (self.test.simulate(rng, self.shape, participants, each, self.population) for each in effects.tolist())
        return _TableStudies(self.test, list(made), sizes)

    def studies_at_once(self, sizes: Sizes) -> int:
        # Progress is reported, and the work can be cancelled, only between chunks.
        most = TABLES_OF_TRIALS_AT_ONCE if self.test.takes_trials(self.shape.participant) else TABLES_AT_ONCE
        return int(np.clip(ROWS_AT_ONCE // self.rows(sizes)[-1], 1, most))


@dataclass(eq=False)
class _TableStudies(Studies):
    test: StatisticalTest
    tables: list[Table]
    sizes: Sizes
    amounts: Ints = field(init=False)

    def advance(self, looks: slice) -> None:
        self.amounts = self.sizes.amounts[looks]

    def keep(self, running: Mask) -> None:
        self.tables = list(compress(self.tables, running))

    def series(self, test: StatisticalTest, wanted: Mask) -> list[Series]:
        found = []
        for table, looks in compress(zip(self.tables, wanted.T, strict=True), wanted.sum(axis=0)):
            # The test of a branch may take only some of the rows.
            taken = table if test is self.test else table.take(test.selects(table))
            found.append(test.reduce_first(taken, taken.row.searchsorted(self._ends(table)[looks])))
        return found

    def facts(self, expression: str) -> Floats:
        values = [[value_of(expression, each.take(slice(end))) for end in self._ends(each)] for each in self.tables]
        return np.array(values).T

    def _ends(self, table: Table) -> Ints:
        return self.amounts if self.sizes.in_rows else table.person.searchsorted(self.amounts)
