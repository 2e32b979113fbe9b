"""The participants and the data that follow from one ledger and its files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prereg.record.format.chain import Chain
from prereg.record.format.column_versions import TableName
from prereg.record.format.data_files import read_ids, read_rows
from prereg.record.format.entries import Merge, Run
from prereg.record.format.file_names import DATA_FOLDERS
from prereg.record.format.ledger import LEDGER, damaged, read_people
from prereg.record.format.rows import NOBODY
from prereg.record.format.table_history import NEVER, TableLog
from prereg.table import Ints, Table


@dataclass(frozen=True, eq=False)
class Contents(Chain):
    """The part of a `Record` that replays its runs: its tables, its ids and who has arrived."""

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

    def deltas(self) -> Iterator[tuple[int, TableName, str]]:
        """Every file of data with its entry and its table, also those of runs that were set aside."""
        for number, name in self.files_in(*DATA_FOLDERS):
            entry = self.entry(number)
            assert isinstance(entry, Run), "only a run may add data"
            yield number, entry.tables.get(name), name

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

    def rows(self, table: TableName = None, people: Ints | None = None) -> Table:
        """A table as it stands now, or these people's rows in it."""
        return self.log(table).rows(len(self), people)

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
    def _arrived(self) -> tuple[Ints, Ints]:
        batches, runs, room = [NOBODY], np.full(self.highest + 1, NEVER), self.highest
        for number, entry in self.runs():
            batches.append(self.people(entry.arrived))
            runs[batches[-1]] = number
            if (room := room - len(batches[-1])) < 0:
                raise damaged("Someone arrives twice.", LEDGER, f"line {number}")
        return np.concatenate(batches), runs

    @property
    def arrivals(self) -> Ints:
        """Everyone who has arrived, in order."""
        return self._arrived[0]

    @property
    def arrived_at(self) -> Ints:
        """The run in which each participant arrived, by their number, or `NEVER`."""
        return self._arrived[1]

    def arrived_by(self, at: int) -> Ints:
        """Those who had arrived once entry `at` was written, in order."""
        return self.arrivals[self.arrived_at[self.arrivals] <= at]

    def pending(self, at: int) -> Ints:
        """Those who had rows after entry `at`, and had not arrived."""
        return self.log(None).people(at, np.flatnonzero(self.arrived_at > at))
