"""Running the plan in force on all data so far."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prereg.data.read import Source, read_dataset
from prereg.errors import InputError
from prereg.plan.text.load import load_plan
from prereg.progress import OnProgress
from prereg.record.derive import data_changes
from prereg.record.derive.analyses import Analyst
from prereg.record.format.column_versions import stored_names, tables_of
from prereg.record.format.entries import Run
from prereg.record.format.ledger import write_people
from prereg.record.format.record import Record
from prereg.record.format.rows import NOBODY, without
from prereg.record.state import Snapshot
from prereg.record.storage.clock import stamp
from prereg.record.storage.folder import is_locked, record_path
from prereg.record.storage.plan_file import with_edit
from prereg.record.write.intake import Intake
from prereg.record.write.lock import opened_with
from prereg.record.write.transaction import with_results, witnessed, writable, writing
from prereg.record.write.withdrawn import Withdrawn, withdrawn_path
from prereg.table import Dataset


@dataclass(frozen=True)
class Supply:
    sources: Sequence[Source]
    tables: Mapping[str, Sequence[Source]]
    progress: OnProgress | None


def run(
    plan: Path,
    sources: Sequence[Source],
    tables: Mapping[str, Sequence[Source]] | None = None,
    *,
    dry_run: bool = False,
    allow_scripts: bool = False,
    authority: str | None = None,
    progress: OnProgress | None = None,
    on_drop: Callable[[int], None] | None = None,
) -> Snapshot:
    """Records what is new, if anything is. With an `authority`, the record is then timestamped.

    If the data lack participants who had arrived, `on_drop` is told how many before anything is written. It may raise.
    """
    supply = Supply(sources, tables or {}, progress)
    if dry_run:
        return _dry_run(plan, supply, allow_scripts, authority)
    with writing(plan) as writer:
        record, edit_notes = with_edit(writer.record, plan)
        analyst, notes = _with_run(record, plan, supply, allow_scripts)
        if on_drop and (dropped := _dropped(record, analyst.record)):
            on_drop(dropped)
        record = witnessed(analyst.record, authority)
        if len(record) == len(writer.record):
            notes.append("The data are as they were, so nothing was added to the record.")
        snapshot = Snapshot(record, analyst.on(record), (*edit_notes, *notes))
        snapshot.compute()  # Whatever may fail must do so before anything is written.
        writer.save(record)
    return snapshot


def _dropped(before: Record, after: Record) -> int:
    log = after.log(None)
    touched = log.touched(len(after)) if len(after) > len(before) else NOBODY
    people = touched[after.arrived_at[touched] < len(after)]
    return len(without(log.people(len(before), people), log.people(len(after), people)))


def _dry_run(plan: Path, supply: Supply, allow_scripts: bool, authority: str | None) -> Snapshot:
    """Of a locked plan it tries the plan in force and never an edit, whose results may be seen only on the record."""
    if authority:
        raise InputError.of("A dry run records nothing, so there is nothing to timestamp.", "Leave one of them out.")
    locked = is_locked(plan)
    record = writable(record_path(plan)) if locked else opened_with(load_plan(plan))
    analyst, notes = _with_run(record, plan, supply, allow_scripts)
    if locked and with_edit(record, plan)[0].now.edit:
        notes.append("The plan file has been edited. A dry run uses the plan in force.")
    return Snapshot(record, analyst, tuple(notes), "locked" if locked else "unlocked")


def _with_run(record: Record, plan: Path, supply: Supply, allow_scripts: bool) -> tuple[Analyst, list[str]]:
    supplied = read_dataset(record.versions[-1].data, supply.sources, supply.tables, supply.progress)
    withdrawn = Withdrawn.of(plan, record)
    intake = Intake(record, withdrawn.knows)
    intake.take(supplied.dataset, _as_locked(record, supply))
    notes = [*supplied.notes, *intake.notes]
    if intake.new_ids and len(withdrawn.people) < len(record.erased):
        notes.append(
            f"Without {withdrawn_path(plan).name}, an erased participant can't be told from a new one. "
            "Check that the files no longer hold their data."
        )
    entry = _entry(record, intake)
    analyst, _ = with_results(Analyst.of(record, allow_scripts), entry, intake.files)
    now, added = record.now, analyst.record.entry(len(record) + 1).files
    if added or entry.arrived or entry.early or now.results is None or (now.edit and not now.edit_run):
        return analyst, notes
    return analyst.rewound(record), notes


def _entry(record: Record, intake: Intake) -> Run:
    at, entry = len(record) + 1, Run(kind="run", tables=intake.tables, **stamp(record))
    draft = record.drafted(entry, intake.files)
    arrived = data_changes.arrivals(draft, at, intake.waiting)
    changed, tables = data_changes.changed_people(draft, at), data_changes.changed_tables(draft, at)
    return entry.model_copy(
        update={
            "arrived": write_people(arrived),
            "changed": write_people(changed),
            "changed_tables": tables,
            "undoes": data_changes.undone(draft, at, changed) if len(changed) and not tables else None,
            "early": write_people(data_changes.newly_early(draft, at, np.append(record.arrivals[0], arrived))),
        }
    )


def _as_locked(record: Record, supply: Supply) -> Dataset | None:
    """The files as the lock reads them, if it needs a column that the plan in force does not read, and still can."""
    versions = record.data_specs
    locked, data = versions[0], versions[-1]
    wanted, read = (
        {(name, stored) for name in tables_of(spec) for stored in ("", *stored_names(versions, spec, name).values())}
        for spec in (locked, data)
    )
    if wanted <= read:
        return None
    # Files of a table that the lock does not know must not be taken for its main table's.
    tables = {**data.tables, **locked.tables}
    # A column that both read alike takes its range and levels from the plan in force.
    names = stored_names(versions, locked, None)
    columns = locked.columns | {name: data.columns[name] for name, stored in names.items() if (None, stored) in read}
    spec = locked.model_copy(update={"tables": tables, "columns": columns})
    try:
        found = read_dataset(spec, supply.sources, supply.tables).dataset
    except InputError:
        return None
    return Dataset(found.main, {name: found.tables[name] for name in locked.tables})
