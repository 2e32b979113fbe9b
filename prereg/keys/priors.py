"""Priors as a plan writes them. `build` gives the numerical core's prior of the same family."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from prereg.evidence import priors
from prereg.keys.base import Bounds, CorrectedDefault, Count, Model, Number, Positive, Prose


class BasePrior(Model):
    family: str
    """The family of the prior."""
    justification: Prose | None = None
    """Why this prior stands for the theory, for the Stage 1 document."""

    has_density: ClassVar[bool] = False  # Over one parameter.
    starts_at_null: ClassVar[bool] = False
    is_stretched: ClassVar[bool] = False  # Over the whole range of the parameter.

    @property
    def point(self) -> float | None:
        """The one value that it allows, if it allows only one."""
        return None

    @property
    def effect_scale(self) -> float:
        """For a prior on many effects: its widest scale for them, in standard deviations."""
        return 0

    @property
    def is_usual_for_d(self) -> bool:
        """Whether it is the customary default for Cohen's d."""
        return False

    @property
    def counts_as(self) -> str:
        """The family that a parameter must allow."""
        return self.family

    @property
    def is_flat_over_rates(self) -> bool:
        """Whether it finds every rate from 0 to 1 equally likely."""
        return False

    def needs_side(self, null: float) -> bool:
        """Whether it has no meaning until a direction says on which side of the null value it lies."""
        return False

    def build(self) -> priors.Prior:
        """The numerical core's prior of the same family."""
        keys = {key: value for key, value in self if key not in ("family", "justification") and value is not None}
        return priors.FAMILIES[self.family](**keys)


class ContinuousPrior(BasePrior):
    lower: Number | None = None
    """Cuts away all values below this one."""
    upper: Number | None = None
    """Cuts away all values above this one."""
    outside: Bounds | None = None
    """Cuts away all values between these two."""

    has_density = True

    @model_validator(mode="after")
    def _cuts_are_in_order(self) -> Self:
        if self.lower is not None and self.upper is not None and self.lower >= self.upper:
            raise ValueError("lower must be less than upper. Swap them, or use a point prior.")
        return self


class Point(BasePrior):
    """One exact value."""

    family: Literal["point"]
    value: Number
    """The value of the parameter."""

    @property
    def point(self) -> float:
        return self.value


class Normal(ContinuousPrior):
    """An effect of about a known size."""

    family: Literal["normal"]
    mean: Number
    """The most likely value."""
    sd: Positive
    """The standard deviation."""


class HalfNormal(ContinuousPrior):
    """Starts at the null value, with small effects more likely than large ones. It needs a direction."""

    family: Literal["half_normal"]
    sd: Positive
    """The rough size of the expected effect."""

    starts_at_null = True

    def needs_side(self, null: float) -> bool:
        """Unless its own cuts have picked a side."""
        return (self.lower is None or self.lower < null) and (self.upper is None or self.upper > null)


class Cauchy(ContinuousPrior):
    """The usual default for a standardized effect, with heavy tails."""

    family: Literal["cauchy"]
    location: Number = 0
    """The most likely value."""
    scale: Positive
    """Half of the prior lies within this distance of the location."""

    @property
    def is_usual_for_d(self) -> bool:
        """Whether its scale is √2 / 2."""
        return round(self.scale, 3) == 0.707


class StudentT(ContinuousPrior):
    """Like a normal, with heavier tails."""

    family: Literal["student_t"]
    location: Number = 0
    """The most likely value."""
    scale: Positive
    """The spread around the location."""
    df: Positive
    """Degrees of freedom: the fewer, the heavier the tails."""


class Uniform(ContinuousPrior):
    """Every value in a range is equally likely."""

    family: Literal["uniform"]
    lower: Number
    """The smallest possible value."""
    upper: Number
    """The largest possible value."""

    @property
    def is_flat_over_rates(self) -> bool:
        """Whether it runs from 0 to 1."""
        return (self.lower, self.upper) == (0, 1)


class Beta(ContinuousPrior):
    """For a rate, or stretched over -1..1 for a correlation."""

    family: Literal["beta"]
    a: Positive
    """The larger, the more weight on high values."""
    b: Positive
    """The larger, the more weight on low values."""

    is_stretched = True

    @property
    def is_flat_over_rates(self) -> bool:
        """Whether it is beta(1, 1)."""
        return self.a == self.b == 1


class Moment(ContinuousPrior):
    """A non-local prior, which gives no weight to the null value itself."""

    family: Literal["moment"]
    mode: Positive
    """The most likely size of the effect, in either direction."""


class Replication(ContinuousPrior):
    """What an original study found: from its t value, or from its estimate and standard error."""

    family: Literal["replication"]
    t: Number | None = None
    """The t value of the original study, for a standardized effect."""
    n1: Count | None = None
    """The size of its sample, or of its first group."""
    n2: Count | None = None
    """The size of its second group, if it had one."""
    estimate: Number | None = None
    """In place of t: the original estimate, in the units of this test's parameter."""
    se: Positive | None = None
    """Its standard error."""

    @property
    def counts_as(self) -> str:
        return "normal" if self.se else self.family

    def build(self) -> priors.Prior:
        if self.se:
            return priors.Normal(self.estimate, self.se, lower=self.lower, upper=self.upper, outside=self.outside)
        return super().build()

    @model_validator(mode="after")
    def _states_a_result(self) -> Self:
        given = {key for key in ("t", "n1", "n2", "estimate", "se") if getattr(self, key) is not None}
        if given not in ({"t", "n1"}, {"t", "n1", "n2"}, {"estimate", "se"}):
            raise ValueError("A replication prior needs the original result. Give t and n1, or estimate and se.")
        if self.n1 and self.n1 + (self.n2 or 0) < (3 if self.n2 else 2):
            raise ValueError("So small a study has no t value. Give its sample sizes as n1 and n2.")
        return self


class InverseGamma(ContinuousPrior):
    """For a spread, such as the heterogeneity between studies."""

    family: Literal["inverse_gamma"]
    shape: Positive
    """The larger, the lighter the upper tail."""
    scale: Positive
    """The most likely value is scale / (shape + 1)."""


class Gamma(ContinuousPrior):
    """For a spread or a shape in a mixed model."""

    family: Literal["gamma"]
    shape: Positive
    """The larger, the further the prior keeps from 0."""
    rate: Positive
    """The mean is shape / rate."""


class Exponential(ContinuousPrior):
    """For a spread in a mixed model, with small values more likely than large ones."""

    family: Literal["exponential"]
    rate: Positive
    """The mean is 1 / rate."""

    def build(self) -> priors.Prior:
        return priors.Gamma(1, self.rate, lower=self.lower, upper=self.upper, outside=self.outside)


class G(BasePrior):
    """The default priors for linear models of Rouder et al. (2012)."""

    family: Literal["g"]
    fixed: Positive = 0.5
    """The scale for effects of factors."""
    random: Positive = 1
    """The scale for random effects."""
    continuous: Positive = 0.3535533905932738
    """The scale for slopes of numbers."""
    slopes: Literal["per_cell", "per_trial"] | None = None
    """Whether the scale of random slopes shrinks with the trials in a cell (the default unless `random` is given)."""

    @property
    def effect_scale(self) -> float:
        """The larger of the scales for factors and for covariates."""
        return max(self.fixed, self.continuous)

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        reason = "On trial-level data, the old scale of random slopes forced large differences between people."
        yield CorrectedDefault(
            "slopes", "per_trial", "per_cell", reason, "random", for_tests=lambda test: test.parameter.random_slopes
        )

    def build(self) -> priors.Prior:
        return priors.G(self.fixed, self.random, self.continuous, self.setting("slopes"))


class Dirichlet(BasePrior):
    """For the cell probabilities of a table."""

    family: Literal["dirichlet"]
    concentration: Positive = 1
    """The larger, the closer the cells are expected to be to each other."""
    rare: Literal["centred", "ignored"] | None = None
    """Whether it expects rare answers to be rare (centred, the default unless `concentration` is given)."""

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        reason = "The prior expected every answer to be common, which overstates the evidence for H0 about rare ones."
        yield CorrectedDefault("rare", "ignored", "centred", reason, unless="concentration")


Prior = Annotated[
    Point
    | Normal
    | HalfNormal
    | Cauchy
    | StudentT
    | Uniform
    | Beta
    | Moment
    | Replication
    | InverseGamma
    | Gamma
    | Exponential
    | G
    | Dirichlet,
    Field(discriminator="family"),
]
