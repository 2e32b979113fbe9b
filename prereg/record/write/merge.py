"""Bringing two copies of a record together, with one result whichever of them it is done in."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from pathlib import Path

from prereg.errors import Action, DamagedRecordError, InputError, Problem
from prereg.record.derive import data_changes, merging
from prereg.record.derive.analyses import Analyst
from prereg.record.derive.deviation_rules import find_deviations
from prereg.record.derive.timeline import timeline
from prereg.record.format.data_files import write_ids
from prereg.record.format.entries import Merge
from prereg.record.format.file_names import numbered_file
from prereg.record.format.integrity import fork_in, intact
from prereg.record.format.ledger import LEDGER, sha256, write_people
from prereg.record.format.record import Record
from prereg.record.format.sealing import redact
from prereg.record.results import Receipt
from prereg.record.storage.clock import stamp
from prereg.record.storage.folder import commit, exclusive, read_folder, record_path
from prereg.record.storage.location import find, folder_of
from prereg.record.storage.plan_file import read_plan_file
from prereg.record.verify.checks import verify_files
from prereg.record.write.forks import untangled
from prereg.record.write.intake import Intake
from prereg.record.write.receipts import receipt
from prereg.record.write.redaction import all_files, with_erasures
from prereg.record.write.transaction import with_results
from prereg.record.write.withdrawn import Withdrawn, withdrawn_path
from prereg.table import Ints


def merge(
    plan: Path, other: Path | None = None, *, allow_scripts: bool = False, accept_changes: bool = False
) -> Receipt:
    """Keeps the histories of both copies in this one. `other` is the other copy's plan, folder or bundle.

    Without it, both copies are taken from this record's folder, as git or a synced drive has left them.
    `accept_changes` goes on although someone who was erased in one copy can't be recognised in the other.
    """
    folder = folder_of(plan)
    theirs = find(other).files if other else {}
    if theirs and not fork_in(theirs) and intact(theirs).is_pseudonymised:
        mend = "Merge the record that it was made from."
        raise InputError.of("This copy has pseudonyms for ids.", mend, file=str(other))
    with exclusive(folder):
        own = read_folder(folder)
        entries, heads = untangled(own, theirs)
        if not heads:
            raise DamagedRecordError.of("It is missing or empty.", "Restore it from a backup.", file=LEDGER)
        withdrawn = Withdrawn.beside(folder, *([other if other.is_dir() else record_path(other)] if other else []))
        merger = _Merger(withdrawn, withdrawn_path(folder).name, allow_scripts, accept_changes)
        record = reduce(merger.merged, [Record.chained(all_files(entries, head)) for head in sorted(heads)])
        record = Record.chained(all_files(with_erasures(record), record.head))
        _refuse_unsound(record)
        _refuse_old_plan_file(plan, record)
        done = receipt(Record({}), Analyst.of(record), notes=_notes(record, heads, own))
        if record.erased and withdrawn.hashes:
            withdrawn.save(folder)
        commit(folder, own, record.files)
    return done.model_copy(update={"recorded": record.files != own})


@dataclass(frozen=True)
class _Merger:
    withdrawn: Withdrawn
    withdrawn_name: str
    allow_scripts: bool
    accept_changes: bool

    def merged(self, one: Record, other: Record) -> Record:
        """The copy that already holds the other, or else one with an entry that merges them."""
        for ours, theirs in ((one, other), (other, one)):
            if theirs.head in ours.stored:
                return ours
        shared = merging.shared_entries(one, other)
        ours, theirs = sorted((one, other), key=lambda record: _precedence(record, shared))
        if why := merging.why_not_merged(ours, theirs):
            amended = "Amend one of them to the other's plan, and merge again."
            raise InputError.of(why, amended if shared and ours.now.plan_hash != theirs.now.plan_hash else "")
        numbers = merging.with_new_numbers(ours, self._known_numbers(ours, theirs))
        particulars = merging.particulars(ours, theirs, numbers)
        entry = Merge(kind="merge", other=theirs.head, numbers=write_people(numbers[1:]), **particulars, **stamp(ours))
        ids = _new_ids(ours, theirs, numbers)
        # An erasure in either copy applies to both, before any data are compared.
        both = Record.chained(all_files(theirs.stored | ours.stored, ours.head, theirs.head))
        ours = Record.chained(all_files(with_erasures(both.drafted(entry, ids)), ours.head, theirs.head))
        return self._with_data(ours, entry, numbers, ids)

    def _with_data(self, ours: Record, entry: Merge, numbers: Ints, ids: dict[str, bytes]) -> Record:
        at = len(ours) + 1
        union = merging.union(ours, ours.drafted(entry, ids).merged_copy(entry), numbers)
        intake = Intake(ours)
        for name, table in union.tables.items():
            intake.write(name, table)
        files = intake.files | ids
        entry = entry.model_copy(update={"tables": intake.tables, "left_out": union.left_out})
        if intake.files:
            entry = entry.model_copy(update=data_changes.run_lists(ours.drafted(entry, files), at, union.waiting))
        return with_results(Analyst.of(ours, self.allow_scripts), entry, files)[0].record

    def _known_numbers(self, ours: Record, theirs: Record) -> Ints:
        """Someone who came after the copies parted may have been erased in one of them, and still be in the other."""
        numbers = merging.known_numbers(ours, theirs)
        shared = set(numbers.tolist())
        here = {person: label for person, label in ours.ids.items() if person not in shared}
        there = {person: label for person, label in theirs.ids.items() if not numbers[person]}
        erased_here = [person for person in ours.erased if person not in shared]
        erased_there = [person for person in theirs.erased if not numbers[person]]
        erased_in_both = {*ours.erased, *numbers[list(theirs.erased)].tolist()} - {0}
        unrecognised = self.withdrawn.count() < len(erased_in_both) + len(erased_there)
        if unrecognised and ((erased_here and there) or (erased_there and here)) and not self.accept_changes:
            cause = "Someone was erased in one copy, and can't be told from the new participants of the other."
            mend = f"Add that copy's {self.withdrawn_name} to the end of yours, or go on if only that copy had them."
            raise InputError.of(cause, mend, action=Action(option="accept_changes"))
        for person, erased in zip(self._withdrawn(there), erased_here, strict=False):
            numbers[person] = erased
        for person, erased in zip(self._withdrawn(here), erased_there, strict=False):
            numbers[erased] = person
        return numbers

    def _withdrawn(self, ids: dict[int, str]) -> list[int]:
        return [person for person, label in ids.items() if self.withdrawn.knows(label)]


def _precedence(record: Record, shared: int) -> tuple[int, bool, datetime, str]:
    """Which copy's ledger goes on: the one with more amendments, then the one that ended, then the earlier."""
    since = range(shared + 1, len(record) + 1)
    ended = [at for at in since if record.after(at).ended] if record.now.ended else []
    return -len(record.now.versions), not record.now.ended, record.entry(min(ended or since)).at, record.head


def _new_ids(ours: Record, theirs: Record, numbers: Ints) -> dict[str, bytes]:
    """The file of ids for those whom only the other copy has. Someone erased there gets a redacted line."""
    named = [person for person in sorted({*theirs.ids, *theirs.redacted_ids}) if numbers[person] > ours.highest]
    if not named:
        return {}
    file = numbered_file("ids", len(ours) + 1)
    content = write_ids({int(numbers[person]): theirs.ids.get(person, "") for person in named})
    return {file: redact(file, content, set(numbers[list(theirs.erased)].tolist()))}


def _refuse_unsound(record: Record) -> None:
    if failures := verify_files(record.files).failures:
        summary = Problem("One of the copies is damaged, so nothing was merged.", "Verify each of them.")
        raise DamagedRecordError(summary, *map(Problem, failures))


def _refuse_old_plan_file(plan: Path, record: Record) -> None:
    """A plan file that lacks the other copy's amendment would be taken for an edit."""
    content, _ = read_plan_file(record, plan)
    outdated = {state.plan_hash for state in record.states} - {record.now.plan_hash, record.now.file_hash}
    if content and sha256(content) in outdated:
        mend = "Copy its plan file over yours, and merge again."
        raise InputError.of("The plan was amended in the other copy.", mend, file=str(plan))


def _notes(record: Record, heads: list[str], own: Mapping[str, bytes]) -> list[str]:
    if record.files == own:
        return ["This record already holds all that the other copy does."]
    if record.head in heads:
        return ["One copy already held all of the other, so the record now stands as that copy did."]
    notes = [timeline(record)[-1].summary]
    if not record.in_force.data.participant:
        notes.append("Rows have no ids, so a new row that is in both copies counts once, until a run finds it twice.")
    if undeclared := [one.id for one in find_deviations(record) if not one.declared_by]:
        notes.append(f"Deviations that have yet to be declared: {', '.join(undeclared)}.")
    return [*notes, "Give the other copy this record, and from now on run on the data files of both."]
