"""What a command that wrote to the record hands back, with a paragraph for the registry."""

from collections.abc import Sequence

from prereg.record.derive.analyses import Analyst
from prereg.record.derive.deviations import deviations
from prereg.record.format.record import Record
from prereg.record.results import REASON_LABELS, Deviation, Receipt

_MOST_CHANGES_SAID = 10


def receipt(before: Record, analyst: Analyst, about: str | None = None, notes: Sequence[str] = ()) -> Receipt:
    """What a command did to a record. `about` is the id of the deviation that it made or declared."""
    record = analyst.record
    found = deviations(analyst, len(record), blind=record.is_blind()) if about else ()
    deviation = next((one for one in found if one.id == about), None)
    return Receipt(
        recorded=len(record) > len(before),
        plan_hash=record.now.plan_hash,
        record_hash=record.head,
        version=len(record.now.versions),
        deviation=deviation,
        statement=" ".join(_update(record, deviation) if deviation else _registration(record)),
        notes=tuple(notes),
    )


def _registration(record: Record) -> list[str]:
    lock = record.after(1).plan_hash
    said = [f"The analysis plan was locked with prereg on {record.entry(1).at:%Y-%m-%d}. Its SHA-256 hash is {lock}."]
    if record.now.data or len(record.now.versions) > 1:
        said.append(f"The record hash is {record.head}.")
    if record.now.merges:
        said.append("The record also holds each copy that was merged into it, so their hashes still match.")
    return said


def _update(record: Record, deviation: Deviation) -> list[str]:
    when = f"after {record.in_force.unit.counted(deviation.n_seen)} had been recorded"
    said = [
        f"Update of {record.lines[-1].entry.at:%Y-%m-%d} to the plan with the hash {record.after(1).plan_hash}.",
        deviation.happened,
        *(f"{change.describe()}." for change in deviation.changes[:_MOST_CHANGES_SAID]),
        *(["The record lists the rest."] if len(deviation.changes) > _MOST_CHANGES_SAID else []),
        f"This was {when if deviation.n_seen else 'before any complete data had been recorded'}.",
    ]
    if deviation.reason:
        stop = "" if deviation.reason[-1] in ".!?" else "."
        label = REASON_LABELS.get(deviation.reason_kind or "other")
        said.append(f"Reason{f' ({label})' if label else ''}: {deviation.reason}{stop}")
    if len(record.now.versions) > 1:
        said.append(f"Version {len(record.now.versions)} of the plan has the hash {record.now.plan_hash}.")
    return [*said, f"The record hash is {record.head}."]
