"""The plan's file against the plan in force."""

from pathlib import Path

from prereg.errors import InputError
from prereg.plan.text.canonical import canonical_bytes
from prereg.plan.text.load import load_plan
from prereg.record.format.entries import Edit
from prereg.record.format.file_names import plan_file
from prereg.record.format.ledger import sha256
from prereg.record.format.record import Record
from prereg.record.storage.clock import stamp
from prereg.record.storage.location import plan_file_of


def with_edit(record: Record, plan: Path | None) -> tuple[Record, tuple[str, ...]]:
    """Adds an entry if the file is not as the ledger last saw it, and gives what the user should hear of that."""
    if plan is None:
        return record, ()
    if (file := plan_file_of(plan)) is None:
        return record, (f"{plan.name} is missing, so it was not compared with the plan in force.",)
    notes: tuple[str, ...] = ()
    try:
        edited = load_plan(file, locked=record.plan(record.now.plan_hash)).plan
        content = canonical_bytes(edited)
        digest = sha256(content)
        record.parsed.plans.setdefault(digest, edited)
        plan_hash, files = digest, {plan_file(digest): content}
    except InputError as error:
        problem = error.problems[0]
        notes = (
            f"The plan file is no longer valid, so the plan in force was used. {problem.cause} {problem.mend}".strip(),
        )
        plan_hash, files = None, {}
    if plan_hash == last_seen(record):
        return record, notes
    return record.extended(Edit(kind="edit", plan_hash=plan_hash, **stamp(record)), files), notes


def last_seen(record: Record, at: int | None = None) -> str | None:
    """The hash of what the plan's file held, by the ledger; None if that was no valid plan."""
    moment = record.moment(at or len(record))
    entry = record.entry(moment.edit) if moment.edit else None
    return entry.plan_hash if isinstance(entry, Edit) else moment.plan_hash
