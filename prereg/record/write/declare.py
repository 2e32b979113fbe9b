"""What an author adds to a record besides data: explanations, undos, the end of collection, erasures, timestamps."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from prereg.errors import InputError, Problem
from prereg.record.derive.analyses import Analyst
from prereg.record.derive.deviation_rules import find_deviations
from prereg.record.format.entries import Erasure, Explanation, Finish, Undo
from prereg.record.format.ledger import write_people
from prereg.record.format.ledger_state import why_not_undone
from prereg.record.format.record import Record
from prereg.record.results import ReasonKind, Receipt
from prereg.record.storage.clock import stamp
from prereg.record.storage.folder import is_tidy
from prereg.record.storage.plan_file import with_edit
from prereg.record.write.pseudonyms import columns_naming, mentioned
from prereg.record.write.receipts import receipt
from prereg.record.write.redaction import all_files, with_erasures
from prereg.record.write.transaction import Writer, checked_reason, with_results, witnessed, writing
from prereg.record.write.withdrawn import Withdrawn, withdrawn_path


def explain(plan: Path, deviation_id: str, reason: str, kind: ReasonKind = "other") -> Receipt:
    """Declares a deviation as it stands. A second reason is shown after the first, which is never replaced."""
    reason, wanted = checked_reason(reason, kind), deviation_id.strip().upper()
    with writing(plan) as writer:
        record, notes = with_edit(writer.record, plan)
        found = {one.id: one for one in find_deviations(record)}
        if wanted not in found:
            mend = f"Use one of: {', '.join(found)}." if found else "The study has none."
            raise InputError.of(f"There is no deviation {deviation_id[:40]}.", mend)
        if reason not in (entry.reason for entry in found[wanted].declared_by):
            record = _explained(record, wanted, reason, kind)
        return _saved(writer, Analyst.of(record), wanted, notes)


def finish(plan: Path, reason: str | None = None, kind: ReasonKind = "other") -> Receipt:
    """Ends collection on the data that have been run. A `reason` declares the early stop at once."""
    reason = None if reason is None else checked_reason(reason, kind)
    with writing(plan) as writer:
        if writer.record.now.ended:
            return receipt(writer.record, Analyst.of(writer.record), notes=["Collection had ended already."])
        record, notes = with_edit(writer.record, plan)
        analyst, unrun = with_results(Analyst.of(record), Finish(kind="finish", **stamp(record)), {})
        own = (one for one in find_deviations(analyst.record) if one.record is analyst.record)
        stop = next((one.id for one in own if one.kind == "stopped_early"), None)
        if stop and reason:
            analyst = analyst.on(_explained(analyst.record, stop, reason, kind))
        return _saved(writer, analyst, stop, [*notes, *unrun])


def undo(plan: Path, reason: str, kind: ReasonKind = "other", *, allow_scripts: bool = False) -> Receipt:
    """Sets the last run aside. It stays on record with what it showed, and later runs start from before it."""
    reason = checked_reason(reason, kind)
    with writing(plan) as writer:
        record, notes = with_edit(writer.record, plan)
        if why := why_not_undone(record.now):
            mend = "To correct recorded data, run the right ones and accept the changes."
            raise InputError.of(why, mend if record.now.run else "")
        analyst, unrun = set_aside(Analyst.of(record, allow_scripts), reason, kind)
        made = None if record.now.simulated else find_deviations(analyst.record)[-1].id
        kept = "The data of that run stay in the record, and go to anyone who gets it."
        return _saved(writer, analyst, made, [*notes, *unrun, *([kept] if made else [])])


def set_aside(analyst: Analyst, reason: str, kind: ReasonKind = "other") -> tuple[Analyst, list[str]]:
    """Adds the entry that undoes the last run."""
    record = analyst.record
    entry = Undo(kind="undo", run=record.now.run, reason=reason, reason_kind=kind, **stamp(record))
    return with_results(analyst, entry, {})


def erase(plan: Path, participants: Sequence[str], reason: str, *, allow_scripts: bool = False) -> Receipt:
    """Takes these participants' ids and data out of the record for good, and records that it was done."""
    reason, labels = checked_reason(reason), [str(label).strip() for label in participants]
    with writing(plan) as writer:
        record, notes = with_edit(writer.record, plan)
        withdrawn = Withdrawn.beside(writer.folder) if record.erased else Withdrawn()
        gone = [label for label in labels if withdrawn.knows(label) and label not in record.ids.values()]
        notes += tuple(f"{label} had been erased already." for label in gone)
        if labels and len(gone) == len(labels):
            return receipt(writer.record, Analyst.of(writer.record), notes=notes)
        people = _numbers(record, [label for label in labels if label not in gone])
        if named := mentioned(people.values(), [reason]):
            mend = "Leave the id out, since a reason stays in the record."
            raise InputError.of(f"The reason names {named[0]}.", mend)
        entry = Erasure(kind="erasure", people=write_people(np.array(sorted(people))), reason=reason, **stamp(record))
        redacted = Record.chained(all_files(with_erasures(record.drafted(entry, {})), record.head))
        analyst, unrun = with_results(Analyst.of(redacted, allow_scripts), entry, {})
        notes = (*notes, *unrun, *_what_remains(writer.folder, analyst.record, people))
        done = receipt(writer.record, analyst, find_deviations(analyst.record)[-1].id, notes)
        withdrawn.save(writer.folder, people.values())
        writer.save(analyst.record)
        if not is_tidy(writer.folder):
            mend = "Close any program that has a file of the record open, make room on the disk, and erase again."
            raise InputError.of("The erasure is recorded, but the old files could not be replaced yet.", mend)
    return done


def timestamp(plan: Path, authority: str) -> Receipt:
    """Has an RFC 3161 authority witness the record as it stands."""
    with writing(plan) as writer:
        record, notes = with_edit(writer.record, plan)
        return _saved(writer, Analyst.of(witnessed(record, authority)), None, notes)


def _explained(record: Record, deviation: str, reason: str, kind: ReasonKind) -> Record:
    entry = Explanation(kind="explanation", deviation=deviation, reason=reason, reason_kind=kind, **stamp(record))
    return record.extended(entry, {})


def _saved(writer: Writer, analyst: Analyst, about: str | None, notes: Sequence[str]) -> Receipt:
    done = receipt(writer.record, analyst, about, notes)
    writer.save(analyst.record)
    return done


def _numbers(record: Record, labels: Sequence[str]) -> dict[int, str]:
    if not record.ids and record.in_force.data.participant is None:
        raise InputError.of("This plan has no data.participant, so the record can't tell whose each row is.")
    numbers = {label: person for person, label in record.ids.items()}
    # A near id is another person, and an erasure is for good, so none is suggested.
    mend = "Spell the id as the first file did. They may have been erased already."
    if len(parts := record.in_force.data.participant_columns) > 1:
        mend = f"Give it as {'/'.join(parts)}. {mend}"
    unknown = [Problem(f"The record holds no participant {one}.", mend) for one in labels if one not in numbers]
    if unknown or not labels:
        raise InputError(*unknown or [Problem("No participant was named.", "Give their ids.")])
    return {numbers[label]: label for label in labels}


def _what_remains(folder: Path, record: Record, ids: dict[int, str]) -> Iterator[str]:
    yield "Your own data files, backups, earlier bundles and version history still hold these data."
    yield (
        f"{withdrawn_path(folder).name} lets later runs leave them out. It can confirm a guessed id, so don't "
        "publish it, but give it to whoever else runs this study."
    )
    earlier = (one.after(at).results for one, _ in record.histories() for at, _ in one if not one.can_recompute(at))
    if any(outcome.log_bf10 is not None for results in earlier if results for outcome in results.outcomes):
        yield "An earlier release of prereg wrote Bayes factors into the ledger. They stay, and can reveal the scores."
    if any(not delta.participant and len(delta) for delta in record.log(None).deltas.values()):
        yield "Rows that were recorded before the plan had data.participant are nobody's, and stay."
    if columns := columns_naming(record, ids):
        yield f"The column {columns[0]} may still name them, in rows that are not recorded as theirs."
    if named := mentioned(ids.values(), record.texts()):
        yield f"A plan or a reason in the record names {', '.join(named)}, and that text can't be changed."
