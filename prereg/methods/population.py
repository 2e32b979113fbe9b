"""What a design analysis assumes of the data."""

from dataclasses import dataclass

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

    def known_sd(self, of: str) -> float:
        """The SD, which must have been given. `of` names the outcome, for the message."""
        if self.sd is None:
            cause = f"An effect in raw units can't be simulated without the standard deviation of {of}."
            mend = "Give it as sd in the plan's design_analysis, or with the simulation."
            raise InputError.of(cause, mend, action=Action("design", "sd"))
        return self.sd
