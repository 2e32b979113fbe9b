"""What the samplers share."""

import numpy as np

from prereg.methods.population import Population
from prereg.methods.series import Sampler
from prereg.table import Floats

__all__ = ["Population", "Sampler", "accumulate", "chi_square"]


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
