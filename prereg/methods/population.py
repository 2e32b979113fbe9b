"""What a design analysis assumes of the data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from prereg.errors import Action, InputError


@dataclass(frozen=True)
class Population:
    """What a simulation must know besides the effect."""

    sd: float | None = None
    """The standard deviation of the outcome, for a parameter in raw units."""
    baseline: float | None = None
    """A rate that the effect does not fix, such as that of the second of two groups."""
    trials: int = 1
    """The rows of one participant in each of their conditions, where the test takes trials."""
    random_sd: Mapping[str, float] = field(default_factory=dict)
    """The true SD of random terms, by names such as "id" and "id:condition"."""
    levels: Mapping[str, int] = field(default_factory=dict)
    """How many levels a random factor other than the participant has, such as items or labs."""
    coefficients: Mapping[str, float] = field(default_factory=dict)
    """The true values of a formula's untested coefficients."""
    heterogeneity: float | None = None
    """For a meta-analysis: the true SD of the studies' effects."""
    in_own_units: bool = False
    """Whether a linear model's effect is its one difference or slope, and not Cohen's f."""

    def sd_of(self, term: Iterable[str], default: float) -> float:
        """The true SD of a random term, whatever the order of its columns."""
        given = {frozenset(map(str.strip, name.split(":"))): sd for name, sd in self.random_sd.items()}
        return given.get(frozenset(term), default)

    def known_sd(self, of: str) -> float:
        """The SD, which must have been given. `of` names the outcome, for the message."""
        if self.sd is None:
            cause = f"An effect in raw units can't be simulated without the standard deviation of {of}."
            mend = "Give it as sd in the plan's design_analysis, or with the simulation."
            raise InputError.of(cause, mend, action=Action("design", "sd"))
        return self.sd
