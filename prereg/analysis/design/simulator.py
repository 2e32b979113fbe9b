"""Runs one chunk of studies through the plan's decisions and stopping rule, and keeps nothing of them but counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from prereg.analysis.decisions import Decisions
from prereg.analysis.design.generators import Sizes, Studies, StudyGenerator
from prereg.analysis.design.judge import Judge
from prereg.analysis.design.truths import World
from prereg.analysis.measures import Measures
from prereg.analysis.rule import Sides
from prereg.analysis.sample import about
from prereg.plan.model import Plan
from prereg.table import Floats, Ints, Mask

OUTCOMES = (1, -1, 0)
MOST_BRANCHES = 21


@dataclass(frozen=True, eq=False)
class StudyCounts:
    """Counts of studies. Whole numbers add up to the same in any order."""

    ends: Ints
    """[h1 or h0 or inconclusive, look]"""
    met: Ints
    """[rightly or misleadingly, look]: those that end with the rule's condition met."""
    misleading: int
    each: Ints
    """[hypothesis, h1 or h0 or inconclusive or misleading or untested or not computable]"""
    branches: Ints
    """[hypothesis, branch]"""

    def __add__(self, other: "StudyCounts") -> "StudyCounts":
        return StudyCounts(*(vars(self)[name] + vars(other)[name] for name in vars(self)))


class SimulatedBranch(NamedTuple):
    """Where a branch's data come from, and how they are judged. Branches with one generator share their data."""

    generator: StudyGenerator
    judge: Judge


@dataclass(frozen=True, eq=False)
class Simulator:
    """One scenario under one schedule of looks."""

    plan: Plan
    """With that schedule."""
    world: World
    branches: Mapping[str, Sequence[SimulatedBranch]]
    """Of each simulated hypothesis, in the order of the world's truths."""
    facts: Mapping[str, StudyGenerator | float]
    """For each part of a condition that is about the data: whose tables it is asked of, or else its assumed value."""
    looks: Sequence[int]
    sizes: Sizes
    seed: int
    streams: Mapping[str, int]
    """Hypotheses with the same stream get the same random numbers, and so the same data."""

    @property
    def studies_at_once(self) -> int:
        """How many studies make one chunk."""
        return min(branch.generator.studies_at_once(self.sizes) for own in self.branches.values() for branch in own)

    def run(self, chunk: int, studies: int) -> StudyCounts:
        """Simulates one chunk of studies. Its number and the seed fix its random numbers."""
        started, effects = {}, {}
        for name, branches in self.branches.items():
            for_effects, for_data = np.random.SeedSequence(self.seed, spawn_key=(chunk, self.streams[name])).spawn(2)
            with about(self.plan.hypothesis(name)):
                effects[name] = self.world.truths[name].draw(np.random.default_rng(for_effects), studies)
                for generator in dict.fromkeys(branch.generator for branch in branches):
                    started[generator] = generator.start(np.random.default_rng(for_data), effects[name], self.sizes)
        return self._counted(*self._until_stop(started, studies), effects)

    def _until_stop(self, started: Mapping[StudyGenerator, Studies], studies: int) -> tuple[Ints, Mask, Sides]:
        """The look at which each study ends, whether the rule is met there, and each hypothesis's `outcomes` there."""
        stops, met = np.empty(studies, dtype=np.intp), np.empty(studies, dtype=bool)
        final = np.empty((4, len(self.branches), studies), dtype=np.int8)
        awaited = {other for name in self.branches for other in self.plan.hypothesis(name).after or ()}
        running, done, settled = np.arange(studies), 0, dict[str, Mask]()
        while len(running):
            step = min(generator.looks_at_once(len(running), done) for generator in started)
            looks = slice(done, min(done + step, len(self.looks)))
            batch = _Batch(self, started, looks, len(running), settled)
            is_met = batch.stops()
            ends = is_met.copy()
            ends[-1] |= looks.stop == len(self.looks)
            continuing = np.asarray(~ends.any(axis=0))
            ended = np.flatnonzero(~continuing)
            at = ends[:, ended].argmax(axis=0)
            settled = {name: batch.decisions.has_been_settled(name)[-1, continuing] for name in awaited}
            stops[running[ended]], met[running[ended]] = done + at, is_met[at, ended]
            final[:, :, running[ended]] = batch.outcomes(at, ended)
            del batch.decisions  # The two refer to each other, which would keep their arrays in memory.
            running, done = running[continuing], looks.stop
            for each in started.values():
                each.keep(continuing)
        return stops, met, final

    def _counted(self, stops: Ints, met: Mask, final: Sides, effects: Mapping[str, Floats]) -> StudyCounts:
        def by_look(studies: Mask) -> Ints:
            return np.bincount(stops[studies], minlength=len(self.looks))

        sides, taken, untested, not_computable = final
        misled = np.zeros(sides.shape, dtype=bool)
        for at, (name, branches) in enumerate(self.branches.items()):
            for number, branch in enumerate(branches):
                # A branch on another scale has the registered test's data, so what is true is read on that scale.
                is_alike = branch.judge.hypothesis.test.parameter.symbol == self._symbol(name)
                judge = branch.judge if is_alike else branches[0].judge
                misled[at] |= (taken[at] == number) & self.world.truths[name].misleads(sides[at], effects[name], judge)
        monitored = np.isin(list(self.branches), [each.id for each in self.plan.monitored])
        deciding, any_misled = sides[monitored], misled[monitored].any(axis=0)
        joint = deciding[0] * (deciding == deciding[0]).all(axis=0)
        return StudyCounts(
            ends=np.array([by_look(joint == side) for side in OUTCOMES]),
            met=np.array([by_look(met & ~any_misled), by_look(met & any_misled)]),
            misleading=int(any_misled.sum()),
            each=np.sum([*(sides == side for side in OUTCOMES), misled, untested, not_computable], axis=2).T,
            branches=np.array([np.bincount(own, minlength=MOST_BRANCHES) for own in taken]),
        )

    def _symbol(self, name: str) -> str:
        return self.plan.hypothesis(name).test.parameter.symbol


@dataclass(eq=False)
class _Batch:
    """Successive looks at the studies that are still running, decided as real looks are. Arrays are [look, study]."""

    simulator: Simulator
    started: Mapping[StudyGenerator, Studies]
    looks: slice
    studies: int
    settled: Mapping[str, Mask]
    _verdicts: dict[tuple[str, int], Floats] = field(default_factory=dict)
    _wanted: Mask | bool = True

    def __post_init__(self) -> None:
        for each in self.started.values():
            each.advance(self.looks)
        plan, counts = self.simulator.plan, self.simulator.looks
        numbers = np.arange(self.looks.start, self.looks.stop)[:, None]
        shape = len(numbers), self.studies
        self.decisions = Decisions(plan, shape, self._measure, self._facts, counts, numbers, self.settled, True)

    def stops(self) -> Mask:
        """Where the stopping rule is met."""
        monitored = (hypothesis.id for hypothesis in self.simulator.plan.monitored)
        return self.decisions.stops({name: self._sides(name, robust=True) for name in monitored})

    def outcomes(self, looks: Ints, studies: Ints) -> Sides:
        """At these stops: [side or branch or untested or not computable, hypothesis, study]."""
        # A hypothesis that the stop did not wait on is measured at the stop alone.
        self._wanted = np.zeros(self.decisions.shape, dtype=bool)
        self._wanted[looks, studies] = True
        found = []
        for name in self.simulator.branches:
            decision, failed = self.decisions[name], np.isnan(self.decisions[name].measures.computed[looks, studies])
            picked = (self._sides(name, robust=False), decision.branch, ~self.decisions.is_tested(name))
            found.append([*(values[looks, studies] for values in picked), failed])
        return np.array(found, dtype=np.int8).swapaxes(0, 1)

    def _measure(self, name: str, branch: int, wanted: Mask) -> Measures:
        generator, judge = self.simulator.branches[name][branch]
        if not (wanted := wanted & self._wanted).any():
            return Measures.none(wanted.shape)
        with about(judge.hypothesis):
            *measures, self._verdicts[name, branch] = self.started[generator].read(judge, wanted)
        return Measures(*measures)

    def _facts(self) -> dict[str, Floats]:
        return {
            text: np.array(source) if isinstance(source, float) else self.started[source].facts(text)
            for text, source in self.simulator.facts.items()
        }

    def _sides(self, name: str, *, robust: bool) -> Sides:
        """The decisions, but by precision where the rule is, and with `robust` only those that it counts."""
        decision = self.decisions[name]
        sides = decision.sides.copy()
        for number, (_, judge) in enumerate(self.simulator.branches[name]):
            if (verdicts := self._verdicts.get((name, number))) is None:
                continue
            if judge.precision:
                counted = (decision.branch == number) & self.decisions.is_tested(name)
                sides[counted] = np.nan_to_num(verdicts[counted]) / 2
            elif robust and judge.stopping and judge.stopping.robust:
                sides[(decision.branch == number) & (np.abs(verdicts) == 1)] = 0
        return sides
