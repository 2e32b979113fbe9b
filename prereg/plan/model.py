"""The plan, format 1."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from prereg.errors import suggest
from prereg.keys.base import CorrectedDefault, Fault, KeyPath, Label, Model, Name, Prose, missing
from prereg.plan.columns import DataSpec
from prereg.plan.conditions import hypotheses_in
from prereg.plan.decision import Correction, Thresholds
from prereg.plan.design_settings import DesignSettings
from prereg.plan.hypothesis import Hypothesis, Steps
from prereg.plan.presentation import Demographics, Labels, Scales, SomeMeans
from prereg.plan.standard import Standard
from prereg.plan.stopping import Fixed, PlannedStopping, Sequential, Stopping
from prereg.steps import Step
from prereg.words import PARTICIPANTS, Unit

MOST_HYPOTHESES = 500
MOST_STEPS = 500


class Plan(Model):
    """An analysis plan for prereg."""

    format: Literal[1]
    """The version of the plan format."""
    title: Annotated[Prose, Field(max_length=1000)]
    """The title of the study."""
    authors: tuple[Name, ...] = ()
    """Who is responsible for it."""
    background: Prose | None = None
    """What the study is about, and the questions that it asks."""
    design: Prose | None = None
    """The conditions, how participants are assigned to them, and who is blind to what."""
    recruitment: Prose | None = None
    """Who takes part, and how they are found."""
    measures: Prose | None = None
    """What is measured, and how."""
    existing_data: Prose | None = None
    """What data existed, and who had seen them, when the plan was locked."""
    extends: Name | None = None
    """The path, from the plan's folder, of a lab standard whose steps, priors and thresholds the plan inherits."""
    without: Annotated[dict[Label, Prose], Field(min_length=1)] | None = None
    """The ids of the standard's steps that this plan leaves out, each with the reason."""
    standard: Standard | None = None
    """The standard as it stood. It is filled in when the plan is read."""
    data: DataSpec
    """The columns to read, and how participants arrive."""
    split_by: Name | None = None
    """A declared column, such as the lab. The whole analysis is also run for each of its values alone."""
    steps: Annotated[tuple[Step, ...], Field(max_length=MOST_STEPS)] = ()
    """Exclusions and transformations, in the order in which they run."""
    shared_steps: Annotated[dict[Name, Annotated[Steps, Field(min_length=1)]], Field(max_length=100)] | None = None
    """Lists of steps by name, which a hypothesis takes among its own steps with `{use: NAME}`."""
    hypotheses: Annotated[tuple[Hypothesis, ...], Field(min_length=1, max_length=MOST_HYPOTHESES)]
    """What is tested."""
    evidence: Thresholds | None = None
    """How large a Bayes factor must be to count, for every hypothesis that has no thresholds of its own."""
    corrections: Annotated[tuple[Correction, ...], Field(min_length=1, max_length=MOST_HYPOTHESES)] | None = None
    """Families of hypotheses whose p values are corrected for multiple testing."""
    rounding: Literal["merged", "kept"] | None = None
    """Whether computed values that differ only by rounding error count as equal (the default), or as different."""
    stopping: Stopping
    """When collection ends."""
    design_analysis: DesignSettings | None = None
    """What to simulate in order to judge the design, for the Stage 1 document."""
    labels: Labels | None = None
    """How documents name each column, with its unit, as in `{rt: reaction time (ms)}`, and each of its levels."""
    demographics: Demographics | None = None
    """A table of who took part."""
    descriptives: SomeMeans | None = None
    """Tables of means, each of a whole design."""
    figures: SomeMeans | None = None
    """Figures of means with their intervals, each of a whole design."""
    reliability: Scales | None = None
    """The scales whose internal consistency is reported."""

    @model_validator(mode="after")
    def _write_out_defaults(self) -> Self:
        tests = {hypothesis.id: hypothesis.test for hypothesis in self.hypotheses}
        for hypothesis in self.hypotheses:
            for branch in hypothesis.branches:
                if branch.test.pools in tests:
                    branch.test.pool(tests[branch.test.pools])
            if any(branch.decide is None for branch in hypothesis.branches):
                hypothesis._fill(evidence=self.evidence)
                if hypothesis.aim == "test" and hypothesis.evidence is None:
                    raise missing(("evidence",))
        if isinstance(self.stopping, Sequential):
            self.stopping._fill(monitor=tuple(hypothesis.id for hypothesis in self.monitored))
        return self

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        """Rounding error arises only where a step computes something."""
        if any(not step.is_exclusion for _, step in self.all_steps()):
            reason = "Computed values that differed only by rounding error were taken to be different."
            yield CorrectedDefault("rounding", "kept", "merged", reason)

    @property
    def monitored(self) -> tuple[Hypothesis, ...]:
        """The hypotheses whose sample is counted and whose evidence stops collection."""
        if isinstance(self.stopping, PlannedStopping) and self.stopping.monitor:
            return tuple(hypothesis for hypothesis in self.hypotheses if hypothesis.id in self.stopping.monitor)
        return self.monitored_by_default

    @property
    def monitored_by_default(self) -> tuple[Hypothesis, ...]:
        """The confirmatory hypotheses or, if there are none, all of them."""
        # A pooled hypothesis has studies for its sample, not participants.
        counted = tuple(hypothesis for hypothesis in self.hypotheses if not hypothesis.test.pools)
        counted = tuple(hypothesis for hypothesis in counted if not hypothesis.per_split) or counted
        return tuple(hypothesis for hypothesis in counted if hypothesis.role == "confirmatory") or counted

    @property
    def unit(self) -> Unit:
        """What arrives: participants, unless every test takes its rows for studies, or for counts."""
        units = {each.test.unit for each in self.hypotheses if not each.test.pools}
        return units.pop() if len(units) == 1 else PARTICIPANTS

    @property
    def size_unit(self) -> Unit:
        """What the stopping rule's sizes are in."""
        if self.stopping.count == "per_group":
            return Unit(f"{self.unit.one} per group", f"{self.unit.many} per group")
        return Unit("row", "rows") if self.stopping.count == "rows" else self.unit

    @property
    def counted_subsamples(self) -> list[str]:
        """The monitored hypotheses that are counted after a filter of their own, which may leave a subgroup."""
        if isinstance(self.stopping, Fixed) and self.stopping.setting("counted") == "after_steps":
            return []
        return [each.id for each in self.monitored if not each.instead and any(step.kept_when() for step in each.steps)]

    def hypothesis(self, name: str) -> Hypothesis:
        """The hypothesis with this id."""
        return next(hypothesis for hypothesis in self.hypotheses if hypothesis.id == name)

    @property
    def by_id(self) -> dict[str, Hypothesis]:
        """The hypotheses by their ids."""
        return {hypothesis.id: hypothesis for hypothesis in self.hypotheses}

    def unknown_id(self, path: KeyPath, name: str) -> Fault:
        """The fault of a key that names a hypothesis which is not there."""
        return Fault(path, f"There is no hypothesis {name}.", suggest(name, self.by_id))

    def stage(self, settled: Collection[str] = ()) -> list[str]:
        """The hypotheses whose samples are counted, once these have been settled for others to come `after` them."""

        @cache
        def collecting_for(name: str) -> set[str]:
            waiting = [other for other in self.hypothesis(name).after or () if other not in settled]
            return set().union(*map(collecting_for, waiting)) or {name}

        monitored = [hypothesis.id for hypothesis in self.monitored]
        if not isinstance(self.stopping, Sequential):
            return monitored
        return sorted(set().union(*map(collecting_for, monitored)) - set(settled)) or monitored

    def family_of(self, name: str) -> Correction | None:
        """The correction that covers this hypothesis, if any."""
        return next((family for family in self.corrections or () if name in family.hypotheses), None)

    def waits_on(self, hypothesis: Hypothesis) -> set[str]:
        """The hypotheses that must be decided before this one can be."""
        conditions = [condition for _, condition in hypothesis.conditions]
        # A corrected p value rests on the branch that each other member of the family takes.
        if family := self.family_of(hypothesis.id):
            members = (other for other in self.hypotheses if other.id in family.hypotheses)
            conditions += [branch.when for other in members for branch in other.instead or ()]
        return {*(hypothesis.after or ()), *(name for condition in conditions for name in hypotheses_in(condition))}

    def by_shared_name(self, steps: Sequence[Step]) -> Iterator[str | Step]:
        """These steps, with each run of them that is under `shared_steps` given as its name."""
        shared = sorted((self.shared_steps or {}).items(), key=lambda item: (-len(item[1]), item[0]))
        while steps:
            name, run = next(((name, run) for name, run in shared if tuple(steps[: len(run)]) == run), (None, ()))
            yield name or steps[0]
            steps = steps[len(run) or 1 :]

    def all_steps(self) -> Iterator[tuple[KeyPath, Step]]:
        """The common steps and then those of each hypothesis and its branches, with their paths."""
        for position, step in enumerate(self.steps):
            yield ("steps", position), step
        for number, hypothesis in enumerate(self.hypotheses):
            for position, step in enumerate(hypothesis.steps):
                yield ("hypotheses", number, "steps", position), step
            for place, branch in enumerate(hypothesis.instead or ()):
                for position, step in enumerate(branch.steps or ()):
                    yield ("hypotheses", number, "instead", place, "steps", position), step

    def all_variants(self) -> list[Step]:
        """Every step as registered, and as each of its alternatives changes it."""
        return [variant for _, step in self.all_steps() for _, variant in step.variants() if variant]
