"""Changes to recorded data, cell by cell."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from prereg.record.derive.data_changes import changed_lookup_rows, resumed_rows, watched_tables
from prereg.record.derive.datasets import name_of
from prereg.record.derive.row_matching import match_by_person, match_unchanged
from prereg.record.format.column_versions import (
    TableName,
    declared_name,
    differing,
    reread_columns,
    shared_columns,
    shared_values,
)
from prereg.record.format.entries import Run
from prereg.record.format.record import Record
from prereg.record.format.rows import NOBODY, counterparts, distinct, left_over, paired, same, without
from prereg.record.results import DataChange
from prereg.table import Column, Ints, Table, people_in

MOST_CELLS_SHOWN = 1000


@dataclass(eq=False)
class ChangedCells:
    """Collects changes to recorded data. All are counted, and the first thousand are listed."""

    record: Record
    shown: list[DataChange] = field(default_factory=list)
    count: int = 0

    def compare(self, table: TableName, before: Table, now: Table, last_seen: Table) -> None:
        """Adds the differences between two states of a table. `last_seen` also has anyone who was dropped earlier."""
        present, was_present = np.isin(last_seen.person, now.person), np.isin(last_seen.person, before.person)
        dropped = last_seen.take(~present & was_present)
        if table is None:
            self._people("participant_dropped", dropped)
            self._people("participant_restored", last_seen.take(present & ~was_present))
        else:
            self._rows("row_dropped", table, dropped)
        old = last_seen.take(present)
        names = shared_columns(old, now)
        matches = match_by_person(old, now, paired(old, now, names))
        self.cells(table, old, now, names, matches)
        self._rows("row_dropped", table, old.take(left_over(len(old), matches)))
        self._rows("row_added", table, now.take(matches < 0))

    def cells(self, table: TableName, old: Table, new: Table, names: Sequence[tuple[str, str]], matches: Ints) -> None:
        """Adds the cells that differ between matched rows."""
        rows = np.flatnonzero(matches >= 0)
        places = [rows[~same(one[matches[rows]], other[rows])] for one, other in paired(old, new, names)]
        first = sorted((row, at) for at, found in enumerate(places) for row in found[:MOST_CELLS_SHOWN].tolist())
        for row, at in first[: self._room(sum(map(len, places)))]:
            before, after = _shown(old[names[at][0]], matches[row]), _shown(new[names[at][1]], row)
            column = declared_name(names[at][1])
            self.shown.append(
                DataChange(what="cell", **self._where(table, new, row), column=column, before=before, after=after)
            )

    def _rows(self, what: Any, table: TableName, rows: Table) -> None:
        for row in range(self._room(len(rows))):
            side = _side(what, ", ".join(_spelt_row(rows, row)) or None)
            self.shown.append(DataChange(what=what, **self._where(table, rows, row), **side))

    def _people(self, what: Any, rows: Table) -> None:
        people = people_in(rows.person)
        for person in people[: self._room(len(people))].tolist():
            first, end = rows.person.searchsorted([person, person + 1]).tolist()
            held = ", ".join(_spelt_row(rows, first)) if end - first == 1 else f"{end - first:,} rows"
            name = name_of(self.record, person)
            self.shown.append(DataChange(what=what, table=None, participant=name, **_side(what, held)))

    def _room(self, more: int) -> int:
        self.count += more
        return min(more, MOST_CELLS_SHOWN - len(self.shown))

    def _where(self, table: TableName, rows: Table, row: int) -> dict[str, Any]:
        person = int(rows.person[row])
        if table is None or (rows.participant and person):
            return {"table": table, "participant": name_of(self.record, person), "row": int(rows.row[row])}
        return {"table": table, "participant": None, "row": person or int(rows.row[row])}


def changed_cells(record: Record, at: int, entry: Run) -> ChangedCells:
    """What run `at` changed in the recorded data."""
    cells = ChangedCells(record)
    for table in watched_tables(record, at):
        log, people = record.log(table), distinct(record.people(entry.changed))
        if table:
            owners = people[record.arrived_at[people] < at] if log.deltas[at].participant else NOBODY
            people = distinct(owners, changed_lookup_rows(record, table, at))
        last_seen = log.rows(at - 1, people, or_last=table is None)
        cells.compare(table, log.rows(at - 1, people), log.rows(at, people), last_seen)
    for table, before, now in resumed_rows(record, at):
        cells.compare(table, before, now, before)
    return cells


def reread_cells(record: Record, at: int) -> ChangedCells:
    """The recorded values that come out differently when run `at` is the first to read a column in a new way."""
    cells = ChangedCells(record)
    for table in watched_tables(record, at):
        before, now = record.log(table).rows(at - 1), record.log(table).rows(at)
        cells.cells(table, before, now, list(reread_columns(before, now)), counterparts(before, now))
    return cells


def recorded_again(record: Record, run: int, people: Ints) -> tuple[int, int]:
    """Of these people, whom an undone run had brought: how many have the same data now, and how many other data."""
    then = record.as_of(run).log(None).rows(run, people)
    if then.participant:
        again = record.rows(None, people)
        other = int(np.isin(differing(then, again), again.person).sum())
        return again.people - other, other
    later = record.rows(None, distinct(without(record.arrivals, record.arrived_by(run))))
    return int((match_unchanged(then, later, shared_values(then, later)) >= 0).sum()), 0


def _shown(column: Column, row: int) -> str | None:
    """One value as text, or None if it is missing."""
    value = float(column.values[row])
    if math.isnan(value):
        return None
    if column.kind == "datetime" and -6e10 < value < 2.5e11:
        return column.written(value) + " UTC" * column.zoned
    return str(bool(value)).lower() if column.kind == "boolean" else column.shown(value)


def _side(what: str, held: str | None) -> dict[str, Any]:
    return {"before" if what.endswith("dropped") else "after": held}


def _spelt_row(table: Table, row: int) -> Iterator[str]:
    values = {declared_name(name): _shown(column, row) for name, column in table.columns.items()}
    return (f"{name}: {value}" for name, value in values.items() if value is not None)
