"""A plan's design with its settings resolved: what is simulated, how, and at which sizes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from prereg.analysis.decisions import facts_asked
from prereg.analysis.design.generators import ROWS_AT_ONCE, Sizes, StudyGenerator, TableGenerator, generator_for
from prereg.analysis.design.judge import Judge
from prereg.analysis.design.labs import LabsGenerator
from prereg.analysis.design.simulator import SimulatedBranch, Simulator
from prereg.analysis.design.truths import World, check_ids, is_in_own_units, worlds
from prereg.analysis.sample import about
from prereg.errors import Action, InputError, suggest
from prereg.expressions import parse
from prereg.expressions.tree import Reference, walk
from prereg.methods.meta_analysis import MetaAnalysis
from prereg.methods.population import Population
from prereg.plan.conditions import facts_in
from prereg.plan.design_settings import DesignSettings
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.shapes import shape_finder
from prereg.plan.stopping import MOST_LOOKS, Sequential

STUDIES, STUDIES_AS_TABLES = 10_000, 500


class Experiment:
    """The hypotheses and scenarios to simulate, and how each hypothesis's studies are made."""

    def __init__(self, plan: Plan, settings: DesignSettings) -> None:
        self.stopping = plan.stopping if isinstance(plan.stopping, Sequential) else None
        self.by_precision = bool(self.stopping and self.stopping.precision)
        self.monitored = [each for each in plan.monitored if each.aim == "test" or self.by_precision]
        if not self.monitored:
            cause = "No hypothesis of this plan weighs evidence, so there is no outcome to simulate."
            raise InputError.of(cause, "Give a hypothesis the aim test, or stop by precision.")
        self.plan, self.settings, self._shape_of = plan, settings, shape_finder(plan)
        self._check_names()
        split = plan.data.columns.get(plan.split_by or "")
        self.labs = (settings.levels or {}).get(plan.split_by or "") or len((split and split.levels) or ())
        tested = (each for each in plan.hypotheses if each.role == "confirmatory" and each.aim == "test")
        pooled = [each for each in tested if each.test.pools and not self._why_not_pooled(each.test.pools)]
        self.worlds = list(worlds(plan, self.monitored, pooled, settings))
        self.simulated = [each for each in plan.hypotheses if any(each.id in world.truths for world in self.worlds)]
        self._asked_of = {text: self._having_columns_of(text) for text in facts_asked(plan)}
        self.branches = {each.id: list(self._branches(each)) for each in self.simulated}
        is_quick = all(generator.is_quick for generator in self.generators(list(self.branches)))
        self.studies = settings.studies or (STUDIES if is_quick else STUDIES_AS_TABLES)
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

    def population(self, hypothesis: Hypothesis) -> Population:
        """What its simulation assumes besides the effect."""
        return replace(self.settings.population(hypothesis.id), in_own_units=is_in_own_units(hypothesis))

    def generators(self, names: Sequence[str]) -> list[StudyGenerator]:
        """What makes the data of these hypotheses and their branches."""
        return [branch.generator for name in names for branch in self.branches[name]]

    def simulator(self, world: World, looks: Sequence[int]) -> Simulator:
        """What runs one scenario under one schedule of looks."""
        count, monitored = self.plan.stopping.count, [hypothesis.id for hypothesis in self.monitored]
        groups = max(self.branches[name][0].generator.groups for name in monitored) if count == "per_group" else 1
        sizes = Sizes(np.array(looks) * groups, count == "rows")
        if any(each.keeps_rows and each.rows(sizes)[-1] > ROWS_AT_ONCE for each in self.generators([*world.truths])):
            cause = f"This test is simulated row by row, and a study would have more than {ROWS_AT_ONCE:,} rows."
            raise InputError.of(cause, "Simulate fewer participants or trials.", action=Action("design", "n"))
        # A fixed design is a sequential one with one look. Alpha is spent by the size that is simulated.
        schedule = {"looks": tuple(looks), "min_n": looks[0], "max_n": looks[-1], "every": None, "monitor": monitored}
        stopping = (self.stopping or Sequential(design="sequential", looks=(1,))).model_copy(update=schedule)
        branches = {name: self.branches[name] for name in world.truths}
        facts = {
            text: branches[name][0].generator if name in branches else float(self.is_assumed_true(text))
            for text, name in self._asked_of.items()
        }
        streams = {name: self.stream(self.plan.hypothesis(name)) for name in branches}
        plan = self.plan.model_copy(update={"stopping": stopping})
        return Simulator(plan, world, branches, facts, looks, sizes, self.settings.seed, streams)

    def stream(self, hypothesis: Hypothesis) -> int:
        """The number of its random stream. Hypotheses that make the same test of the same table share one."""
        tested = [(each.test, each.steps) for each in self.plan.hypotheses]
        return tested.index((hypothesis.test, hypothesis.steps))

    def facts(self) -> dict[str, str]:
        """What the simulated hypotheses' conditions ask of the data, each with whose data answer it, if any."""
        asked = (text for each in self.simulated for _, condition in each.conditions for text in facts_in(condition))
        return {text: self._asked_of[text] for text in asked}

    def is_assumed_true(self, fact: str) -> bool:
        """A fact that is not simulated lets a hypothesis be tested, and takes no branch."""
        return any(fact in facts_in(each.only_if) for each in self.simulated if each.only_if)

    def _having_columns_of(self, fact: str) -> str:
        """The first simulated hypothesis whose test reads every column of the fact; empty if there is none."""
        columns = {node.column for node in walk(parse(fact)) if isinstance(node, Reference)}
        having = (each for each in self.simulated if columns <= {use.column for use in each.test.uses()})
        return next((each.id for each in having if not each.test.pools), "")

    def _branches(self, hypothesis: Hypothesis) -> Iterator[SimulatedBranch]:
        is_monitored, instead = hypothesis in self.monitored, hypothesis.instead or ()
        with about(hypothesis):
            if not (is_monitored or hypothesis.aim == "test"):
                raise InputError.of("It only estimates, so it has no outcome to simulate.", "Give it no effect.")
            registered = self._generator(hypothesis, as_tables=bool(instead) or hypothesis.id in self.facts().values())
            for number, branch in enumerate(hypothesis.branches):
                refuses_singular = any(later.when == "singular" for later in instead[number:])
                judge = Judge(branch, self.stopping if is_monitored else None, refuses_singular)
                if not number or _can_share(registered, hypothesis, branch):
                    yield SimulatedBranch(registered, judge)
                elif branch.test.parameter.symbol == hypothesis.test.parameter.symbol:
                    yield SimulatedBranch(self._generator(branch, as_tables=True), judge)
                else:
                    cause = f"Branch {number} has other columns and another scale, so its true effect is not known."
                    raise InputError.of(cause, "Simulate a copy of the plan that has that test alone.")

    def _generator(self, hypothesis: Hypothesis, *, as_tables: bool) -> StudyGenerator:
        test, population = hypothesis.test, self.population(hypothesis)
        test.describe_simulation(population)
        if not test.pools:
            return (TableGenerator if as_tables else generator_for)(test, self._shape_of(hypothesis), population)
        if refusal := self._why_not_pooled(test.pools):
            raise refusal
        assert isinstance(test, MetaAnalysis)
        in_each = self.plan.hypothesis(test.pools)
        return LabsGenerator(test, population, self.labs, in_each.test, self._generator(in_each, as_tables=False))

    def _why_not_pooled(self, source: str) -> InputError | None:
        if not self.labs:
            mend = f"List the levels of {self.plan.split_by}, or give their number."
            return InputError.of("The number of labs is not known.", mend, action=Action("design", "levels"))
        if self.plan.hypothesis(source).test.parameter.null is None:
            cause = f"{source} is simulated on another scale than the one that is pooled."
            return InputError.of(cause, "Simulate a meta-analysis of estimates with their standard errors instead.")
        return None

    def _check_names(self) -> None:
        if isinstance(self.settings.sd, dict):
            check_ids(self.plan, self.settings.sd, "An SD")
        known = [use.column for each in self.plan.hypotheses for branch in each.branches for use in branch.test.uses()]
        known += [self.plan.split_by] if self.plan.split_by else []
        for term in (*(self.settings.random_sd or ()), *(self.settings.levels or ())):
            for name in (name.strip() for name in term.split(":") if name.strip() not in known):
                raise InputError.of(f"A setting is given for {term}, but no test uses {name}.", suggest(name, known))


def _can_share(generator: StudyGenerator, hypothesis: Hypothesis, branch: Hypothesis) -> bool:
    """Whether a branch's test can be run on the data that are simulated for the registered one."""
    if not isinstance(generator, TableGenerator):
        return branch.test.pools == hypothesis.test.pools
    table, test = generator.pilot, branch.test
    if any(use.column not in table.columns for use in test.uses()):
        return False
    return bool(test.selects(table).any()) and (test.takes_trials(table.participant) or table.people == len(table))
