"""Between wide and long."""

import math

import numpy as np

from prereg.data.steps.computing import one_row_each
from prereg.data.steps.context import Context, Tally
from prereg.errors import InputError
from prereg.expressions.evaluate.failures import place_of
from prereg.expressions.evaluate.groups import Groups
from prereg.expressions.evaluate.values import Reach, Value, unify
from prereg.plan.steps import ToLongStep, ToWideStep
from prereg.table import Column, Table
from prereg.words import listed

MOST_CELLS = 500_000_000


def _require_room(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError.of(
            f"This step would make {rows:,} rows of {columns:,} columns, but a table may have {MOST_CELLS:,} cells.",
            "Summarise or drop rows in an earlier step.",
        )


def to_long(step: ToLongStep, table: Table, context: Context, tally: Tally | None) -> Table:
    kept = table.only(table.columns.keys() - step.stacked)
    _require_room(len(table) * step.copies, len(kept.columns) + len(step.columns) + len(step.factors) + 2)
    made = {}
    for name, labels in sorted(step.factors.items()):
        levels = tuple(dict.fromkeys(labels))
        made[name] = Column("category", np.tile([float(levels.index(label)) for label in labels], len(table)), levels)
    for name, olds in sorted(step.columns.items()):
        alike = unify([Value.of(table[old]) for old in olds], name)
        made[name] = alike[0].holding(np.column_stack([value.data for value in alike]).ravel(), Reach.ROW).as_column()
    return kept.take(np.arange(len(table)).repeat(step.copies)).with_columns(made)


def to_wide(step: ToWideStep, table: Table, context: Context, tally: Tally | None) -> Table:
    groups = Groups.of(table, step.by, per_participant=True)
    levels = [table[factor].levels for factor in step.factors]
    width = math.prod(map(len, levels))
    _require_room(groups.count, width * len(step.columns))
    cell = np.zeros(len(table))
    for factor in step.factors:
        cell = cell * len(table[factor].levels) + table[factor].values
    rows = np.flatnonzero(~np.isnan(cell))
    slots = cell[rows].astype(np.intp) * groups.count + groups.index[rows]
    filled = np.bincount(slots, minlength=width * groups.count)
    if filled.max(initial=0) > 1:
        raise _crowded(step, table, int(rows[(filled[slots] > 1).argmax()]))
    made = {}
    for old in step.columns:
        spread = np.full((width, groups.count), np.nan)
        spread.flat[slots] = table[old].values[rows]
        for name, values in zip(step.names_for(old, levels), spread, strict=True):
            made[name] = Value.of(table[old]).holding(values, Reach.GROUP).as_column()
    if tally:
        tally.note(len(table) - len(rows), "row", f"had no {listed(step.factors, 'or')}, and so filled no column")
        tally.note(filled == 0, "combination", f"of participant and {listed(step.factors)} had no row")
        tally.note_missing_groups(table, step.by)
    return one_row_each(table, groups, step.by, made)


def _crowded(step: ToWideStep, table: Table, row: int) -> InputError:
    cell = listed(f"{factor} is {Value.of(table[factor]).shown(row)}" for factor in step.factors)
    return InputError.of(
        f"There are several rows where {cell}, and only one can fill the new column.",
        f"First summarize by {listed(step.factors)}, or add to by what tells the rows apart.",
        place=place_of(table, row),
    )
