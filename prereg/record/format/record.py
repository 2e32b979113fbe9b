"""A record in memory, read from a mapping of names to bytes. Nothing here touches a disk or a clock."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from prereg.errors import DamagedRecordError, InputError
from prereg.plan.columns import DataSpec
from prereg.plan.model import Plan
from prereg.plan.stopping import PlannedStopping
from prereg.plan.text.canonical import plan_from_canonical
from prereg.record.format.column_versions import TableName
from prereg.record.format.data_files import read_ids, read_rows
from prereg.record.format.entries import Edit, Entry, Erasure, Line, Run
from prereg.record.format.file_names import plan_file
from prereg.record.format.ledger import LEDGER, check_room, damaged, read_ledger, read_people, sha256, write_line
from prereg.record.format.ledger_state import LedgerState, next_state
from prereg.record.format.rows import NOBODY, PERSON
from prereg.record.format.sealing import Unsealed, is_sealed, unseal
from prereg.record.format.table_history import NEVER, TableLog
from prereg.steps import scripts_in
from prereg.table import Ints, Table


def scripts_of(plan: Plan) -> set[str]:
    """The hashes of the scripts that a plan uses."""
    return {str(step.sha256) for step in scripts_in(step for _, step in plan.all_steps())}


@dataclass(eq=False)
class Parsed:
    """A cache of what has been read from a record's files. Longer copies of the record share it."""

    plans: dict[str, Plan] = field(default_factory=dict)
    unsealed: dict[str, Unsealed] = field(default_factory=dict)
    deltas: dict[str, Table] = field(default_factory=dict)
    ids: dict[str, dict[int, str]] = field(default_factory=dict)
    logs: dict[tuple[str, ...], TableLog] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Record:
    """A ledger and its files. Entries are numbered from 1, as their lines are."""

    files: Mapping[str, bytes]
    lines: tuple[Line, ...] = ()
    states: tuple[LedgerState, ...] = ()
    parsed: Parsed = field(default_factory=Parsed)

    @classmethod
    def chained(cls, files: Mapping[str, bytes], parsed: Parsed | None = None) -> Self:
        """Reads and checks the ledger, but not yet the other files."""
        if LEDGER not in files:
            raise damaged("It is missing.", LEDGER)
        lines, states = read_ledger(files[LEDGER]), list[LedgerState]()
        for number, line in enumerate(lines, 1):
            states.append(next_state(states[-1] if states else None, line.entry, number))
        return cls(files, lines, tuple(states), parsed or Parsed())

    def extended(self, entry: Entry, added: Mapping[str, bytes]) -> "Record":
        """A copy with one more entry, linked to the last and sealing the files that it adds."""
        files = {**self.files, **added}
        seals = {name: Record(files, parsed=self.parsed).seal(name) for name in sorted(added)}
        line, text = write_line(
            entry.model_copy(update={"previous": self.head if self.lines else None, "files": seals})
        )
        files[LEDGER] = files.get(LEDGER, b"") + text
        check_room(files[LEDGER], InputError)
        state = next_state(self.now if self.lines else None, line.entry, len(self) + 1)
        return Record(files, (*self.lines, line), (*self.states, state), self.parsed)

    def drafted(self, entry: Entry, added: Mapping[str, bytes]) -> "Record":
        """Like `extended` but without hashes, for working out what the new entry should say."""
        line = Line.model_construct(hash="", entry=entry.model_copy(update={"files": dict.fromkeys(added, "")}))
        state = next_state(self.now, entry, len(self) + 1)
        return Record({**self.files, **added}, (*self.lines, line), (*self.states, state), self.parsed)

    def with_plan_file(self, content: bytes, stamp: Mapping[str, Any]) -> "Record":
        """Adds an edit if the plan file has changed. `content` is its canonical form, or empty if it is not valid."""
        plan_hash = sha256(content) if content else None
        if plan_hash == self.now.file_hash:
            return self
        files = {plan_file(plan_hash): content} if plan_hash else {}
        return self.extended(Edit(kind="edit", plan_hash=plan_hash, **stamp), files)

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[tuple[int, Entry]]:
        return ((number, line.entry) for number, line in enumerate(self.lines, 1))

    def entry(self, number: int) -> Entry:
        """The entry on this line."""
        return self.lines[number - 1].entry

    def after(self, number: int) -> LedgerState:
        """How the study stood after this entry."""
        return self.states[number - 1]

    @property
    def now(self) -> LedgerState:
        """How the study stands after the last entry."""
        return self.states[-1]

    @property
    def head(self) -> str:
        """The record hash: that of the last entry."""
        return self.lines[-1].hash

    def plan(self, plan_hash: str) -> Plan:
        """The stored plan with this hash."""
        if plan_hash not in self.parsed.plans:
            try:
                self.parsed.plans[plan_hash] = plan_from_canonical(self.files[plan_file(plan_hash)])
            except InputError as error:
                raise DamagedRecordError(*error.at(file=plan_file(plan_hash)).problems) from None
        return self.parsed.plans[plan_hash]

    def stored_plans(self) -> dict[str, Plan]:
        """Every version and every edit, by its file."""
        return {name: self.plan(self.entry(number).files[name]) for number, name in self.files_in("plans")}

    def plan_at(self, number: int) -> Plan:
        """The plan in force after this entry."""
        return self.plan(self.after(number).plan_hash)

    @cached_property
    def versions(self) -> tuple[Plan, ...]:
        """The locked plan and each amendment."""
        return tuple(map(self.plan_at, self.now.versions))

    @property
    def data_specs(self) -> list[DataSpec]:
        """The `data` block of each version."""
        return [plan.data for plan in self.versions]

    def is_blind(self, number: int) -> bool:
        """Whether results were being withheld after this entry."""
        stopping = self.plan_at(number).stopping
        return isinstance(stopping, PlannedStopping) and stopping.blind and not self.after(number).ended

    @cached_property
    def software(self) -> dict[str, str]:
        """The versions of the software that wrote the last entry."""
        return next((line.entry.software for line in reversed(self.lines) if line.entry.software), {})

    def seal(self, name: str) -> str:
        """The hash by which the ledger vouches for a file."""
        return self.unsealed(name).seal if is_sealed(name) else sha256(self.files[name])

    def unsealed(self, name: str) -> Unsealed:
        """A file of ids or data, split into its seal and its readable content."""
        if name not in self.parsed.unsealed:
            self.parsed.unsealed[name] = unseal(name, self.files[name])
        return self.parsed.unsealed[name]

    def files_in(self, folder: str) -> Iterator[tuple[int, str]]:
        """The files in a folder, each with the number of the entry that added it."""
        return ((number, name) for number, entry in self for name in entry.files if name.startswith(f"{folder}/"))

    def has_ids_in(self, name: str) -> bool:
        """Whether a sealed file's blocks are participants'."""
        return self.files[name].startswith(f"salt,{PERSON},".encode())

    def texts(self) -> Iterator[str]:
        """Everything in the record that people wrote."""
        for folder in ("plans", "scripts"):
            yield from (self.files[name].decode(errors="replace") for _, name in self.files_in(folder))
        yield from (getattr(entry, "reason", "") for _, entry in self)

    @cached_property
    def logs(self) -> Mapping[TableName, TableLog]:
        """The history of each table."""
        names: dict[TableName, list[tuple[int, str]]] = defaultdict(list, {None: []})
        for number, name in self.files_in("data"):
            entry = self.entry(number)
            assert isinstance(entry, Run), "only a run may add data"
            names[entry.tables.get(name)].append((number, name))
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
        ids: dict[int, str] = {}
        for _, name in self.files_in("ids"):
            if name not in self.parsed.ids:
                self.parsed.ids[name] = read_ids(name, self.unsealed(name))
            ids.update(self.parsed.ids[name])
        return ids

    @cached_property
    def redacted_ids(self) -> frozenset[int]:
        """The participants whose ids were erased or replaced by pseudonyms."""
        return frozenset().union(*(self.unsealed(name).redacted for _, name in self.files_in("ids")))

    @cached_property
    def erased(self) -> dict[int, int]:
        """For each erased participant, the entry that erased them."""
        erased: dict[int, int] = {}
        for number, entry in self:
            for person in self.people(entry.people).tolist() if isinstance(entry, Erasure) else ():
                if erased.setdefault(person, number) != number:
                    raise damaged("Someone is erased twice.", LEDGER, f"line {number}")
        return erased

    @property
    def last_erasure(self) -> int:
        """The number of the last erasure's entry, or 0."""
        return max(self.erased.values(), default=0)

    @property
    def is_pseudonymised(self) -> bool:
        """Whether this is a copy with pseudonyms in place of ids."""
        return bool(self.redacted_ids - self.erased.keys())

    @cached_property
    def highest(self) -> int:
        """The last number given to a participant."""
        return max(self.log(None).highest, *self.ids, *self.redacted_ids, 0)

    def people(self, listed: str) -> Ints:
        """The participant numbers in one of an entry's lists."""
        return read_people(listed, self.highest)

    @cached_property
    def arrivals(self) -> tuple[Ints, Ints]:
        """Everyone who has arrived, in order, and the run of each."""
        batches, room = [(0, NOBODY)], self.highest
        for number, entry in self:
            if isinstance(entry, Run):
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

    @cached_property
    def unrecomputable(self) -> frozenset[int]:
        """The entries that were written while someone now erased was in the sample."""
        until = np.zeros(len(self) + 1, dtype=np.intp)
        for person, erasure in self.erased.items():
            first = min(int(self.arrived_at[person]), erasure)
            until[first] = max(until[first], erasure)
        return frozenset(np.flatnonzero(np.maximum.accumulate(until) > np.arange(len(until))).tolist())
