"""Each deviation in full: what was registered, what happened, what had been seen, and its effect."""

from collections.abc import Sequence
from typing import Any

from prereg.plan.diff import Change, diff_plans
from prereg.plan.model import Plan
from prereg.plan.stopping import Sequential
from prereg.record.derive.analyses import Analyst
from prereg.record.derive.changed_cells import changed_cells, recorded_again, reread_cells
from prereg.record.derive.deviation_rules import FoundDeviation, find_deviations, stopped_otherwise
from prereg.record.format.entries import Amendment, Edit, Erasure, Merge, Run, Undo
from prereg.record.format.rows import distinct
from prereg.record.results import Deviation, Effect, Outcome
from prereg.words import counted, listed

Outcomes = Sequence[Outcome]
Details = dict[str, Any]
WITHHELD = "Results are withheld until collection has ended."


def deviations(analyst: Analyst, recorded: int, *, blind: bool) -> tuple[Deviation, ...]:
    """Every deviation in full. Only the first `recorded` entries are in the ledger; any other is a pending edit."""
    found = []
    for one in find_deviations(analyst.record):
        if one.record is analyst.record:
            found.append(_Account(analyst, one, blind).deviation(recorded))
        else:
            there = _Account(Analyst.of(one.record), one, blind).deviation(len(one.record))
            happened = f"{there.happened} This was in a copy of the record that was merged later."
            found.append(there.model_copy(update={"happened": happened, "version": None}))
    return tuple(found)


def is_wording_only(changes: Sequence[Change]) -> bool:
    """Whether changes to a plan leave every analysis as it was."""
    return all(change.kind == "wording" for change in changes)


class _Account:
    def __init__(self, analyst: Analyst, found: FoundDeviation, blind: bool) -> None:
        self.analyst, self.record, self.found = analyst, analyst.record, found
        self.first, self.last = found.entries[0], found.entries[-1]
        self.entry, self.before = self.record.entry(self.first), self.record.after(self.first - 1)
        self.plan = self.record.plan_at(self.first - 1)
        self.blind = blind

    def deviation(self, recorded: int) -> Deviation:
        seen, n_seen = self.before.last_results, self.record.n_seen(self.first - 1)
        details: Details = {"n_seen": n_seen, "seen": seen.outcomes if seen and n_seen else ()}
        details |= self._particulars()
        if self.blind:
            details |= {"seen": (), "effects": (), "effect_note": WITHHELD}
        return Deviation(
            id=self.found.id,
            kind=self.found.kind,
            declared=bool(self.found.declared_by),
            at=self.entry.at if self.first <= recorded else None,
            reverted=self.found.reverted,
            **details,
            **self._reasons(),
        )

    def _particulars(self) -> Details:
        by_kind = {
            "plan_edited": self._plan_edited,
            "amendment": self._amendment,
            "data_changed": self._erasure if isinstance(self.entry, Erasure) else self._data_changed,
            "data_before_lock": self._data_before_lock,
            "stopped_early": self._stopped_early,
            "overrun": self._overrun,
            "run_undone": self._run_undone,
            "copies_disagree": self._copies_disagree,
        }
        return by_kind[self.found.kind]()

    def _reasons(self) -> Details:
        if not (given := self.found.declared_by):
            return {}
        kind = "other" if isinstance(given[0], Erasure) else given[0].reason_kind
        reason = "\n\n".join(dict.fromkeys(entry.reason for entry in given))
        return {"reason": reason, "reason_kind": kind, "declared_at": given[0].at}

    def _found(self, at: int) -> Outcomes:
        """The results after an entry: as recorded or, where they were withheld or erased, worked out now."""
        state = self.record.after(at)
        stored = state.results.outcomes if state.results else ()
        if (stored and not stored[0].erased) or not state.data or not self.record.can_recompute(at):
            return stored
        return self._under(self.analyst.plan(at), at) or stored

    def _under(self, plan: Plan, at: int, by: int | None = None) -> Outcomes:
        return () if self.blind else self.analyst.outcomes(plan, at, by)

    def _plan_edited(self) -> Details:
        assert isinstance(self.entry, Edit)
        registered = f"Version {len(self.before.versions)} of the plan."
        if self.entry.plan_hash is None:
            happened = "The plan file was edited so that it is no longer a valid plan."
            return {"registered": registered, "happened": happened, "effect_note": "The edit can't be run."}
        changes = diff_plans(self.plan, self.record.plan(self.entry.plan_hash))
        details = {"registered": registered, **_changed("The plan file was edited", changes)}
        edits = set(self.found.entries)
        runs = [(at, one) for at, one in self.record if isinstance(one, Run) and self.record.after(at).edit in edits]
        if not runs:
            return details | {"effect_note": "The edit has not been run."}
        at, run = runs[-1]
        edited: Outcomes = run.as_edited
        if not edited and self.record.can_recompute(at):
            edited = self._under(self.analyst.plan(at, self.entry.plan_hash), at)
        note = "On the data when the edit was last run." if edited else "The edit can't be run on the recorded data."
        return details | _effects(self._found(at), edited, note)

    def _amendment(self) -> Details:
        number, now = len(self.before.versions), len(self.record)
        changes = diff_plans(self.plan, self.record.plan_at(self.first))
        details: Details = {"registered": f"Version {number} of the plan.", "version": number + 1}
        details |= _changed("The plan was amended", changes)
        elsewhere = (entry.n_seen for at, entry in self.record.merges() if entry.shared < self.first < at)
        details["n_seen"] = max([self.record.n_seen(self.first - 1), *elsewhere])
        if not details["n_seen"] and (held := len(self.record.pending(self.first))):
            details["happened"] += f" The record held incomplete data of {self.plan.unit.counted(held)} by then."
        if not self.record.now.data:
            return details | {"effect_note": "There are no data yet."}
        runs = (at for at, _ in self.record.runs() if at > self.first)
        run = next((at for at in runs if len(self.record.after(at).versions) > number), 0)
        if run and any(change.path.startswith("data") for change in changes):
            cells = reread_cells(self.record, run)
            details |= {"cells": cells.shown, "cell_count": cells.count}
        before, after = (self._under(self.analyst.plan(at), now) for at in (self.first - 1, self.first))
        if before and after:
            return details | _effects(before, after, "On the present data.")
        after = self._found(self.first) or (self._found(run) if run else ())
        note = "On the data at the time, since one of the two versions can't be run on the present data."
        return details | _effects(self._found(self.first - 1), after, note)

    def _data_changed(self) -> Details:
        assert isinstance(self.entry, Run)
        people = self.record.people(self.entry.changed)
        cells = changed_cells(self.record.as_of(self.first), self.first, self.entry)
        whose = [f"the recorded data of {self.plan.unit.counted(len(people))}"] if len(people) else []
        whose += [f"the table {table}" for table in self.entry.changed_tables]
        happened = f"A later run changed {listed(whose)}."
        if any(person in self.record.erased for person in people.tolist()):
            happened += " Changes to anyone who has since been erased can't be shown."
        after: Outcomes = self.entry.restated if self.entry.arrived else self._found(self.first)
        if not after and self.record.can_recompute(self.first):
            after = self._under(self.analyst.plan(self.first), self.first, self.first - 1)
        return {
            "registered": "Data stay as they were first recorded.",
            "happened": happened,
            "participants": len(people),
            "cells": cells.shown,
            "cell_count": cells.count,
            **_effects(self._found(self.first - 1), after, "On those who had arrived, before and after the change."),
        }

    def _erasure(self) -> Details:
        assert isinstance(self.entry, Erasure)
        people = self.record.people(self.entry.people)
        arrived = int((self.record.as_of(self.first).arrived_at[people] < self.first).sum())
        return {
            "registered": "Data stay as they were first recorded.",
            "happened": f"The data of {self.plan.unit.counted(len(people))} were erased ({arrived:,} had arrived).",
            "participants": len(people),
            "erased": len(people),
            **_effects(self._found(self.first - 1), self._found(self.first), "Before and after the erasure."),
        }

    def _data_before_lock(self) -> Details:
        runs = [self.record.entry(at) for at in self.found.entries]
        people = sum(len(self.record.people(run.early)) for run in runs if isinstance(run, Run))
        return {
            "registered": f"Data are collected after the lock, on {self.record.entry(1).at:%Y-%m-%d %H:%M} UTC.",
            "happened": f"The data of {self.plan.unit.counted(people)} are dated before the lock.",
            "participants": people,
            **_effects((), self._found(self.last), "These data are in the results."),
        }

    def _stopped_early(self) -> Details:
        results = self.record.after(self.first).results
        reached = self.plan.size_unit.counted(results.count) if results else self.plan.unit.counted(self.before.arrived)
        ended = next((at for at in reversed(range(1, self.first)) if self.record.after(at).ended), 0)
        if ended and isinstance(self.record.entry(ended + 1), Amendment):
            return {
                "registered": _rule(self.plan),
                "happened": f"Collection had ended, but an amendment left it short. It was ended again at {reached}.",
                **_effects(self._found(ended), self._found(self.first), "At the first stop, and at the end."),
            }
        return {
            "registered": _rule(self.plan),
            "happened": f"Collection was ended at {reached}, before the rule was met.",
            **_effects((), self._found(self.first), "What the registered sample would have shown is unknown."),
        }

    def _overrun(self) -> Details:
        results = self.record.after(self.last).results
        if results is None:  # A merge, after an amendment that has yet to be run.
            return {"registered": _rule(self.plan), "happened": "More data came after collection had ended."}
        stop = "collection was finished" if self.before.finish else "the stop"
        in_rows = self.plan.stopping.count == "rows" and not self.before.finish
        surplus = counted(results.surplus, "row") if in_rows else self.plan.unit.counted(results.surplus)
        return {
            "n_seen": self.record.after(self.first).n_seen,
            "registered": "Collection had been finished." if self.before.finish else _rule(self.plan),
            "happened": f"{surplus} came after {stop} at {self.plan.size_unit.counted(results.count)}.",
            "participants": 0 if in_rows else results.surplus,
            **_effects(
                results.outcomes, results.all_data or results.outcomes, "At the stop, which stands, and on all data."
            ),
        }

    def _run_undone(self) -> Details:
        assert isinstance(self.entry, Undo)
        at, now, unit = self.entry.run, len(self.record), self.plan.unit
        then, state = self.record.as_of(at), self.record.after(at)
        run = then.entry(at)
        assert isinstance(run, Run)
        arrived, changed = then.people(run.arrived), then.people(run.changed)
        happened = f"The run in entry {at} was set aside. It had brought {unit.counted(len(arrived))}"
        happened += f", changed the data of {len(changed):,} others" if len(changed) else ""
        happened += f", and said {'stop' if state.ended else 'continue'}."
        if then.is_blind(at - 1) and not then.is_blind(at):
            happened += " That had lifted the blind."
        if len(arrived):
            same, other = recorded_again(self.record, at, distinct(arrived))
            again = f" Of those it brought, there are now {same:,} with the same data and {other:,} with other data."
            happened += again if same or other else " None of those it brought is in the present data."
        return {
            "registered": "Every run counts.",
            "happened": happened,
            "participants": len(arrived) + len(changed),
            "seen": () if then.is_blind(at) else self._found(at),
            **_effects(self._found(at), self._found(now), "What the run showed, and the results now."),
        }

    def _copies_disagree(self) -> Details:
        assert isinstance(self.entry, Merge)
        there, said = self.record.merged_copy(self.entry).now, ["Another copy of the record was merged into this one."]
        if stopped_otherwise(self.record, self.first, self.entry):
            said.append(f"It had stopped with {self.plan.unit.counted(there.arrived)}, and concluded otherwise.")
        if self.entry.left_out:
            whose = counted(self.entry.left_out, "participant or lookup table", "participants or lookup tables")
            said.append(f"Its data on {whose} did not fit those here, and were not taken over.")
        theirs = there.results.outcomes if there.results else ()
        return {
            "n_seen": self.record.after(self.first).n_seen,
            "registered": "The study has one set of data, and stops once.",
            "happened": " ".join(said),
            **_effects(theirs, self._found(self.first), "In the other copy, and after the merge."),
        }


def _effects(registered: Outcomes, done: Outcomes, note: str) -> Details:
    before, after = ({outcome.id: outcome for outcome in side} for side in (registered, done))
    effects = [Effect(id=name, as_registered=before.get(name), as_done=after.get(name)) for name in before | after]
    return {"effects": effects, "effect_note": note if effects else "There are no results to compare."}


def _changed(opening: str, changes: Sequence[Change]) -> Details:
    wording_only = is_wording_only(changes)
    what = "in its wording alone" if wording_only else "in its analysis"
    happened = f"{opening} {what} ({counted(len(changes), 'change')})."
    return {"changes": changes, "wording_only": wording_only, "happened": happened}


def _rule(plan: Plan) -> str:
    end = f"at {plan.size_unit.counted(plan.stopping.sizes[-1])}" if plan.stopping.sizes else "when the source does"
    early = "at the first look that meets the rule, or " if isinstance(plan.stopping, Sequential) else ""
    return f"Collection ends {early}{end}."
