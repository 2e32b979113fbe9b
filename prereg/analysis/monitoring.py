"""Takes the looks in order, until the rule is met or the data run out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

import numpy as np

from prereg.analysis import schedule
from prereg.analysis.decisions import Decisions, facts_asked, facts_of
from prereg.analysis.fit import EVIDENCE, decided_of, number
from prereg.analysis.measures import Measures, credible_intervals, measure
from prereg.analysis.pipeline import Pipeline
from prereg.analysis.results import Look
from prereg.analysis.rule import Sides, sides_by_precision
from prereg.analysis.sample import Sample, about
from prereg.methods.series import Series
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.stopping import Precision, Sequential
from prereg.table import Floats, Mask, Table

FIRST_BATCH = 16


@dataclass(eq=False)
class Trail:
    """One hypothesis's looks."""

    looks: list[Look] = field(default_factory=list)
    series: list[tuple[Series, int]] = field(default_factory=list)
    """The statistics of each batch of looks, and how many of those looks were taken. Empty if it has branches."""


@dataclass(eq=False)
class Monitoring:
    trails: dict[str, Trail]
    ends: list[int] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    stopped_by: Literal["evidence", "precision", "size"] | None = None

    def settled(self, plan: Plan, looks: int) -> dict[str, bool]:
        """Those hypotheses that another comes `after` and that were settled at one of the first `looks`."""
        trails = {name: self.trails[name].looks[:looks] for name in _awaited(plan)}
        return {name: True for name, trail in trails.items() if any(look.evidence != "inconclusive" for look in trail)}


def _awaited(plan: Plan) -> set[str]:
    return {name for hypothesis in plan.hypotheses for name in hypothesis.after or ()}


def monitor(
    plan: Plan, arrived: Table, common: Pipeline, samples: Mapping[str, Sample], counted: Mapping[str, Sample]
) -> Monitoring:
    """Takes each look that is due. A new stage takes up the schedule at the size of its own samples."""
    found, stopping = Monitoring({name: Trail() for name in samples}), plan.stopping
    stage = [counted[name] for name in plan.stage()]
    due = _observed(schedule.looks(arrived, stage, stopping), plan, common, samples)
    # Batches that double keep the arithmetic on arrays, and at most half of it wasted beyond the stop.
    is_costly = any(hypothesis.test.has_costly_fit for hypothesis in plan.hypotheses)
    while not found.stopped_by and (looks := list(islice(due, 1 if is_costly else max(FIRST_BATCH, len(found.ends))))):
        batch = _Batch(plan, samples, found, looks)
        met = batch.stops(stopping) if isinstance(stopping, Sequential) else np.zeros(len(looks), dtype=bool)
        opens = batch.opens_a_stage()
        last = int(np.append((met | opens)[:-1], True).argmax())
        for name, trail in found.trails.items():
            trail.looks += islice(batch.looks(name), last + 1)
            trail.series += [] if samples[name].hypothesis.instead else [(batch.series[name][0], last + 1)]
        found.ends += batch.ends[: last + 1]
        found.counts += batch.counts[: last + 1]
        count = found.counts[-1]
        if opens[last]:
            stage = [counted[name] for name in plan.stage(found.settled(plan, len(found.ends)))]
            due = _observed(schedule.looks(arrived, stage, stopping, found.ends[-1]), plan, common, samples)
            count = schedule.count_at(stage, found.ends[-1], stopping.count)
        if met[last] and count >= stopping.sizes[0]:
            found.stopped_by = "precision" if isinstance(stopping, Sequential) and stopping.precision else "evidence"
        elif count >= stopping.sizes[-1]:
            found.stopped_by = "size"
    return found


_Due = tuple[int, int, dict[str, float]]
"""A look: how many rows had arrived, the sample size, and the facts that conditions ask for."""


def _observed(
    due: Iterator[tuple[int, int]], plan: Plan, common: Pipeline, samples: Mapping[str, Sample]
) -> Iterator[_Due]:
    """Takes each statistic while the prepared tables of that look are still cached."""
    asks = bool(facts_asked(plan))
    for end, count in due:
        for sample in samples.values():
            with about(sample.hypothesis):
                sample.look(end)
        yield end, count, facts_of(plan, common.at(end)) if asks else {}


class _Batch:
    """Successive looks, decided together."""

    def __init__(self, plan: Plan, samples: Mapping[str, Sample], before: Monitoring, looks: Sequence[_Due]) -> None:
        self.plan, self.samples = plan, samples
        self.ends, self.counts = [end for end, _, _ in looks], [count for _, count, _ in looks]
        self.series: dict[str, dict[int, Series]] = {name: {} for name in samples}
        self.sizes = {name: np.zeros(len(looks), dtype=np.intp) for name in samples}
        self.intervals: dict[str, Floats] = {}
        self.robustness: dict[str, Floats] = {}
        self.decisions = Decisions(
            plan,
            (len(looks),),
            self._measure,
            lambda: {text: np.array([facts[text] for _, _, facts in looks]) for text in looks[0][2]},
            [*before.counts, *self.counts],
            len(before.counts) + np.arange(len(looks)),
            before.settled(plan, len(before.ends)),
            in_sequence=True,
        )

    def _measure(self, name: str, branch: int, wanted: Mask) -> Measures:
        sample = self.samples[name]
        with about(sample.hypothesis):
            sizes, self.series[name][branch] = sample.collect(self.ends, branch, wanted)
            self.sizes[name][wanted] = sizes
            return measure(sample.hypothesis.branches[branch], self.series[name][branch])

    def stops(self, stopping: Sequential) -> Mask:
        """The looks at which the stopping rule is met."""
        sides = {}
        for hypothesis in self.plan.monitored:
            sides[hypothesis.id] = self.decisions[hypothesis.id].sides
            with about(hypothesis):
                if stopping.precision:
                    sides[hypothesis.id] = self._by_precision(hypothesis, stopping.precision)
                elif stopping.robust:
                    sides[hypothesis.id] = self._if_robust(hypothesis)
        return self.decisions.stops(sides)

    def opens_a_stage(self) -> Mask:
        """The looks by which a hypothesis that another comes `after` has newly been settled."""
        opens = np.zeros(len(self.ends), dtype=bool)
        for name in _awaited(self.plan) - self.decisions.settled.keys():
            opens |= self.decisions.has_been_settled(name)
        return opens

    def _branches(self, hypothesis: Hypothesis) -> Iterator[tuple[Hypothesis, Series, Mask]]:
        """Each branch that was computed, with its statistics and the looks that take it."""
        for branch, series in self.series[hypothesis.id].items():
            yield hypothesis.branches[branch], series, self.decisions[hypothesis.id].branch == branch

    def _by_precision(self, hypothesis: Hypothesis, precision: Precision) -> Sides:
        name = hypothesis.id
        ends = self.intervals[name] = np.full((2, len(self.ends)), np.nan)
        for branch, series, taken in self._branches(hypothesis):
            ends[:, taken] = credible_intervals(branch, series, precision.level)[:, taken]
        return np.asarray(sides_by_precision(ends[0], ends[1], precision) * self.decisions.is_tested(name))

    def _if_robust(self, hypothesis: Hypothesis) -> Sides:
        name, most = hypothesis.id, max(len(branch.robustness) for branch in hypothesis.branches)
        sides, logs = self.decisions[name].sides.copy(), np.full((most, len(self.ends)), np.nan)
        for branch, series, taken in self._branches(hypothesis):
            for row, prior in zip(logs, branch.robustness, strict=False):
                measures = measure(branch, series, prior)
                row[taken] = measures.log_bf10[taken]
                sides[taken & (self.decisions.as_if(name, measures).sides != sides)] = 0
        self.robustness[name] = logs
        return sides

    def looks(self, name: str) -> Iterator[Look]:
        """The hypothesis at each look."""
        decision, none = self.decisions[name], np.empty((0, len(self.ends)))
        robustness, intervals = (found.get(name, none).T.tolist() for found in (self.robustness, self.intervals))
        logs, sides, branches = decision.measures.log_bf10.tolist(), decision.sides.tolist(), decision.branch.tolist()
        tested = self.decisions.is_tested(name).tolist()
        for at, decided in enumerate(decided_of(self.samples[name].hypothesis, decision)):
            yield Look(
                n=int(self.sizes[name][at]),
                log_bf10=number(logs[at]),
                evidence=EVIDENCE[sides[at]],
                decided=decided,
                branch=branches[at],
                tested=tested[at],
                p=decided.p,
                alpha=decided.alpha,
                robustness=tuple(map(number, robustness[at])),
                interval=tuple(intervals[at]) if intervals[at] and number(intervals[at][0]) is not None else None,
            )
