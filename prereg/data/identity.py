"""Whether each id stands for one person, going by what the plan takes to be constant within a person.

This is asked when data are supplied, and never of a record, so that a stored study keeps its verdict.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from prereg.errors import InputError
from prereg.expressions import parse
from prereg.expressions.evaluate import Evaluator
from prereg.expressions.evaluate.groups import Groups
from prereg.expressions.inspection import group_calls
from prereg.expressions.tree import Reference, walk
from prereg.plan.model import Plan
from prereg.steps import Context, Step, apply_step
from prereg.steps.base import LabelTaken
from prereg.table import Dataset, Table
from prereg.words import capitalized

_BOTH_WAYS = ("rows", "columns", "formula")
"""Keys of a test that may name an outcome as well as a group."""
_CARRYING = ("last", "min", "max", "median", "mean")
"""Summaries with which people keep a group's column, other than `first`."""


def check_identities(plan: Plan, dataset: Dataset) -> list[str]:
    """Raises an error where one id seems to be several people. Gives notes for a plan that was locked unchecked."""
    main = dataset.main
    if main.participant is None:
        return []
    if (main.person[1:] < main.person[:-1]).any():
        main = replace(main.take(main.person.argsort(kind="stable")), row=main.row)
    if plan.split_by and (found := _varying(main, plan.split_by, ())):
        raise InputError.of(f"{found}, which the plan splits by.", _mend(plan, plan.split_by))
    branches = [branch for hypothesis in plan.hypotheses for branch in hypothesis.branches]
    groups = {use.column for one in branches for use in one.test.uses() if "category" in use.kinds}
    context, notes = Context(dataset.tables), []
    for steps in (plan.steps, *(plan.steps + one.steps for one in branches if one.steps)):
        for at, step in enumerate(steps):
            for label in step.labels_taken(main.participant):
                earlier, table = steps[:at], main
                if label.table:
                    earlier, table = (), _by_person(dataset.tables[label.table], label.by[0])
                if found := _varying_after(earlier, table, context, label, is_group=label.name in groups):
                    cause = f"{found}, but {label.name} takes first({label.column}) as theirs."
                    if label.is_binding:
                        earliest = "If the earliest value is meant, add first: earliest to the step."
                        raise InputError.of(cause, f"{_mend(plan, label.column)} {earliest}")
                    notes.append(f"{cause} If these are different people, amend the plan.")
    for one in branches:
        steps, between = plan.steps + one.steps, getattr(one.test, "between", ())
        for name in sorted({*between, *(use.column for use in one.test.uses() if use.path[0] == "group")}):
            # A test with a `group` takes one row for each participant, and itself refuses anyone who has two.
            for at in [*_carrying(steps, name), *[len(steps)] * (name in between)]:
                label = LabelTaken(name, name, (), None, is_binding=True)
                if found := _varying_after(steps[:at], main, context, label, is_group=True):
                    other = "give its summary another name" if at < len(steps) else "take it out of between"
                    mend = f"{_mend(plan, name)} If it does change within a person, {other}."
                    raise InputError.of(f"{found}, which the plan compares between participants.", mend)
    return list(dict.fromkeys(notes))


def _carrying(steps: Sequence[Step], name: str) -> Iterator[int]:
    """The places of the steps that keep a column under its own name, as with `group: last(group)`."""
    for at, step in enumerate(steps):
        if step.summarizes and name in step.spans({}):
            calls = [call for text in step.expressions() for call in group_calls(text) if not call.where]
            taken = [call.arguments[0] for call in calls if call.name in _CARRYING]
            if any(isinstance(one, Reference) and one.column == name for one in taken):
                yield at


def _by_person(table: Table, participant: str) -> Table:
    """The rows of a further table that have an id, with each person's together."""
    table = table.where(~np.isnan(table[participant].values))
    person = np.unique(table[participant].values, return_inverse=True)[1]
    return replace(table, person=person, participant=participant).take(person.argsort(kind="stable"))


def _varying_after(steps: Sequence[Step], table: Table, context: Context, label: LabelTaken, is_group: bool) -> str:
    """A number counts as a label only if it codes a test's groups. The steps are run only where they could matter."""
    is_remade = any(label.column in step.spans({}) or step.lists_values for step in steps)
    column = None if is_remade else table.columns.get(label.column)
    if column and not ((is_group or column.is_labelled) and _varying(table, label.column, ())):
        return ""
    try:
        for step in steps:
            table = apply_step(step, table, context)
        if label.where:
            table = table.where(Evaluator(table, label.by, per_participant=True).on_rows(label.where).truths)
    except InputError:
        return ""  # The analysis will report it, unless it comes from someone who has not finished.
    column = table.columns.get(label.column)
    return _varying(table, label.column, label.by) if column and (is_group or column.is_labelled) else ""


def _varying(table: Table, name: str, by: Sequence[str]) -> str:
    """Such as "Participant 7 has both Leiden and Oslo as lab"; empty if the column is constant within everyone."""
    column = table[name]
    present = np.flatnonzero(~np.isnan(column.values))
    groups, values = Groups.of(table, by, per_participant=True).take(present), column.values[present]
    lowest, highest = groups.extreme(values, np.minimum), groups.extreme(values, np.maximum)
    rows = present[groups.spread(lowest < highest)]
    if not len(rows):
        return ""
    group = groups.index[present.searchsorted(rows[0])]
    others = len(np.unique(table.person[rows])) - 1
    who = capitalized(table.who(rows[0])) + (f", like {others:,} more," if others else "")
    return f"{who} has both {column.shown(lowest[group])} and {column.shown(highest[group])} as {name}"


def _mend(plan: Plan, column: str) -> str:
    if column not in plan.data.columns:
        return "If different people share an id, list under participant the columns that tell them apart."
    together = ", ".join((column, *plan.data.participant_columns))
    return f"If different people share an id, write participant: [{together}]. If not, correct {column}."


def outcomes_of(plan: Plan) -> set[str]:
    """The columns that the plan computes with or tests, other than as the groups to which people are assigned."""
    steps, uses = plan.all_variants(), [use for one in plan.hypotheses for use in one.test.uses()]
    computing = [step for step in steps if not step.removes]
    read = {node.text for step in computing for text in step.expressions() for node in walk(parse(text))}
    read |= {one.column for step in computing for one in step.literals()} | {use.column for use in uses}
    taken = {label.column for step in steps for label in step.labels_taken(plan.data.participant)}
    return read - taken - {use.column for use in uses if use.path[0] != "outcome" and use.path[0] not in _BOTH_WAYS}
