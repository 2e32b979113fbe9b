"""Bringing in columns from a further table, without ever adding or dropping a row."""

import numpy as np

from prereg.data.steps.context import Context, Tally
from prereg.errors import InputError
from prereg.expressions.evaluate.evaluation import Evaluator
from prereg.expressions.evaluate.failures import place_of
from prereg.expressions.evaluate.groups import Groups
from prereg.expressions.evaluate.values import Reach, Value, unify
from prereg.plan.steps import JoinStep
from prereg.table import Column, Ints, Mask, Table
from prereg.words import counted, listed


def join(step: JoinStep, table: Table, context: Context, tally: Tally | None) -> Table:
    if step.table not in context.tables:
        raise InputError.of(f"The table {step.table} was not supplied.", "Supply its file along with the data.")
    further = context.tables[step.table]
    for name in step.by:
        _refuse_other_spellings(step, name, table[name], further[name])
    own_keys, further_keys = _keys(step, table, further)
    is_needed = np.isin(further_keys, own_keys) & (further_keys >= 0)
    needed = further.take(is_needed)
    evaluator = Evaluator(
        needed, step.expressions(), step.by, place=lambda table, row: f"table {step.table}, {_key(step, table, row)}"
    )
    groups = evaluator.groups
    # The last entry is for key -1, and the last value of each column for no match.
    group_of_key = np.full(len(own_keys) + len(further_keys) + 1, -1)
    group_of_key[further_keys[is_needed]] = groups.index
    match = group_of_key[own_keys]
    if step.unmatched == "error" and (match < 0).any():
        row = int(match.argmin())
        cause = f"No row of {step.table} has {_key(step, table, row)}."
        raise InputError.of(cause, f"Add one to {step.table}, or set unmatched: keep.", place=place_of(table, row))
    brought = {name: _agreed(step, needed, groups, name) for name in step.brought(further.columns)}
    brought |= {name: evaluator.on_groups(text) for name, text in sorted((step.summarize or {}).items())}
    made = {
        name: Value.of(column).holding(np.append(column.values, np.nan)[match], Reach.ROW).as_column()
        for name, column in brought.items()
    }
    if step.matched:
        made[step.matched] = Column("boolean", (match >= 0).astype(float))
    if tally:
        _report(tally, step, table, match < 0, is_needed, len(needed) - groups.count)
    return table.with_columns(made)


def _keys(step: JoinStep, table: Table, further: Table) -> tuple[Ints, Ints]:
    """A number for each row of each table that is equal where the keys are, and -1 where a part of one is missing."""
    columns = []
    for name in step.by:
        own, other = unify([Value.of(table[name]), Value.of(further[name])], name)
        columns.append(own.holding(np.concatenate([own.data, other.data]), Reach.ROW).as_column())
    keys = Groups.whole(len(table) + len(further)).split(columns).index
    for column in columns:
        keys[np.isnan(column.values)] = -1
    return keys[: len(table)], keys[len(table) :]


def _refuse_other_spellings(step: JoinStep, name: str, own: Column, other: Column) -> None:
    """A spreadsheet turns 007 into 7, and people type p7 for P7. Unmatched, such a row would just do nothing."""
    strangers = set(other.levels).difference(own.levels)
    if not strangers:
        return
    unmatched = {level.casefold().lstrip("0"): level for level in sorted(set(own.levels).difference(other.levels))}
    for stranger in sorted(strangers):
        twin = unmatched.get(stranger.casefold().lstrip("0"))
        if twin and own.holds(twin).any() and other.holds(stranger).any():
            raise InputError.of(
                f"{name} is {stranger} in {step.table} but {twin} in the data, so these rows would not match.",
                "Spell it the same way in both.",
            )


def _agreed(step: JoinStep, needed: Table, groups: Groups, name: str) -> Column:
    """A column's value for each key. Rows that repeat a key must repeat the value."""
    values, first = needed[name].values, groups.first_rows[groups.index]
    differs = (values != values[first]) & ~(np.isnan(values) & np.isnan(values[first]))
    if differs.any():
        row, value = int(differs.argmax()), Value.of(needed[name])
        raise InputError.of(
            f"Several rows of {step.table} have {_key(step, needed, row)}, and {name} is {value.shown(first[row])} "
            f"in one but {value.shown(row)} in another.",
            "Remove the wrong row, add to by what tells them apart, or combine them with the join's summarize.",
        )
    return needed[name].take(groups.first_rows)


def _key(step: JoinStep, table: Table, row: int) -> str:
    return listed(f"{name} {Value.of(table[name]).shown(row)}" for name in step.by)


def _report(tally: Tally, step: JoinStep, table: Table, unmatched: Mask, is_needed: Mask, repeats: int) -> None:
    tally.unmatched = tuple(np.unique(table.person[unmatched]).tolist())
    tally.unused_rows = tuple(np.flatnonzero(~is_needed).tolist())
    people = counted(len(tally.unmatched), "participant")
    tally.note(unmatched, "row", f"of {people} had no match in {step.table}, and stayed")
    tally.note(~is_needed, "row", f"of {step.table} matched nothing in the data at this step")
    if not step.summarize:
        tally.note(repeats, "row", f"of {step.table} repeated an earlier key, and counted once")
