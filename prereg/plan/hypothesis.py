"""A hypothesis: a claim, a test, and two priors on the test's parameter."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from prereg.evidence import priors
from prereg.evidence.distributions import PriorCurve, prior_curve
from prereg.keys.base import TIE, Label, Model, Number, Positive, Prose
from prereg.keys.priors import Point, Prior
from prereg.methods import AnyTest
from prereg.methods.base import Direction, Series
from prereg.plan.default_robustness import across_families, from_rough_maximum
from prereg.steps import Step
from prereg.table import Floats

Evidence = Literal["h1", "h0", "inconclusive"]
Threshold = Annotated[Number, Field(gt=1)]


class Thresholds(Model):
    """How strong evidence must be to count."""

    h1: Threshold
    """A BF10 of at least this is evidence for H1."""
    h0: Threshold
    """A BF01 of at least this is evidence for H0."""

    @property
    def log_bounds(self) -> tuple[float, float]:
        """The log BF10 at or below which H0 has the evidence, and that at or above which H1 has."""
        return -math.log(self.h0) + TIE, math.log(self.h1) - TIE

    def judge(self, log_bf10: float | None) -> Evidence:
        """Which threshold the log Bayes factor meets, if any."""
        low, high = self.log_bounds
        if log_bf10 is not None and log_bf10 >= high:
            return "h1"
        return "h0" if log_bf10 is not None and log_bf10 <= low else "inconclusive"


class Interpretation(Model):
    """What each outcome will be taken to mean."""

    h1: Prose | None = None
    """If the evidence is for H1."""
    h0: Prose | None = None
    """If the evidence is for H0."""
    inconclusive: Prose | None = None
    """If it is for neither."""


class Range(Model):
    """Values of the parameter. An end that is left out is open."""

    lower: Number | None = None
    """The smallest value."""
    upper: Number | None = None
    """The largest value."""

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.ends[0] >= self.ends[1] or self.lower is self.upper is None:
            raise ValueError("A range needs a lower or an upper end, in that order. Write it like {upper: 70}.")
        return self

    @property
    def ends(self) -> tuple[float, float]:
        return -math.inf if self.lower is None else self.lower, math.inf if self.upper is None else self.upper


class Hypothesis(Model):
    """One claim and how it is tested."""

    id: Annotated[Label, Field(max_length=60)]
    """A short name, such as H1."""
    claim: Prose | None = None
    """The claim, in a sentence."""
    role: Literal["confirmatory", "check", "exploratory"] = "confirmatory"
    """Confirmatory; an outcome-neutral check, such as a manipulation check; or exploratory."""
    aim: Literal["test", "estimate"] = "test"
    """Whether to weigh H1 against H0, or only to estimate the parameter under the prior `h1`."""
    steps: Annotated[tuple[Step, ...], Field(max_length=200)] = ()
    """Steps for this hypothesis alone, which run after the common ones."""
    test: AnyTest
    """How the data are reduced to a statistic."""
    direction: Literal["both", "greater", "less"] = "both"
    """Cuts h1 and the robustness priors at the null value. Greater means first named minus second named."""
    h1: Prior
    """What the theory predicts: the prior of the parameter under H1."""
    h0: Prior | None = None
    """The prior under H0 (default: a point at the null value)."""
    robustness: Annotated[tuple[Prior, ...], Field(max_length=100)] = ()
    """Other reasonable priors for H1 (default: a set across families, matched to h1)."""
    rough_maximum: Positive | None = None
    """The largest plausible effect. Adds Dienes's uniform, half-normal and normal priors to `robustness`."""
    evidence: Thresholds | None = None
    """Thresholds for this hypothesis (default: the plan's)."""
    requires: tuple[Label, ...] = ()
    """Checks that must pass; otherwise this hypothesis is reported as untested."""
    passes_on: Literal["h1", "h0"] | None = None
    """For a check: the evidence with which it passes (default: h1)."""
    prior_odds: Positive | None = None
    """The odds of H1 to H0 before the data, to get a posterior probability."""
    probabilities: Annotated[tuple[Range, ...], Field(max_length=20)] = ()
    """Ranges of the parameter whose prior and posterior probability are reported."""
    question: Prose | None = None
    """The research question that it answers."""
    rationale: Prose | None = None
    """Why the test is sensitive enough to answer it."""
    interpretation: Interpretation | None = None
    """What each outcome will be taken to mean."""
    theory: Prose | None = None
    """The theory that the outcome could show to be wrong."""

    @model_validator(mode="after")
    def _write_out_defaults(self) -> Self:
        parameter = self.test.parameter
        if parameter.null is not None:
            self._fill(h0=Point(family="point", value=parameter.null))
        if self.role == "check":
            self._fill(passes_on="h1")
        listed = self.robustness
        if self.rough_maximum and self.null is not None:
            added = from_rough_maximum(self.rough_maximum, self.null, self.side)
            stated = [prior.model_copy(update={"justification": None}) for prior in (self.h1, *listed)]
            listed += tuple(prior for prior in added if prior not in stated)
        if not listed and self.aim == "test":
            listed = across_families(self.h1, self.h0, parameter, self.null, self.side)
        self.__dict__["robustness"] = listed
        return self

    @property
    def side(self) -> Direction:
        """The direction as the numerical core takes it."""
        return None if self.direction == "both" else self.direction

    @property
    def null(self) -> float | None:
        """The null value, at which a direction cuts; `None` for a test of many parameters."""
        return self.h0.point if self.h0 and self.h0.point is not None else self.test.parameter.null

    @property
    def has_exact_null(self) -> bool:
        """Whether H0 is one value or one model, and not a range of values."""
        return self.h0 is None or self.h0.point is not None

    def side_of(self, prior: Prior) -> Direction:
        """The direction that cuts this prior. It cuts h0 only if that is a half-normal with no side of its own."""
        return self.side if prior is not self.h0 or prior.needs_side(self.null or 0) else None

    @property
    def thresholds(self) -> Thresholds:
        """Its own thresholds, or else the plan's."""
        assert self.evidence, "the plan writes its thresholds into each hypothesis"
        return self.evidence

    @property
    def null_prior(self) -> priors.Prior | None:
        """h0 as the numerical core takes it; `None` where the test has its H0 built in."""
        return self.h0.build() if self.h0 else None

    def log_bf10(self, series: Series, prior: Prior | None = None) -> Floats:
        """The log Bayes factor of each statistic, under h1 or a `prior` in its place; NaN where there is none."""
        return series.log_bf10((prior or self.h1).build(), self.null_prior, self.side)

    def curve_of(self, prior: Prior, direction: Direction) -> PriorCurve:
        """A prior as it lies on the parameter. A test of many parameters has a size, from 0, in its place."""
        parameter = self.test.parameter
        bounds = (0 if self.null is None else parameter.lower), parameter.upper
        return prior_curve(prior.build(), bounds, self.null or 0, direction, arcsine=parameter.arcsine)
