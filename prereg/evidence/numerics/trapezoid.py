"""Integrals of one or two dimensions, by the trapezoid rule.

On a smooth density that dies away at both ends, halving the step roughly squares the rule's error, so the change from
the last step is a generous bound. The first grid covers all of the range, so no second peak is missed.
"""

from collections.abc import Callable

import numpy as np

from prereg.errors import NumericalError
from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.integral import Integral

NEGLIGIBLE = 23
MOST_POINTS = 2**19


def integrate_on_grid(log_density: Callable[[list[Floats]], Floats], ends: Floats, tolerance: float) -> Integral:
    """`log_density` takes the axes and gives their whole table. `ends` has a row for each dimension."""
    ends, steps = np.round(ends), np.full(len(ends), 0.25 if len(ends) == 1 else 1.0)
    while np.prod((ends[:, 1] - ends[:, 0]) / steps) < MOST_POINTS:
        axes = [np.arange(low, high + step / 2, step) for (low, high), step in zip(ends, steps, strict=True)]
        logs = log_density(axes)
        top = logs.max()
        heights = np.exp(np.maximum(logs - top, -20 * NEGLIGIBLE))
        margins = [heights.sum(axis=1), heights.sum(axis=0)] if len(ends) == 2 else [heights]
        total = margins[0].sum()
        changes = np.array([abs(2 * margin[::2].sum() / total - 1) for margin in margins])
        if changes.sum() < tolerance:
            return Integral(float(np.log(total * steps.prod()) + top), float(changes.sum()) + 1e-9)
        for k, (axis, margin) in enumerate(zip(axes, margins, strict=True)):
            # While a peak can hide between two points, only the remotest tails are cut.
            bulk = axis[margin > np.exp(-NEGLIGIBLE if changes.max() < 0.9 else -10 * NEGLIGIBLE)]
            ends[k] = bulk[0] - steps[k], bulk[-1] + steps[k]
        steps /= np.where(changes > 0.1, 4, np.where(changes >= tolerance / len(ends), 2, 1))
    raise NumericalError.of("The integral over the prior did not settle.", "Check the scales of the prior.")
