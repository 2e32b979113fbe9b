"""A study as it stands: the one view behind `run`, `status` and the report."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Literal

from prereg.analysis import Examination
from prereg.analysis.results import HypothesisResult
from prereg.data.read.account import FileAccount
from prereg.errors import PreregError
from prereg.plan.diff import diff_plans
from prereg.plan.model import Plan
from prereg.record.derive import timeline
from prereg.record.derive.analyses import CANNOT_RUN, Analyst
from prereg.record.derive.datasets import data_digest, name_of
from prereg.record.derive.deviations import WITHHELD, deviations, is_wording_only
from prereg.record.format.integrity import intact
from prereg.record.format.record import Record
from prereg.record.results import StudyState
from prereg.record.storage.folder import is_locked
from prereg.record.storage.location import find
from prereg.record.storage.plan_file import with_edit
from prereg.table import Dataset

Results = tuple[HypothesisResult, ...]


def open_snapshot(target: Path | BinaryIO) -> "Snapshot":
    """Opens a study from its plan, its record's folder or a bundle. Nothing is written, and no script is run."""
    found = find(target)
    record = intact(found.files)
    viewed, notes = with_edit(record, found.plan)
    if found.untidy and record.last_erasure == len(record):
        notes += ("The last erasure is not complete: the old files are still there, since they can't be replaced now.",)
    return Snapshot(record, Analyst.of(viewed), notes)


def plan_in_force(plan: Path) -> Plan | None:
    """The locked plan or its latest amendment; None if the plan is not locked."""
    if not is_locked(plan):
        return None
    record = intact(find(plan).files)
    return record.in_force


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A study as it stands: its record, its plans, its data and its results."""

    record: Record
    analyst: Analyst
    """Its record may have one more entry, for an edit that no command has recorded yet."""
    notes: tuple[str, ...] = ()
    trial: Literal["locked", "unlocked"] | None = None
    """For a dry run, what sort of plan it tried. `record` is then what there was before it."""
    inputs: tuple[FileAccount, ...] = ()
    """What was read from each file, if a run has just done so."""

    @property
    def plan(self) -> Plan:
        """The plan in force, with late hypotheses made exploratory."""
        return self.analyst.plan(self._now)

    @property
    def plans(self) -> tuple[Plan, ...]:
        """The lock and each amendment, as stored."""
        return self.analyst.record.versions

    @property
    def edited(self) -> Plan | None:
        """What the plan's file holds, if that is another valid plan."""
        record = self.analyst.record
        return record.plan(record.now.file_hash) if record.now.edit and record.now.file_hash else None

    @property
    def examination(self) -> Examination | None:
        """The analysis behind the results, with its prepared tables; None if there are no results to show."""
        return self.analyst.examination(self.plan, self._now) if self.state.hypotheses else None

    @cached_property
    def state(self) -> StudyState:
        """The results, the deviations and the history. They take every analysis and script that a report needs."""
        record, now, unlocked = self.analyst.record, self.analyst.record.now, self.trial == "unlocked"
        pending, log = record.pending(self._now), record.log(None)
        present = len(log.people(self._now))
        return StudyState(
            title=self.plan.title,
            plan_hash=now.plan_hash,
            record_hash=None if self.trial else self.record.head,
            decision="stop" if now.ended else "continue",
            deviations=() if unlocked else deviations(self.analyst, len(self.record), blind=self._blind),
            stage="unlocked" if unlocked else timeline.stage(record),
            ended=now.ended,
            interim=timeline.is_interim(record),
            blind=self._blind,
            inputs=self.inputs or next((run.read for at, run in record.runs() if at == now.run), ()),
            dry_run=bool(self.trial),
            simulated=now.simulated,
            arrived=present - len(pending),
            pending=tuple(name_of(record, person) for person in pending.tolist()),
            dropped=len(log.everyone()) - present,
            erased=len(record.erased),
            pseudonymised=record.is_pseudonymised,
            added_later=self.analyst.late(self._now),
            versions=() if unlocked else timeline.versions(self.record),
            timeline=() if unlocked else timeline.timeline(self.record),
            software=record.software,
            notes=(*self.notes, *self._remarks()),
            **self._results(),
        )

    def compute(self) -> StudyState:
        """Works out `state` now, for callers that need its errors or its calls of scripts before they go on."""
        return self.state

    @property
    def _now(self) -> int:
        return len(self.analyst.record)

    @property
    def _blind(self) -> bool:
        """A dry run does not end collection, so it lifts no blind."""
        record = self.record if self.trial == "locked" else self.analyst.record
        return self.trial != "unlocked" and record.is_blind()

    def _results(self) -> dict[str, Any]:
        now = self.analyst.record.now
        if not now.data:
            return {"hypotheses": (), "unavailable": "There are no data yet."}
        results: dict[str, Any] = {"hypotheses": ()}
        if now.results is None:
            results["unavailable"] = "The plan in force has not been run on the present data. Run it."
        else:
            analysis = self.analyst.analysis(self.plan, self._now, sensitivity=not self._blind)
            everything = self.analyst.examination(self.plan, self._now, self._now)
            digest = data_digest(Dataset(everything.arrived, everything.context.tables))
            results |= {"progress": analysis.progress, "data_digest": digest}
            if not self._blind:
                results |= {"hypotheses": analysis.hypotheses, "steps": analysis.steps}
                results["other_orders"] = self.analyst.other_orders(self._now)
        if self._blind:
            return results | {"unavailable": WITHHELD}
        return results | self._as_locked(sensitivity=True) | self._as_edited() | self._removed()

    def main_results(self) -> dict[str, Any]:
        """The results of the plan in force and of the lock, without sensitivity analyses."""
        now, results = self.analyst.record.now, dict[str, Any]()
        if self._blind or not now.data:
            return results
        if now.results:
            with suppress(*CANNOT_RUN):
                results["hypotheses"] = self.analyst.analysis(self.plan, self._now, sensitivity=False).hypotheses
        return results | self._as_locked(sensitivity=False)

    def _as_locked(self, *, sensitivity: bool) -> dict[str, Any]:
        record = self.analyst.record
        if len(record.now.versions) == 1:
            return {}
        results, note = self._latest_results(1, sensitivity=sensitivity)
        changes = diff_plans(record.versions[record.now.unseen - 1], record.in_force)
        return {"as_locked": results, "as_locked_note": note, "as_locked_first": not is_wording_only(changes)}

    def _latest_results(self, entry: int, *, sensitivity: bool) -> tuple[Results | None, str | None]:
        """The results of the version that this entry made, on the latest data it can run on, and a note if older."""
        record, plan, note = self.analyst.record, self.analyst.plan(entry), None
        name = "The plan as first locked" if entry == 1 else f"Version {len(record.after(entry).versions)} of the plan"
        earlier = {state.data for state in record.states if 0 < state.data < record.now.data}
        earlier = {at for at in earlier if record.as_of(at) is record}
        for at in (self._now, *sorted(earlier, reverse=True)):
            try:
                analysis = self.analyst.analysis(plan, at, sensitivity=sensitivity)
            except CANNOT_RUN as error:
                note = note or _why_not(name, error)
                continue
            if note:
                arrived = plan.unit.counted(analysis.progress.arrived)
                note += f" Its results are on the last data that it could run on, when {arrived} had arrived."
            return analysis.hypotheses, note
        return None, note

    def _removed(self) -> dict[str, Any]:
        kept, removed = {hypothesis.id for hypothesis in self.plan.hypotheses}, list[HypothesisResult]()
        notes = []
        for entry in reversed(self.analyst.record.now.versions[:-1]):
            if lost := {hypothesis.id for hypothesis in self.analyst.plan(entry).hypotheses} - kept:
                results, note = self._latest_results(entry, sensitivity=False)
                removed += [result for result in results or () if result.id in lost]
                kept |= lost if results else set()
                notes += [note] if note else []
        return {"removed": tuple(removed), "removed_note": " ".join(notes) or None}

    def _as_edited(self) -> dict[str, Any]:
        """An edit's results are shown only once it is recorded, or `status` could try analyses without trace."""
        record = self.analyst.record
        if not record.now.edit:
            return {}
        if (edit := record.now.file_hash) is None:
            return {"as_edited_unavailable": "The plan file is no longer a valid plan."}
        if not record.now.edit_run:
            return {"as_edited_unavailable": "The edit has not been run."}
        try:
            plan = self.analyst.plan(self._now, edit)
            return {"as_edited": self.analyst.analysis(plan, self._now, sensitivity=False).hypotheses}
        except CANNOT_RUN as error:
            return {"as_edited_unavailable": _why_not("The edited plan", error)}

    def _remarks(self) -> list[str]:
        now = self.analyst.record.now
        if now.excused and not now.finish and now.results and now.results.decision == "continue":
            return ["An erasure left the sample short of the rule. Collection stays ended unless more data arrive."]
        return []


def _why_not(plan: str, error: PreregError) -> str:
    return f"{plan} can't be run on the present data. {error.problems[0].cause}"
