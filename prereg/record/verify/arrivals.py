"""Deriving again what each run and merge says of the data, and listing where the ledger differs."""

from collections.abc import Container, Iterator

import numpy as np

from prereg.record.derive import data_changes, merging
from prereg.record.derive.analyses import CANNOT_RUN
from prereg.record.derive.before_lock import early_people
from prereg.record.format.column_versions import differing
from prereg.record.format.entries import Merge, Run
from prereg.record.format.record import Record
from prereg.record.format.rows import NOBODY, distinct, without
from prereg.table import Ints, people_in


def arrival_faults(record: Record) -> Iterator[str]:
    """Each place where the lists of who arrived, changed or came early disagree with the data, in any history."""
    for history, _ in record.histories():
        where = "" if history is record else f"In the merged copy {history.head[:16]}: "
        yield from (where + fault for fault in _faults(history, range(len(history) + 1)))
        for run in sorted(history.set_aside):
            yield from (where + fault for fault in _faults(history.as_of(run), [run]))


def _faults(record: Record, wanted: Container[int]) -> Iterator[str]:
    if len(distinct(record.arrivals)) < len(record.arrivals) or len(set(record.ids.values())) < len(record.ids):
        yield "A participant is recorded twice."
        return
    known = np.array([0, *record.ids, *record.redacted_ids])
    deltas = (delta for log in record.logs.values() for delta in log.deltas.values() if delta.participant)
    if not np.isin(distinct(*(people_in(delta.person) for delta in deltas)), known).all():
        yield "There are data of someone who has no id."
        return
    waiting, early, rule = NOBODY, np.zeros(record.highest + 1, dtype=bool), None
    for at, entry in record.runs():
        early[record.people(entry.early)] = True
        if isinstance(entry, Merge):
            yield from (f"Entry {at} {fault}." for fault in _merge_faults(record, at, entry))
        if record.after(at).run != at:  # A merge that brought no data.
            continue
        touched = record.log(None).touched(at)
        waiting = distinct(waiting, touched)
        waiting = waiting[record.arrived_at[waiting] >= at]
        # Under an unchanged plan, only time or rows that were written can have made someone complete or early.
        amended, rule = rule != record.after(at).plan_hash, record.after(at).plan_hash
        by_clock = record.plan_at(at).data.complete_after_days
        candidates = waiting if amended or by_clock else touched[record.arrived_at[touched] >= at]
        dated = record.arrived_by(at) if amended else touched[record.arrived_at[touched] <= at]
        if at not in wanted:
            continue
        try:
            yield from (f"Entry {at} {fault}." for fault in _run_faults(record, at, entry, candidates))
        except CANNOT_RUN as error:
            yield f"Entry {at} holds data that its plan does not declare. {error.problems[0].cause}"
        if not early[early_people(record, at, dated)].all():
            yield f"Entry {at} does not list everyone whose data are dated before the lock."


def _run_faults(record: Record, at: int, entry: Run, candidates: Ints) -> Iterator[str]:
    listed = record.remaining(entry.arrived)
    if not _are_arrivals(record, at, listed, np.append(listed, without(candidates, listed))):
        yield "does not list those who arrived, in their order"
    changed = record.remaining(entry.changed)
    unlisted = without(data_changes.changed_people(record, at, entry.late), changed)
    if len(unlisted) or not set(data_changes.changed_tables(record, at, entry.late)) <= set(entry.changed_tables):
        yield "changes recorded data, and does not say so"
    if entry.undoes and (entry.changed_tables or data_changes.undone(record, at, changed) != entry.undoes):
        yield "does not undo the changes that it says it does"


def _are_arrivals(record: Record, at: int, listed: Ints, waiting: Ints) -> bool:
    found, data = data_changes.arrivals(record, at, waiting), record.plan_at(at).data
    if record.is_pseudonymised and data.order == data.participant:
        listed, found = np.sort(listed), np.sort(found)
    return np.array_equal(listed, found)


def _merge_faults(record: Record, at: int, entry: Merge) -> Iterator[str]:
    """A merge must bring exactly what the other copy had, or it could be used to alter or drop data."""
    ours, theirs = record.until(at - 1), record.merged_copy(entry)
    numbers = np.append(0, record.people(entry.numbers))
    if not _numbers_agree(record, ours, theirs, numbers):
        yield "does not say truly who is who in the other copy"
        return
    said = entry.shared, entry.n_seen, entry.erased, entry.simulated, entry.late
    if said != (*merging.particulars(ours, theirs, numbers).values(), False):
        yield "does not describe the other copy truly"
    if why := merging.why_not_merged(ours, theirs):
        yield f"merges copies that don't fit. {why.removesuffix('.')}"
    union = merging.union(ours, theirs, numbers)
    if union.left_out > entry.left_out:
        yield "leaves out data of the other copy, and does not say so"
    for name in {*record.logs, *union.tables}:
        expected, found = union.tables.get(name, record.log(name).rows(at - 1)), record.log(name).rows(at)
        if len(differing(expected, found)) or (len(expected) and expected.columns.keys() != found.columns.keys()):
            yield "does not hold the data of the two copies together"
            return
    if not _are_arrivals(record, at, record.remaining(entry.arrived), union.waiting):
        yield "does not list those who arrived, in their order"


def _numbers_agree(record: Record, ours: Record, theirs: Record, numbers: Ints) -> bool:
    """Where ids were erased or replaced by pseudonyms, the merge's word for who is who has to be taken."""
    known = merging.known_numbers(ours, theirs)
    named = np.isin(np.arange(len(numbers)), [0, *theirs.ids, *theirs.redacted_ids])
    return (
        len(distinct(numbers)) == len(numbers)
        and bool(np.where(known > 0, numbers == known, named | (numbers > ours.highest)).all())
        and all(record.ids.get(int(numbers[person])) == label for person, label in theirs.ids.items())
    )
