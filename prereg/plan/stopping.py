"""When collection ends."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, Strict, model_validator

from prereg.keys.base import Bounds, CorrectedDefault, Count, Flag, Model, Name, Positive, Prose, Share

MOST_LOOKS = 100_000


class BaseStopping(Model):
    count: Literal["participants", "per_group", "rows"] = "participants"
    """What a sample size counts, after exclusions: participants, those of the smallest group, or rows."""
    rationale: Prose | None = None
    """Why this sample size or rule, for the Stage 1 document."""


class PlannedStopping(BaseStopping):
    allowance: Annotated[int, Strict(), Field(ge=0, le=10**9)] = 0
    """How many participants who are already booked (with count: rows, rows) may follow the stop without a deviation."""
    blind: Flag = False
    """Shows nothing but continue or stop until collection has ended."""
    monitor: Annotated[tuple[Name, ...], Field(min_length=1)] | None = None
    """The hypotheses whose samples are counted and which decide the stop (default: every confirmatory one)."""


class Fixed(PlannedStopping):
    """One analysis, at a stated sample size."""

    design: Literal["fixed"]
    """The kind of stopping rule."""
    n: Count
    """The sample size."""
    counted: Literal["after_steps", "in_tests"] | None = None
    """Who counts: whoever remains after the common steps (the default), or only those in every monitored test."""

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        """With `monitor`, the plan has said whose tests count."""
        reason = (
            "Anyone who lacked one outcome was not counted. Counted after the common steps, the sample is complete."
        )
        yield CorrectedDefault("counted", "in_tests", "after_steps", reason, unless="monitor")

    @property
    def sizes(self) -> Sequence[int]:
        """The sample size of each look: there is one."""
        return (self.n,)


class Precision(Model):
    """A hypothesis is settled when its credible interval lies wholly inside or wholly outside a null region."""

    null_region: Bounds
    """The effects that are too small to matter, such as [-0.1, 0.1]."""
    level: Share = 0.95
    """The probability that the central credible interval holds."""
    max_width: Positive | None = None
    """The interval must also be no wider than this."""


class Sequential(PlannedStopping):
    """Looks at the evidence as data arrive, and stops when it is strong enough."""

    design: Literal["sequential"]
    """The kind of stopping rule."""
    min_n: Count | None = None
    """The sample size of the first look (default: the first of `looks`)."""
    max_n: Count | None = None
    """The sample size at which collection ends whatever the evidence (default: the last of `looks`)."""
    every: Count | None = None
    """How much the sample grows between looks."""
    looks: Annotated[tuple[Count, ...], Field(min_length=1)] | None = None
    """The sample size of each look, in place of `every`."""
    when: Literal["all", "any", "agree"] = "all"
    """Stop when all monitored hypotheses have met a threshold, when any has, or when all agree on one side."""
    robust: Flag = False
    """A hypothesis has met a threshold only when it has done so under every robustness prior too."""
    precision: Precision | None = None
    """Stop by credible intervals in place of Bayes factors."""
    spending: Literal["obrien_fleming", "pocock", "bonferroni"] | None = None
    """How alpha is shared out over the looks, where a p value or a confidence interval decides."""

    @model_validator(mode="after")
    def _schedule_is_whole(self) -> Self:
        if (self.every is None) == (self.looks is None):
            raise ValueError("The looks need either every or looks, but not both. Write, for example, every: 10.")
        if self.looks:
            self._fill(min_n=self.looks[0], max_n=self.looks[-1])
        if self.min_n is None or self.max_n is None:
            raise ValueError("A sequential design needs min_n and max_n. Give the first and the last sample size.")
        if self.min_n > self.max_n:
            raise ValueError("min_n is larger than max_n. Swap them.")
        if self.looks and list(self.looks) != sorted({n for n in self.looks if self.min_n <= n <= self.max_n}):
            raise ValueError("looks must rise, and stay between min_n and max_n. Put them in order.")
        if self.every and (self.max_n - self.min_n) // self.every >= MOST_LOOKS:
            raise ValueError(f"That is more than {MOST_LOOKS:,} looks. Raise every, or lower max_n.")
        return self

    @property
    def sizes(self) -> Sequence[int]:
        """The sample size of each look."""
        assert self.min_n and self.max_n
        return sorted({*(self.looks or range(self.min_n, self.max_n, self.every or 1)), self.max_n})


class Open(BaseStopping):
    """Data from a process that nobody controls. Every run uses all of them."""

    design: Literal["open"]
    """The kind of stopping rule."""

    @property
    def sizes(self) -> Sequence[int]:
        """The sample size of each look: there are none."""
        return ()


Stopping = Annotated[Fixed | Sequential | Open, Field(discriminator="design")]
