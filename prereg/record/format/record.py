"""A record in memory: its contents now and at earlier entries, its merged copies, and who was erased."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from prereg.plan.model import Plan
from prereg.record.format.chain import Parsed
from prereg.record.format.contents import Contents
from prereg.record.format.entries import Erasure, Merge
from prereg.record.format.histories import Entries, ledger_files, stored_entries
from prereg.record.format.ledger import LEDGER, damaged
from prereg.record.format.rows import without
from prereg.steps import scripts_in
from prereg.table import Ints


def scripts_of(plan: Plan) -> set[str]:
    """The hashes of the scripts that a plan uses."""
    return {str(step.sha256) for step in scripts_in(step for _, step in plan.all_steps())}


@dataclass(frozen=True, eq=False)
class Record(Contents):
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

    def texts(self) -> Iterator[str]:
        """Everything in the record that people wrote."""
        for stored in self.stored.values():
            yield getattr(stored.entry, "reason", "")
            written = (content for name, content in stored.files.items() if name.startswith(("plans/", "scripts/")))
            yield from (content.decode(errors="replace") for content in written)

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

    def remaining(self, listed: str) -> Ints:
        """Those in one of an entry's lists who have not been erased."""
        return without(self.people(listed), list(self.erased))

    @property
    def last_erasure(self) -> int:
        """The number of the last erasure's entry, or 0."""
        return len(self) + 1 if self.erased_later is not None else max(self.erased.values(), default=0)

    @property
    def is_pseudonymised(self) -> bool:
        """Whether this is a copy with pseudonyms in place of ids."""
        return bool(self.redacted_ids - self.erased.keys())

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
