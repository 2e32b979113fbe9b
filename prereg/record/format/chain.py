"""A ledger in memory, with its plans and the seals of its files. Nothing here touches a disk or a clock."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from prereg.errors import DamagedRecordError, InputError
from prereg.plan.columns import DataSpec
from prereg.plan.model import Plan
from prereg.plan.stopping import PlannedStopping
from prereg.plan.text.canonical import plan_from_canonical
from prereg.record.format.entries import Edit, Entry, Line
from prereg.record.format.figures import split_figures, with_figures
from prereg.record.format.file_names import plan_file
from prereg.record.format.ledger import LEDGER, check_room, damaged, read_ledger, sha256, write_line
from prereg.record.format.ledger_state import LedgerState, next_state
from prereg.record.format.sealing import Unsealed, is_sealed, unseal
from prereg.record.format.table_history import TableLog
from prereg.table import Table


@dataclass(eq=False)
class Parsed:
    """A cache of what has been read from a record's files. Longer copies of the record share it."""

    plans: dict[str, Plan] = field(default_factory=dict)
    unsealed: dict[str, Unsealed] = field(default_factory=dict)
    deltas: dict[str, Table] = field(default_factory=dict)
    ids: dict[str, dict[int, str]] = field(default_factory=dict)
    logs: dict[tuple[str, ...], TableLog] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Chain:
    """The part of a `Record` that needs no data. Entries are numbered from 1, as their lines are."""

    files: Mapping[str, bytes]
    lines: tuple[Line, ...] = ()
    states: tuple[LedgerState, ...] = ()
    parsed: Parsed = field(default_factory=Parsed)

    @classmethod
    def chained(cls, files: Mapping[str, bytes], parsed: Parsed | None = None) -> Self:
        """Reads and checks the ledger, but not yet the other files."""
        if LEDGER not in files:
            raise damaged("It is missing.", LEDGER)
        lines, states = list[Line](), list[LedgerState]()
        for number, line in enumerate(read_ledger(files[LEDGER]), 1):
            lines.append(line.model_copy(update={"entry": with_figures(line.entry, number, files)}))
            states.append(next_state(states, lines[-1].entry))
        return cls(files, tuple(lines), tuple(states), parsed or Parsed())

    def extended(self, entry: Entry, added: Mapping[str, bytes]) -> Self:
        """A copy with one more entry, linked to the last and sealing the files that it adds."""
        stored, figures = split_figures(entry, len(self) + 1)
        files = {**self.files, **added, **figures}
        seals = {name: Chain(files, parsed=self.parsed).seal(name) for name in sorted({*added, *figures})}
        links = {"previous": self.head if self.lines else None, "files": seals}
        line, text = write_line(stored.model_copy(update=links))
        files[LEDGER] = files.get(LEDGER, b"") + text
        check_room(files[LEDGER], InputError)
        return self._with(line.hash, entry.model_copy(update=links), files)

    def drafted(self, entry: Entry, added: Mapping[str, bytes]) -> Self:
        """Like `extended` but without hashes, for working out what the new entry should say."""
        return self._with("", entry.model_copy(update={"files": dict.fromkeys(added, "")}), {**self.files, **added})

    def _with(self, digest: str, entry: Entry, files: Mapping[str, bytes]) -> Self:
        lines = (*self.lines, Line.model_construct(hash=digest, entry=entry))
        return replace(self, files=files, lines=lines, states=(*self.states, next_state(self.states, entry)))

    def with_plan_file(self, content: bytes, stamp: Mapping[str, Any]) -> Self:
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
    def in_force(self) -> Plan:
        """The locked plan, or its latest amendment."""
        return self.plan(self.now.plan_hash)

    @property
    def data_specs(self) -> list[DataSpec]:
        """The `data` block of each version."""
        return [plan.data for plan in self.versions]

    def n_seen(self, number: int) -> int:
        """The most participants who had arrived by this entry, apart from made-up ones that were set aside since."""
        state = self.after(number)
        return min(later.n_seen for later in self.states[number - 1 :]) if state.simulated else state.n_seen

    def is_blind(self, number: int | None = None) -> bool:
        """Whether results were being withheld after this entry, or are now."""
        number = number or len(self)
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

    def files_in(self, *folders: str) -> Iterator[tuple[int, str]]:
        """The files in these folders, each with the number of the entry that added it."""
        return ((number, name) for number, entry in self for name in entry.files if name.partition("/")[0] in folders)
