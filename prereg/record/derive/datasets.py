"""The recorded rows as a plan declares them, ready to be analysed."""

import hashlib
import json
from bisect import bisect_right
from dataclasses import replace

import numpy as np

from prereg.data.arrival import is_complete, order_keys
from prereg.errors import InputError
from prereg.plan.columns import ColumnSpec, DataSpec
from prereg.record.format.column_versions import TableName, as_declared, owner_of, stored_names, tables_of
from prereg.record.format.entries import Lock, Merge
from prereg.record.format.record import Record
from prereg.record.format.rows import distinct, rows_of, without
from prereg.table import Column, Dataset, Floats, Ints, Table, people_in, places_of, positions_in, recoded, starts_of

_NUMERIC_PSEUDONYMS = 1e14


def name_of(record: Record, person: int) -> str:
    """A participant's id, their pseudonym or, where there are no ids, their number."""
    return record.ids.get(person) or (f"anon-{person}" if person in record.redacted_ids else f"#{person}")


def declared(record: Record, data: DataSpec, table: TableName, rows: Table, *, strict: bool = True) -> Table:
    """Recorded rows under their declared names, with `person` and `row` counting from 0."""
    spec, columns = tables_of(data)[table], {}
    owner = owner_of(data, spec)
    names = stored_names(record.data_specs, data, table)
    lacking = [name for name, stored in names.items() if stored not in rows.columns]
    if lacking := lacking or ([owner] if owner and not rows.participant else []):
        where = f" of the table {table}" if table else ""
        raise InputError.of(f"The record does not hold the column {lacking[0]}{where} as this plan reads it.")
    for name, stored in names.items():
        columns[name] = as_declared(name, spec.columns[name], rows[stored], strict=strict)
    if owner:
        columns[owner] = _ids(record, owner, data.held_as(spec, owner), rows.person)
    positions = np.arange(len(rows))
    ordered = dict(sorted(columns.items()))
    return Table(ordered, positions, positions) if table else Table(ordered, places_of(rows.person), positions, owner)


def arrived(record: Record, data: DataSpec, at: int, by: int) -> tuple[Dataset, Ints]:
    """The data after entry `at` of those who had arrived by entry `by`, and the run in which each of them did."""
    people, log = record.arrived_by(by), record.log(None)
    runs = record.arrived_at[people]
    # Whoever was judged complete or pending under another rule than this plan's is judged again.
    others = [run for run in distinct(runs).tolist() if _rule_at(record, run) != _rule(data)]
    doubtful = people[np.isin(runs, others)]
    if _rule_at(record, record.after(by).run) != _rule(data):
        waiting = without(log.people(by), people)
        people, doubtful = np.append(people, waiting), np.append(doubtful, waiting)
    if len(doubtful):
        rows = log.rows(at, doubtful)
        complete = is_complete(data, declared(record, data, None, rows, strict=False), time_of(record, by))
        people = people[~np.isin(people, people_in(rows.person)[~complete])]
    # Widening a column's range or levels by amendment must not keep the earlier plan off later data.
    *earlier, present = record.data_specs[: len(record.after(at).versions)]
    strict = data == present or data not in earlier
    tables = {
        name: declared(record, data, name, record.log(name).rows(at), strict=strict) for name in sorted(data.tables)
    }
    rows = log.rows(at, people)
    main, runs = declared(record, data, None, rows, strict=strict), record.arrived_at[people_in(rows.person)]
    if orders_across_runs(record, data) and len(distinct(runs)) > 1:
        order = np.lexsort((order_keys(data, main, str(data.order)), _batches(record, data, runs)))
        if (order[1:] < order[:-1]).any():
            rows = log.rows(at, people_in(rows.person)[order])
            main, runs = declared(record, data, None, rows, strict=strict), runs[order]
    return Dataset(main, tables), runs


def orders_across_runs(record: Record, data: DataSpec) -> bool:
    """Whether someone may take a place before participants of an earlier run, by the time of their data."""
    lock = record.entry(1)
    return isinstance(lock, Lock) and lock.by_time and bool(data.order) and data.order == data.collected_at


def _batches(record: Record, data: DataSpec, runs: Ints) -> Ints:
    """Numbers the runs that are ordered as one. A look or the end closes a batch, so that no late file moves either."""
    if not orders_across_runs(record, data):
        return runs
    starts, taken, sizes = [], 0, [plan.stopping.sizes for plan in record.versions]
    for at, _ in record.runs():
        before = record.after(at - 1)
        results = before.last_results if before.data else None
        looks = bisect_right(sizes[len(before.versions) - 1], results.count) if results else 0
        if before.ended or looks > taken:
            starts.append(at)
        taken = looks
    return np.searchsorted(starts, runs, side="right")


def by_time(data: DataSpec, dataset: Dataset, runs: Ints) -> Dataset | None:
    """For a plan stored before `collected_at` came to order arrivals: the data in that order, if it is another."""
    if data.order or not data.collected_at or not len(runs):
        return None
    main = dataset.main
    order = np.lexsort((order_keys(data, main, data.collected_at), runs))
    if (order[1:] > order[:-1]).all():
        return None
    rows = main.take(rows_of(main.person, order))
    return Dataset(replace(rows, person=places_of(rows.person), row=np.arange(len(rows))), dataset.tables)


def unordered_batches(record: Record, data: DataSpec, main: Table, runs: Ints) -> Ints:
    """Numbers the stretches of participants whom nothing declared puts in order: one batch's, with equal `order`."""
    starts = np.diff(_batches(record, data, runs), prepend=-1) != 0
    if data.order and len(runs):
        keys = np.nan_to_num(order_keys(data, main, data.order), nan=np.finfo(float).max)
        starts[1:] |= keys[1:] != keys[:-1]
    return np.asarray(starts.cumsum())


def data_digest(dataset: Dataset) -> str:
    """A hash of the values, whatever file they came from. Ids count by position, so pseudonyms don't change it."""
    main, digest = dataset.main, hashlib.sha256()
    for table_name, table in (("", main), *dataset.tables.items()):
        for name, column in table.columns.items():
            is_id = name == main.participant
            values = _places(main, column) if is_id else column.values + 0.0
            values[np.isnan(values)] = np.inf
            digest.update(json.dumps([table_name, name, len(values), () if is_id else column.levels]).encode())
            digest.update(values.astype("<f8", copy=False).data)
    return digest.hexdigest()


def _places(main: Table, ids: Column) -> Floats:
    known = main[str(main.participant)]
    if ids is known:
        return main.person.astype(float)
    values = recoded(ids.values, ids.levels, known.levels) if ids.is_labelled else ids.values
    place = {value: at for at, value in enumerate(known.values[starts_of(main.person)].tolist())}
    return np.array([place.get(value, np.nan) for value in values.tolist()], dtype=float)


def time_of(record: Record, at: int) -> float:
    """When the last run up to this entry was made. Made-up data are dated in the future, and need not wait."""
    state = record.after(at)
    if isinstance(entry := record.entry(max(state.run, 1)), Merge):  # It brings nothing newer than the copies had.
        theirs = record.merged_copy(entry)
        return max(time_of(record, state.run - 1), time_of(theirs, len(theirs)))
    return np.inf if state.simulated else entry.at.timestamp()


def _rule(data: DataSpec) -> tuple[str | None, int | None]:
    return data.complete_when, data.complete_after_days


def _rule_at(record: Record, number: int) -> tuple[str | None, int | None]:
    return _rule(record.plan_at(max(number, 1)).data)


def _ids(record: Record, name: str, spec: ColumnSpec, person: Ints) -> Column:
    """Levels are in order of appearance, so that nothing can depend on how the ids are spelt."""
    people = people_in(person).tolist()
    if spec.kind == "number":
        try:
            values = [float(record.ids.get(one, _NUMERIC_PSEUDONYMS + one)) if one else np.nan for one in people]
        except ValueError:
            raise InputError.of(f"The recorded ids in {name} are not numbers.") from None
        return Column("number", np.array(values, dtype=float)[places_of(person)])
    labels = [record.ids.get(one) or (name_of(record, one) if one else None) for one in people]
    levels = tuple(dict.fromkeys(filter(None, (*(spec.levels or ()), *labels))))
    return Column(spec.kind, positions_in(levels, labels)[places_of(person)], levels)
