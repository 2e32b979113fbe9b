"""Recorded rows: tables sorted by `person`, a participant's number, and `row`, which counts their rows from 1.

A table whose rows belong to participants with ids has `participant` set to `PERSON`. In any other, each row has a
number of its own.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from prereg.record.format.ledger import spread
from prereg.table import Column, Floats, Ints, Mask, Table, looked_up, people_in, recoded, starts_of

PERSON = "person"
NOBODY: Ints = np.zeros(0, dtype=np.intp)
SAME_NUMBER = 1e-14  # Spreadsheets keep 15 digits, so a number that was saved again may have lost the rest.

Pairs = Sequence[tuple[Floats, Floats]]
"""The same columns of two tables, with their labels coded alike."""


def numbered(table: Table) -> Table:
    """The table with `row` counted afresh for each person."""
    starts = starts_of(table.person)
    return replace(table, row=np.arange(1, len(table) + 1) - np.repeat(starts, np.diff(starts, append=len(table))))


def by_person(table: Table) -> Table:
    """The table sorted by person, each one's rows keeping their order."""
    in_order = (table.person[1:] >= table.person[:-1]).all()
    return numbered(table if in_order else table.take(table.person.argsort(kind="stable")))


def rows_of(person: Ints, people: Ints) -> Ints:
    """The rows of these people, in the order of `people`."""
    return spread(person.searchsorted(people), person.searchsorted(people, side="right"))


def distinct(*people: Ints) -> Ints:
    """Everyone in any of these, sorted. NumPy's own set routines hash, which is far slower on large numbers of ints."""
    return people_in(np.sort(np.concatenate([NOBODY, *people]), kind="stable"))


def without(people: Ints, others: ArrayLike) -> Ints:
    """Those of `people` who are not among `others`, in their order."""
    return people[~np.isin(people, others)]


def counterparts(old: Table, new: Table) -> Ints:
    """For each new row, the old one at the same place among the same person's rows, or -1."""
    if not len(old):
        return np.full(len(new), -1)
    starts = starts_of(new.person)
    found = np.repeat(old.person.searchsorted(new.person[starts]), np.diff(starts, append=len(new))) + new.row - 1
    return np.where((found < len(old)) & (old.person.take(found, mode="clip") == new.person), found, -1)


def paired(old: Table, new: Table, names: Iterable[tuple[str, str]]) -> Pairs:
    """The values of pairs of columns from two tables, with labels coded alike so that they can be compared."""
    pairs = [(old[before], new[after]) for before, after in names]
    return [(a.values, recoded(b.values, b.levels, tuple(dict.fromkeys(a.levels + b.levels)))) for a, b in pairs]


def same(one: Floats, other: Floats) -> Mask:
    """Which values are equal, but for a spreadsheet's rounding. Two missing values are equal."""
    agree: Mask = one == other
    if not agree.all():
        with np.errstate(over="ignore"):
            agree = (np.abs(one - other) <= SAME_NUMBER * np.abs(one)) | (np.isnan(one) & np.isnan(other))
    return agree


def same_rows(pairs: Pairs, old: Ints, new: Ints) -> Mask:
    """Which of the rows `old` hold the same values as the rows `new`."""
    agree = np.ones(len(new), dtype=bool)
    for before, after in pairs:
        agree &= same(before[old], after[new])
    return agree


def in_place(old: Table, new: Table, pairs: Pairs) -> Ints:
    """For each new row, its counterpart if that holds the same values, or -1."""
    found = counterparts(old, new)
    rows = np.flatnonzero(found >= 0)
    found[rows[~same_rows(pairs, found[rows], rows)]] = -1
    return found


def left_over(size: int, matches: Ints) -> Ints:
    """The old rows that no new row was matched with."""
    free = np.ones(size + 1, dtype=bool)
    free[matches] = False
    return np.flatnonzero(free[:-1])


def stacked(tables: Sequence[Table]) -> Table:
    """Tables with the same columns, one below the other."""
    if len(tables) == 1:
        return tables[0]
    columns = {}
    for name, first in tables[0].columns.items():
        parts = [table[name] for table in tables]
        places: dict[str, int] = {}
        values = [_coded(part, places) if part.levels else part.values for part in parts]
        columns[name] = replace(first, values=np.concatenate(values), levels=tuple(places))
    person, row = (np.concatenate([getattr(table, key) for table in tables]) for key in ("person", "row"))
    return Table(columns, person, row, tables[0].participant)


def _coded(column: Column, places: dict[str, int]) -> Floats:
    """Adds its levels to `places`."""
    return looked_up(column.values, [places.setdefault(level, len(places)) for level in column.levels])
