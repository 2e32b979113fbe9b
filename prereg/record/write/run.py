"""Running the plan in force on all data so far."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import numpy as np

from prereg.data.identity import check_identities, outcomes_of
from prereg.data.read import Recorded, Source, read_dataset
from prereg.data.read.account import FileAccount, PassedOver
from prereg.errors import Action, InputError
from prereg.plan.text.load import load_plan
from prereg.progress import OnProgress
from prereg.record.derive import data_changes
from prereg.record.derive.analyses import Analyst
from prereg.record.derive.datasets import declared
from prereg.record.format.column_versions import stored_names, tables_of
from prereg.record.format.entries import Run
from prereg.record.format.ledger_state import why_not_undone
from prereg.record.format.record import Record
from prereg.record.results import ChangePreview
from prereg.record.state import Snapshot
from prereg.record.storage.clock import stamp
from prereg.record.storage.folder import holds_record, record_path
from prereg.record.storage.git import ignored_by_git
from prereg.record.storage.location import folder_of
from prereg.record.storage.plan_file import with_edit
from prereg.record.write.consent import preview_of, require_consent
from prereg.record.write.declare import set_aside
from prereg.record.write.intake import Intake
from prereg.record.write.lock import opened_with
from prereg.record.write.transaction import with_results, witnessed, writable, writing
from prereg.record.write.withdrawn import Withdrawn, withdrawn_path
from prereg.table import Dataset, moment_of
from prereg.words import counted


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
    accept_changes: bool | str = False,
) -> Snapshot:
    """Records what is new, if anything is. With an `authority`, the record is then timestamped.

    Data that drop or alter recorded ones raise `ConsentNeededError`, unless `accept_changes` is true or is the token
    of their preview.
    """
    supply = Supply(sources, tables or {}, progress)
    if dry_run:
        return _dry_run(plan, supply, allow_scripts, authority)
    with writing(plan) as writer:
        record, edit_notes = with_edit(writer.record, plan)
        draft = _draft(Analyst.of(record, allow_scripts), writer.folder, supply)
        require_consent(draft.preview, accept_changes)
        analyst = _with_run(draft)
        record, notes = witnessed(analyst.record, authority), [*edit_notes, *draft.preview.notes]
        if len(record) == len(writer.record):
            notes.append("The data are as they were, so nothing was added to the record.")
        else:
            notes += ignored_by_git(writer.folder, sorted(record.files.keys() - writer.record.files.keys()))
        snapshot = Snapshot(record, analyst.on(record), tuple(notes), inputs=draft.preview.inputs)
        snapshot.compute()  # Whatever may fail must do so before anything is written.
        writer.save(record)
    return snapshot


def preview(
    plan: Path,
    sources: Sequence[Source],
    tables: Mapping[str, Sequence[Source]] | None = None,
    *,
    allow_scripts: bool = False,
) -> ChangePreview:
    """What `run` would record. It writes nothing and shows no result."""
    folder = folder_of(plan)
    return _draft(Analyst.of(writable(folder), allow_scripts), folder, Supply(sources, tables or {}, None)).preview


@dataclass(frozen=True)
class _Draft:
    """A run before it has results."""

    analyst: Analyst
    """Of the record before it."""
    entry: Run
    files: dict[str, bytes]
    preview: ChangePreview


def _dry_run(plan: Path, supply: Supply, allow_scripts: bool, authority: str | None) -> Snapshot:
    """Of a locked plan it tries the plan in force and never an edit, whose results may be seen only on the record."""
    if authority:
        raise InputError.of("A dry run records nothing, so there is nothing to timestamp.", "Leave one of them out.")
    folder = record_path(plan)
    locked = holds_record(folder)
    record = writable(folder) if locked else opened_with(load_plan(plan))
    draft = _draft(Analyst.of(record, allow_scripts), folder, supply, dry_run=True)
    notes = [*draft.preview.notes, *draft.preview.sentences[:-1]]
    if locked and with_edit(record, plan)[0].now.edit:
        notes.append("The plan file has been edited. A dry run uses the plan in force.")
    return Snapshot(record, _with_run(draft), tuple(notes), "locked" if locked else "unlocked", draft.preview.inputs)


def _draft(analyst: Analyst, folder: Path, supply: Supply, *, dry_run: bool = False) -> _Draft:
    data = analyst.record.in_force.data
    supplied = read_dataset(data, supply.sources, supply.tables, supply.progress, _recorded(analyst.record))
    notes, now, made_up = list(supplied.notes), analyst.record.now, supplied.made_up
    notes += check_identities(analyst.record.in_force, supplied.dataset)
    if made_up and now.run and not now.simulated:
        if not dry_run:
            cause = "These data were made up by prereg, and the record holds real ones."
            mend = "Name the real data, or try these in a dry run."
            raise InputError.of(cause, mend, action=Action(option="dry_run"))
        made_up = False
    if made_up and not dry_run:
        notes.append("These data are made up, and are marked so. The first real data will set them aside.")
    if now.simulated and not made_up:
        if _holds_recorded_rows(analyst.record, supplied.dataset):
            cause = "These data hold all the made-up rows that are on record, though they are no longer marked so."
            raise InputError.of(cause, "Take those rows out, or name the real data.")
        analyst = _without_practice(analyst)
        notes.append("The made-up data that were on record are set aside. That is no deviation.")
    record = analyst.record
    withdrawn = Withdrawn.beside(folder) if record.erased else Withdrawn()
    intake = Intake(record, withdrawn.knows)
    intake.take(supplied.dataset, _as_locked(record, supply))
    entry = _entry(analyst, intake, made_up).model_copy(update={"read": tuple(_without_names(supplied.files))})
    notes += _on_age_of_export(record.drafted(entry, intake.files), entry)
    may_return = record.erased and intake.new_ids
    unrecognised = max(len(record.erased) - withdrawn.count(record.ids.values()), 0) if may_return else 0
    shown = preview_of(record.drafted(entry, intake.files), entry, unrecognised, withdrawn_path(folder).name)
    shown = shown.model_copy(update={"notes": (*notes, *intake.notes), "inputs": supplied.files})
    return _Draft(analyst, entry, intake.files, shown)


def _on_age_of_export(draft: Record, entry: Run) -> list[str]:
    """The clock completes a diary, so an old export would cut it short."""
    data, people = draft.in_force.data, draft.people(entry.arrived)
    if not data.complete_after_days or not len(people) or entry.simulated:
        return []
    times = declared(draft, data, None, draft.rows(), strict=False)[str(data.collected_at)].values
    if np.isnan(times).all():
        return []
    latest = moment_of(np.nanmax(times))
    if latest + timedelta(days=1) >= entry.at:
        return []
    return [f"The last entry in these data is of {latest:%Y-%m-%d}. If there are later ones, undo this run."]


def _without_names(accounts: Sequence[FileAccount]) -> Iterator[FileAccount]:
    """One account for each table, and one for each reason for which files were not opened."""
    groups = defaultdict(list)
    for account in accounts:
        groups[account.table, *(one.why for one in account.passed_over if not one.count)].append(account)
    for (table, *_), alike in groups.items():
        counts = Counter[str]()
        for account in alike:
            counts.update({one.why: one.count for one in account.passed_over})
        passed_over = tuple(PassedOver(why=why, count=count) for why, count in counts.items())
        rows = sum(account.rows_read for account in alike)
        yield FileAccount(file=counted(len(alike), "file"), table=table, rows_read=rows, passed_over=passed_over)


def _recorded(record: Record) -> Recorded:
    """Who is on record, so that the reader never takes them for template rows. Undone runs don't count."""
    people = [] if record.now.simulated else record.log(None).everyone().tolist()
    ids = [record.ids[person] for person in people if person in record.ids]
    return Recorded(ids, len(people), outcomes_of(record.in_force))


def _holds_recorded_rows(record: Record, supplied: Dataset) -> bool:
    """Whether everyone who has arrived is in the supplied data, unchanged."""
    intake = Intake(record)
    intake.take(supplied, None)
    draft = record.drafted(Run(kind="run", tables=intake.tables, simulated=True, **stamp(record)), intake.files)
    return record.now.arrived > 0 and not len(data_changes.changed_people(draft, len(draft)))


def _without_practice(analyst: Analyst) -> Analyst:
    """Sets aside every run on made-up data."""
    allowed = analyst.scripts.allowed
    while analyst.record.now.simulated:
        if why_not_undone(analyst.record.now):
            mend = "Move the record's folder away, and lock the plan again before you collect data."
            raise InputError.of("This record was taken too far on made-up data to be used for real ones.", mend)
        analyst, _ = set_aside(analyst, "These data were made up, for practice.")
    return Analyst.of(analyst.record, allowed)


def _entry(analyst: Analyst, intake: Intake, simulated: bool) -> Run:
    record, at = analyst.record, len(analyst.record) + 1
    entry = Run(kind="run", tables=intake.tables, simulated=simulated, **stamp(record))
    draft = record.drafted(entry, intake.files)
    entry = entry.model_copy(update=data_changes.run_lists(draft, at, intake.waiting))
    if entry.changes_data and intake.tables:
        late = entry.model_copy(update=data_changes.change_lists(draft, at, late=True))
        if late != entry and analyst.on(draft).tests_unchanged(at):
            return late.model_copy(update={"late": True})
    return entry


def _with_run(draft: _Draft) -> Analyst:
    """The record with the run and its results, or as it was if the run finds nothing new."""
    record, entry = draft.analyst.record, draft.entry
    analyst, _ = with_results(draft.analyst, entry, draft.files)
    now, added = record.now, analyst.record.entry(len(record) + 1).files
    is_new = entry.arrived or entry.early or any(not name.startswith("numbers/") for name in added)
    if is_new or now.results is None or (now.edit and not now.edit_run):
        return analyst
    return analyst.rewound(record)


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
        found = read_dataset(spec, supply.sources, supply.tables, recorded=_recorded(record)).dataset
    except InputError:
        return None
    return Dataset(found.main, {name: found.tables[name] for name in locked.tables})
