"""The statistics of many tables at once: the looks of a study, its participants left out in turn, or simulations."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from prereg.errors import NotComputableError
from prereg.evidence import priors, weigh_each
from prereg.evidence.statistic import Statistic
from prereg.table import Floats, Ints, Mask, Table


@dataclass(frozen=True, eq=False)
class Series:
    """The statistics of many tables. `statistics` holds the computable ones: one by one, or as one of arrays."""

    computable: Mask
    statistics: Statistic | Sequence[Statistic]

    @classmethod
    def of(cls, reduce: Callable[[Table], Statistic], tables: Iterable[Table]) -> "Series":
        """Reduces the tables one by one."""
        computable, statistics = [], []
        for table in tables:
            try:
                statistics.append(reduce(table))
                computable.append(True)
            except NotComputableError:
                computable.append(False)
        return cls(np.array(computable, dtype=bool), statistics)

    def log_bf10(self, h1: priors.Prior, h0: priors.Prior | None, direction: str | None) -> Floats:
        """NaN where there is no statistic."""
        logs = np.full(self.computable.shape, np.nan)
        if self.computable.any():
            each = [self.statistics] if isinstance(self.statistics, Statistic) else self.statistics
            weighed = each[0].weigh(h1, h0, direction) if len(each) == 1 else weigh_each(each, h1, h0, direction)
            logs[self.computable] = weighed.log_bf10
        return logs


@dataclass(frozen=True, eq=False)
class RepeatingSeries(Series):
    """Many tables that have few distinct statistics."""

    which: Ints

    def log_bf10(self, h1: priors.Prior, h0: priors.Prior | None, direction: str | None) -> Floats:
        return super().log_bf10(h1, h0, direction)[self.which]

    @classmethod
    def without_each(cls, reduce: Callable[[Table], Statistic], table: Table, kinds: Ints) -> "RepeatingSeries":
        """With each row left out in turn, where rows of one kind leave the same statistic."""
        _, examples, which = np.unique(kinds, return_index=True, return_inverse=True)
        distinct = Series.of(reduce, (table.take(np.arange(len(table)) != row) for row in examples))
        return cls(distinct.computable, distinct.statistics, which)


class Sampler(ABC):
    """Simulates a test's statistic for many studies at once, without making their tables.

    A statistic is given by the rows in each group (its `sizes`) and a few coordinates. The evidence must be smooth in
    both, and the coordinates are scaled so that a unit of each changes it about as much as a unit of z does.
    """

    groups = 1
    rows_each = 1
    """The rows of one participant."""
    keeps_rows = False
    """Whether the state grows with the sample."""

    @abstractmethod
    def advance(
        self, rng: np.random.Generator, state: Floats | None, sizes: Floats, effects: Floats
    ) -> tuple[list[Floats], Floats]:
        """Takes studies, which start with no state, from the first row of `sizes` ([look, group]) to each later one.

        Returns each coordinate ([look, study]) and the new state ([..., study]).
        """

    @abstractmethod
    def series(self, sizes: Floats, coordinates: Floats) -> Series:
        """The statistics at sizes ([point, group]), which need not be whole, and coordinates ([coordinate, point])."""
