"""A copy of a record without its ids. The ledger and every seal stay as they are."""

import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from prereg.errors import InputError
from prereg.expressions import compared_constants
from prereg.expressions.inspection import reads_spelling
from prereg.plan.model import Plan
from prereg.record.format.column_versions import declared_name
from prereg.record.format.integrity import intact
from prereg.record.format.record import Record
from prereg.record.write.redaction import without_ids
from prereg.table import Ints, Table
from prereg.words import counted, listed

_WITHOUT = "Make the bundle without pseudonyms."


def pseudonymised(record: Record) -> tuple[Record, list[str]]:
    """A copy of a record without ids, and notes. Ids that a plan names stay, or its steps would not find them."""
    if not record.ids:
        return record, ["The record holds no ids to replace."]
    plans = [plan for history, _ in record.histories() for plan in history.stored_plans().values()]
    named = {label for plan in plans for label in _named_ids(plan)}
    hidden = {person: label for person, label in record.ids.items() if label not in named}
    if columns := columns_naming(record, hidden):
        raise InputError.of(f"The column {columns[0]} holds the participants' ids too, and can't be changed.", _WITHOUT)
    notes = []
    if kept := len(record.ids) - len(hidden):
        notes.append(f"The plan itself names {counted(kept, 'id')}, which could not be replaced.")
    data = record.in_force.data
    if parts := [name for name in data.participant_columns if name != data.participant]:
        notes.append(f"Only {data.participant} is replaced. The rest of each id stays, in {listed(parts)}.")
    if spoken := mentioned(hidden.values(), record.texts()):
        notes.append(f"The words of a plan, a script or a reason name {', '.join(spoken[:10])}, and can't be changed.")
    return intact(without_ids(record, hidden)), notes


def mentioned(labels: Iterable[str], texts: Iterable[str]) -> list[str]:
    """The ids that stand as words in these texts."""
    text = "\n".join(texts)
    found = (label for label in labels if _is_telling(label) and label in text)
    return [label for label in found if re.search(rf"(?<!\w){re.escape(label)}(?!\w)", text)]


def _named_ids(plan: Plan) -> Iterator[str]:
    data = plan.data
    if (column := data.participant) is None:
        return
    steps = plan.all_variants()
    if any(step.reads_spelling_of(column) for step in steps) or reads_spelling(data.complete_when or "1", column):
        raise InputError.of(f"The plan computes with the values of {column}, so they can't be replaced.", _WITHOUT)
    yield from data.held_as(data, column).levels or ()
    constants = [*(one for step in steps for one in step.literals()), *compared_constants(data.complete_when or "1")]
    for value in (one.value for one in constants if one.column == column):
        yield str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def columns_naming(record: Record, ids: Mapping[int, str]) -> list[str]:
    """The other columns that hold any of these ids, alone or within some text in their owner's rows."""
    telling = {person: label for person, label in ids.items() if _is_telling(label)}
    labels, found = set(telling.values()), set()
    id_columns = {plan.data.participant for plan in record.versions}
    for delta, person in _all_rows(record):
        for stored, column in delta.columns.items():
            if (name := declared_name(stored)) in id_columns:
                found.add(name)
            elif column.is_labelled:
                width, levels = len(column.levels) + 1, (*column.levels, "")
                keys = np.unique(person * width + column.codes).tolist()
                cells = ((key // width, levels[key % width]) for key in keys)
                if any(text in labels or (owner in telling and telling[owner] in text) for owner, text in cells):
                    found.add(name)
    return sorted(found)


def _is_telling(label: str) -> bool:
    """A short id, such as 12 or S1, may mean anything."""
    return len(label) >= (4 if label.isdigit() else 3)


def _all_rows(record: Record) -> Iterator[tuple[Table, Ints]]:
    """Every file of data, in any history, with the number of each row's owner; 0 where rows have no id."""
    for history, numbers in record.histories():
        for delta in (history.delta(name) for _, _, name in history.deltas()):
            yield delta, numbers[delta.person * bool(delta.participant)]
