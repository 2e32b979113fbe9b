"""The ledger as people read it."""

from prereg.record.format import entries
from prereg.record.format.entries import AnalysedEntry, Entry, Merge, Run
from prereg.record.format.ledger_state import LedgerState
from prereg.record.format.record import Record
from prereg.record.results import Event, Stage, Version


def versions(record: Record) -> tuple[Version, ...]:
    """The lock and each amendment."""
    return tuple(_version(record, number, at) for number, at in enumerate(record.now.versions, 1))


def timeline(record: Record) -> tuple[Event, ...]:
    """Each entry of the ledger in a sentence."""
    blind = record.is_blind()
    return tuple(
        Event(
            number=number,
            kind=entry.kind,
            at=entry.at,
            record_hash=record.lines[number - 1].hash,
            summary=_summary(record, number, entry),
            arrived=record.after(number).arrived,
            set_aside=number in record.set_aside,
            outcomes=entry.results.outcomes if isinstance(entry, AnalysedEntry) and entry.results and not blind else (),
        )
        for number, entry in record
    )


def stage(record: Record) -> Stage:
    """Whether the study is locked, collecting or ended."""
    return "ended" if record.now.ended else "collecting" if record.now.data else "locked"


def is_interim(record: Record) -> bool:
    """Whether the registered result is still to come."""
    now = record.now
    unanalysed = bool(now.data) and now.results is None
    return bool(record.in_force.stopping.sizes) and (unanalysed or not now.ended)


def _version(record: Record, number: int, at: int) -> Version:
    entry, state = record.entry(at), record.after(at)
    reasons = entry.model_dump(include={"reason", "reason_kind"})
    return Version(number=number, plan_hash=state.plan_hash, at=entry.at, n_seen=record.n_seen(at), **reasons)


def _summary(record: Record, number: int, entry: Entry) -> str:
    match entry:
        case entries.Lock():
            return "The plan was locked."
        case Merge():
            there, unit = record.merged_copy(entry).now, record.plan_at(number).unit
            return (
                f"Another copy was merged, which had {unit.counted(there.arrived)} and said {_decision(there)}. "
                f"With the {len(record.people(entry.arrived)):,} that it brought, "
                f"the record said {_decision(record.after(number))}."
            )
        case entries.Undo():
            return f"The run in entry {entry.run} was set aside."
        case Run():
            changes = ", and recorded data changed" if entry.changes_data else ""
            made_up = "These data were made up. " if entry.simulated else ""
            later = " It was set aside later." if number in record.set_aside else ""
            arrived = record.plan_at(number).unit.counted(len(record.people(entry.arrived)))
            return f"{made_up}{arrived} arrived{changes}; the run said {_decision(record.after(number))}.{later}"
        case entries.Edit():
            return f"The plan file was found {'edited' if record.after(number).edit else 'restored'}."
        case entries.Amendment():
            return f"The plan was amended to version {len(record.after(number).versions)}."
        case entries.Explanation():
            return f"{entry.deviation} was declared."
        case entries.Finish():
            return "Collection was finished."
        case entries.Erasure():
            return f"The data of {record.plan_at(number).unit.counted(len(record.people(entry.people)))} were erased."
    return "A timestamp was obtained."


def _decision(state: LedgerState) -> str:
    return "stop" if state.ended else "continue"
