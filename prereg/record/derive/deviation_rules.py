"""Which deviations a ledger shows: a pure function of its entries.

Entries are read in order and only ever add deviations, so an id never changes. An overrun or early data that go on
growing stay one deviation until it is declared; what comes after a declaration is a new one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from prereg.record.format.entries import Amendment, Edit, Erasure, Explanation, Finish, Run
from prereg.record.format.ledger import LEDGER, damaged
from prereg.record.format.record import Record
from prereg.record.results import DeviationKind


@dataclass(eq=False)
class FoundDeviation:
    """A deviation as the ledger shows it, before it is put into words."""

    id: str
    kind: DeviationKind
    entries: list[int]
    """Where it happened: first, and each time that it grew or, for an edit, was made again."""
    declared_by: list[int] = field(default_factory=list)
    reverted: bool = False


def find_deviations(record: Record) -> list[FoundDeviation]:
    """Every deviation in the ledger, in order."""
    reader = _Reader(record)
    for number, entry in record:
        match entry:
            case Edit():
                reader.edit(number, entry)
            case Amendment():
                reader.amendment(number, entry)
            case Run():
                reader.run(number, entry)
            case Erasure():
                reader.add("data_changed", number).declared_by.append(number)
            case Finish() if record.plan_at(number).stopping.sizes:
                reader.add("stopped_early", number)
            case Explanation():
                if (place := int(entry.deviation[1:])) > len(reader.found):
                    raise damaged("It explains a deviation that had not happened.", LEDGER, f"line {number}")
                reader.found[place - 1].declared_by.append(number)
    return reader.found


class _Reader:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.found: list[FoundDeviation] = []
        self.edits: dict[str | None, FoundDeviation] = {}
        """Of the version in force, by the hash of the edited plan."""

    def add(self, kind: DeviationKind, number: int) -> FoundDeviation:
        self.found.append(FoundDeviation(f"D{len(self.found) + 1}", kind, [number]))
        return self.found[-1]

    def edit(self, number: int, entry: Edit) -> None:
        if self.record.after(number).edit:
            if entry.plan_hash in self.edits:
                self.edits[entry.plan_hash].entries.append(number)
            else:
                self.edits[entry.plan_hash] = self.add("plan_edited", number)
        self._now_reads(entry.plan_hash)

    def amendment(self, number: int, entry: Amendment) -> None:
        self._now_reads(entry.plan_hash)
        if entry.plan_hash in self.edits:
            self.edits[entry.plan_hash].declared_by.append(number)
        self.edits = {}
        self.add("amendment", number).declared_by.append(number)

    def run(self, number: int, entry: Run) -> None:
        if entry.changes_data:
            undone = next((one for one in self._open("data_changed") if one.entries == [entry.undoes]), None)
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
        last = self.record.after(before.analysed).results if before.analysed else None
        grew = entry.results and entry.results.overrun and entry.results.surplus > (last.surplus if last else 0)
        return bool(entry.arrived and (grew or before.finish))

    def _now_reads(self, plan_hash: str | None) -> None:
        for edited, found in self.edits.items():
            found.reverted = edited != plan_hash

    def _grow(self, kind: DeviationKind, number: int) -> None:
        if found := next(self._open(kind), None):
            found.entries.append(number)
        else:
            self.add(kind, number)

    def _open(self, kind: DeviationKind) -> Iterator[FoundDeviation]:
        return (one for one in reversed(self.found) if one.kind == kind and not one.declared_by)
