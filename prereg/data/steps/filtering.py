"""Leaving out rows, participants and extreme values."""

import numpy as np

from prereg.data.steps.context import Context, Tally
from prereg.expressions.evaluate.evaluation import Evaluator, quiet_arithmetic
from prereg.expressions.evaluate.groups import Groups
from prereg.expressions.evaluate.summaries import ROUNDING, median_and_mad, moments, quartiles_and_iqr
from prereg.plan.steps import ExcludeParticipantsStep, ExcludeRowsStep, KeepRowsStep, OutliersStep
from prereg.table import Column, Floats, Mask, Table

_UNKNOWN = "for which a missing value left the condition unknown"


def _keeping(table: Table, kept: Mask) -> Table:
    (rows,) = kept.nonzero()
    if len(rows) == len(table):
        return table
    # Getting fresh memory is most of a filter's work, and one large block comes twice as fast as an array a column.
    block = np.empty((len(table.columns) + 2, len(rows)))
    columns = {
        name: Column(column.kind, column.values.take(rows, out=line, mode="clip"), column.levels, column.zoned)
        for (name, column), line in zip(table.columns.items(), block[2:], strict=True)
    }
    person, row = (
        old.take(rows, out=line.view(old.dtype)[: len(rows)], mode="clip")
        for old, line in zip((table.person, table.row), block[:2], strict=True)
    )
    return Table(columns, person, row, table.participant)


def filter_rows(step: KeepRowsStep | ExcludeRowsStep, table: Table, context: Context, tally: Tally | None) -> Table:
    condition = Evaluator(table, [step.when], step.by).on_rows(step.when)
    keeps = step.do == "keep_rows"
    if tally:
        tally.note(np.isnan(condition.data), "row", _UNKNOWN, "The step dropped" if keeps else "The step kept")
        tally.note_missing_groups(table, step.by)
    return _keeping(table, condition.truths if keeps else ~condition.truths)


def exclude_participants(step: ExcludeParticipantsStep, table: Table, context: Context, tally: Tally | None) -> Table:
    excluded, unknown = Evaluator(table, [step.when], step.by, per_participant=True).by_person(step.when)
    if tally:
        tally.note(unknown & ~excluded, "participant", _UNKNOWN, "The step kept")
        tally.note_missing_groups(table, step.by)
    return _keeping(table, (~excluded)[table.person])


def treat_outliers(step: OutliersStep, table: Table, context: Context, tally: Tally | None) -> Table:
    values, groups = table[step.column].values, Groups.of(table, step.by)
    missing = np.isnan(values)
    present = np.flatnonzero(~missing) if missing.any() else None
    judged = groups if present is None else groups.take(present)
    with quiet_arithmetic():
        lower, upper = _bounds(step, judged, values if present is None else values[present])
        # A value that is on a bound stays, on whichever side of it rounding has put the bound.
        slack = ROUNDING * (1 + step.cutoff) * np.maximum(np.abs(lower), np.abs(upper))
    below = values < groups.spread(lower - slack) if step.side != "upper" else np.zeros(len(values), bool)
    beyond = below | (values > groups.spread(upper + slack)) if step.side != "lower" else below
    if tally:
        tally.values_changed = int(beyond.sum()) * (step.action == "winsorize")
        tally.values_set_missing = int(beyond.sum()) * (step.action == "set_missing")
        tally.note(np.isnan(lower) & (judged.sizes > 0), "group", f"had no spread in {step.column}, and lost nothing")
        tally.note(missing, "row", f"had no {step.column}, and stayed")
        tally.note_missing_groups(table, step.by)
    if step.action == "exclude":
        return _keeping(table, ~beyond)
    rows, treated = np.flatnonzero(beyond), values.copy()
    bounds = np.where(below[rows], lower[groups.index[rows]], upper[groups.index[rows]])
    treated[rows] = bounds if step.action == "winsorize" else np.nan
    return table.with_columns({step.column: Column("number", treated)})


def _bounds(step: OutliersStep, groups: Groups, values: Floats) -> tuple[Floats, Floats]:
    """NaN for a group with no spread."""
    if step.method == "iqr":
        low, high, spread = quartiles_and_iqr(groups, values)
    else:
        low, spread = moments(groups, values)[:2] if step.method == "sd" else median_and_mad(groups, values)
        high = low
    distance = step.cutoff * np.where(spread > 0, spread, np.nan)
    return low - distance, high + distance
