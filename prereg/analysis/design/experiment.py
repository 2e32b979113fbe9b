"""A plan's design with its settings resolved: what is simulated, how, and at which sizes."""

from collections.abc import Sequence

import numpy as np

from prereg.analysis.design.generators import ROWS_AT_ONCE, Sizes, StudyGenerator, TableGenerator, generator_for
from prereg.analysis.design.judge import Judge
from prereg.analysis.design.simulator import Simulator
from prereg.analysis.design.truths import World, check_ids, worlds
from prereg.analysis.sample import about
from prereg.errors import Action, InputError
from prereg.keys.shape import Shape
from prereg.plan.checks.consistency import shapes
from prereg.plan.design_settings import DesignSettings
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.stopping import MOST_LOOKS, Sequential

STUDIES, STUDIES_AS_TABLES = 10_000, 500


class Experiment:
    """The hypotheses and scenarios to simulate, and how each hypothesis's studies are made."""

    def __init__(self, plan: Plan, settings: DesignSettings) -> None:
        self.plan, self.settings = plan, settings
        self.stopping = plan.stopping if isinstance(plan.stopping, Sequential) else None
        self.by_precision = bool(self.stopping and self.stopping.precision)
        self.monitored = [each for each in plan.monitored if each.aim == "test" or self.by_precision]
        if not self.monitored:
            cause = "No hypothesis of this plan weighs evidence, so there is no outcome to simulate."
            raise InputError.of(cause, "Give a hypothesis the aim test, or stop by precision.")
        if isinstance(settings.sd, dict):
            check_ids(plan, settings.sd, "An SD")
        self.worlds = list(worlds(plan, self.monitored, settings))
        self.simulated = [each for each in plan.hypotheses if any(each.id in world.truths for world in self.worlds)]
        prepared = shapes(plan)
        self.generators = {each.id: self._generator(each, prepared[each.id]) for each in self.simulated}
        as_tables = any(isinstance(generator, TableGenerator) for generator in self.generators.values())
        self.studies = settings.studies or (STUDIES_AS_TABLES if as_tables else STUDIES)
        self.n = settings.n or max(plan.stopping.sizes, default=0)
        if not self.n:
            cause = "An open design has no sample size to simulate."
            raise InputError.of(cause, "Give one, here or in the plan's design_analysis.", action=Action("design", "n"))

    def looks(self, n: int) -> list[int]:
        """The plan's schedule, had its n or max_n been this."""
        if not self.stopping:
            return [n]
        if self.stopping.looks:
            return [*(size for size in self.stopping.sizes if size < n), n]
        earlier = range(self.stopping.sizes[0], n, self.stopping.every or 1)
        if len(earlier) >= MOST_LOOKS:
            raise InputError.of(f"A max_n of {n:,} makes more than {MOST_LOOKS:,} looks.", "Lower it, or raise every.")
        return [*earlier, n]

    def simulator(self, world: World, looks: Sequence[int]) -> Simulator:
        """What runs one scenario under one schedule of looks."""
        count, monitored = self.plan.stopping.count, [hypothesis.id for hypothesis in self.monitored]
        groups = max(self.generators[name].groups for name in monitored) if count == "per_group" else 1
        sizes = Sizes(np.array(looks) * groups, count == "rows")
        generators = {name: self.generators[name] for name in world.truths}
        if any(generator.keeps_rows and generator.rows(sizes)[-1] > ROWS_AT_ONCE for generator in generators.values()):
            cause = f"This test is simulated row by row, and a study would have more than {ROWS_AT_ONCE:,} rows."
            raise InputError.of(cause, "Simulate fewer participants or trials.", action=Action("design", "n"))
        streams = {name: self.stream(self.plan.hypothesis(name)) for name in generators}
        return Simulator(world, generators, monitored, self.stopping, sizes, self.settings.seed, streams)

    def stream(self, hypothesis: Hypothesis) -> int:
        """The number of a hypothesis's random stream. Hypotheses that make the same test of the same table share it."""
        tested = [(each.test, each.steps) for each in self.plan.hypotheses]
        return tested.index((hypothesis.test, hypothesis.steps))

    def _generator(self, hypothesis: Hypothesis, shape: Shape) -> StudyGenerator:
        test, population = hypothesis.test, self.settings.population(hypothesis.id)
        is_monitored = hypothesis in self.monitored
        with about(hypothesis):
            if test.pools or not (is_monitored or hypothesis.aim == "test"):
                raise InputError.of("It pools others or only estimates, so it is not simulated.", "Give it no effect.")
            test.describe_simulation(population)
            judge = Judge(hypothesis, self.stopping if is_monitored else None)
            return generator_for(judge, shape, population)
