"""What a merge takes over from another copy of a record (docs/record-format.md, "Merging").

`merge` writes what these functions give, and `verify` calls them again. `ours` is the record up to the merge.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from prereg.record.derive.data_changes import overwritten
from prereg.record.derive.row_matching import match_unchanged
from prereg.record.format.column_versions import TableName, differing, shared_values
from prereg.record.format.data_files import header_of
from prereg.record.format.ledger import write_people
from prereg.record.format.record import Record
from prereg.record.format.rows import NOBODY, by_person, distinct, stacked, without
from prereg.table import Ints, Mask, Table, people_in


@dataclass(frozen=True)
class Union:
    """The data of two copies together."""

    tables: dict[TableName, Table]
    """Each table that the other copy changes, as it then stands."""
    waiting: Ints
    """Who may arrive with the merge: those who arrived in the other copy, in that order, and then anyone pending."""
    left_out: int
    """How many participants' data, or lookup tables, could not be taken over."""


def shared_entries(ours: Record, theirs: Record) -> int:
    """How many entries two ledgers have in common."""
    return sum(one.hash == other.hash for one, other in zip(ours.lines, theirs.lines, strict=False))


def why_not_merged(ours: Record, theirs: Record) -> str:
    """Why `theirs` can't be merged into `ours`; empty if it can."""
    if not (shared := shared_entries(ours, theirs)):
        return "The two records were locked separately, so they are not copies of one record."
    if theirs.now.versions[-1] > shared and theirs.now.plan_hash != ours.now.plan_hash:
        return "The plan was amended in different ways in the two copies."
    if ours.now.run and theirs.now.run and ours.now.simulated != theirs.now.simulated:
        return "One copy holds made-up data, and the other real ones."
    return ""


def particulars(ours: Record, theirs: Record, numbers: Ints) -> dict[str, Any]:
    """What a merge's entry says of the other copy."""
    erased_there = numbers[[person for person, at in theirs.erased.items() if at <= len(theirs)]]
    erased_here = [person for person, at in ours.erased.items() if at <= len(ours)]
    return {
        "shared": shared_entries(ours, theirs),
        "n_seen": theirs.now.n_seen,
        "erased": write_people(without(distinct(erased_there), erased_here)),
        "simulated": theirs.now.simulated,
    }


def known_numbers(ours: Record, theirs: Record) -> Ints:
    """By their number in `theirs`, the number here of each participant whom both copies have; otherwise 0."""
    numbers = np.zeros(theirs.highest + 1, dtype=np.intp)
    here = dict(_first_recorded(ours))
    for entry_hash, people in _first_recorded(theirs):
        if entry_hash in here:
            numbers[people] = here[entry_hash]
    by_id = {label: person for person, label in ours.ids.items()}
    for person, label in theirs.ids.items():
        numbers[person] = by_id.get(label, numbers[person])
    other, own = _alike_rows(ours, theirs, numbers)
    numbers[other] = own
    return numbers


def with_new_numbers(ours: Record, numbers: Ints) -> Ints:
    """Gives the next free numbers to those who have none."""
    new, numbers = np.flatnonzero(numbers == 0)[1:], numbers.copy()
    numbers[new] = ours.highest + 1 + np.arange(len(new))
    return numbers


def union(ours: Record, theirs: Record, numbers: Ints) -> Union:
    """Takes whatever the other copy has changed since the two last agreed, unless this one has changed it too."""
    known = {line.hash for history, _ in ours.histories() for line in history.lines}
    base = theirs.until(sum(line.hash in known for line in theirs.lines))
    arrived_there = numbers[theirs.arrivals]
    fits = ours.data_specs[-1] == theirs.data_specs[-1]
    tables, conflicts, lookups, changed = {}, [], 0, []
    for name in theirs.logs:
        own = ours.rows(name)
        old, new = (_renumbered(record, name, numbers) for record in (base, theirs))
        if not len(people := differing(old, new)):
            continue
        own = own if own.columns else new.take(NOBODY)
        fits &= header_of(own) == header_of(new)
        if name is None or new.participant:
            taken, conflict = _choose(old, own, new, people, ours.arrivals, arrived_there)
            changed.append(people)
            conflicts.append(conflict)
            if fits and len(taken):
                parts = own.take(~np.isin(own.person, taken)), new.take(np.isin(new.person, taken))
                tables[name] = by_person(stacked(parts))
        elif fits and not len(differing(old, own)):
            tables[name] = new
        else:
            lookups += bool(len(differing(own, new)))
    if not fits:
        return Union({}, NOBODY, max(len(distinct(*changed)) + lookups, bool(changed)))
    present = people_in(tables.get(None, ours.rows()).person) if tables else NOBODY
    waiting = np.append(arrived_there[np.isin(arrived_there, present)], without(present, arrived_there))
    return Union(tables, without(waiting, ours.arrivals), len(distinct(*conflicts)) + lookups)


def _choose(old: Table, own: Table, new: Table, people: Ints, here: Ints, there: Ints) -> tuple[Ints, Ints]:
    """Of the `people` whom the other copy changed: whose rows to take from it, and whose are in conflict."""
    people = people[np.isin(people, differing(own, new))]
    contested: Mask = np.isin(people, differing(old, own))
    # Where someone was pending in one copy, the other may simply have more of their data.
    fuller_there = ~np.isin(people, here) & ~np.isin(people, overwritten(own, new)) & np.isin(people, new.person)
    fuller_here = ~np.isin(people, there) & ~np.isin(people, overwritten(new, own))
    return people[~contested | fuller_there], people[contested & ~fuller_there & ~fuller_here]


def _renumbered(record: Record, name: TableName, numbers: Ints) -> Table:
    rows = record.rows(name)
    return by_person(replace(rows, person=numbers[rows.person])) if name is None or rows.participant else rows


def _first_recorded(record: Record) -> Iterator[tuple[str, Ints]]:
    """For each entry that gave out numbers, in any of the record's histories: its hash, and those people here."""
    for history, numbers in record.histories():
        highest = 0
        for at, top in history.highest_by_entry():
            if top > highest:
                yield history.lines[at - 1].hash, numbers[highest + 1 : top + 1]
                highest = top


def _alike_rows(ours: Record, theirs: Record, numbers: Ints) -> tuple[Ints, Ints]:
    """Where rows have no ids: the other copy's new people who have an equal new row here, and their numbers here.

    Such a pair counts once. If they were two people, the next run on all the files adds one, which is no deviation.
    """
    own, other = ours.rows(), theirs.rows()
    if own.participant or other.participant:
        return NOBODY, NOBODY
    own, other = own.take(~np.isin(own.person, numbers)), other.take(numbers[other.person] == 0)
    matches = match_unchanged(own, other, shared_values(own, other))
    return other.person[matches >= 0], own.person[matches[matches >= 0]]
