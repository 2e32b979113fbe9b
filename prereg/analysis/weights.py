"""The evidence in one sample, which every other result builds on."""

from typing import Literal

from prereg.plan.decision import Evidence
from prereg.result import Result


class Decided(Result):
    """What the conclusion rests on. A number is null where the rule does not use it, or it can't be computed."""

    by: Literal["bayes_factor", "p", "interval", "posterior"]
    """The registered rule."""
    p: float | None = None
    """The p value, after any correction for multiple tests."""
    p_uncorrected: float | None = None
    """The p value before it."""
    p_equivalence: float | None = None
    """The larger p value of the two one-sided equivalence tests, after any correction."""
    alpha: float | None = None
    """What p is held against, or what the confidence interval leaves out. Where alpha is spent, this look's share."""
    probability: float | None = None
    """The posterior probability of the registered range."""
    interval: tuple[float, float] | None = None
    """The interval that is held against the registered region."""


BY_BAYES_FACTOR = Decided.model_construct(by="bayes_factor")


class Weight(Result):
    """The evidence in one sample."""

    n: int
    """The participants in the test."""
    log_bf10: float | None
    """The log Bayes factor of H1 over H0; null where there is none."""
    evidence: Evidence
    """The conclusion by the registered rule."""
    decided: Decided = BY_BAYES_FACTOR
    """What the conclusion rests on."""
    branch: int = 0
    """The analysis that counts: 0, or its place under `instead`, from 1."""
    tested: bool = True
    """False where its `only_if` or its `after` is not met, so that its numbers decide nothing."""
    split_evidence: tuple[Evidence, ...] = ()
    """For a hypothesis that is tested in each split alone: the conclusion in each."""
