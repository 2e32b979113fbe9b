"""The design analysis that a plan registers, for its Stage 1 document."""

from typing import Annotated, Literal

from pydantic import Field, Strict

from prereg.keys.base import Count, Label, Model, Number, Positive, Share
from prereg.keys.priors import Prior
from prereg.methods.population import Population

MOST_SCENARIOS = 50
MOST_STUDIES = 100_000_000


class DesignSettings(Model):
    """What to simulate. With no effects and no priors, effects are drawn from h1 and from h0."""

    effects: Annotated[tuple[Number | dict[Label, Number], ...], Field(max_length=MOST_SCENARIOS)] = ()
    """True values of the parameter, each a scenario: one number for all hypotheses, or a number for each id."""
    under: tuple[Literal["h1", "h0"], ...] = ()
    """Scenarios in which each study's effect is drawn from the hypothesis's own h1, or from its h0."""
    priors: Annotated[tuple[Prior, ...], Field(max_length=MOST_SCENARIOS)] = ()
    """Design priors, each a scenario in which each study's effect is drawn from it."""
    sd: Positive | dict[Label, Positive] | None = None
    """The standard deviation of the outcome (for pairs, of the differences), for raw units; or one for each id."""
    baseline: Share | None = None
    """The rate in the second group, for a comparison of two rates."""
    trials: Annotated[Count, Field(le=10_000)] = 1
    """The rows of one participant in each of their conditions, for tests that take trials."""
    n: Count | None = None
    """A sample size to simulate in place of the plan's n or max_n. An open design needs one."""
    chance: Share | None = None
    """Also finds the n or max_n that gives this chance of evidence for the true hypothesis."""
    studies: Annotated[Count, Field(le=MOST_STUDIES)] | None = None
    """How many studies to simulate in each scenario (default: 10,000, or 500 for tests that need whole tables)."""
    seed: Annotated[int, Strict(), Field(ge=0, le=10**15)] = 0
    """The same seed gives the same result."""

    def population(self, hypothesis_id: str) -> Population:
        """What a simulation of this hypothesis must know besides the effect."""
        sd = self.sd.get(hypothesis_id) if isinstance(self.sd, dict) else self.sd
        return Population(sd, self.baseline, self.trials)
