"""A record in memory: its ledger, and the participants, data and merged copies that follow from it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from prereg.plan.model import Plan
from prereg.record.format.chain import Chain, Parsed
from prereg.record.format.column_versions import TableName
from prereg.record.format.data_files import read_ids, read_rows
from prereg.record.format.entries import Erasure, Merge, Run
from prereg.record.format.file_names import DATA_FOLDERS
from prereg.record.format.histories import Entries, ledger_files, stored_entries
from prereg.record.format.ledger import LEDGER, damaged, read_people
from prereg.record.format.rows import NOBODY
from prereg.record.format.table_history import NEVER, TableLog
from prereg.steps import scripts_in
from prereg.table import Ints, Table


def scripts_of(plan: Plan) -> set[str]:
    """The hashes of the scripts that a plan uses."""
    return {str(step.sha256) for step in scripts_in(step for _, step in plan.all_steps())}


@dataclass(frozen=True, eq=False)
class Record(Chain):
    """A ledger and its files, read from a mapping of names to bytes."""

    erased_later: frozenset[int] | None = None
    """Where this is only a part of a record that has an erasure: who was erased by entries outside this part."""
    whole: "Record | None" = None
    """Where this is a merged copy: the record that holds it."""
    copies: dict[str, "Record"] = field(default_factory=dict)
    """The merged copies that have been read, by their record hashes."""

    def until(self, number: int) -> "Record":
        """The record as it stood after this entry, less the data that were erased since."""
        if number == len(self):
            return self
        later = frozenset(self.erased) if self.last_erasure > number else None
        return replace(self, lines=self.lines[:number], states=self.states[:number], erased_later=later)

    def as_of(self, number: int) -> "Record":
        """The record in which to look at this entry: the whole or, if a run before it was undone later, that before."""
        return next((view for run, undo, view in self._before_undos if run <= number < undo), self)

    @cached_property
    def _before_undos(self) -> list[tuple[int, int, "Record"]]:
        return [(run, undo, self.until(undo - 1)) for run, undo in self.now.undone]

    @cached_property
    def set_aside(self) -> frozenset[int]:
        """The runs that were undone."""
        return frozenset(run for run, _ in self.now.undone)

    def runs(self) -> Iterator[tuple[int, Run]]:
        """The runs and merges that stand, with their numbers."""
        return ((at, entry) for at, entry in self if isinstance(entry, Run) and at not in self.set_aside)

    def merges(self) -> Iterator[tuple[int, Merge]]:
        """The merges, with their numbers."""
        return ((at, entry) for at in self.now.merges if isinstance(entry := self.entry(at), Merge))

    @cached_property
    def stored(self) -> Entries:
        """Every entry with its files, those of merged copies included."""
        return self.whole.stored if self.whole else stored_entries(self.files)

    def merged_copy(self, entry: Merge) -> "Record":
        """The other copy of the record, as it stood when it was merged."""
        if entry.other not in self.copies:
            parsed = Parsed(self.parsed.plans)
            copy = Record.chained(ledger_files(self.stored, entry.other), parsed)
            erased = np.flatnonzero(np.isin(self.people(entry.numbers), list(self.erased))) + 1
            later = frozenset(erased.tolist()) if self.last_erasure else None
            self.copies[entry.other] = replace(copy, erased_later=later, whole=self.whole or self, copies=self.copies)
        return self.copies[entry.other]

    def histories(self) -> Iterator[tuple["Record", Ints]]:
        """This record and each copy that was merged into it, with the number here of each of its participants."""
        waiting, seen = [(self, np.arange(self.highest + 1))], set()
        for history, numbers in waiting:
            yield history, numbers
            for at, entry in history.merges():
                if entry.other not in seen:
                    seen.add(entry.other)
                    copy, own = history.merged_copy(entry), np.append(0, history.people(entry.numbers))
                    if len(own) != copy.highest + 1:
                        raise damaged("It does not number the other copy's participants.", LEDGER, f"line {at}")
                    waiting.append((copy, numbers[own]))

    def deltas(self) -> Iterator[tuple[int, TableName, str]]:
        """Every file of data with its entry and its table, also those of runs that were set aside."""
        for number, name in self.files_in(*DATA_FOLDERS):
            entry = self.entry(number)
            assert isinstance(entry, Run), "only a run may add data"
            yield number, entry.tables.get(name), name

    def texts(self) -> Iterator[str]:
        """Everything in the record that people wrote."""
        for stored in self.stored.values():
            yield getattr(stored.entry, "reason", "")
            written = (content for name, content in stored.files.items() if name.startswith(("plans/", "scripts/")))
            yield from (content.decode(errors="replace") for content in written)

    @cached_property
    def logs(self) -> Mapping[TableName, TableLog]:
        """The history of each table."""
        names: dict[TableName, list[tuple[int, str]]] = defaultdict(list, {None: []})
        for number, table, name in self.deltas():
            if number not in self.set_aside:
                names[table].append((number, name))
        return {table: self._log(files) for table, files in names.items()}

    def log(self, table: TableName) -> TableLog:
        """The history of one table; None names the main table."""
        return self.logs.get(table) or TableLog(())

    def _log(self, files: list[tuple[int, str]]) -> TableLog:
        key = tuple(name for _, name in files)
        if key not in self.parsed.logs:
            self.parsed.logs[key] = TableLog([(number, self.delta(name)) for number, name in files])
        return self.parsed.logs[key]

    def delta(self, name: str) -> Table:
        """The rows in one file of data."""
        if name not in self.parsed.deltas:
            self.parsed.deltas[name] = read_rows(name, self.unsealed(name))
        return self.parsed.deltas[name]

    @cached_property
    def ids(self) -> dict[int, str]:
        """Each participant's id by their number, unless it was erased or replaced by a pseudonym."""
        return {person: label for _, name in self.files_in("ids") for person, label in self.ids_in(name).items()}

    def ids_in(self, name: str) -> dict[int, str]:
        """The ids in one file."""
        if name not in self.parsed.ids:
            self.parsed.ids[name] = read_ids(name, self.unsealed(name))
        return self.parsed.ids[name]

    @cached_property
    def redacted_ids(self) -> frozenset[int]:
        """The participants whose ids were erased or replaced by pseudonyms."""
        return frozenset().union(*(self.unsealed(name).redacted for _, name in self.files_in("ids")))

    @cached_property
    def erased(self) -> dict[int, int]:
        """For each erased participant, the entry that erased them."""
        erased: dict[int, int] = {}
        for number, entry in self:
            listed = entry.people if isinstance(entry, Erasure) else entry.erased if isinstance(entry, Merge) else ""
            for person in self.people(listed).tolist() if listed else ():
                if erased.setdefault(person, number) != number:
                    raise damaged("Someone is erased twice.", LEDGER, f"line {number}")
        return {person: len(self) + 1 for person in self.erased_later or () if person <= self.highest} | erased

    @property
    def last_erasure(self) -> int:
        """The number of the last erasure's entry, or 0."""
        return len(self) + 1 if self.erased_later is not None else max(self.erased.values(), default=0)

    @property
    def is_pseudonymised(self) -> bool:
        """Whether this is a copy with pseudonyms in place of ids."""
        return bool(self.redacted_ids - self.erased.keys())

    @cached_property
    def highest(self) -> int:
        """The last number given to a participant."""
        return max((top for _, top in self.highest_by_entry()), default=0)

    def highest_by_entry(self) -> list[tuple[int, int]]:
        """In order, the entries that name participants, each with the highest number that it names."""
        found = [(at, max([0, *self.ids_in(name), *self.unsealed(name).redacted])) for at, name in self.files_in("ids")]
        found += [(at, int(self.delta(name).person.max(initial=0))) for at, table, name in self.deltas() if not table]
        # A merge also numbers rows without ids that it could not take over.
        found += [(at, int(number)) for at, entry in self.merges() for number in re.findall("[0-9]+", entry.numbers)]
        return sorted(dict(sorted(found)).items())

    def people(self, listed: str) -> Ints:
        """The participant numbers in one of an entry's lists."""
        return read_people(listed, self.highest)

    @cached_property
    def arrivals(self) -> tuple[Ints, Ints]:
        """Everyone who has arrived, in order, and the run of each."""
        batches, room = [(0, NOBODY)], self.highest
        for number, entry in self.runs():
            batches.append((number, self.people(entry.arrived)))
            if (room := room - len(batches[-1][1])) < 0:
                raise damaged("Someone arrives twice.", LEDGER, f"line {number}")
        people = np.concatenate([batch for _, batch in batches])
        return people, np.repeat([number for number, _ in batches], [len(batch) for _, batch in batches])

    @cached_property
    def arrived_at(self) -> Ints:
        """The run in which each participant arrived, by their number, or `NEVER`."""
        runs = np.full(self.highest + 1, NEVER)
        runs[self.arrivals[0]] = self.arrivals[1]
        return runs

    def pending(self, at: int) -> Ints:
        """Those who had rows after entry `at`, and had not arrived."""
        return self.log(None).people(at, np.flatnonzero(self.arrived_at > at))

    def can_recompute(self, number: int) -> bool:
        """Whether nobody who was in the sample at this entry has been erased since."""
        return number not in self.as_of(number)._unrecomputable

    @cached_property
    def _unrecomputable(self) -> frozenset[int]:
        until = np.zeros(len(self) + 2, dtype=np.intp)
        for person, erasure in self.erased.items():
            first = min(int(self.arrived_at[person]), erasure)
            until[first] = max(until[first], erasure)
        return frozenset(np.flatnonzero(np.maximum.accumulate(until) > np.arange(len(until))).tolist())
