"""Which deviations a ledger shows: a pure function of its entries.

Entries are read in order. An overrun or early data that go on growing stay one deviation until it is declared; what
comes after a declaration is a new one. Only an undo takes deviations away: those of its run, which it stands for.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from prereg.record.format.entries import Amendment, Edit, Erasure, Explanation, Finish, Merge, Run, Undo
from prereg.record.format.ledger import LEDGER, damaged
from prereg.record.format.ledger_state import LedgerState
from prereg.record.format.record import Record
from prereg.record.results import DeviationKind

Declaration = Amendment | Erasure | Explanation | Undo


@dataclass(eq=False)
class FoundDeviation:
    """A deviation as the ledger shows it, before it is put into words."""

    number: int
    kind: DeviationKind
    record: Record
    """Where it happened: the record itself, or a copy that was merged into it."""
    entries: tuple[int, ...]
    """When it happened: first, and each time that it grew or, for an edit, was made again."""
    declared_by: tuple[Declaration, ...] = ()
    reverted: bool = False

    @property
    def id(self) -> str:
        """D1, D2 and so on."""
        return f"D{self.number}"

    @property
    def origin(self) -> tuple[str, str]:
        """What identifies it in any copy of the record."""
        return self.record.lines[self.entries[0] - 1].hash, self.kind


def find_deviations(record: Record, in_copies: dict[str, list[FoundDeviation]] | None = None) -> list[FoundDeviation]:
    """Every deviation in the ledger, in order. `in_copies` remembers those of merged copies."""
    reader, in_copies = _Reader(record), {} if in_copies is None else in_copies
    for number, entry in record:
        match entry:
            case Edit():
                reader.edit(number, entry)
            case Amendment():
                reader.amendment(number, entry)
            case Merge():
                if entry.other not in in_copies:
                    in_copies[entry.other] = find_deviations(record.merged_copy(entry), in_copies)
                reader.merge(number, entry, in_copies[entry.other])
            case Run():
                reader.run(number, entry)
            case Undo():
                reader.undo(number, entry)
            case Erasure():
                reader.add("data_changed", number, entry)
            case Finish() if record.plan_at(number).stopping.sizes:
                reader.add("stopped_early", number)
            case Explanation():
                reader.explanation(number, entry)
    return reader.found


def stopped_otherwise(record: Record, at: int, entry: Merge) -> bool:
    """Whether a merged copy had ended by itself, and the record does not end with the same conclusions."""
    here, there = record.after(at), record.merged_copy(entry).now
    if not there.ended or record.after(entry.shared).ended:
        return False
    return not here.ended or _conclusions(here) != _conclusions(there)


def _conclusions(state: LedgerState) -> list[tuple[str, ...]]:
    return [(one.evidence, *one.split_evidence) for one in state.results.outcomes] if state.results else []


class _Reader:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.found: list[FoundDeviation] = []
        self.edits: dict[str | None, FoundDeviation] = {}
        """Of the version in force, by the hash of the edited plan."""

    def add(self, kind: DeviationKind, number: int, *declared_by: Declaration) -> FoundDeviation:
        self.found.append(FoundDeviation(self._next_number(), kind, self.record, (number,), declared_by))
        return self.found[-1]

    def explanation(self, number: int, entry: Explanation) -> None:
        explained = next((one for one in reversed(self.found) if one.id == entry.deviation), None)
        if explained is None:
            raise damaged("It explains a deviation that had not happened.", LEDGER, f"line {number}")
        explained.declared_by += (entry,)

    def undo(self, number: int, entry: Undo) -> None:
        """The run's own deviations go, except those that were declared, since a reason is never taken back."""
        run = self.record.entry(entry.run)
        assert isinstance(run, Run)
        for one in [one for one in self.found if one.record is self.record]:
            if one.declared_by and not run.simulated:
                one.reverted |= one.entries == (entry.run,)
            elif one.entries == (entry.run,):
                self.found.remove(one)
            else:
                one.reverted &= one.entries != (run.undoes,)
                one.entries = tuple(at for at in one.entries if at != entry.run)
        if not run.simulated:
            self.add("run_undone", number, entry)

    def merge(self, number: int, entry: Merge, theirs: list[FoundDeviation]) -> None:
        """The other copy's deviations become this record's. They cover the changes and early data that it brings."""
        known, shared = {one.origin: one for one in self.found}, {line.hash for line in self.record.lines[:number]}
        new = [one for one in theirs if one.origin not in known and one.origin[0] not in shared]
        for one in theirs:
            if own := known.get(one.origin):
                own.declared_by += tuple(each for each in one.declared_by if each not in own.declared_by)
        for one in new:
            self.found.append(replace(one, number=self._next_number()))
        if entry.left_out or stopped_otherwise(self.record, number, entry):
            self.add("copies_disagree", number)
        if entry.early and not any(one.kind == "data_before_lock" for one in new):
            self._grow("data_before_lock", number)
        if self._overruns(number, entry):
            self._grow("overrun", number)

    def edit(self, number: int, entry: Edit) -> None:
        if self.record.after(number).edit:
            if entry.plan_hash in self.edits:
                self.edits[entry.plan_hash].entries += (number,)
            else:
                self.edits[entry.plan_hash] = self.add("plan_edited", number)
        self._now_reads(entry.plan_hash)

    def amendment(self, number: int, entry: Amendment) -> None:
        self._now_reads(entry.plan_hash)
        if entry.plan_hash in self.edits:
            self.edits[entry.plan_hash].declared_by += (entry,)
        self.edits = {}
        self.add("amendment", number, entry)

    def run(self, number: int, entry: Run) -> None:
        if entry.changes_data:
            undone = next((one for one in self._open("data_changed") if one.entries == (entry.undoes,)), None)
            if undone:
                undone.reverted = True
            else:
                self.add("data_changed", number)
        if entry.early:
            self._grow("data_before_lock", number)
        if self._overruns(number, entry):
            self._grow("overrun", number)

    def _overruns(self, number: int, entry: Run) -> bool:
        """Whether a run collected past the stop. An amendment or a correction that moves the stop is no overrun."""
        before = self.record.after(number - 1)
        last = before.last_results if before.data else None
        grew = entry.results and entry.results.overrun and entry.results.surplus > (last.surplus if last else 0)
        return bool(entry.arrived and (grew or before.finish))

    def _now_reads(self, plan_hash: str | None) -> None:
        for edited, found in self.edits.items():
            found.reverted = edited != plan_hash

    def _grow(self, kind: DeviationKind, number: int) -> None:
        if found := next(self._open(kind), None):
            found.entries += (number,)
        else:
            self.add(kind, number)

    def _open(self, kind: DeviationKind) -> Iterator[FoundDeviation]:
        own = (one for one in reversed(self.found) if one.record is self.record)
        return (one for one in own if one.kind == kind and not one.declared_by)

    def _next_number(self) -> int:
        return self.found[-1].number + 1 if self.found else 1
