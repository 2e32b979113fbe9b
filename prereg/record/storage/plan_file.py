"""The plan's file against the plan in force."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from prereg.errors import DamagedRecordError, InputError
from prereg.plan.text.canonical import canonical_bytes
from prereg.plan.text.load import load_plan
from prereg.record.format.ledger import LEDGER, read_line
from prereg.record.format.record import Record
from prereg.record.storage.clock import stamp
from prereg.record.storage.folder import SUFFIX, record_path, renaming_advice
from prereg.record.storage.location import plan_file_of


def with_edit(record: Record, plan: Path | None) -> tuple[Record, tuple[str, ...]]:
    """The record with an edit added if the plan file has changed since it was last seen, and notes for the user."""
    content, notes = read_plan_file(record, plan)
    notes += tuple(_notes_on_folder(record, plan)) if plan else ()
    return (record if content is None else record.with_plan_file(content, stamp(record))), notes


def read_plan_file(record: Record, plan: Path | None) -> tuple[bytes | None, tuple[str, ...]]:
    """The canonical form of the plan file (empty if it is not valid, None if there is none), and notes for the user."""
    if plan is None:
        return None, ()
    if (file := plan_file_of(plan)) is None:
        return None, (f"{plan.name} is missing, so it was not compared with the plan in force.",)
    in_force = record.in_force
    try:
        return canonical_bytes(load_plan(file, locked=in_force).plan), ()
    except InputError as error:
        why = f"{error.problems[0].cause} {error.problems[0].mend}".strip()
        return b"", (f"The plan file is no longer valid, so the plan in force was used. {why}",)


def _notes_on_folder(record: Record, plan: Path) -> Iterator[str]:
    """A synced drive may copy a whole record under another name, such as "plan 2.prereg"."""
    if advice := renaming_advice(plan):
        yield f"The plan has been renamed. {advice}"
    lock = record.files[LEDGER].partition(b"\n")[0]
    for ledger in sorted(plan.parent.glob(f"*{SUFFIX}*/{LEDGER}")):
        with suppress(OSError, ValueError, DamagedRecordError):
            first, *rest = ledger.read_bytes().splitlines() if ledger.parent != record_path(plan) else [b""]
            if first == lock and rest and read_line(rest[-1]).hash not in record.stored:
                yield f"{ledger.parent.name} is a copy of this record, with entries that this one lacks. Merge it."
