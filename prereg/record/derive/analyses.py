"""Any version of the plan on the data as they stood after any entry. `run` and `verify` both go through here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from prereg.analysis import Analysis, Examination, assessed, examine
from prereg.analysis.brief import brief
from prereg.analysis.other_orders import OtherOrders, other_orders
from prereg.analysis.results import Progress, Weight
from prereg.errors import InputError, NumericalError
from prereg.plan.model import Plan
from prereg.plan.stopping import Fixed, Sequential
from prereg.record.derive.datasets import arrived, by_time, data_digest, unordered_batches
from prereg.record.derive.scripts import NoOutputError, Scripts
from prereg.record.format.entries import Run, Summary
from prereg.record.format.record import Record
from prereg.record.results import Outcome
from prereg.table import Dataset

CANNOT_RUN = (InputError, NumericalError)
_KEPT = 8


@dataclass(frozen=True, eq=False)
class Analyst:
    """Analyses a record, and remembers recent analyses. `at` and `by` are always the numbers of entries."""

    record: Record
    scripts: Scripts
    _plans: dict[tuple[str, tuple[str, ...]], Plan] = field(default_factory=dict)
    _examinations: dict[tuple[int, int, int], Examination] = field(default_factory=dict)
    _assessed: dict[Examination, Analysis] = field(default_factory=dict)

    @classmethod
    def of(cls, record: Record, allow_scripts: bool = False, sources: Mapping[str, bytes] | None = None) -> "Analyst":
        """An analyst for a record. `sources` has scripts that the record does not hold yet, by hash."""
        return cls(record, Scripts(record, allow_scripts, sources))

    def on(self, record: Record) -> "Analyst":
        """The same analyst for a longer copy of its record."""
        return replace(self, record=record)

    def rewound(self, record: Record) -> "Analyst":
        """The same analyst for the record without its last run, which changed nothing, so its analyses still hold."""
        last, data = len(self.record), record.now.data
        kept = {
            (plan, data, data if by == last else by): one
            for (plan, at, by), one in self._examinations.items()
            if at == last
        }
        return replace(self, record=record, _examinations=kept)

    def plan(self, at: int, plan_hash: str | None = None) -> Plan:
        """The plan in force after entry `at`, or an edit of it, with its late hypotheses made exploratory."""
        key = plan_hash or self.record.after(at).plan_hash, self.late(at, plan_hash)
        if key not in self._plans:
            self._plans[key] = _demoted(self.record.plan(key[0]), key[1])
        return self._plans[key]

    def late(self, at: int, plan_hash: str | None = None) -> tuple[str, ...]:
        """The hypotheses that were added or given another role after anyone arrived, except required checks."""
        state = self.record.after(at)
        if not state.anyone:
            return ()
        roles = {one.id: one.role for one in self.record.versions[state.unseen - 1].hypotheses}
        hypotheses = self.record.plan(plan_hash or state.plan_hash).hypotheses
        required = {name for one in hypotheses for name in one.requires}
        return tuple(
            one.id
            for one in hypotheses
            if one.role not in ("exploratory", roles.get(one.id)) and one.id not in required
        )

    def other_orders(self, at: int) -> OtherOrders | None:
        """If the order of the files decided a stop: how many other orders reach the same conclusion."""
        plan, finish = self.plan(at), self.record.after(at).finish
        examination = self.examination(plan, at)
        if not examination.monitoring.stopped_by or examination.monitoring.ends[0] == len(examination.arrived):
            return None
        dataset, runs = arrived(self.record, plan.data, at, finish or at)
        return other_orders(examination, unordered_batches(self.record, plan.data, dataset.main, runs))

    def examination(self, plan: Plan, at: int, by: int | None = None) -> Examination:
        """Runs a plan on the data after entry `at`. It takes those who had arrived by entry `by`, or by `finish`."""
        state = self.record.after(at)
        by = min(by or state.finish or at, at)
        key = id(plan), state.data, self.record.after(by).data
        if key not in self._examinations:
            if len(self._examinations) >= _KEPT:
                del self._examinations[next(iter(self._examinations))]
            dataset, runs = arrived(self.record.as_of(at), plan.data, at, by)
            self._examinations[key] = examine(plan, dataset, self.scripts, by_time(plan.data, dataset, runs))
        return self._examinations[key]

    def outcomes(self, plan: Plan, at: int, by: int | None = None) -> tuple[Outcome, ...]:
        """Each hypothesis's result in brief; empty if the plan can't be run on those data."""
        try:
            finish = self.record.after(at).finish
            return outcomes_of(brief(self.examination(plan, at, min(by or at, finish or at))).weights)
        except CANNOT_RUN:
            return ()

    def summary(self, at: int, plan: Plan | None = None) -> Summary:
        """The results that entry `at` should store, by default under the plan in force."""
        plan = plan or self.plan(at)
        registered, everything = self.examination(plan, at), self.examination(plan, at, at)
        found = brief(registered)
        all_data = found.all_data if everything is registered else brief(everything).all_data
        return summarise(self._progress(found.progress, everything, at), found.weights, all_data)

    def tests_unchanged(self, at: int) -> bool:
        """Whether run `at` leaves every tested row of those who had arrived before it as it was."""
        try:
            pair = [self.examination(self.plan(at), when, at - 1) for when in (at - 1, at)]
            before, after = (_tested_rows(examination) for examination in pair)
            return before == after and brief(pair[0]) == brief(pair[1])
        except CANNOT_RUN:
            return False

    def side_results(self, at: int, entry: Run) -> dict[str, tuple[Outcome, ...]]:
        """The `restated` and `as_edited` outcomes of a run, where it has any."""
        found, state = {}, self.record.after(at)
        if entry.arrived and entry.changes_data:
            found["restated"] = self.outcomes(self.plan(at), at, at - 1)
        if state.edit and state.file_hash:
            found["as_edited"] = self.outcomes(self.plan(at, state.file_hash), at)
        return found

    def analysis(self, plan: Plan, at: int, *, sensitivity: bool) -> Analysis:
        """The full results of a plan on the data after entry `at`."""
        registered, everything = self.examination(plan, at), self.examination(plan, at, at)
        analysis = self._with_sensitivity(registered) if sensitivity else registered.analysis
        hypotheses = analysis.hypotheses
        if everything is not registered:
            all_data = brief(everything).all_data
            hypotheses = tuple(one.model_copy(update={"all_data": all_data[one.id]}) for one in hypotheses)
        progress = self._progress(analysis.progress, everything, at)
        return analysis.model_copy(update={"hypotheses": hypotheses, "progress": progress})

    def _with_sensitivity(self, examination: Examination) -> Analysis:
        if examination not in self._assessed:
            try:
                self._assessed[examination] = assessed(examination)
            except NoOutputError:
                return examination.analysis
        return self._assessed[examination]

    def _progress(self, progress: Progress, everything: Examination, at: int) -> Progress:
        """After `finish`, whoever comes is surplus, whatever the rule would say."""
        if not self.record.after(at).finish:
            return progress
        late = everything.arrived.people - progress.arrived
        changes: dict[str, Any] = {"decision": "stop", "next_look": None, "arrived": progress.arrived + late}
        return progress.model_copy(
            update=changes | {"surplus": progress.surplus + late, "overrun": progress.overrun or late > 0}
        )


def summarise(progress: Progress, weights: Mapping[str, Weight], all_data: Mapping[str, Weight]) -> Summary:
    """Results in the form that the ledger stores."""
    return Summary(
        **progress.model_dump(include={"decision", "arrived", "count", "surplus", "overrun"}),
        outcomes=outcomes_of(weights),
        all_data=outcomes_of(all_data) if progress.surplus else (),
    )


def withheld(summary: Summary) -> Summary:
    """The same results without their outcomes, for a blind study."""
    return summary.model_copy(update={"outcomes": (), "all_data": ()})


def outcomes_of(weights: Mapping[str, Weight]) -> tuple[Outcome, ...]:
    """Each hypothesis's result in the form that the ledger stores."""
    return tuple(
        Outcome(
            id=name,
            n=one.n,
            log_bf10=one.log_bf10,
            evidence=one.evidence,
            p=one.decided.p,
            probability=one.decided.probability,
            branch=one.branch,
            split_evidence=one.split_evidence,
        )
        for name, one in weights.items()
    )


def _tested_rows(examination: Examination) -> list[str]:
    fits = examination.fits_at(len(examination.arrived))
    return [data_digest(Dataset(fit.table, {})) for fit in fits.values()]


def _demoted(plan: Plan, late: Iterable[str]) -> Plan:
    """An exploratory hypothesis does not decide the stop either, unless nothing else is left to."""
    if not (late := set(late)):
        return plan
    exploratory = {"role": "exploratory", "passes_on": None}
    hypotheses = tuple(one.model_copy(update=exploratory) if one.id in late else one for one in plan.hypotheses)
    stopping = plan.stopping
    monitored = stopping.monitor if isinstance(stopping, Fixed | Sequential) else None
    if others := tuple(name for name in monitored or () if name not in late):
        stopping = stopping.model_copy(update={"monitor": others})
    return plan.model_copy(update={"hypotheses": hypotheses, "stopping": stopping})
