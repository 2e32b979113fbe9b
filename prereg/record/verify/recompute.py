"""Computing every recorded result again, and listing where it differs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from prereg.analysis import Examination
from prereg.analysis.brief import brief_until
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.record.derive.analyses import CANNOT_RUN, Analyst, summarise, withheld
from prereg.record.derive.datasets import arrived, orders_across_runs
from prereg.record.derive.scripts import NoOutputError
from prereg.record.format.entries import AnalysedEntry, Erasure, Run, Summary, Undo
from prereg.record.format.record import scripts_of
from prereg.record.results import Outcome
from prereg.table import Ints

RELATIVE_TOLERANCE = 1e-9
SMALLEST_P = 1e-12  # p values are compared by their ratio, down to this.


@dataclass(eq=False)
class Recomputation:
    """Recomputes each entry's results, last first, so that one analysis serves all runs that only added people."""

    analyst: Analyst
    done: set[str]
    """The hashes of entries that have been checked, in this history or another."""
    differences: list[tuple[int, str]] = field(default_factory=list)
    """Each with the number of its entry."""
    skipped: list[int] = field(default_factory=list)
    borderline: list[int] = field(default_factory=list)
    """The entries whose conclusions come out again only within the numerical error of a threshold."""
    _later: Examination | None = None
    _people: int = 0
    """How many of the participants in `_later` had arrived at the entry in hand."""
    _runs: Ints | None = None
    """The run in which each of them arrived, where they need not stand in the order of their runs."""

    def run(self) -> None:
        """Fills `differences` and `skipped`."""
        record = self.analyst.record
        for at, entry in reversed(list(record)):
            if record.lines[at - 1].hash in self.done:
                break
            self.done.add(record.lines[at - 1].hash)
            if isinstance(entry, AnalysedEntry) and entry.results:
                self._check(at, entry, entry.results)
            if entry.kind == "run" and not entry.changes_data and not entry.late:
                self._people -= len(record.people(entry.arrived))
            elif isinstance(entry, Run | Erasure | Undo):
                self._later = None
        self.differences.reverse()

    def _check(self, at: int, entry: AnalysedEntry, results: Summary) -> None:
        record = self.analyst.record
        if not record.can_recompute(at):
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
        self.differences += [(at, difference) for difference in reversed(found)]

    def _differences(self, at: int, entry: AnalysedEntry, results: Summary) -> Iterator[str]:
        analyst = self.analyst
        hide = withheld if analyst.record.is_blind(at) else lambda summary: summary
        plan, quick = analyst.plan(at), self._from_later(at)
        if quick is None or any(_summary_differences(plan, results, hide(quick))):
            self._later = None
            if differences := list(_summary_differences(plan, results, hide(analyst.summary(at)))):
                # Another machine may put a Bayes factor that is within its error of a threshold on the other side.
                summaries = (hide(analyst.summary(at, moved)) for moved in _with_moved_thresholds(plan))
                if all(any(_summary_differences(plan, results, summary)) for summary in summaries):
                    yield from differences
                else:
                    self.borderline.append(at)
            self._later = analyst.examination(plan, at, at)
            self._people = self._later.arrived.people
            view = analyst.record.as_of(at)
            self._runs = arrived(view, plan.data, at, at)[1] if orders_across_runs(view, plan.data) else None
        if isinstance(entry, Run) and entry.late and not self._late_rows_are_idle(at):
            yield "rows that came late change a test, and it does not say so."
        if isinstance(entry, Run) and (entry.restated or entry.as_edited) and at >= analyst.record.last_erasure:
            found = analyst.side_results(at, entry)
            edit = analyst.plan(at, analyst.record.after(at).file_hash)
            for key, under, what in (("restated", plan, " before the new arrivals"), ("as_edited", edit, " as edited")):
                if recorded := getattr(entry, key):
                    yield from _outcome_differences(under, recorded, found.get(key, ()), what)

    def _late_rows_are_idle(self, at: int) -> bool:
        """An erasure takes the outputs of scripts with it, and with them the means to tell."""
        record = self.analyst.record
        return self.analyst.tests_unchanged(at) or (at < record.last_erasure and bool(scripts_of(record.plan_at(at))))

    def _from_later(self, at: int) -> Summary | None:
        later = self._later
        if later is None or later.plan is not self.analyst.plan(at) or self.analyst.record.after(at).finish:
            return None
        if self._runs is not None and (self._runs[: self._people] > at).any():
            return None
        try:
            found = brief_until(later, int(later.arrived.person.searchsorted(self._people)))
        except CANNOT_RUN:
            return None
        return summarise(found.progress, found.weights, found.all_data)


def _with_moved_thresholds(plan: Plan) -> Iterator[Plan]:
    """The plan with every threshold lowered by its test's tolerance, and then raised by it."""

    def moved(hypothesis: Hypothesis, sign: int) -> Hypothesis:
        if (own := hypothesis.evidence) is None:
            return hypothesis
        factor = math.exp(sign * max(branch.test.tolerance for branch in hypothesis.branches))
        thresholds = own.model_copy(update={"h1": own.h1 * factor, "h0": own.h0 * factor})
        return hypothesis.model_copy(update={"evidence": thresholds})

    for sign in (-1, 1):
        yield plan.model_copy(update={"hypotheses": tuple(moved(one, sign) for one in plan.hypotheses)})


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
        if not _agree(plan.hypothesis(one.id), one, other):
            yield f"{one.id}{what} is recorded as {_said(one)}, but comes out as {_said(other)}."


def _agree(hypothesis: Hypothesis, recorded: Outcome, found: Outcome) -> bool:
    if any(getattr(recorded, key) != getattr(found, key) for key in ("n", "evidence", "split_evidence", "branch")):
        return False
    tolerance = hypothesis.branches[found.branch].test.tolerance
    return recorded.erased or (
        _close(recorded.log_bf10, found.log_bf10, RELATIVE_TOLERANCE, tolerance)
        and _close(recorded.probability, found.probability, 0, tolerance)
        and _close(recorded.p, found.p, tolerance, SMALLEST_P)
    )


def _close(one: float | None, other: float | None, relative: float, absolute: float) -> bool:
    if one is None or other is None:
        return one is other
    return math.isclose(one, other, rel_tol=relative, abs_tol=absolute)


def _said(outcome: Outcome) -> str:
    log = "none" if outcome.log_bf10 is None else f"{outcome.log_bf10:.7f}"
    evidence = ", ".join(outcome.split_evidence) or outcome.evidence
    said = [f"log BF10 = {log}", f"branch {outcome.branch}" if outcome.branch else ""]
    said += [f"{key} = {value:.7g}" for key in ("p", "probability") if (value := getattr(outcome, key)) is not None]
    return f"{', '.join(filter(None, said))} (n = {outcome.n:,}, {evidence})"
