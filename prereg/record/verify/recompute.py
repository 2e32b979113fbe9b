"""Deriving again everything that the ledger says of the data, and listing where it differs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from prereg.analysis import Examination
from prereg.analysis.brief import brief_until
from prereg.plan.model import Plan
from prereg.record.derive import data_changes
from prereg.record.derive.analyses import CANNOT_RUN, Analyst, summarise, withheld
from prereg.record.derive.scripts import NoOutputError
from prereg.record.format.entries import AnalysedEntry, Erasure, Run, Summary
from prereg.record.format.record import Record
from prereg.record.format.rows import NOBODY, distinct, without
from prereg.record.results import Outcome
from prereg.table import Ints, people_in

RELATIVE_TOLERANCE = 1e-9


def arrival_faults(record: Record) -> Iterator[str]:
    """Each place where the ledger's lists of who arrived, changed or came early disagree with the data."""
    people = record.arrivals[0]
    if len(distinct(people)) < len(people) or len(set(record.ids.values())) < len(record.ids):
        yield "A participant is recorded twice."
        return
    known = np.array([0, *record.ids, *record.redacted_ids])
    deltas = (delta for log in record.logs.values() for delta in log.deltas.values() if delta.participant)
    if not np.isin(distinct(*(people_in(delta.person) for delta in deltas)), known).all():
        yield "There are data of someone who has no id."
        return
    waiting, early, rule = NOBODY, np.zeros(record.highest + 1, dtype=bool), None
    for at, entry in record:
        if isinstance(entry, Run):
            touched = record.log(None).touched(at)
            waiting = distinct(waiting, touched)
            waiting = waiting[record.arrived_at[waiting] >= at]
            early[record.people(entry.early)] = True
            # Under an unchanged plan, only those whose rows were written can have become complete or early.
            amended, rule = rule != record.after(at).plan_hash, record.after(at).plan_hash
            candidates = waiting if amended else touched[record.arrived_at[touched] >= at]
            dated = people[record.arrivals[1] <= at] if amended else touched[record.arrived_at[touched] <= at]
            try:
                yield from (f"Entry {at} {fault}." for fault in _run_faults(record, at, entry, candidates))
            except CANNOT_RUN as error:
                yield f"Entry {at} holds data that its plan does not declare. {error.problems[0].cause}"
            if not early[data_changes.early_people(record, at, dated)].all():
                yield f"Entry {at} does not list everyone whose data are dated before the lock."


def _run_faults(record: Record, at: int, entry: Run, candidates: Ints) -> Iterator[str]:
    erased, data = list(record.erased), record.plan_at(at).data
    listed = record.people(entry.arrived)
    listed = listed[~np.isin(listed, erased)]
    found = data_changes.arrivals(record, at, np.append(listed, without(candidates, listed)))
    if record.is_pseudonymised and data.order == data.participant:
        listed, found = np.sort(listed), np.sort(found)
    if not np.array_equal(listed, found):
        yield "does not list those who arrived, in their order"
    changed = data_changes.changed_people(record, at)
    tables = set(data_changes.changed_tables(record, at))
    if not np.isin(changed, record.people(entry.changed)).all() or not tables <= set(entry.changed_tables):
        yield "changes recorded data, and does not say so"
    if entry.undoes and (entry.changed_tables or data_changes.undone(record, at, changed) != entry.undoes):
        yield "does not undo the changes that it says it does"


@dataclass(eq=False)
class Recomputation:
    """Recomputes each entry's results, last first, so that one analysis serves all runs that only added people."""

    analyst: Analyst
    differences: list[str] = field(default_factory=list)
    skipped: list[int] = field(default_factory=list)
    _later: Examination | None = None
    _people: int = 0
    """How many of the participants in `_later` had arrived at the entry in hand."""

    def run(self) -> None:
        """Fills `differences` and `skipped`."""
        record = self.analyst.record
        for at, entry in reversed(list(record)):
            if isinstance(entry, AnalysedEntry) and entry.results:
                self._check(at, entry, entry.results)
            if isinstance(entry, Run) and not entry.changes_data:
                self._people -= len(record.people(entry.arrived))
            elif isinstance(entry, Run | Erasure):
                self._later = None
        self.differences.reverse()

    def _check(self, at: int, entry: AnalysedEntry, results: Summary) -> None:
        record = self.analyst.record
        if at in record.unrecomputable:
            self.skipped.append(at)
            return
        try:
            found = list(self._differences(at, entry, results))
        except NoOutputError as error:
            if at < record.last_erasure:
                self.skipped.append(at)
                return
            found = [error.problems[0].cause]
        except CANNOT_RUN as error:
            found = [f"its plan can't be run on its data. {error}"]
        self.differences += [f"Entry {at}: {difference}" for difference in reversed(found)]

    def _differences(self, at: int, entry: AnalysedEntry, results: Summary) -> Iterator[str]:
        analyst = self.analyst
        hide = withheld if analyst.record.is_blind(at) else lambda summary: summary
        plan, quick = analyst.plan(at), self._from_later(at)
        if quick is None or any(_summary_differences(plan, results, hide(quick))):
            self._later = None
            yield from _summary_differences(plan, results, hide(analyst.summary(at)))
            self._later = analyst.examination(plan, at, at)
            self._people = self._later.arrived.people
        if isinstance(entry, Run) and (entry.restated or entry.as_edited) and at >= analyst.record.last_erasure:
            found = analyst.side_results(at, entry)
            edit = analyst.plan(at, analyst.record.after(at).file_hash)
            for key, under, what in (("restated", plan, " before the new arrivals"), ("as_edited", edit, " as edited")):
                if recorded := getattr(entry, key):
                    yield from _outcome_differences(under, recorded, found.get(key, ()), what)

    def _from_later(self, at: int) -> Summary | None:
        later = self._later
        if later is None or later.plan is not self.analyst.plan(at) or self.analyst.record.after(at).finish:
            return None
        try:
            found = brief_until(later, int(later.arrived.person.searchsorted(self._people)))
        except CANNOT_RUN:
            return None
        return summarise(found.progress, found.weights, found.all_data)


def _summary_differences(plan: Plan, recorded: Summary, found: Summary) -> Iterator[str]:
    for key in ("decision", "arrived", "count", "surplus", "overrun"):
        if getattr(recorded, key) != getattr(found, key):
            yield f"{key} is recorded as {getattr(recorded, key)}, but comes out as {getattr(found, key)}."
    yield from _outcome_differences(plan, recorded.outcomes, found.outcomes, "")
    yield from _outcome_differences(plan, recorded.all_data, found.all_data, " on all data")


def _outcome_differences(plan: Plan, recorded: Sequence[Outcome], found: Sequence[Outcome], what: str) -> Iterator[str]:
    if [one.id for one in recorded] != [one.id for one in found]:
        yield f"the hypotheses recorded{what} are not those that the plan gives."
        return
    for one, other in zip(recorded, found, strict=True):
        tolerance = plan.hypothesis(one.id).test.tolerance
        if (one.n, one.evidence) != (other.n, other.evidence) or not _close(one.log_bf10, other.log_bf10, tolerance):
            yield f"{one.id}{what} is recorded as {_said(one)}, but comes out as {_said(other)}."


def _close(one: float | None, other: float | None, tolerance: float) -> bool:
    if one is None or other is None:
        return one is other
    return math.isclose(one, other, rel_tol=RELATIVE_TOLERANCE, abs_tol=tolerance)


def _said(outcome: Outcome) -> str:
    log = "none" if outcome.log_bf10 is None else f"{outcome.log_bf10:.7f}"
    return f"log BF10 = {log} (n = {outcome.n:,}, {outcome.evidence})"
