"""Computing new columns."""

from collections.abc import Mapping, Sequence

import numpy as np

from prereg.data.steps.context import Context, Tally
from prereg.errors import InputError
from prereg.expressions.evaluate.evaluation import Evaluator, quiet_arithmetic
from prereg.expressions.evaluate.failures import place_of
from prereg.expressions.evaluate.groups import Groups
from prereg.expressions.evaluate.values import Value
from prereg.keys.shape import ColumnShape
from prereg.plan.steps import DeriveStep, RecodeStep, ScoreStep, SummarizeStep
from prereg.plan.steps.recoding import as_number
from prereg.table import Column, Floats, Mask, Table, looked_up


def derive(step: DeriveStep, table: Table, context: Context, tally: Tally | None) -> Table:
    evaluator = Evaluator(table, step.expressions(), step.by)
    made = {name: evaluator.on_rows(text).as_column() for name, text in sorted(step.columns.items())}
    if tally:
        _note_missing(tally, made)
        _count_changes(tally, table, made)
        tally.note_missing_groups(table, step.by)
    return table.with_columns(made)


def summarize(step: SummarizeStep, table: Table, context: Context, tally: Tally | None) -> Table:
    evaluator = Evaluator(table, step.expressions(), step.by, per_participant=True)
    made = {name: evaluator.on_groups(text) for name, text in sorted(step.columns.items())}
    if tally:
        _note_missing(tally, made)
        tally.note_missing_groups(table, step.by)
    return one_row_each(table, evaluator.groups, step.by, made)


def one_row_each(table: Table, groups: Groups, by: Sequence[str], made: Mapping[str, Column]) -> Table:
    """A row for each group, in the order of their first rows, with the columns that were `made` for the groups."""
    order = groups.first_rows.argsort()
    keys = table.only(by).take(groups.first_rows[order])
    return keys.with_columns({name: column.take(order) for name, column in made.items()})


def score(step: ScoreStep, table: Table, context: Context, tally: Tally | None) -> Table:
    answers = np.array([table[item].values for item in step.items])
    if step.range is not None:
        lowest, highest = step.range
        if (outside := (answers < lowest) | (answers > highest)).any():
            row, item = np.argwhere(outside.T)[0]
            raise InputError.of(
                f"{step.items[item]} is {answers[item, row]:.15g}, outside the range {lowest:.15g} to {highest:.15g}.",
                "Correct the value or the range, or declare a code for no answer under data.missing.",
                place=place_of(table, row),
            )
        reversed_items = [step.items.index(item) for item in step.reverse]
        answers[reversed_items] = lowest + highest - answers[reversed_items]
    unanswered = np.isnan(answers)
    answers[unanswered] = 0
    answered = len(step.items) - unanswered.sum(axis=0)
    with quiet_arithmetic():
        total = sum(answers[1:], start=answers[0])
        if step.method == "mean" or step.prorate:
            total = total / (answered if step.method == "mean" else answered / len(step.items))
    enough = answered >= step.min_items
    made = {step.name: Column("number", np.where(enough, total, np.nan))}
    if tally:
        tally.note(~enough, "row", f"had too few answers for a score on {step.name}")
        tally.note(enough & (answered < len(step.items)), "row", f"got a score on {step.name} with items unanswered")
        _count_changes(tally, table, made)
    return table.with_columns(made)


def recode(step: RecodeStep, table: Table, context: Context, tally: Tally | None) -> Table:
    made = {name: _recoded(step, table, column) for column, name in step.renamed}
    if tally:
        for column, name in step.renamed:
            _count_changes(tally, table, {column: made[name]})
    return table.with_columns(made)


def _recoded(step: RecodeStep, table: Table, name: str) -> Column:
    old = table[name]
    shape = step.result_for(ColumnShape(old.kind, old.levels))
    assert shape is not None, "the plan's check refuses this"
    levels = shape.levels or ()
    position = {level: float(at) for at, level in enumerate(levels)}
    changes = {label: position[new] if isinstance(new, str) else float(new) for label, new in step.values.items()}
    changes |= dict.fromkeys(step.missing, np.nan)
    if old.is_labelled:
        listed = looked_up(old.values, [level in changes for level in old.levels]) == 1
        values = looked_up(old.values, [changes.get(level, position.get(level, np.nan)) for level in old.levels])
    else:
        listed, values = _matched_numbers(old.values, changes)
    if step.otherwise == "error" and (unlisted := ~listed & ~np.isnan(old.values)).any():
        row = int(unlisted.argmax())
        raise InputError.of(
            f"{name} is {Value.of(old).shown(row)}, and nothing says what that becomes.",
            "List it under values or missing, or set otherwise to keep or set_missing.",
            place=place_of(table, row),
        )
    return Column(shape.kind, values if step.otherwise == "keep" else np.where(listed, values, np.nan), levels)


def _matched_numbers(old: Floats, changes: Mapping[str, float]) -> tuple[Mask, Floats]:
    keys, news = np.array(sorted((as_number(label), new) for label, new in changes.items())).T
    nearest = np.minimum(keys.searchsorted(old), len(keys) - 1)
    listed = keys[nearest] == old
    return listed, np.where(listed, news[nearest], old)


def _note_missing(tally: Tally, made: Mapping[str, Column]) -> None:
    for name, column in made.items():
        tally.note(np.isnan(column.values), "row", f"got no value for {name}")


def _count_changes(tally: Tally, table: Table, made: Mapping[str, Column]) -> None:
    """Where a column is replaced."""
    for name in made.keys() & table.columns.keys():
        old, new = table[name], made[name]
        before = old.values
        if old.is_labelled or new.is_labelled:
            position = {level: at for at, level in enumerate(new.levels)}
            relabelled = [position.get(level, np.inf) for level in old.levels]
            before = looked_up(before, relabelled) if old.is_labelled else np.where(np.isnan(before), np.nan, np.inf)
        gone = np.isnan(new.values)
        tally.values_set_missing += int((gone & ~np.isnan(before)).sum())
        tally.values_changed += int((~gone & (new.values != before)).sum())
