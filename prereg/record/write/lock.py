"""Freezing a plan, and declaring a new version of it."""

from contextlib import suppress
from pathlib import Path

from prereg.errors import Action, DamagedRecordError, InputError, Problem
from prereg.plan.diff import diff_plans
from prereg.plan.model import Plan
from prereg.plan.text.canonical import canonical_bytes, plan_from_canonical, plan_hash
from prereg.plan.text.load import LoadedPlan, load_plan
from prereg.record.derive.analyses import Analyst
from prereg.record.derive.deviation_rules import find_deviations
from prereg.record.derive.scripts import Scripts
from prereg.record.format.entries import Amendment, Lock
from prereg.record.format.file_names import plan_file, script_file
from prereg.record.format.integrity import intact
from prereg.record.format.ledger import sha256
from prereg.record.format.ledger_state import MOST_VERSIONS
from prereg.record.format.record import Record
from prereg.record.results import ReasonKind, Receipt
from prereg.record.storage.clock import stamp
from prereg.record.storage.folder import (
    commit,
    discard_if_unused,
    exclusive,
    holds_record,
    is_locked,
    read_folder,
    record_path,
    records_beside,
    renaming_advice,
    unwritable,
)
from prereg.record.write.receipts import receipt
from prereg.record.write.respelling import respelt
from prereg.record.write.transaction import checked_reason, with_results, witnessed, writing


def lock(plan: Path, *, allow_scripts: bool = False, authority: str | None = None) -> Receipt:
    """Freezes a plan. Locking the same plan again does nothing, except get a timestamp if an `authority` is named."""
    if not is_locked(plan):
        loaded = load_plan(plan)
        _refuse_second_lock(plan)
        record = opened_with(loaded)
        notes = _vetted(loaded, Scripts(record, allow_scripts))
        if _created(record_path(plan), record := witnessed(record, authority)):
            return receipt(Record({}), Analyst.of(record), notes=notes)
    if renamed := renaming_advice(plan):
        raise InputError.of("This plan is locked already, under another name.", renamed, file=str(plan))
    with writing(plan) as writer:
        record = writer.record
        edited = load_plan(plan, locked=record.in_force).plan
        if plan_hash(edited) != record.now.plan_hash:
            cause = "This plan is locked already, and has been changed since."
            mend = "Undo the changes, or declare them in an amendment."
            changes = (Problem(f"{change.describe()}.") for change in diff_plans(record.in_force, edited))
            raise InputError(Problem(cause, mend, str(plan), action=Action("amend")), *changes)
        writer.save(record := witnessed(record, authority))
        return receipt(writer.record, Analyst.of(record))


def amend(
    plan: Path, reason: str, kind: ReasonKind = "other", *, allow_scripts: bool = False, authority: str | None = None
) -> Receipt:
    """Makes the present text of the plan its next version."""
    reason = checked_reason(reason, kind)
    with writing(plan) as writer:
        record = writer.record
        loaded = load_plan(plan, locked=record.in_force)
        if plan_hash(loaded.plan) == record.now.plan_hash:
            loaded = load_plan(plan, locked=record.in_force, adopt=True)  # Takes up any corrected defaults.
        digest, files = _stored(loaded)
        if digest == record.now.plan_hash:
            mend = "Edit the plan first. To declare another deviation, explain it."
            cause = "The plan is the same as the one in force."
            raise InputError.of(cause, mend, file=str(plan), action=Action("explain"))
        if len(record.now.versions) >= MOST_VERSIONS:
            raise InputError.of(f"A plan can have at most {MOST_VERSIONS:,} versions.", file=str(plan))
        notes = _vetted(loaded, Scripts(record, allow_scripts, loaded.scripts))
        notes += _on_named_ids(record, loaded.plan)
        before, after = (len(one.data.participant_columns) for one in (record.in_force, loaded.plan))
        if record.now.anyone and before != after:
            notes.append(
                "Participants are now identified in another way. The next run will record everyone anew, "
                "as a change of data that you can then explain."
            )
        entry = Amendment(kind="amendment", plan_hash=digest, reason=reason, reason_kind=kind, **stamp(record))
        analyst, unrun = with_results(Analyst.of(record, allow_scripts, loaded.scripts), entry, files)
        if record.now.ended and not analyst.record.now.ended and not unrun:
            notes.append(
                "Collection had ended, but under this version the stopping rule is not met. "
                "Collect more data, or finish the study and explain why."
            )
        record = witnessed(analyst.record, authority)
        done = receipt(writer.record, analyst.on(record), find_deviations(record)[-1].id, [*notes, *unrun])
        writer.save(record)
    return done


def _on_named_ids(record: Record, plan: Plan) -> list[str]:
    """Notes on the ids that an amendment is the first to name, and that nobody has. A misspelt one is refused."""

    def named(version: Plan) -> set[str]:
        labels = (pair for step in version.all_variants() for pair in step.expected_labels())
        return {label for column, label in labels if column == version.data.participant}

    unknown = sorted(named(plan) - named(record.in_force) - set(record.ids.values())) if record.ids else []
    for label, recorded in respelt(unknown, record.ids.values()).items():
        raise InputError.of(f"The plan names the id {label}, but the record has {recorded}.", "Spell it as recorded.")
    return [f"The plan names the id {label}, which nobody on record has." for label in unknown]


def opened_with(loaded: LoadedPlan) -> Record:
    """A new record of this plan, in memory."""
    record, (digest, files) = Record({}), _stored(loaded)
    record.parsed.plans[digest] = loaded.plan
    return record.extended(Lock(kind="lock", format=1, plan_hash=digest, by_time=True, **stamp(record)), files)


def _refuse_second_lock(plan: Path) -> None:
    """A copy of a locked plan, locked again, would have the registered hash and none of the deviations."""
    for folder in records_beside(plan):
        with suppress(DamagedRecordError):
            versions = intact(read_folder(folder)).versions
            if any(plan_hash(load_plan(plan, locked=one).plan) == plan_hash(one) for one in versions):
                mend = f"Go on with {folder.stem}'s own plan file. A study of its own needs a title of its own."
                raise InputError.of(f"This plan is locked already, in {folder.name}.", mend, file=str(plan))


def _stored(loaded: LoadedPlan) -> tuple[str, dict[str, bytes]]:
    content = canonical_bytes(loaded.plan)
    # An empty file would stand for a removal, and an empty script can write no table.
    if not all(loaded.scripts.values()):
        raise InputError.of("One of the plan's scripts is empty.", "Write it first.", file=str(loaded.path))
    scripts = {script_file(digest): source for digest, source in loaded.scripts.items()}
    return sha256(content), {plan_file(sha256(content)): content, **scripts}


def _vetted(loaded: LoadedPlan, scripts: Scripts) -> list[str]:
    """Refuses a plan that `verify` would, or that can't run."""
    from prereg.plan.schema import validate_against_schema
    from prereg.record.write.rehearsal import rehearse

    try:
        validate_against_schema(content := canonical_bytes(loaded.plan))
        return rehearse(plan_from_canonical(content), scripts)
    except InputError as error:
        raise error.at(file=str(loaded.path)) from None


def _created(folder: Path, record: Record) -> bool:
    """False if another lock got there first."""
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise unwritable(folder, error) from None
    try:
        with exclusive(folder):
            if first := not holds_record(folder):
                commit(folder, {}, record.files)
    finally:
        discard_if_unused(folder)
    return first
