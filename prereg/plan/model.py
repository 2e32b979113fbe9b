"""The plan, format 1."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from prereg.keys.base import KeyPath, Label, Model, Name, Prose
from prereg.plan.columns import DataSpec
from prereg.plan.design_settings import DesignSettings
from prereg.plan.hypothesis import Hypothesis, Thresholds
from prereg.plan.presentation import Demographics, Labels, Scales, SomeMeans
from prereg.plan.standard import Standard
from prereg.plan.stopping import Sequential, Stopping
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
    hypotheses: Annotated[tuple[Hypothesis, ...], Field(min_length=1, max_length=MOST_HYPOTHESES)]
    """What is tested."""
    evidence: Thresholds
    """How strong evidence must be to count, for every hypothesis that has no thresholds of its own."""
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
        for hypothesis in self.hypotheses:
            hypothesis._fill(evidence=self.evidence)
        if isinstance(self.stopping, Sequential):
            self.stopping._fill(monitor=tuple(hypothesis.id for hypothesis in self.monitored))
        return self

    @property
    def monitored(self) -> tuple[Hypothesis, ...]:
        """The hypotheses whose sample is counted and whose evidence stops collection."""
        if isinstance(self.stopping, Sequential) and self.stopping.monitor:
            return tuple(hypothesis for hypothesis in self.hypotheses if hypothesis.id in self.stopping.monitor)
        return self.monitored_by_default

    @property
    def monitored_by_default(self) -> tuple[Hypothesis, ...]:
        # A pooled hypothesis has studies for its sample, not participants.
        """The confirmatory hypotheses or, if there are none, all of them."""
        counted = tuple(hypothesis for hypothesis in self.hypotheses if not hypothesis.test.pools)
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

    def hypothesis(self, name: str) -> Hypothesis:
        """The hypothesis with this id."""
        return next(hypothesis for hypothesis in self.hypotheses if hypothesis.id == name)

    def all_steps(self) -> Iterator[tuple[KeyPath, Step]]:
        """The common steps and then each hypothesis's own, with their paths."""
        for position, step in enumerate(self.steps):
            yield ("steps", position), step
        for number, hypothesis in enumerate(self.hypotheses):
            for position, step in enumerate(hypothesis.steps):
                yield ("hypotheses", number, "steps", position), step

    def all_variants(self) -> list[Step]:
        """Every step as registered, and as each of its alternatives changes it."""
        return [variant for _, step in self.all_steps() for _, variant in step.variants() if variant]
