"""How a hypothesis is decided: by a Bayes factor, a p value, an interval or a posterior probability."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from prereg.keys.base import TIE, Bounds, Label, Model, Number, Share, require_distinct

Evidence = Literal["h1", "h0", "inconclusive"]
Sidedness = Literal["both", "greater", "less"]
Threshold = Annotated[Number, Field(gt=1)]
Alpha = Annotated[Share, Field(ge=1e-12, lt=0.5)]
Likely = Annotated[Share, Field(gt=0.5, le=1 - 1e-9)]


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
        """Its ends, with infinity for an open one."""
        return -math.inf if self.lower is None else self.lower, math.inf if self.upper is None else self.upper


class ByBayesFactor(Model):
    """The Bayes factor decides, by the thresholds under evidence. This is the default."""

    by: Literal["bayes_factor"]
    """What decides."""


class ByP(Model):
    """A p value of at most alpha is evidence for H1. A larger one is inconclusive, and never evidence for H0."""

    by: Literal["p"]
    """What decides."""
    alpha: Alpha
    """The significance level, such as 0.05."""
    direction: Sidedness | None = None
    """Makes the p value one-sided or two-sided (default: the direction of the hypothesis)."""
    equivalence: Bounds | None = None
    """Effects too small to matter, such as [-0.2, 0.2]. If two one-sided tests put the effect inside, H0 wins."""


class ByInterval(Model):
    """An interval wholly outside a region of negligible effects is evidence for H1, and one wholly inside for H0."""

    by: Literal["interval"]
    """What decides."""
    region: Bounds
    """Effects too small to matter, such as [-0.1, 0.1]."""
    level: Likely = 0.95
    """The level of the interval."""
    interval: Literal["confidence", "credible"] = "confidence"
    """A classical confidence interval, or the central credible interval under the prior h1."""

    @property
    def alpha(self) -> float:
        """The share that the interval leaves out, on its two sides together."""
        return round(1 - self.level, 15)


class ByPosterior(Range):
    """A range of effects that is probable enough after the data is evidence for H1; if all else is, for H0."""

    by: Literal["posterior"]
    """What decides."""
    probability: Likely
    """How probable the range must be, under the prior h1, such as 0.95."""


Decide = Annotated[ByBayesFactor | ByP | ByInterval | ByPosterior, Field(discriminator="by")]


class Correction(Model):
    """A family of hypotheses whose p values are corrected together."""

    hypotheses: Annotated[tuple[Label, ...], Field(min_length=1, max_length=500)]
    """Their ids. Each must be decided by a p value, at the same alpha."""
    method: Literal["holm", "bonferroni", "benjamini_hochberg"]
    """Holm and Bonferroni limit the chance of any false finding; Benjamini-Hochberg limits their expected share."""

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        require_distinct(self.hypotheses, "hypotheses")
        return self
