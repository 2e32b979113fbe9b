"""A hypothesis: a claim, a test, priors on the test's parameter, a rule that decides it, and any branches."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from prereg.evidence import priors
from prereg.evidence.distributions import PriorCurve, prior_curve
from prereg.expressions import Expression
from prereg.keys.base import Flag, KeyPath, Label, Model, Positive, Prose, missing
from prereg.keys.priors import Point, Prior
from prereg.methods import AnyTest
from prereg.methods.base import Direction
from prereg.methods.series import Series
from prereg.plan.conditions import FALLBACKS
from prereg.plan.decision import (
    ByBayesFactor,
    ByInterval,
    ByP,
    ByPosterior,
    Decide,
    Evidence,
    Range,
    Sidedness,
    Thresholds,
)
from prereg.plan.default_robustness import across_families, from_rough_maximum
from prereg.steps import Step
from prereg.table import Floats

__all__ = ["Branch", "Evidence", "Hypothesis", "Interpretation", "Steps", "Thresholds"]

Steps = Annotated[tuple[Step, ...], Field(max_length=200)]
Priors = Annotated[tuple[Prior, ...], Field(max_length=100)]


class Interpretation(Model):
    """What each outcome will be taken to mean."""

    h1: Prose | None = None
    """If the evidence is for H1."""
    h0: Prose | None = None
    """If the evidence is for H0."""
    inconclusive: Prose | None = None
    """If it is for neither."""


class Branch(Model):
    """Another analysis, for the case that a condition holds. Its keys replace those of the hypothesis."""

    when: Expression
    """A condition such as `skewness(rt) > 1` or `evidence("C1") == "h0"`; or `not_computable`, or `singular`."""
    reason: Prose | None = None
    """Why the analysis changes in that case."""
    steps: Steps | None = None
    """Steps in place of the hypothesis's own."""
    test: AnyTest | None = None
    """Another test."""
    direction: Sidedness | None = None
    """Another direction."""
    h1: Prior | None = None
    """Another prior under H1."""
    h0: Prior | None = None
    """Another prior under H0."""
    robustness: Priors | None = None
    """Other robustness priors."""
    decide: Decide | None = None
    """Another rule to decide by."""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.changes:
            raise ValueError("This branch changes nothing. Give it a test, steps, a prior or another way to decide.")
        return self

    @property
    def changes(self) -> dict[str, object]:
        """The keys that it gives."""
        return {key: value for key, value in self if key not in ("when", "reason") and value is not None}

    @property
    def is_fallback(self) -> bool:
        """Whether it is taken when the analysis before it fails, and not on a condition."""
        return self.when in FALLBACKS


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
    steps: Steps = ()
    """Steps for this hypothesis alone, which run after the common ones."""
    test: AnyTest
    """How the data are reduced to a statistic."""
    direction: Sidedness = "both"
    """Cuts h1 and the robustness priors at the null value. Greater means first named minus second named."""
    h1: Prior | None = None
    """What the theory predicts: the prior of the parameter under H1. Optional where a classical test decides."""
    h0: Prior | None = None
    """The prior under H0 (default: a point at the null value)."""
    robustness: Priors = ()
    """Other reasonable priors for H1 (default: a set across families, matched to h1)."""
    rough_maximum: Positive | None = None
    """The largest plausible effect. Adds Dienes's uniform, half-normal and normal priors to `robustness`."""
    evidence: Thresholds | None = None
    """Thresholds for this hypothesis (default: the plan's)."""
    decide: Decide | None = None
    """What decides it: the Bayes factor (the default), a p value, an interval or a posterior probability."""
    instead: Annotated[tuple[Branch, ...], Field(min_length=1, max_length=20)] | None = None
    """Other analyses, each with its condition. The first whose condition holds is the one that counts."""
    only_if: Expression | None = None
    """A condition such as `evidence("H1") == "h1"`. Unless it holds, this hypothesis is reported as untested."""
    after: Annotated[tuple[Label, ...], Field(min_length=1, max_length=500)] | None = None
    """Hypotheses that must have been settled, for H1 or for H0, before this one is tested and can end collection."""
    per_split: Flag | None = None
    """Tests it for each value of split_by alone, such as each lab, with no result on all the data together."""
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
        stated = self.model_copy()
        self._derive(())
        for position, branch in enumerate(self.instead or ()):
            # What a branch derives for itself is written into it, as a stored plan can't tell stated from derived.
            whole = stated._changed_by(branch)
            whole._derive(("instead", position))
            differing = [key for key in ("h0", "robustness") if getattr(whole, key) != getattr(self, key)]
            branch._fill(**{key: getattr(whole, key) for key in differing})
        return self

    def _derive(self, path: KeyPath) -> None:
        """Fills in the defaults that follow from the test, the priors and the role."""
        if isinstance(self.decide, ByBayesFactor):
            self.__dict__["decide"] = None
        self.__dict__["per_split"] = self.per_split or None
        parameter = self.test.parameter
        if parameter.null is not None:
            self._fill(h0=Point(family="point", value=parameter.null))
        if self.role == "check":
            self._fill(passes_on="h1")
        if self.h1 is None:
            if not self.alpha:
                raise missing((*path, "h1"))
            return
        listed = self.robustness
        if self.rough_maximum and self.null is not None:
            added = from_rough_maximum(self.rough_maximum, self.null, self.side)
            stated = [prior.model_copy(update={"justification": None}) for prior in (self.h1, *listed)]
            listed += tuple(prior for prior in added if prior not in stated)
        if not listed and self.aim == "test":
            listed = across_families(self.h1, self.h0, parameter, self.null, self.side)
        self.__dict__["robustness"] = listed

    def _changed_by(self, branch: Branch | None) -> "Hypothesis":
        keys = {**(branch.changes if branch else {}), "instead": None}
        if branch and branch.test and branch.test.parameter.null is None:
            keys["h0"] = branch.h0
        if isinstance(keys.get("decide"), ByBayesFactor):
            keys["decide"] = None
        if keys.get("decide", self.decide):
            keys["evidence"] = None
        return self.model_copy(update=keys)

    @property
    def branches(self) -> tuple["Hypothesis", ...]:
        """The hypothesis as it stands, and then as each entry of `instead` changes it."""
        return tuple(map(self._changed_by, (None, *self.instead))) if self.instead else (self,)

    def fallbacks(self, branch: int) -> set[str]:
        """The failures of this branch, `not_computable` or `singular`, for which a later one is registered."""
        return {later.when for later in (self.instead or ())[branch:] if later.is_fallback}

    @property
    def conditions(self) -> list[tuple[KeyPath, str]]:
        """The condition of each branch that has one, and `only_if`, with their paths."""
        branches = [(at, branch) for at, branch in enumerate(self.instead or ()) if not branch.is_fallback]
        found: list[tuple[KeyPath, str]] = [(("instead", at, "when"), branch.when) for at, branch in branches]
        return [*found, (("only_if",), self.only_if)] if self.only_if else found

    @property
    def has_bayes_factor(self) -> bool:
        """Whether a Bayes factor is reported, whether or not it decides."""
        return self.aim == "test" and self.h1 is not None

    @property
    def by_bayes_factor(self) -> bool:
        """Whether the Bayes factor decides."""
        return self.aim == "test" and self.decide is None

    @property
    def alpha(self) -> float | None:
        """The error rate, if a p value or a confidence interval decides."""
        rule = self.decide
        is_classical = isinstance(rule, ByP) or (isinstance(rule, ByInterval) and rule.interval == "confidence")
        return rule.alpha if is_classical and isinstance(rule, ByP | ByInterval) else None

    @property
    def uses_posterior(self) -> bool:
        """Whether a posterior probability or a credible interval decides."""
        return isinstance(self.decide, ByPosterior | ByInterval) and not self.alpha

    @property
    def bounds(self) -> tuple[str, tuple[float | None, ...]] | None:
        """The key of `decide` that holds values of the parameter, and those values."""
        rule = self.decide
        if isinstance(rule, ByP):
            return ("equivalence", rule.equivalence) if rule.equivalence else None
        if isinstance(rule, ByInterval):
            return "region", rule.region
        return ("by", (rule.lower, rule.upper)) if isinstance(rule, ByPosterior) else None

    @property
    def p_side(self) -> Direction:
        """The direction of the p value."""
        direction = (isinstance(self.decide, ByP) and self.decide.direction) or self.direction
        return None if direction == "both" else direction

    @property
    def prior(self) -> Prior:
        """h1, for a hypothesis that is known to have it."""
        assert self.h1, "only a hypothesis that a classical test decides lacks h1"
        return self.h1

    @property
    def built_h1(self) -> priors.Prior | None:
        """h1 as the numerical core takes it."""
        return self.h1.build() if self.h1 else None

    @property
    def side(self) -> Direction:
        """The direction as the numerical core takes it."""
        return None if self.direction == "both" else self.direction

    @property
    def null(self) -> float | None:
        """The null value, at which a direction cuts; `None` for a test of many parameters."""
        return self.h0.point if self.h0 and self.h0.point is not None else self.test.parameter.null

    @property
    def shifted_null(self) -> float | None:
        """The value of a point h0, where that is not the test's own null value."""
        return None if self.null == self.test.parameter.null else self.null

    @property
    def has_exact_null(self) -> bool:
        """Whether H0 is one value or one model, and not a range of values."""
        return self.h0 is None or self.h0.point is not None

    def side_of(self, prior: Prior) -> Direction:
        """The direction that cuts this prior. It cuts h0 only if that is a half-normal with no side of its own."""
        return self.side if prior is not self.h0 or prior.needs_side(self.null or 0) else None

    @property
    def thresholds(self) -> Thresholds:
        """Its own thresholds, or else the plan's, for a hypothesis that the Bayes factor decides."""
        assert self.evidence, "the plan writes its thresholds into each hypothesis"
        return self.evidence

    @property
    def null_prior(self) -> priors.Prior | None:
        """h0 as the numerical core takes it; `None` where the test has its H0 built in."""
        return self.h0.build() if self.h0 else None

    def log_bf10(self, series: Series, prior: Prior | None = None) -> Floats:
        """The log Bayes factor of each statistic, under h1 or a `prior` in its place; NaN where there is none."""
        return series.log_bf10((prior or self.prior).build(), self.null_prior, self.side)

    def curve_of(self, prior: Prior, direction: Direction) -> PriorCurve:
        """A prior as it lies on the parameter. A test of many parameters has a size, from 0, in its place."""
        parameter = self.test.parameter
        bounds = (0 if self.null is None else parameter.lower), parameter.upper
        return prior_curve(prior.build(), bounds, self.null or 0, direction, arcsine=parameter.arcsine)
