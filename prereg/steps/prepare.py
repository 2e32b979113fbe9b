"""Steps one after another, and the account of each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prereg.errors import InputError
from prereg.result import Result
from prereg.steps.context import Context, Tally
from prereg.steps.sequence import Step, scripts_in
from prereg.table import Table, people_in


class StepAccount(Result):
    """What one step did. Participants appear by their place in arrival order, from 0, and never by id."""

    do: str
    id: str | None = None
    reason: str | None = None
    description: str
    rows_before: int
    rows_after: int
    participants_before: int
    participants_after: int
    values_changed: int = 0
    values_set_missing: int = 0
    removed: tuple[int, ...] = ()
    """The participants who lost all their rows."""
    unmatched: tuple[int, ...] = ()
    """The participants with a row for which a join found no match."""
    unused_rows: tuple[int, ...] = ()
    """The rows of a join's further table, from 0, that matched nothing."""
    notes: tuple[str, ...] = ()


class Prepared(NamedTuple):
    table: Table
    accounts: tuple[StepAccount, ...]


def apply_step(step: Step, table: Table, context: Context) -> Table:
    """One step without its account."""
    return _run(step, table, context, None)


def prepare(steps: Sequence[Step], table: Table, context: Context) -> Prepared:
    """Applies the steps in order, and gives an account of each."""
    accounts = []
    people, are_arrivals = people_in(table.person), True
    for step in steps:
        tally = Tally()
        _note_absent_labels(tally, step, table)
        after = _run(step, table, context, tally)
        remaining = people if after.person is table.person else people_in(after.person)
        are_arrivals &= all(script.per_participant for script in scripts_in([step]))
        removed = np.delete(people, people.searchsorted(remaining)) if are_arrivals else people[:0]
        account = StepAccount(
            do=step.do,
            id=step.id,
            reason=step.reason,
            description=step.describe(),
            rows_before=len(table),
            rows_after=len(after),
            participants_before=len(people),
            participants_after=len(remaining),
            values_changed=tally.values_changed,
            values_set_missing=tally.values_set_missing,
            removed=tuple(removed.tolist()),
            unmatched=tally.unmatched if are_arrivals else (),
            unused_rows=tally.unused_rows,
            notes=tuple(tally.notes),
        )
        accounts.append(account)
        table, people = after, remaining
    return Prepared(table, tuple(accounts))


def _run(step: Step, table: Table, context: Context, tally: Tally | None) -> Table:
    try:
        return step.apply(table, context, tally)
    except InputError as error:
        raise error.at(place=f"step {step.id}" if step.id else f"the {step.do} step") from None


def _note_absent_labels(tally: Tally, step: Step, table: Table) -> None:
    """The plan can't check a label of a column whose levels it doesn't list, so a misspelt one is reported here."""
    for name, label in step.expected_labels():
        if table[name].is_labelled and not table[name].holds(label).any():
            note = "An id that this step names is not in the data at this step."
            note = note if name == table.participant else f"No row had {name} “{label}” at this step."
            if note not in tally.notes:
                tally.notes.append(note)
