"""The most evidence for H1 that a prior picked after seeing the data could give, on the side of the direction."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from prereg.analysis.fit import Fit
from prereg.analysis.sensitivity.scale import OverScale
from prereg.analysis.sensitivity_results import Oracle
from prereg.errors import NumericalError
from prereg.evidence import priors
from prereg.evidence.statistic import OneParameter
from prereg.plan.hypothesis import Hypothesis
from prereg.table import Floats

TOLERANCE = 1e-9
MOST_ZOOMS = 14


def oracle(fit: Fit) -> Oracle | None:
    """`None` also where the bounds are too extreme to compute, which must not cost a study its result."""
    hypothesis, statistic = fit.hypothesis, fit.statistic
    if isinstance(statistic, OneParameter) and hypothesis.null is not None:
        with suppress(NumericalError):
            return _bounds(hypothesis, statistic, hypothesis.null)
    return None


def _bounds(hypothesis: Hypothesis, statistic: OneParameter, null: float) -> Oracle:
    def at_point(value: float) -> float:
        return float(statistic.weigh(priors.Point(value), hypothesis.null_prior, hypothesis.side).log_bf10)

    best_point = _most_likely(hypothesis, statistic, null)
    curve = OverScale(hypothesis, statistic, priors.Normal(null, 1))
    low, high = curve.eventful()
    # On a bounded parameter the best may be the flat prior, which a very wide normal is.
    log_sd, width = _highest(curve, np.append(np.linspace(low - 2, high, 17), high + np.array([2, 4, 12])))
    best_width = math.exp(log_sd)
    if math.isfinite(width) and (narrowest := at_point(null)) >= width:
        best_width, width = 0, narrowest
    return Oracle(width=width, point=at_point(best_point), best_width=best_width, best_point=best_point)


def _most_likely(hypothesis: Hypothesis, statistic: OneParameter, null: float) -> float:
    centre, spread = statistic.bump()
    lower = null if hypothesis.side == "greater" else statistic.bounds[0]
    upper = null if hypothesis.side == "less" else statistic.bounds[1]
    around = np.append(centre + spread * np.sinh(np.linspace(-5, 5, 41)), null)
    with np.errstate(all="ignore"):
        return _highest(statistic.log_likelihood, np.unique(np.clip(around, lower, upper)))[0]


def _highest(function: Callable[[Floats], Floats], places: Floats) -> tuple[float, float]:
    """Zooms in on the best of some places, around the top of the parabola through it and its neighbours."""
    values = function(places)
    if np.isnan(values).all():
        raise NumericalError.of("No value could be computed.")
    for _ in range(MOST_ZOOMS):
        best = int(np.nanargmax(values))
        kept = slice(max(best - 1, 0), best + 2)
        places, values = places[kept], values[kept]
        if np.isposinf(values).any() or np.nanmax(values) - values.min() < TOLERANCE:
            break
        more = np.linspace(places[0], places[-1], 6)[1:-1]
        if len(places) == 3 and np.isfinite(values).all():
            before, after = np.diff(values) / np.diff(places)
            top = (places[0] + places[1]) / 2 + before / (before - after) * (places[2] - places[0]) / 2
            more = np.append(more, np.clip(top + np.ptp(places) * np.array([-0.02, -0.001, 0.001, 0.02]), *places[::2]))
        places, first = np.unique(np.append(places, more), return_index=True)
        values = np.append(values, function(more))[first]
    best = int(np.nanargmax(values))
    return float(places[best]), float(values[best])
