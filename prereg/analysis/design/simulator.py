"""Runs one chunk of studies through a stopping rule, and keeps nothing of them but counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from prereg.analysis import rule
from prereg.analysis.design.generators import Sizes, Studies, StudyGenerator
from prereg.analysis.design.truths import World
from prereg.analysis.rule import Sides
from prereg.analysis.sample import about
from prereg.plan.stopping import Sequential
from prereg.table import Ints, Mask

OUTCOMES = (1, -1, 0)


@dataclass(frozen=True, eq=False)
class StudyCounts:
    """Counts of studies. Whole numbers add up to the same in any order."""

    ends: Ints
    """[h1 or h0 or inconclusive, look]"""
    met: Ints
    """[rightly or misleadingly, look]: those that end with the rule's condition met."""
    misleading: int
    each: Ints
    """[hypothesis, h1 or h0 or inconclusive or misleading]"""

    def __add__(self, other: "StudyCounts") -> "StudyCounts":
        return StudyCounts(*(vars(self)[name] + vars(other)[name] for name in vars(self)))


@dataclass(frozen=True, eq=False)
class Simulator:
    """One scenario under one schedule of looks."""

    world: World
    generators: Mapping[str, StudyGenerator]
    """Of each simulated hypothesis, in the order of the world's truths."""
    monitored: Sequence[str]
    stopping: Sequential | None
    sizes: Sizes
    seed: int
    streams: Mapping[str, int]
    """Hypotheses with the same stream get the same random numbers, and so the same data."""

    @property
    def studies_at_once(self) -> int:
        """How many studies make one chunk."""
        return min(generator.studies_at_once(self.sizes) for generator in self.generators.values())

    def run(self, chunk: int, studies: int) -> StudyCounts:
        """Simulates one chunk of studies. Its number and the seed fix its random numbers."""
        started, right = {}, []
        for name, generator in self.generators.items():
            seeds = np.random.SeedSequence(self.seed, spawn_key=(chunk, self.streams[name])).spawn(2)
            for_effects, for_data = map(np.random.default_rng, seeds)
            with about(generator.judge.hypothesis):
                effects, sides = self.world.truths[name].draw(for_effects, studies, generator.judge)
                started[name] = generator.start(for_data, effects, self.sizes)
            right.append(sides)
        return self._tally(*self._until_stop(started, studies), np.array(right))

    def _until_stop(self, started: Mapping[str, Studies], studies: int) -> tuple[Ints, Sides]:
        """The look at which each study ends, and the verdicts there ([hypothesis, study])."""
        last = len(self.sizes.amounts)
        stops, final = np.empty(studies, dtype=np.intp), np.empty((len(started), studies), dtype=np.int8)
        running, done = np.arange(studies), 0
        while len(running):
            step = min(generator.looks_at_once(len(running), done) for generator in self.generators.values())
            looks = slice(done, min(done + step, last))
            verdicts = np.array([self._advance(name, each, looks) for name, each in started.items()])
            ends = self._is_met(verdicts)
            ends[-1] |= looks.stop == last
            continuing = np.asarray(~ends.any(axis=0))
            ended = np.flatnonzero(~continuing)
            at = ends[:, ended].argmax(axis=0)
            stops[running[ended]], final[:, running[ended]] = done + at, verdicts[:, at, ended]
            running, done = running[continuing], looks.stop
            for each in started.values():
                each.keep(continuing)
        return stops, final

    def _advance(self, name: str, studies: Studies, looks: slice) -> Sides:
        with about(self.generators[name].judge.hypothesis):
            return studies.advance(looks)

    def _of_monitored(self, values: Sides) -> Sides:
        return values[[name in self.monitored for name in self.generators]]

    def _is_met(self, verdicts: Sides) -> Mask:
        """A fixed design has done its job when every monitored hypothesis has met a threshold."""
        sides = self._of_monitored(np.sign(verdicts) * (np.abs(verdicts) == 2))
        return rule.is_met(self.stopping, list(sides)) if self.stopping else np.asarray(sides.all(axis=0))

    def _tally(self, stops: Ints, verdicts: Sides, right: Sides) -> StudyCounts:
        def by_look(studies: Mask) -> Ints:
            return np.bincount(stops[studies], minlength=len(self.sizes.amounts))

        sides = np.sign(verdicts)
        deciding, met = self._of_monitored(sides), self._is_met(verdicts)
        joint = deciding[0] * (deciding == deciding[0]).all(axis=0)
        misled = self._of_monitored(sides == -right).any(axis=0)
        return StudyCounts(
            ends=np.array([by_look(joint == side) for side in OUTCOMES]),
            met=np.array([by_look(met & ~misled), by_look(met & misled)]),
            misleading=int(misled.sum()),
            each=np.array([(sides == side).sum(axis=1) for side in (*OUTCOMES, -right)]).T,
        )
