"""A lab's standard: steps, priors and thresholds that plans inherit, and requirements that they must meet."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from prereg.keys.base import Count, Flag, Hash, Label, Model, Name, Prose
from prereg.keys.priors import Prior
from prereg.plan.decision import Alpha, Decide, Likely, Threshold, Thresholds
from prereg.steps import Step

Family = Literal["point", "normal", "cauchy", "student_t", "uniform", "beta", "moment"]


class Requirements(Model):
    """What a plan must do in order to be locked under the standard."""

    min_threshold: Threshold | None = None
    """The lowest threshold, for H1 or for H0, that a confirmatory hypothesis may have."""
    max_alpha: Alpha | None = None
    """The largest alpha, or 1 minus the level, where a p value or confidence interval decides a confirmatory test."""
    min_probability: Likely | None = None
    """The lowest probability, or level, where a posterior or a credible interval decides a confirmatory test."""
    correction: Flag | None = None
    """Where p values decide several confirmatory hypotheses, each is in a family under corrections."""
    min_n: Count | None = None
    """The smallest sample at which a study may stop, in the unit of its `stopping.count`."""
    check: Flag = False
    """Every confirmatory hypothesis requires a check, such as a manipulation check."""
    robustness_families: tuple[Family, ...] = ()
    """Families that every confirmatory test must be tried under, if they apply to it. A half-normal is a normal."""
    steps: tuple[Label, ...] = ()
    """The ids of shared steps that a plan may neither change nor leave out."""
    collected_at: Flag = False
    """The plan names the column that shows that the data came after the lock."""
    prose: Flag = False
    """The plan holds all the prose of a Stage 1 document."""

    def added_to(self, inherited: "Requirements") -> "Requirements":
        """The stricter of each."""
        keys = {}
        for key, own in self:
            theirs = getattr(inherited, key)
            both = [value for value in (theirs, own) if value is not None]
            stricter = min if key == "max_alpha" else max
            keys[key] = tuple(dict.fromkeys(theirs + own)) if isinstance(own, tuple) else stricter(both, default=None)
        return Requirements.model_validate(keys)


class Ancestor(Model):
    """A standard that this one extends."""

    name: Name
    """Its name."""
    version: Label
    """Its version."""
    hash: Hash
    """Its hash."""


class Standard(Model):
    """House rules for the plans of a lab."""

    format: Literal[1]
    """The version of the format."""
    name: Name
    """The name of the standard."""
    version: Annotated[Label, Field(max_length=60)]
    """Its version, to be raised with every change."""
    background: Prose | None = None
    """What the standard is for."""
    builds_on: Annotated[tuple[Ancestor, ...], Field(max_length=10)] = ()
    """The standards that it extends, nearest first. It is filled in when the file is read."""
    steps: Annotated[tuple[Step, ...], Field(max_length=200)] = ()
    """Steps that every plan inherits. Each needs an id."""
    priors: Annotated[dict[Name, Prior], Field(max_length=200)] = Field(default_factory=dict)
    """Priors by name, which a plan takes with `{use: NAME}`."""
    evidence: Thresholds | None = None
    """The thresholds of a plan that states none."""
    decide: Decide | None = None
    """What decides each tested hypothesis that does not say."""
    requirements: Requirements = Field(default_factory=Requirements)
    """What a plan must do in order to be locked."""

    @model_validator(mode="after")
    def _steps_can_be_named(self) -> Self:
        ids = [step.id for step in self.steps]
        if None in ids or len(set(ids)) < len(ids):
            raise ValueError("Plans refer to the steps of a standard by id. Give each step an id of its own.")
        if any(step.runs_script for step in self.steps):
            raise ValueError("A standard can't hold a script step. Put it in each plan, with the script beside it.")
        if unknown := [name for name in self.requirements.steps if name not in ids]:
            raise ValueError(f"The required step {unknown[0]} is not among the steps. Correct its id.")
        return self

    @property
    def label(self) -> str:
        """Its name and version."""
        return f"{self.name}, version {self.version}"
