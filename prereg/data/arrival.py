"""Who has arrived, and in what order. Tables here keep each participant's rows together."""

import math

import numpy as np

from prereg.data.natural import natural_key
from prereg.expressions.evaluate import holds_for_participants
from prereg.plan.columns import DataSpec, FileName
from prereg.table import Column, Floats, Ints, Mask, Table, looked_up, starts_of

_DAY = 86_400


def holds_data(spec: DataSpec, table: Table) -> Mask:
    """The rows that hold more than an id. What a file's name says is no sign that anyone took part."""
    found = np.zeros(len(table), dtype=bool)
    for name, column in spec.columns.items():
        if name not in spec.participant_columns and not isinstance(column.source, FileName) and not found.all():
            found |= ~np.isnan(table[name].values)
    return found


def is_complete(spec: DataSpec, table: Table, now: float = math.inf) -> Mask:
    """For each participant of a table whose `person` counts 0, 1, 2..., whether they have arrived by the time `now`."""
    if not len(table):
        return np.zeros(0, dtype=bool)
    rows = holds_for_participants(spec.complete_when, table) if spec.complete_when else np.zeros(len(table), bool)
    if spec.complete_after_days:
        rows = rows | (table[str(spec.collected_at)].values + spec.complete_after_days * _DAY <= now)
    elif not spec.complete_when:
        rows = holds_data(spec, table)
    return np.logical_or.reduceat(rows, starts_of(table.person))


def arrival_order(spec: DataSpec, table: Table, now: float = math.inf) -> Ints:
    """The places of those who arrive, by their earliest value of `data.order` and then as they stand in the table."""
    places = np.flatnonzero(is_complete(spec, table, now))
    if spec.order is None or not len(places):
        return places
    return places[order_keys(spec, table, spec.order)[places].argsort(kind="stable")]


def order_keys(spec: DataSpec, table: Table, column: str) -> Floats:
    """For each participant, a number that sorts as their earliest value of this column does."""
    declared = spec.columns[column].levels is not None
    keys = table[column].values if declared else _sort_keys(table[column])
    return np.fmin.reduceat(keys, starts_of(table.person))


def _sort_keys(column: Column) -> Floats:
    if not column.is_labelled:
        return column.values
    keys = [natural_key(level) for level in column.levels]
    rank = {key: place for place, key in enumerate(sorted(set(keys)))}
    return looked_up(column.values, [rank[key] for key in keys])
