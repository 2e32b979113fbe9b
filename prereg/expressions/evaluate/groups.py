"""Rows in groups, and the reductions that the rest is built from.

Values handed to a `Groups` are all present. A group may be empty, and then most reductions give NaN.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from prereg.table import Column, Floats, Ints, Mask, Rows, Table

# Counting keys in an array, or padding groups to one length, pays while it takes under this many cells for each row.
_SPARE_ROOM = 4
_RADIX_SORTED = 2**16

Item = TypeVar("Item", bound=np.generic)


def _fits(cells: float, rows: int) -> bool:
    return cells <= _SPARE_ROOM * rows + 4096


class Groups:
    """`index` gives each row's group, from 0 to under `count`."""

    def __init__(self, index: Ints, count: int) -> None:
        self.index = index
        self.count = count

    @classmethod
    def of(cls, table: Table, by: Sequence[str], *, per_participant: bool = False) -> "Groups":
        """The groups that occur. A missing value of a `by` column is a group of its own."""
        groups = cls.by_person(table) if per_participant or table.participant in by else cls.whole(len(table))
        return groups.split([table[name] for name in by if name != table.participant])

    @classmethod
    def by_person(cls, table: Table) -> "Groups":
        """Numbered by arrival, so that those who were excluded leave empty groups."""
        return _Runs(table.person, int(table.person[-1]) + 1 if len(table) else 0)

    @classmethod
    def whole(cls, rows: int) -> "Groups":
        """One group of all the rows."""
        return _Runs(np.zeros(rows, np.intp), min(rows, 1))

    def split(self, columns: Sequence[Column]) -> "Groups":
        """The groups that occur when these are divided further."""
        groups = self
        for column in columns:
            codes, count = _codes(column)
            if not _fits(groups.count, len(codes)):
                groups = groups._without_gaps()
            codes += groups.index * count
            groups = Groups(codes, groups.count * count)
        return groups._without_gaps()

    def _without_gaps(self) -> "Groups":
        if not _fits(self.count, len(self.index)):
            keys, index = np.unique(self.index, return_inverse=True)
            return type(self)(index, len(keys))
        occurs = self.sizes > 0
        count = int(np.count_nonzero(occurs))
        return self if count == self.count else type(self)(self.spread(occurs.cumsum() - 1), count)

    def take(self, rows: Rows) -> "Groups":
        """`rows` must keep groups that are runs in order."""
        return type(self)(self.index[rows], self.count)

    def spread(self, results: NDArray[Item]) -> NDArray[Item]:
        """Each group's result on each of its rows."""
        return results[self.index]

    def member(self, values: Floats) -> Floats:
        """Some value of each group."""
        found = np.full(self.count, np.nan)
        found[self.index] = values
        return found

    @cached_property
    def sizes(self) -> Ints:
        """The number of rows in each group."""
        return np.bincount(self.index, minlength=self.count)

    @cached_property
    def starts(self) -> Ints:
        """Where each group begins in `order`."""
        starts: Ints = self.sizes.cumsum() - self.sizes
        return starts

    @cached_property
    def order(self) -> Ints:
        """The rows, group by group and otherwise as they were."""
        return self.index.astype(np.uint16 if self.count <= _RADIX_SORTED else np.intp).argsort(kind="stable")

    @cached_property
    def first_rows(self) -> Ints:
        """Past the last row for an empty group."""
        first = np.full(self.count, len(self.index))
        np.minimum.at(first, self.index, np.arange(len(self.index)))
        return first

    def apart(self, distance: int) -> tuple[Ints | slice, Ints | slice]:
        """The pairs of rows that lie this far apart in `order`: the earlier of each, and the later."""
        return self.order[:-distance], self.order[distance:]

    def blocks(self) -> Iterator[tuple[Ints, Ints]]:
        """For each size of group: the groups of that size, and a matrix with a line of row numbers for each."""
        for size in np.unique(self.sizes[self.sizes > 0]):
            members = np.flatnonzero(self.sizes == size)
            yield members, self.order[self.starts[members, None] + np.arange(size)]

    def any(self, rows: Mask) -> Mask:
        """Which groups have one of these rows."""
        found = np.zeros(self.count, bool)
        found[self.index[rows]] = True
        return found

    def total(self, values: Floats) -> Floats:
        """0 for an empty group."""
        return np.bincount(self.index, values, self.count).astype(float, copy=False)

    def extreme(self, values: Floats, pick: np.ufunc) -> Floats:
        """Each group's smallest or largest value: `pick` is `np.minimum` or `np.maximum`."""
        found = np.full(self.count, np.inf if pick is np.minimum else -np.inf)
        pick.at(found, self.index, values)
        return self.unless_empty(found)

    def unless_empty(self, results: Floats) -> Floats:
        """The results, with NaN for each empty group."""
        return np.where(self.sizes > 0, results, np.nan)

    def sorted(self, values: Floats) -> "SortedGroups":
        """Each group's values in ascending order."""
        width = int(self.sizes.max(initial=0))
        if _fits(self.count * width, len(values)):
            padded = np.full((self.count, width), np.inf)
            padded[np.arange(width) < self.sizes[:, None]] = values[self.order]
            padded.sort(axis=1)
            return SortedGroups(padded.ravel(), np.arange(self.count) * width, self.sizes)
        ascending = values.argsort()
        return SortedGroups(values[ascending[Groups(self.index[ascending], self.count).order]], self.starts, self.sizes)


class _Runs(Groups):
    """Groups that follow one another, as participants do. Whole runs are reduced several times faster than rows."""

    def spread(self, results: NDArray[Item]) -> NDArray[Item]:
        return results.repeat(self.sizes)

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.index.searchsorted(np.arange(self.count + 1)))

    @cached_property
    def order(self) -> Ints:
        return np.arange(len(self.index))

    @cached_property
    def first_rows(self) -> Ints:
        return np.where(self.sizes > 0, self.starts, len(self.index))

    def apart(self, distance: int) -> tuple[slice, slice]:
        return slice(-distance), slice(distance, None)

    def total(self, values: Floats) -> Floats:
        totals, occurs = np.zeros(self.count), self.sizes > 0
        totals[occurs] = np.add.reduceat(values, self.starts[occurs])
        return totals


class SortedGroups:
    """Each group's values in ascending order, from its place in `starts`."""

    def __init__(self, values: Floats, starts: Ints, sizes: Ints) -> None:
        self.values = values
        self.starts = starts
        self.sizes = sizes

    def quantile(self, share: float) -> Floats:
        """Linearly interpolated: type 7 of Hyndman and Fan, the default of R and NumPy."""
        if not len(self.values):
            return np.full(len(self.sizes), np.nan)
        # Rounded so that a quantile which falls on a value is that value, though 0.07 * 100 is not 7 in floats.
        place = ((self.sizes - 1) * share).round(9)
        below = place.astype(np.intp)
        fraction = place - below
        lower = self.values.take(self.starts + below, mode="clip")
        upper = self.values.take(self.starts + below + (fraction > 0), mode="clip")
        return np.where(self.sizes > 0, lower + fraction * (upper - lower), np.nan)


def _codes(column: Column) -> tuple[Ints, int]:
    """A fresh array of small whole numbers that are equal where the values are, and a bound on them."""
    if column.is_labelled:
        codes = column.codes
        return codes, int(codes.max(initial=0)) + 1
    values = column.values
    if len(values) and not np.isnan(values).any():
        least, most = values.min(), values.max()
        if _fits(float(most) - float(least), len(values)) and (values == np.floor(values)).all():
            return (values - least).astype(np.intp), int(most - least) + 1
    distinct, codes = np.unique(values, return_inverse=True)
    return codes, len(distinct)
