"""What a test needs in order to simulate studies for a design analysis."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from prereg.errors import Action, InputError
from prereg.table import Floats

if TYPE_CHECKING:
    from prereg.methods.base import Series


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


class Sampler(ABC):
    """Simulates a test's statistic for many studies at once, without making their tables.

    A statistic is given by the rows in each group (its `sizes`) and a few coordinates. The evidence must be smooth in
    both, and the coordinates are scaled so that a unit of each changes it about as much as a unit of z does.
    """

    groups = 1
    rows_each = 1
    """The rows of one participant."""
    keeps_rows = False
    """Whether the state grows with the sample."""

    @abstractmethod
    def advance(
        self, rng: np.random.Generator, state: Floats | None, sizes: Floats, effects: Floats
    ) -> tuple[list[Floats], Floats]:
        """Takes studies, which start with no state, from the first row of `sizes` ([look, group]) to each later one.

        Returns each coordinate ([look, study]) and the new state ([..., study]).
        """

    @abstractmethod
    def series(self, sizes: Floats, coordinates: Floats) -> "Series":
        """The statistics at sizes ([point, group]), which need not be whole, and coordinates ([coordinate, point])."""


def accumulate(increments: Floats, state: Floats | None) -> Floats:
    """Running totals over the looks, which are the first axis, in place."""
    if state is not None:
        increments[0] += state
    for look in range(1, len(increments)):
        increments[look] += increments[look - 1]
    return increments


def chi_square(rng: np.random.Generator, df: Floats, shape: tuple[int, ...]) -> Floats | float:
    """0 where there are no degrees of freedom."""
    return 2 * rng.standard_gamma(np.maximum(df, 0) / 2, shape) if (df > 0).any() else 0.0
