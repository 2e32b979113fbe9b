"""Supplied data against the record: the files that a run adds, and who is waiting to arrive."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from prereg.data.arrival import holds_data
from prereg.plan.columns import DataSpec
from prereg.record.derive.row_matching import match_anonymous, match_by_person, match_unchanged
from prereg.record.format.column_versions import (
    TableName,
    owner_of,
    reread_columns,
    shared_columns,
    stored_names,
    tables_of,
)
from prereg.record.format.data_files import write_ids, write_rows
from prereg.record.format.file_names import numbered_file
from prereg.record.format.record import Record
from prereg.record.format.rows import NOBODY, PERSON, Pairs, by_person, numbered, paired
from prereg.record.format.table_history import NEVER, NOTHING, TableLog, delta_between
from prereg.record.write.respelling import earlier_spellings, respelt
from prereg.table import Column, Dataset, Ints, Mask, Table, people_in, starts_of
from prereg.words import counted

_LEFT_OUT = -1


class Intake:
    """Compares supplied data with the record, and collects the files that a run should add."""

    def __init__(self, record: Record, is_erased: Callable[[str], bool] = lambda _: False) -> None:
        self.record, self.is_erased = record, is_erased
        self.files: dict[str, bytes] = {}
        self.tables: dict[str, str] = {}
        """The further table that each file belongs to."""
        self.waiting = NOBODY
        """Those supplied who had not arrived, in the order supplied."""
        self.new_ids: dict[int, str] = {}
        self.notes: list[str] = []
        self._numbers = {label: person for person, label in record.ids.items()}
        self._highest = record.highest
        self._left_out: set[str] = set()
        self._respelt_widths: set[int] = set()

    def take(self, supplied: Dataset, as_locked: Dataset | None) -> None:
        """Takes in the data. `as_locked` is the same files as the locked plan reads them, if that differs."""
        data, locked = self.record.in_force.data, self.record.versions[0].data
        if as_locked and not _same_rows(data, supplied, locked, as_locked):
            as_locked = None
        if data.participant and self._numbers:
            self._recognise(_coded(supplied.main[data.participant])[1])
        for name in (None, *sorted({*data.tables, *locked.tables, *filter(None, self.record.logs)})):
            readings = [
                (spec, _part(found, name))
                for spec, found in ((data, supplied), (locked, as_locked))
                if found and name in tables_of(spec)
            ]
            self.write(name, self._present(name, readings) if readings else NOTHING)
        if self.new_ids:
            file = numbered_file("ids", len(self.record) + 1)
            self.files[file], self.record.parsed.ids[file] = write_ids(self.new_ids), self.new_ids
        if self._left_out:
            whose = counted(len(self._left_out), "erased participant")
            self.notes.append(f"The files still hold the data of {whose}, which were left out. Delete them there too.")

    def _recognise(self, labels: list[str]) -> None:
        """Gives a respelt id the number of the one that it replaces."""
        unknown = [label for label in labels if label not in self._numbers]
        absent = np.array(sorted(self._numbers[label] for label in self._numbers.keys() - labels), dtype=np.intp)
        if not unknown or not len(absent):
            return
        # An id that only a further table ever had is nobody who could vanish.
        vanished = people_in(self.record.log(None).rows(len(self.record), absent, or_last=True).person)
        if found := respelt(unknown, (self.record.ids[person] for person in vanished.tolist())):
            self._numbers |= {new: self._numbers[old] for new, old in found.items()}
            self._respelt_widths = set(map(len, found.values()))
            new, old = next(iter(found.items()))
            self.notes.append(f"Took {counted(len(found), 'respelt id')} as recorded before, such as {new} for {old}.")

    def _was_erased(self, label: str) -> bool:
        others = earlier_spellings(label, self._respelt_widths) if self._respelt_widths else ()
        return any(map(self.is_erased, (label, *others)))

    def write(self, name: TableName, present: Table) -> None:
        """Adds the file that makes a table stand as `present`, if it does not already."""
        if (delta := delta_between(self.record.rows(name), present)) is not None:
            file = numbered_file("rows", len(self.record) + 1, len(self.tables) + 1 if name else 0)
            self.files[file], self.record.parsed.deltas[file] = write_rows(delta), delta
            self.tables |= {file: name} if name else {}

    def _present(self, name: TableName, readings: list[tuple[DataSpec, Table]]) -> Table:
        """The table as it is to stand in the record."""
        versions, (data, table) = self.record.data_specs, readings[0]
        columns = {
            stored: found[declared]
            for spec, found in readings
            for declared, stored in stored_names(versions, spec, name).items()
        }
        order = sorted(columns, key=lambda stored: (int(stored.rpartition("@")[2]), stored))
        rows = Table({stored: columns[stored] for stored in order}, table.row, table.row)
        filled = holds_data(data, table) if name is None else np.ones(len(table), dtype=bool)
        log = self.record.log(name)
        if owner := owner_of(data, tables_of(data)[name]):
            person = self._people(table[owner], filled)
            rows = replace(rows, person=person, participant=PERSON)
            rows = rows if person.min(initial=0) >= 0 else rows.take(person >= 0)
            present = _as_recorded(log, len(self.record), by_person(rows))
        else:
            rows = self._serials(log, rows if filled.all() else rows.take(filled), name is None)
            present = by_person(rows)
        if name is None:
            people = people_in(rows.person)
            people = people[np.sort(np.unique(people, return_index=True)[1])]
            arrived_at = np.append(self.record.arrived_at, NEVER)
            self.waiting = people[arrived_at.take(people, mode="clip") == NEVER]
        return present

    def _people(self, ids: Column, filled: Mask) -> Ints:
        """Each row's number. An id is numbered once it comes with data; a row with no id is person 0's."""
        codes, labels = _coded(ids)
        runs = starts_of(codes)
        seen = dict.fromkeys(codes[runs].tolist(), False)
        seen |= dict.fromkeys(codes[runs][np.logical_or.reduceat(filled, runs)].tolist() if len(runs) else (), True)
        numbers, blank = np.zeros(len(labels) + 1, dtype=np.intp), 0
        seen.pop(len(labels), None)
        for code, has_data in seen.items():
            label = labels[code]
            if label not in self._numbers and self._was_erased(label):
                self._left_out.add(label)
            elif label not in self._numbers and has_data:
                self._highest += 1
                self._numbers[label], self.new_ids[self._highest] = self._highest, label
            elif not has_data and not self._has_arrived(label):
                numbers[code], blank = _LEFT_OUT, blank + 1
                continue
            numbers[code] = self._numbers.get(label, _LEFT_OUT)
        if blank:
            self.notes.append(f"{counted(blank, 'id')} with no data yet will count once filled in.")
        return numbers[codes]

    def _has_arrived(self, label: str) -> bool:
        return label in self._numbers and self.record.arrived_at[self._numbers[label]] != NEVER

    def _serials(self, log: TableLog, rows: Table, is_main: bool) -> Table:
        """Rows with no id get the number of the recorded row that they are, or a new one."""
        old, person = log.rows(len(self.record)), np.zeros(len(rows), dtype=np.intp)
        if len(old) and not old.participant:
            matches = match_anonymous(old, rows, _pairs(old, rows))
            person = np.where(matches >= 0, old.person[matches], 0)
            ever = log.rows(len(self.record), or_last=True)
            if len(ever) > len(old):
                gone, unmatched = ever.take(~np.isin(ever.person, old.person)), rows.take(person == 0)
                back = match_unchanged(gone, unmatched, _pairs(gone, unmatched))
                person[person == 0] = np.where(back >= 0, gone.person[back], 0)
        new, first = person == 0, (self._highest if is_main else log.highest) + 1
        person[new] = np.arange(first, first + new.sum())
        self._highest += int(new.sum()) if is_main else 0
        return replace(rows, person=person)


def _as_recorded(log: TableLog, at: int, rows: Table) -> Table:
    """A participant whose rows were only shuffled keeps their recorded order, with any new rows last."""
    old = log.rows(at, people_in(rows.person), or_last=True)
    if not len(old):
        return rows
    matches = match_by_person(old, rows, _pairs(old, rows))
    known = np.flatnonzero(matches >= 0)
    shuffled = rows.person[known[1:]][matches[known[1:]] < matches[known[:-1]]]
    if not len(shuffled):
        return rows
    place = np.where(matches >= 0, matches, len(old) + rows.row)
    place = np.where(np.isin(rows.person, shuffled), place, rows.row)
    return numbered(rows.take((rows.person * (len(old) + len(rows) + 1) + place).argsort()))


def _pairs(old: Table, new: Table) -> Pairs:
    return paired(old, new, shared_columns(old, new) or reread_columns(old, new))


def _coded(ids: Column) -> tuple[Ints, list[str]]:
    """A missing id has the code after the last label's."""
    if ids.is_labelled:
        return ids.codes, list(ids.levels)
    runs = np.flatnonzero(np.diff(ids.values, prepend=np.nan) != 0)
    values, codes = np.unique(ids.values[runs], return_inverse=True)
    labels = [repr(value + 0.0).removesuffix(".0") for value in values[~np.isnan(values)].tolist()]
    return np.repeat(codes, np.diff(runs, append=len(ids.values))), labels


def _part(dataset: Dataset, name: TableName) -> Table:
    return dataset.tables[name] if name else dataset.main


def _same_rows(data: DataSpec, supplied: Dataset, locked: DataSpec, as_locked: Dataset) -> bool:
    """Whether two readings of the files have the same rows, of the same people, so that they can share a table."""
    for name in tables_of(data).keys() & tables_of(locked).keys():
        owners = []
        for spec, table in ((data, _part(supplied, name)), (locked, _part(as_locked, name))):
            owner = owner_of(spec, tables_of(spec)[name])
            codes, labels = _coded(table[owner]) if owner else (np.zeros(len(table), dtype=np.intp), [])
            owners.append(np.array([*labels, None], dtype=object)[codes])
        if not np.array_equal(owners[0], owners[1]):
            return False
    return True
