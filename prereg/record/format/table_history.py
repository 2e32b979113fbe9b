"""One table through time: the changes that runs wrote, and the rows that stood after any entry.

A delta is what one run wrote. It replaces a person's rows from its first `row` on, and row 0 removes the person. A
delta with other columns than the one before starts the table afresh.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from prereg.record.format.data_files import header_of
from prereg.record.format.rows import NOBODY, distinct, in_place, left_over, numbered, paired, rows_of, stacked, without
from prereg.table import Ints, Table, people_in, starts_of

Delta = tuple[int, Table]
"""The number of an entry, and the rows that it wrote."""
NOTHING = Table({}, NOBODY, NOBODY)
NEVER = 2**31 - 1
"""In place of the number of an entry."""


class TableLog:
    """The history of one table."""

    def __init__(self, deltas: Sequence[Delta]) -> None:
        self.deltas = dict(deltas)
        self._epochs = [_Epoch(list(alike)) for _, alike in groupby(deltas, lambda delta: header_of(delta[1]))]

    def rows(self, at: int, people: Ints | None = None, *, or_last: bool = False) -> Table:
        """The rows after entry `at`. With `or_last`, someone who had been removed has the rows they had last."""
        epoch = bisect_right(self._epochs, at, key=lambda epoch: epoch.deltas[0][0])
        return self._epochs[epoch - 1].rows(at, people, or_last) if epoch else NOTHING

    def people(self, at: int, among: Ints | None = None) -> Ints:
        """Who had rows once entry `at` was written."""
        return people_in(self.rows(at, among).person)

    def has_ids(self, at: int) -> bool:
        """Whether the rows belonged to participants with ids after entry `at`."""
        return bool(self.rows(at, NOBODY).participant)

    def everyone(self) -> Ints:
        """Who has ever had rows."""
        return distinct(*(people_in(delta.person) for delta in self.deltas.values()))

    def touched(self, at: int) -> Ints:
        """Whose rows this entry may have changed."""
        if at not in self.deltas:
            return NOBODY
        people = people_in(self.deltas[at].person)
        afresh = any(epoch.deltas[0][0] == at for epoch in self._epochs[1:])
        return distinct(people, self.people(at - 1)) if afresh else people

    def resumed(self, at: int) -> Iterator[tuple[int, set[str]]]:
        """The columns that entry `at` stores again after a gap, each set with the last entry that had it."""
        starts = [epoch.deltas[0][0] for epoch in self._epochs]
        if at in starts:
            wanted = set(self.deltas[at].columns)
            for start, end in reversed(list(pairwise(starts[: starts.index(at) + 1]))):
                found = wanted & self.deltas[start].columns.keys()
                wanted -= found
                if found and end < at:
                    yield end - 1, found

    @property
    def highest(self) -> int:
        """The highest number of a person in the table."""
        return max((int(delta.person[-1]) for delta in self.deltas.values() if len(delta)), default=0)


class _Epoch:
    """Every row written under one header, sorted by person, with the entries that added and replaced it."""

    def __init__(self, deltas: list[Delta]) -> None:
        self.deltas = deltas

    @cached_property
    def _lives(self) -> tuple[Table, Ints, Ints]:
        table = stacked([delta for _, delta in self.deltas])
        born = np.repeat([at for at, _ in self.deltas], [len(delta) for _, delta in self.deltas])
        if (table.person[1:] < table.person[:-1]).any():
            order = table.person.argsort(kind="stable")
            table, born = table.take(order), born[order]
        died = np.where(table.row == 0, born, NEVER)
        rewrites = np.flatnonzero((table.person[1:] == table.person[:-1]) & (table.row[1:] <= table.row[:-1])) + 1
        for at in np.unique(born[rewrites]):
            blocks = rewrites[born[rewrites] == at]
            rows = rows_of(table.person, table.person[blocks])
            first = table.row[blocks][table.person[blocks].searchsorted(table.person[rows])]
            died[rows[(born[rows] < at) & (died[rows] > at) & (table.row[rows] >= first)]] = at
        return table, born, died

    def rows(self, at: int, people: Ints | None, or_last: bool) -> Table:
        table, born, died = self._lives
        rows = np.arange(len(table)) if people is None else rows_of(table.person, people)
        rows = rows[(born[rows] <= at) & (died[rows] > (born[rows] if or_last else at))]
        if or_last and len(rows):
            until, starts = np.minimum(died[rows], at + 1), starts_of(table.person[rows])
            rows = rows[until == np.repeat(np.maximum.reduceat(until, starts), np.diff(starts, append=len(rows)))]
        whole = len(rows) == len(table) and (rows[1:] > rows[:-1]).all()
        return numbered(table if whole else table.take(rows))


def delta_between(old: Table, new: Table) -> Table | None:
    """What to write so that `old` becomes `new`; None if nothing."""
    if header_of(old) != header_of(new):
        return new
    kept = in_place(old, new, paired(old, new, zip(new.columns, new.columns, strict=True)))
    shorter = people_in(old.person[left_over(len(old), kept)])
    gone = without(shorter, people_in(new.person))
    written = kept < 0
    # A block needs a row, so someone who only lost their last rows has the one before written again.
    written[new.person.searchsorted(without(shorter, gone), side="right") - 1] = True
    latest = np.maximum.accumulate(np.where(written, np.arange(len(new)), -1))
    delta = new.take((latest >= 0) & (new.person[latest] == new.person))
    if len(gone):
        blank = {name: replace(column, values=np.full(len(gone), np.nan)) for name, column in new.columns.items()}
        delta = stacked([delta, Table(blank, gone, np.zeros_like(gone), new.participant)])
        delta = delta.take(delta.person.argsort(kind="stable"))
    return delta if len(delta) else None
