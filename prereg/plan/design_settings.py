"""The design analysis that a plan registers, for its Stage 1 document."""

from typing import Annotated, Literal

from pydantic import Field, Strict

from prereg.keys.base import Count, Label, Model, Number, Positive, Share
from prereg.keys.priors import Prior
from prereg.methods.population import Population

MOST_SCENARIOS = 50
MOST_STUDIES = 100_000_000
MOST_NAMED = 100
Spread = Annotated[Number, Field(ge=0, le=1e50)]
LevelCount = Annotated[int, Strict(), Field(ge=2, le=5000)]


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
    random_sd: Annotated[dict[Label, Spread], Field(max_length=MOST_NAMED)] | None = None
    """The true SD of random terms, such as {id: 0.5, "id:condition": 0.1}. Under a g prior, in SDs of the noise."""
    levels: Annotated[dict[Label, LevelCount], Field(max_length=MOST_NAMED)] | None = None
    """How many items, labs or other levels of a random factor there are, such as {item: 40}."""
    coefficients: Annotated[dict[Label, Number], Field(max_length=MOST_NAMED)] | None = None
    """For a coefficient test: the true values of the other coefficients, such as {intercept: 1.2}."""
    heterogeneity: Spread | None = None
    """For a meta-analysis: the true SD of the studies' effects (default: drawn from its prior)."""
    loss: Annotated[Number, Field(ge=0, le=0.99)] | None = None
    """The share of participants whom you expect to lose to exclusions or dropout. It gives the number to recruit."""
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
        named = self.random_sd or {}, self.levels or {}, self.coefficients or {}
        return Population(sd, self.baseline, self.trials, *named, self.heterogeneity)
