"""Draws from the posterior of a mixed model, taken from the weighted points that gave its Bayes factor."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from prereg.evidence.mixed.fit import Fit, Settled
from prereg.evidence.mixed.layout import Layout
from prereg.evidence.mixed.spreads import Values
from prereg.evidence.mixed.surrogate import Anchor
from prereg.evidence.mixed.windows import KNOTS
from prereg.evidence.numerics.arrays import Floats

DRAWS = 8000
GOLDEN = (5**0.5 - 1) / 2


class Draws(NamedTuple):
    """The last axis of each array is the draw."""

    tested: Floats
    coefficients: Floats
    """Those of `Data.fixed`."""
    spreads: Values


@np.errstate(all="ignore")
def draws(fit: Fit, settled: Settled, quantile: Callable[[Floats], Floats]) -> Draws:
    """They are spread evenly over the weights. The tested coefficient's come from its own `quantile` function."""
    curve, effort = settled.curves[0], settled.efforts[0]
    by_window = settled.marginals[0].masses.reshape(len(curve.windows), -1)
    at_knots, lines, points = [], [], []
    for window, masses in zip(curve.windows, by_window, strict=True):
        count, samples = round(DRAWS * masses.sum()), window.samples(effort[window])
        weights = window.weights(fit.logs(window, len(samples)), KNOTS)[1] * masses[:, None]
        totals = np.cumsum(weights.sum(axis=0))
        picked = np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])
        below = np.cumsum(weights[:, picked], axis=0)
        knots = (below < below[-1] * (np.arange(count) * GOLDEN % 1)).sum(axis=0)
        at_knots.append(window.value(KNOTS)[knots])
        lines.append(np.concatenate([sample.coefficients for sample in samples], axis=2)[..., picked])
        points.append(np.hstack([sample.points for sample in samples])[:, picked])
    spreads = fit.core.located.importance.spreads.at(np.hstack(points))
    rough, (at_zero, slopes) = np.concatenate(at_knots), np.concatenate(lines, axis=2).swapaxes(0, 1)
    ranks = np.lexsort((np.arange(len(rough)) * 2**0.5 % 1, rough)).argsort()
    tested = quantile((ranks + 0.5) / len(ranks))
    return Draws(tested, at_zero + slopes * tested, spreads)


@np.errstate(all="ignore")
def drawn_predictor(fit: Fit) -> tuple[Floats, Floats]:
    """One draw of each row's linear predictor, random effects and all, and the family's own parameters.

    The SDs are at their most probable values, and the tested coefficient has a wide prior.
    """
    importance, (peak, *_) = fit.core.located
    (centre, spread), layout = fit.bump, Layout(fit.data)
    anchor, rough = Anchor(centre, 10 * spread), fit.data.family.rough_predictor(layout.data.y)
    unmerged = replace(importance, layout=layout, centres=rough, widths=np.full(len(rough), 0.3))
    predictors = np.empty(len(fit.data.y))
    predictors[layout.source] = unmerged.refitted(peak.point, anchor).draw_effects(peak.point, anchor)[0][:, 1]
    return predictors, importance.spreads.at(peak.point[:, None]).extra[:, 0]
