"""What a run's data show: who arrived, whose data changed, and who came before the lock.

A run writes these into its entry, so that they outlast an erasure, and `verify` derives them again.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from prereg.data.arrival import arrival_order
from prereg.errors import InputError
from prereg.record.derive.before_lock import newly_early
from prereg.record.derive.datasets import declared, time_of
from prereg.record.format.column_versions import TableName, differing, shared_columns, stored_names
from prereg.record.format.ledger import write_people
from prereg.record.format.record import Record
from prereg.record.format.rows import NOBODY, Pairs, counterparts, distinct, paired, rows_of, same, without
from prereg.steps import joins_in
from prereg.table import Ints, Mask, Table, people_in


def arrivals(record: Record, at: int, waiting: Ints) -> Ints:
    """Those of `waiting` who arrive with run `at`, in order of arrival. `waiting` is in the order supplied."""
    if not len(waiting):
        return NOBODY
    data, rows = record.plan_at(at).data, record.log(None).rows(at, waiting)
    table = declared(record, data, None, rows, strict=False)
    return people_in(rows.person)[arrival_order(data, table, time_of(record, at))]


def overtaken(record: Record, key: str) -> int:
    """How many participants arrived after someone who has a later value in the column `key`."""
    by_key = record.in_force.data.model_copy(update={"order": key, "complete_when": None, "complete_after_days": None})
    try:
        rows = declared(record, by_key, None, record.rows(None, record.arrivals), strict=False)
    except InputError:
        return 0
    places = arrival_order(by_key, rows).argsort()
    return int((places < np.maximum.accumulate(places)).sum())


def changed_people(record: Record, at: int, late: bool = False) -> Ints:
    """Whose data run `at` changed: any difference for someone who had arrived, a lost value for someone pending.

    With `late`, rows and cells that were only added to a further table don't count.
    """
    found = [differing(before, now) for _, before, now in resumed_rows(record, at)]
    for table in watched_tables(record, at):
        log = record.log(table)
        if table is None or log.deltas[at].participant:
            touched = log.touched(at)
            had_arrived = record.arrived_at[touched] < at
            compare = _lost if late and table else differing
            found.append(compare(log.rows(at - 1, touched[had_arrived]), log.rows(at, touched[had_arrived])))
            if table is None and len(before := log.rows(at - 1, touched[~had_arrived], or_last=True)):
                found.append(overwritten(before, log.rows(at, people_in(before.person))))
    return distinct(*found)


def resumed_rows(record: Record, at: int) -> Iterator[tuple[TableName, Table, Table]]:
    """For columns that run `at` reads again after a gap: their table, their last recorded rows and their new rows."""
    for table, log in record.logs.items():
        for last, names in log.resumed(at) if table is None or log.has_ids(at) else ():
            then, present = (record.log(None).people(when) for when in (last, at))
            people = then[(record.arrived_at[then] <= last) & np.isin(then, present)]
            before, now = log.rows(last, people), log.rows(at, people)
            yield table, replace(before, columns={name: before[name] for name in sorted(names)}), now


def changed_tables(record: Record, at: int, late: bool = False) -> tuple[str, ...]:
    """The further tables in which run `at` changed lookup rows."""
    further = filter(None, watched_tables(record, at))
    return tuple(table for table in further if len(changed_lookup_rows(record, table, at, late)))


def changed_lookup_rows(record: Record, table: str, at: int, late: bool = False) -> Ints:
    """Rows of a further table that changed and that an analysed participant is joined to.

    In a table without ids, any row that differs or is gone counts, and a new row counts if it can be joined. In a table
    with ids, an analysed participant's own rows are left to `changed_people`.
    """
    log = record.log(table)
    if not record.after(at - 1).anyone:
        return NOBODY
    owned, touched = bool(log.deltas[at].participant), log.touched(at)
    others = touched[record.arrived_at[touched] >= at] if owned else touched
    before, now = log.rows(at - 1, others), log.rows(at, others)
    bearing = before.person[_joins_earlier_rows(record, table, at, before)] if owned else before.person
    changed = _lost(before, now) if late else differing(before, now)
    return changed[np.isin(changed, np.append(bearing, now.person[_joins_earlier_rows(record, table, at, now)]))]


def watched_tables(record: Record, at: int) -> Iterator[TableName]:
    """The tables that run `at` wrote to, except those that it is the first to read or no longer reads."""
    for table, log in record.logs.items():
        if at in log.deltas and min(log.deltas) < at and all(_is_read(record, table, when) for when in (at - 1, at)):
            yield table


def _is_read(record: Record, table: TableName, at: int) -> bool:
    tables = record.plan_at(record.after(at).run).data.tables
    return table is None or table in tables or bool(record.log(table).rows(at, NOBODY).columns)


def undone(record: Record, at: int, changed: Ints) -> int | None:
    """The last run that changed data, if run `at` puts exactly those people's rows back."""
    for number, entry in reversed(list(record.runs())):
        if number < at and entry.changes_data:
            earlier = record.remaining(entry.changed)
            if entry.changed_tables or entry.undoes or not np.array_equal(earlier, changed):
                return None
            logs = [log for table, log in record.logs.items() if table is None or log.has_ids(at)]
            differs = any(len(differing(log.rows(number - 1, changed), log.rows(at, changed))) for log in logs)
            return None if differs else number
    return None


def overwritten(before: Table, now: Table) -> Ints:
    """Those, still present, whose rows were altered or lost, and not merely filled in or added to."""
    names = shared_columns(before, now)
    filled = partial(_filled, paired(before, now, names), [not now[name].is_labelled for name, _ in names])
    found = counterparts(now, before)
    rows = np.flatnonzero(found >= 0)
    kept = np.zeros(len(before), dtype=bool)
    kept[rows] = filled(rows, found[rows])
    suspects = people_in(before.person[~kept & np.isin(before.person, now.person)])
    return suspects[[not _within(filled, before, now, suspects[at : at + 1]) for at in range(len(suspects))]]


def _lost(before: Table, now: Table) -> Ints:
    return distinct(overwritten(before, now), without(people_in(before.person), now.person))


def _within(filled: Callable[[Ints, Ints], Mask], before: Table, now: Table, person: Ints) -> bool:
    rest = rows_of(now.person, person)
    for row in rows_of(before.person, person):
        fits = filled(np.full(len(rest), row), rest)
        if not fits.any():
            return False
        rest = rest[fits.argmax() + 1 :]
    return True


def _filled(pairs: Pairs, zeros: list[bool], old: Ints, new: Ints) -> Mask:
    """Which rows only had cells filled. A formula shows 0 until then, so with them a number may take a 0's place."""
    exact, nearly, gained = (np.full(len(new), value) for value in (True, True, False))
    for (before, now), may_be_formula in zip(pairs, zeros, strict=True):
        was, is_now = before[old], now[new]
        kept = np.isnan(was) | same(was, is_now)
        exact &= kept
        nearly &= kept | (may_be_formula & (was == 0) & ~np.isnan(is_now))
        gained |= np.isnan(was) & ~np.isnan(is_now)
    return np.asarray(exact | (nearly & gained))


def _joins_earlier_rows(record: Record, table: str, at: int, rows: Table) -> Mask:
    """Which rows a join on other keys than the id gives to someone who had arrived. Computed keys always match."""
    plan, versions = record.plan_at(at), record.data_specs
    steps = [step for step in joins_in(step for _, step in plan.all_steps()) if step.table == table]
    joins = [one for step in steps for _, one in step.variants() if one and plan.data.participant not in one.by]
    found = np.zeros(len(rows), dtype=bool)
    if not len(rows) or not joins:
        return found
    earlier = record.log(None).rows(at, record.arrived_by(at - 1))
    here, there = stored_names(versions, plan.data, None), stored_names(versions, plan.data, table)
    for join in joins:
        stored = (key for key in join.by if here.get(key) in earlier.columns and there.get(key) in rows.columns)
        pairs = paired(earlier, rows, [(here[key], there[key]) for key in stored])
        known = set(zip(*(values.tolist() for values, _ in pairs), strict=True))
        keys = zip(*(values.tolist() for _, values in pairs), strict=True)
        found |= np.array([key in known for key in keys], dtype=bool) if pairs else True
    return found


def run_lists(record: Record, at: int, waiting: Ints) -> dict[str, Any]:
    """The lists that run `at` should hold: who of `waiting` arrived, whose data changed, and who came early."""
    arrived = arrivals(record, at, waiting)
    everyone = np.append(record.arrived_by(at - 1), arrived)
    lists = {"arrived": write_people(arrived), "early": write_people(newly_early(record, at, everyone))}
    return lists | change_lists(record, at)


def change_lists(record: Record, at: int, late: bool = False) -> dict[str, Any]:
    """The keys in which run `at` should say what it changed."""
    changed, tables = changed_people(record, at, late), changed_tables(record, at, late)
    undoes = undone(record, at, changed) if len(changed) and not tables else None
    return {"changed": write_people(changed), "changed_tables": tables, "undoes": undoes}
