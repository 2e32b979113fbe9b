"""One zip for a reviewer: the record and its report."""

from collections.abc import Callable, Mapping
from pathlib import Path

from prereg.errors import DamagedRecordError, InputError, Problem
from prereg.record.derive.analyses import Analyst
from prereg.record.format.column_versions import declared_name
from prereg.record.format.integrity import intact
from prereg.record.format.record import Record
from prereg.record.results import BundleContents
from prereg.record.state import Snapshot
from prereg.record.storage.archive import write_bundle
from prereg.record.storage.folder import read_folder
from prereg.record.storage.location import folder_of
from prereg.record.storage.plan_file import with_edit
from prereg.record.verify.checks import verify_files
from prereg.record.write.pseudonyms import pseudonymised
from prereg.record.write.transaction import writing

_README = """\
This is the record of a preregistered study, made by prereg (the Python package prereg-bayes).

    Plan hash, as locked:  {lock}
    Record hash:           {head}

record/ holds the plan, the data and the ledger of what was done, as plain text.
The report beside it was made by the authors, and the ledger does not vouch for it.

To check the record, recompute its results and make a report of your own:

    prereg verify THIS.zip --expect HASH
    prereg report THIS.zip --out FOLDER

Take HASH from the registration or the Stage 1 manuscript, not from this file.
"""


def make_bundle(
    plan: Path, report: Callable[[Snapshot], Mapping[str, bytes]], *, pseudonyms: bool = False
) -> tuple[BundleContents, bytes]:
    """What a bundle holds, and its bytes. `report` makes the report from the copy of the record that goes into it."""
    folder = folder_of(plan)
    record = _with_edit_recorded(plan, folder)
    shared, notes = pseudonymised(record) if pseudonyms else (record, [])
    snapshot = Snapshot(shared, Analyst.of(shared))
    _refuse_unsound(shared, record)
    readme = _README.format(lock=record.after(1).plan_hash, head=record.head)
    readme += "\nThe data in this record were made up by prereg, for practice.\n" if record.now.simulated else ""
    content, sizes = write_bundle(shared.files, record.head, {"README.txt": readme.encode(), **report(snapshot)})
    contents = BundleContents(
        plan_hash=record.now.plan_hash,
        record_hash=record.head,
        files=sizes,
        columns=_columns(record),
        participants=record.highest - len(record.erased),
        unit=record.in_force.unit,
        pseudonymised=shared.is_pseudonymised,
        notes=tuple(notes),
    )
    return contents, content


def _with_edit_recorded(plan: Path, folder: Path) -> Record:
    """A zip holds no plan file, so an edit that stands in it has to be in the ledger."""
    record = intact(read_folder(folder))
    if with_edit(record, plan)[0] is record:
        return record
    with writing(plan) as writer:
        writer.save(record := with_edit(writer.record, plan)[0])
    return record


def _refuse_unsound(shared: Record, original: Record) -> None:
    verification = verify_files(shared.files, parsed=shared.parsed)
    if verification.verdict != "failed":
        return
    if shared is not original and verify_files(original.files).verdict != "failed":
        cause = "The results depend on how the ids are spelt, so they can't be replaced."
        raise InputError.of(cause, "Make the bundle without pseudonyms.")
    failed = (check for check in verification.checks if check.status == "failed")
    raise DamagedRecordError(*(Problem(detail) for check in failed for detail in check.details))


def _columns(record: Record) -> tuple[str, ...]:
    names = [record.in_force.data.participant] if record.ids else []
    for history, _ in record.histories():
        for _, table, file in sorted(history.deltas(), key=lambda delta: delta[1] or ""):
            declared = map(declared_name, history.delta(file).columns)
            names += [f"{table}.{name}" if table else name for name in declared]
    return tuple(dict.fromkeys(filter(None, names)))
